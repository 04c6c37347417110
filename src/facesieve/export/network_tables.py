"""A network as C: the `fs_network` of core/network.h, with its weights rounded to 8 bits."""

import numpy as np

from facesieve.arrays import Array, Floats
from facesieve.export.arena import Plan, Row
from facesieve.export.layers import Kernel, Network
from facesieve.export.literals import NULL, Definitions

SOURCES = ("pixels.c", "multiply.c", "network.c")
GROUP = 8  # FS_GROUP
_SLICE = 32  # FS_SLICE
_SLOPE_ONE = 2**12  # FS_SLOPE_BITS
_STEEPEST_SLOPE = 4  # so that its product with 18 bits fits 32
_MULTIPLIER_ONE = 2**16


def define_network(out: Definitions, network: Network, plan: Plan) -> str:
    """Define the network and its array of layers, `name`_LAYERS, and give the network's address."""
    name, entries = network.name, []
    for number, layer in enumerate(network.layers):
        places = [plan.rows[Row(number, y)] for y in range(layer.side)]
        entries.append(
            (
                *(layer.side, layer.channels, layer.is_narrow, layer.source, layer.shortcut),
                *(layer.size, layer.stride, layer.padding),
                out.array("uint16_t", f"{name}_ROWS_{number}", places),
                _define_kernel(out, f"{name}_DEPTHWISE_{number}", layer.depthwise, _SLICE, 9),
                _define_kernel(
                    out, f"{name}_KERNEL_{number}", layer.kernel, GROUP, layer.patch_length
                ),
            )
        )
    steps = [(*row, place) for row, place in plan.patches.items()]
    return out.struct(
        "fs_network",
        name,
        layers=out.array("fs_layer", f"{name}_LAYERS", entries),
        steps=out.array("fs_step", f"{name}_STEPS", steps),
        n_steps=len(steps),
        black=network.black,
    )


def _define_kernel(
    out: Definitions, name: str, kernel: Kernel | None, block: int, length: int
) -> list[str]:
    """Store `length` weights a channel, with those of a `block` of channels side by side.

    Each channel has a step of its own, unless the weights are rounded already.
    """
    if kernel is None:
        return [NULL] * 4
    weights = kernel.weights.reshape(len(kernel.weights), -1)
    if kernel.steps is None:
        multipliers = np.ceil(np.abs(weights).max(axis=1) / 127 * _MULTIPLIER_ONE)
    else:
        multipliers = np.rint(kernel.steps * _MULTIPLIER_ONE)
    levels = _rounded(divided(weights * _MULTIPLIER_ONE, multipliers[:, None]), np.int8)
    padded = np.pad(levels, [(0, -len(levels) % block), (0, length - levels.shape[1])])
    assert np.abs(kernel.slopes).max() < _STEEPEST_SLOPE
    slopes = None if np.all(kernel.slopes == 1) else _rounded(kernel.slopes * _SLOPE_ONE, np.int16)
    biases = kernel.biases + 0.5  # C rounds its product down
    return [
        out.array("int8_t", f"{name}_WEIGHTS", padded.reshape(-1, block, length).swapaxes(1, 2)),
        out.array("int16_t", f"{name}_MULTIPLIERS", _rounded(multipliers, np.int16)),
        out.array("int32_t", f"{name}_BIASES", _rounded(biases, np.int32)),
        out.array("int16_t", f"{name}_SLOPES", slopes),
    ]


def divided(values: Floats, by: Floats) -> Floats:
    """Channels that only fill a group are all zero, and stay so."""
    return values / np.where(by == 0, 1, by)


def _rounded(values: Floats, dtype: type[np.integer]) -> Array:
    whole = np.rint(values).astype(np.int64)
    narrow = whole.astype(dtype)
    assert np.array_equal(narrow, whole), f"{np.abs(whole).max()} does not fit {narrow.dtype}"
    return narrow
