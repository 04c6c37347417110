"""The face finder's two networks as C tables, converted from the user's downloaded copies."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np

from facesieve import assets
from facesieve.arrays import Floats
from facesieve.export import network_tables
from facesieve.export.arena import plan_arena
from facesieve.export.layers import INPUT_SPAN, Kernel, Layer, Network
from facesieve.export.literals import Definitions, struct
from facesieve.export.mediapipe import ACTIVATION_ONE, read_layers
from facesieve.export.network_tables import GROUP, define_network, divided

HEADERS = ("finder.h",)
SOURCES = (*network_tables.SOURCES, "proposals.c", "mesh.c", "outline.c", "finder.c")

NOTICE = f"""\
The face finder's tables are derived from {assets.BLAZEFACE.name} (BlazeFace) and
{assets.FACE_MESH.name} (Face Mesh), of {assets.MEDIAPIPE.requirement}.

Copyright The MediaPipe Authors. Licensed under the Apache License, Version 2.0; you may not use
these tables except in compliance with that licence, which is at
https://www.apache.org/licenses/LICENSE-2.0. They are distributed on an "AS IS" BASIS, WITHOUT
WARRANTIES OR CONDITIONS OF ANY KIND, either express or implied.

facesieve changed the networks: they read grey images, unused outputs are removed, Face Mesh's last
layer is factorised, and all weights are rounded to integers.
"""

_OUTPUT_ONE = 64  # 1 / FS_OUTPUT_UNIT, so that outputs reach ±512 pixels
# The components kept of Face Mesh's last layer, of 288. On lfw-dev, dropping the rest moves a point
# by 0.08 of the window's 192 pixels, which is less than rounding the weights does.
_MESH_RANK = 64


@cache
def finder_tables() -> str:
    """C that defines `fs_builtin_finder`, to follow the joined `SOURCES`. It may download."""
    blaze, mesh, out = blazeface(), face_mesh(), Definitions()
    blaze_plan, mesh_plan = plan_arena(blaze.layers), plan_arena(mesh.layers)
    fields = struct(
        blazeface=define_network(out, blaze, blaze_plan),
        grids=[(_from_the_end(blaze, 2), 2), (_from_the_end(blaze, 1), 6)],
        face_mesh=define_network(out, mesh, mesh_plan),
        mesh_logit=_from_the_end(mesh, 3),
        mesh_points=_from_the_end(mesh, 1),
    )
    return f"""
/*
{NOTICE}*/

#if FS_ARENA_LENGTH < {max(blaze_plan.length, mesh_plan.length)}
#error "FS_ARENA_LENGTH is too small for these tables."
#endif
{out.text}
const fs_finder fs_builtin_finder = {fields};
"""


def licence_text() -> str:
    """The notice and the whole Apache licence, which must go with any copy of the tables."""
    return NOTICE + files("facesieve.export").joinpath("Apache-2.0.txt").read_text("ascii")


def blazeface() -> Network:
    """BlazeFace, ending in its grids of 16 × 16 and 8 × 8 cells."""
    *body, fine_logits, coarse_logits, fine, coarse = read_layers(assets.fetch(assets.BLAZEFACE))
    heads = [_anchor_head(fine_logits, fine), _anchor_head(coarse_logits, coarse)]
    layers = _reading_grey(body, white=INPUT_SPAN // 2) + [_as_output(head) for head in heads]
    return Network(
        "BLAZEFACE", _in_whole_groups(list(map(_balanced, layers))), black=-INPUT_SPAN // 2
    )


def face_mesh() -> Network:
    """Face Mesh, ending in its logit and then the two factors of its 468 points' (x, y)."""
    *body, logit, points = read_layers(assets.fetch(assets.FACE_MESH))
    without_depth = np.eye(points.channels)[np.arange(points.channels) % 3 != 2]
    components, points = _factorised(_mixed(points, without_depth), number=len(body) + 1)
    layers = [
        *_reading_grey(body, white=INPUT_SPAN),
        _as_output(logit),
        components,
        _as_output(points),
    ]
    return Network("FACE_MESH", _in_whole_groups(list(map(_balanced, layers))), black=0)


def _from_the_end(network: Network, count: int) -> str:
    return f"&{network.name}_LAYERS[{len(network.layers) - count}]"


def _reading_grey(layers: list[Layer], white: int) -> list[Layer]:
    """Let the first layer read one channel in place of three, in which `white` stands for 1."""
    image, first, *others = layers
    assert first.kernel
    weights = first.kernel.weights.sum(axis=3, keepdims=True) * ACTIVATION_ONE / white
    kernel = replace(first.kernel, weights=weights)
    return [replace(image, channels=1), replace(first, kernel=kernel), *others]


def _linear(layer: Layer, weights: Floats, biases: Floats) -> Layer:
    """The layer with other outputs, and no activation."""
    kernel = Kernel(weights, biases, slopes=np.ones_like(biases))
    return replace(layer, channels=len(weights), kernel=kernel)


def _mixed(layer: Layer, mixture: Floats) -> Layer:
    """A layer whose outputs are `mixture` times those of one that has no activation."""
    assert layer.kernel
    weights = np.tensordot(mixture, layer.kernel.weights, axes=1)
    return _linear(layer, weights, mixture @ layer.kernel.biases)


def _as_output(layer: Layer) -> Layer:
    return _mixed(layer, np.eye(layer.channels) * _OUTPUT_ONE / ACTIVATION_ONE)


def _anchor_head(logits: Layer, boxes: Layer) -> Layer:
    """One layer that gives the six values of core/finder_tables.h for each anchor."""
    kernels = [layer.kernel for layer in (logits, boxes) if layer.kernel]
    weights = np.concatenate([kernel.weights for kernel in kernels])
    both = _linear(boxes, weights, np.concatenate([kernel.biases for kernel in kernels]))
    logit_rows, box_rows = np.split(np.eye(both.channels), [logits.channels])
    mixture = []
    for logit, box in zip(logit_rows, np.split(box_rows, logits.channels), strict=True):
        x, y, width, _, left_x, left_y, right_x, right_y = box[:8]
        mixture += [logit, x, y, width, right_x - left_x, right_y - left_y]
    return _mixed(both, np.array(mixture))


def _factorised(layer: Layer, number: int) -> tuple[Layer, Layer]:
    """Two thin layers in place of a wide one. The first will be layer `number`."""
    assert layer.kernel
    weights, biases = layer.kernel.weights, layer.kernel.biases
    vectors, singular_values, _ = np.linalg.svd(weights.reshape(layer.channels, -1), False)
    vectors, singular_values = vectors[:, :_MESH_RANK], singular_values[:_MESH_RANK]
    # Each factor takes half of the spread of singular values, and the first never amplifies.
    scales = np.sqrt(singular_values * singular_values[0])
    first = _mixed(_linear(layer, weights, np.zeros_like(biases)), (vectors / scales).T)
    pointwise = replace(layer, source=number, size=1, stride=1)
    return first, _linear(pointwise, (vectors * scales)[:, None, None], biases)


def _balanced(layer: Layer) -> Layer:
    """Give each channel's filter and its column of weights the same size, keeping their product.

    A few large columns would otherwise leave the rest with few levels. This is the cross-layer
    equalisation of Nagel et al. 2019, with a filter's size taken as the most that it can amplify.
    """
    filters, kernel = layer.depthwise, layer.kernel
    if not (filters and kernel):
        return layer
    gains = np.abs(filters.weights).sum(axis=(1, 2, 3))
    ranges = np.abs(kernel.weights).max(axis=(0, 1, 2))
    shared = np.sqrt(gains * ranges)
    # No activation parts the two, so the filters' biases can join the convolution's.
    biases = kernel.biases + kernel.weights[:, 0, 0] @ filters.biases
    weights = kernel.weights * divided(shared, ranges)
    scaled = filters.weights * divided(shared, gains)[:, None, None, None]
    floor = np.full_like(gains, -0.5)  # the bias that rounding down amounts to
    return replace(
        layer,
        depthwise=replace(filters, weights=scaled, biases=floor),
        kernel=replace(kernel, weights=weights, biases=biases - weights[:, 0, 0] @ floor),
    )


def _in_whole_groups(layers: list[Layer]) -> list[Layer]:
    """Add channels of zeros until each layer's are a whole number of groups."""
    padded = layers[:1]
    for layer in layers[1:]:
        extra = -layer.channels % GROUP
        extra_inputs = padded[layer.source].channels - layers[layer.source].channels
        kernel, filters = _padded(layer.kernel, extra, extra_inputs), layer.depthwise
        filters = _padded(filters, extra_inputs, 0)
        channels = layer.channels + extra
        padded.append(replace(layer, channels=channels, kernel=kernel, depthwise=filters))
    return padded


def _padded(kernel: Kernel | None, outputs: int, inputs: int) -> Kernel | None:
    if kernel is None:
        return None
    weights = np.pad(kernel.weights, [(0, outputs), (0, 0), (0, 0), (0, inputs)])
    slopes = np.pad(kernel.slopes, (0, outputs), "edge")
    return Kernel(weights, np.pad(kernel.biases, (0, outputs)), slopes)
