"""The embedder of `deep` as the `fs_lattice` of core/model.h."""

from functools import lru_cache
from importlib.resources import files

import numpy as np

from facesieve.arrays import Floats
from facesieve.embedders import layers as table
from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.trunks import NOTICE, trunk_of
from facesieve.export import network_tables
from facesieve.export.arena import Plan, plan_arena
from facesieve.export.encoder_tables import define_weights
from facesieve.export.layers import INPUT_SPAN, Kernel, Layer, Network
from facesieve.export.literals import Definitions
from facesieve.features.weights import quantised
from facesieve.matching.cosine import HIDDEN, PlainCosine

SOURCES = (*network_tables.SOURCES, "lattice.c")
_COPYRIGHT = "Copyright (c) 2021 Espressif Systems (Shanghai) Co., Ltd."

# How many times finer than the network's own 8-bit step an activation is. One that keeps all its 16
# bits has room for twice the network's range.
_NARROW_FINENESS, _WIDE_FINENESS = 256, 128
# Above this many steps, a filter makes too much of its input's rounding. It marks the two layers of
# MBF that, in 8 bits, would cause three fifths of an embedding's error on lfw-dev.
_LOUDEST_ROUNDING = 3


def define_lattice(out: Definitions, embedder: LatticeEmbedder, rule: PlainCosine) -> str:
    """Define the trunk, and the head's weights for the chosen cells alone. Give their address."""
    network, plan = planned_trunk(embedder.network)
    unit = trunk_of(embedder.network).table.trunk[-1].step / _WIDE_FINENESS
    order = np.argsort(-embedder.views[1], kind="stable")
    cells, views, head = embedder.cells[order], embedder.views[:, order], embedder.head.at(order)

    # The mean lattice goes through the weights as they are rounded, so that it cancels exactly.
    side_by_side = np.hstack([embedder.projection @ matrix.T for matrix in head.matrices])
    weights, mask = _as_rounded(side_by_side), _as_rounded(embedder.mask_weights)
    matrices = weights.T.reshape(len(head.matrices), -1, len(weights))
    mean = views @ table.Head(head.gains, matrices, head.biases).terms(embedder.means[None, cells])

    out.text += f"\n/* {NOTICE} */\n"
    return out.struct(
        "fs_lattice",
        "LATTICE",
        embed="fs_embed_lattice",
        trunk=network_tables.define_network(out, network, plan),
        last_layer=len(network.layers) - 1,
        n_cells=len(cells),
        n_upper=int(views[1].sum()),
        cells=out.array("uint8_t", "CELLS", cells),
        gains=define_weights(out, "GAINS", None if np.all(head.gains == 1) else head.gains),
        head=define_weights(out, "HEAD", weights * unit),
        mean=out.array("float", "MEAN_VECTOR", mean),
        mask=define_weights(out, "MASK", mask * unit),
        mask_bias=float(embedder.mask_bias + np.sum(mask * embedder.means)),
        view_gains=rule.gains.astype(float),
        hidden_energy=HIDDEN,
        least_level=float(table.LEAST_LEVEL),
    )


def licence_text() -> str:
    """The licence that must go with any copy of the tables."""
    terms = files("facesieve.export").joinpath("MIT.txt").read_text("ascii")
    return f"{NOTICE}\n\n{_COPYRIGHT}\n\n{terms}"


@lru_cache(2)
def planned_trunk(checksum: str) -> tuple[Network, Plan]:
    network = _as_network(trunk_of(checksum).table.trunk)
    return network, plan_arena(network.layers)


def _as_network(trunk: tuple[table.Layer, ...]) -> Network:
    """Each depthwise layer joins the one after it, and its result is never stored."""
    layers = [Layer(table.CROP_SIDE, channels=3)]
    numbers: dict[int | None, int] = {None: 0}
    waiting: tuple[table.Layer, Kernel] | None = None
    unit = 2 / INPUT_SPAN
    for index, layer in enumerate(trunk):
        is_narrow = index + 1 < len(trunk) and _suits_8_bits(layer, trunk[index + 1])
        source_unit, unit = unit, layer.step / (_NARROW_FINENESS if is_narrow else _WIDE_FINENESS)
        kernel = _kernel(layer, source_unit, unit)
        if layer.is_depthwise:
            waiting = layer, kernel
            continue
        assert layer.shortcut is None or trunk[layer.shortcut].step == layer.step
        reader, depthwise = waiting or (layer, None)
        numbers[index], waiting = len(layers), None
        layers.append(
            Layer(
                side=layers[-1].side // reader.stride,
                channels=layer.channels,
                source=len(layers) - 1,
                size=reader.side,
                stride=reader.stride,
                padding=reader.side // 2,
                kernel=kernel,
                depthwise=depthwise,
                shortcut=numbers[layer.shortcut],
                is_narrow=is_narrow,
            )
        )
    return Network("TRUNK", layers, black=-INPUT_SPAN // 2)


def _suits_8_bits(layer: table.Layer, reader: table.Layer) -> bool:
    if not reader.is_depthwise:
        return not layer.is_depthwise
    gain = np.linalg.norm(reader.real_weights) / np.sqrt(reader.channels)
    return bool(gain * layer.step / reader.step <= _LOUDEST_ROUNDING)


def _kernel(layer: table.Layer, source_unit: float, unit: float) -> Kernel:
    steps = layer.weight_steps.astype(float) * source_unit / unit
    slopes = np.ones(layer.channels) if layer.slopes is None else layer.slopes
    return Kernel(layer.weights * steps[:, None, None, None], layer.biases / unit, slopes, steps)


def _as_rounded(weights: Floats) -> Floats:
    whole, steps = quantised(weights)
    return np.asarray(whole * steps[:, None])
