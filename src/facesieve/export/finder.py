"""The face finder's two networks as C tables, converted from the user's downloaded copies."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

import numpy as np

from facesieve import assets
from facesieve.arrays import Floats
from facesieve.export.arena import Plan, Row, padding, plan_arena
from facesieve.export.layers import Layer, read_layers
from facesieve.export.quantise import ACTIVATION_ONE, GROUP, quantise

HEADERS = ("finder.h",)
SOURCES = ("pixels.c", "network.c", "proposals.c", "mesh.c", "outline.c", "finder.c")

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


@dataclass(frozen=True)
class Network:
    """An `fs_network` before rounding. `black` is its input for a black pixel."""

    name: str
    layers: list[Layer]
    black: int

    @property
    def multiply_adds(self) -> int:
        return sum(layer.multiply_adds for layer in self.layers)


def finder_tables() -> str:
    """C that defines `fs_builtin_finder`, to follow the joined `SOURCES`. It may download."""
    blaze, mesh = blazeface(), face_mesh()
    blaze_plan, mesh_plan = plan_arena(blaze.layers), plan_arena(mesh.layers)
    last_blaze, last_mesh = len(blaze.layers) - 1, len(mesh.layers) - 1
    return f"""
/*
{NOTICE}*/

#if FS_ARENA_LENGTH < {max(blaze_plan.length, mesh_plan.length)}
#error "FS_ARENA_LENGTH is too small for these tables."
#endif

{_network_tables(blaze, blaze_plan)}
{_network_tables(mesh, mesh_plan)}
const fs_finder fs_builtin_finder = {{
    &{blaze.name},
    {{{{&{blaze.name}_LAYERS[{last_blaze - 1}], 2}}, {{&{blaze.name}_LAYERS[{last_blaze}], 6}}}},
    &{mesh.name},
    &{mesh.name}_LAYERS[{last_mesh - 2}],
    &{mesh.name}_LAYERS[{last_mesh}],
}};
"""


def licence_text() -> str:
    """The notice and the whole Apache licence, which must go with any copy of the tables."""
    return NOTICE + files("facesieve.export").joinpath("Apache-2.0.txt").read_text("ascii")


def blazeface() -> Network:
    """BlazeFace, ending in its grids of 16 × 16 and 8 × 8 cells."""
    *body, fine_logits, coarse_logits, fine, coarse = read_layers(assets.fetch(assets.BLAZEFACE))
    heads = [_anchor_head(fine_logits, fine), _anchor_head(coarse_logits, coarse)]
    layers = _reading_grey(body, white=255) + [_as_output(head) for head in heads]
    return Network("BLAZEFACE", _in_whole_groups(layers), black=-255)


def face_mesh() -> Network:
    """Face Mesh, ending in its logit and then the two factors of its 468 points' (x, y)."""
    *body, logit, points = read_layers(assets.fetch(assets.FACE_MESH))
    without_depth = np.eye(points.channels)[np.arange(points.channels) % 3 != 2]
    components, points = _factorised(_mixed(points, without_depth), number=len(body) + 1)
    layers = [*_reading_grey(body, white=510), _as_output(logit), components, _as_output(points)]
    return Network("FACE_MESH", _in_whole_groups(layers), black=0)


def _reading_grey(layers: list[Layer], white: int) -> list[Layer]:
    """Let the first layer read one channel in place of three, in which `white` stands for 1."""
    image, first, *others = layers
    weights = first.weights.sum(axis=3, keepdims=True) * ACTIVATION_ONE / white
    return [image, replace(first, weights=weights), *others]


def _mixed(layer: Layer, mixture: Floats) -> Layer:
    """A layer with no activation whose outputs are `mixture` times those of `layer`."""
    weights = np.tensordot(mixture, layer.weights, axes=1)
    biases = mixture @ layer.biases
    return replace(layer, weights=weights, biases=biases, slopes=np.ones_like(biases))


def _as_output(layer: Layer) -> Layer:
    return _mixed(layer, np.eye(layer.channels) * _OUTPUT_ONE / ACTIVATION_ONE)


def _anchor_head(logits: Layer, boxes: Layer) -> Layer:
    """One layer that gives the six values of core/finder_tables.h for each anchor."""
    weights = np.concatenate([logits.weights, boxes.weights])
    both = replace(boxes, weights=weights, biases=np.concatenate([logits.biases, boxes.biases]))
    logit_rows, box_rows = np.split(np.eye(both.channels), [logits.channels])
    mixture = []
    for logit, box in zip(logit_rows, np.split(box_rows, logits.channels), strict=True):
        x, y, width, _, left_x, left_y, right_x, right_y = box[:8]
        mixture += [logit, x, y, width, right_x - left_x, right_y - left_y]
    return _mixed(both, np.array(mixture))


def _factorised(layer: Layer, number: int) -> tuple[Layer, Layer]:
    """Two thin layers in place of a wide one. The first will be layer `number`."""
    vectors, singular_values, _ = np.linalg.svd(layer.weights.reshape(layer.channels, -1), False)
    vectors, singular_values = vectors[:, :_MESH_RANK], singular_values[:_MESH_RANK]
    # Each factor takes half of the spread of singular values, and the first never amplifies.
    scales = np.sqrt(singular_values * singular_values[0])
    unbiased = replace(layer, biases=np.zeros(layer.channels))
    first = _mixed(unbiased, (vectors / scales).T)
    second = replace(layer, source=number, stride=1, weights=(vectors * scales)[:, None, None])
    return first, second


def _in_whole_groups(layers: list[Layer]) -> list[Layer]:
    """Add channels of zeros until each layer's are a whole number of groups."""
    padded = layers[:1]
    for layer in layers[1:]:
        outputs = (0, -layer.channels % GROUP)
        inputs = (0, padded[layer.source].channels - layer.weights.shape[3])
        weights = np.pad(layer.weights, [outputs, (0, 0), (0, 0), inputs])
        biases, slopes = np.pad(layer.biases, outputs), np.pad(layer.slopes, outputs)
        filters = layer.depthwise
        if filters is not None:
            filters = np.pad(filters, [(0, 0), (0, 0), inputs])
        padded.append(
            Layer(layer.source, layer.side, layer.stride, weights, biases, slopes, filters)
        )
    return padded


def _network_tables(network: Network, plan: Plan) -> str:
    name = network.name
    tables = []

    def define(kind: str, table: str, items: Sequence[object]) -> str:
        """Add a table, and give its name."""
        words = " ".join(f"{item}," for item in items)
        lines = textwrap.fill(words, 100, initial_indent="    ", subsequent_indent="    ")
        tables.append(f"static const {kind} {name}_{table}[] = {{\n{lines}\n}};\n")
        return f"{name}_{table}"

    entries = []
    for number, layer in enumerate(network.layers):
        offsets = [plan.offsets[Row(number, y)] for y in range(layer.side)]
        rows = define("uint16_t", f"ROWS_{number}", offsets)
        depthwise = weights = scaling = "NULL"
        if number > 0:
            rounded = quantise(layer)
            weights = define("int8_t", f"WEIGHTS_{number}", rounded.weights.ravel().tolist())
            scaling = define("fs_channel", f"SCALING_{number}", list(map(_struct, rounded.scaling)))
            if rounded.depthwise is not None:
                filters = rounded.depthwise.ravel().tolist()
                depthwise = define("int16_t", f"DEPTHWISE_{number}", filters)
        zeros = padding(layer, network.layers[layer.source])
        shape = layer.side, layer.channels, layer.source, layer.kernel, layer.stride, zeros
        entries.append(_struct([*shape, rows, depthwise, weights, scaling]))

    layers = define("fs_layer", "LAYERS", entries)
    steps = define("fs_step", "STEPS", [_struct(row) for row in plan.offsets])
    fields = _struct([layers, steps, len(plan.offsets), network.black])
    return "".join(tables) + f"static const fs_network {name} = {fields};\n"


def _struct(fields: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, fields)) + "}"
