"""The order in which a network's rows are computed, and where each lives in one shared array.

A layer runs as soon as the rows that it reads exist, and a row's place is reused once its last
reader has run. So about two rows of each layer are in memory at a time, not whole layers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Ints
from facesieve.export.layers import Layer

PLACE = 8  # FS_PLACE
_STRIP = 14  # FS_STRIP


class Row(NamedTuple):
    layer: int
    y: int


@dataclass(frozen=True)
class Plan:
    """The place of each row, in the order of computing, and of the patches that it needs meanwhile.

    `length` is the 16-bit values of the whole arena.
    """

    rows: dict[Row, int]
    patches: dict[Row, int]
    length: int


def plan_arena(layers: Sequence[Layer]) -> Plan:
    """Place the rows of a network. Those of layers that no other reads are kept to the end.

    It may take less room to finish a small layer before going on, so that is tried after the third
    and the fourth stride.
    """
    strided = [number for number, layer in enumerate(layers) if layer.stride > 1 and layer.kernel]
    plans = (_plan(layers, _schedule(layers, pause)) for pause in [0, *strided[2:4]])
    return min(plans, key=lambda plan: plan.length)


def _plan(layers: Sequence[Layer], order: list[Row]) -> Plan:
    last_read = {row: step for step, by in enumerate(order) for row in _rows_read(by, layers)}
    steps = np.arange(len(order))
    ends = [last_read.get(row, len(order)) for row in order]
    computed = [layers[row.layer] for row in order]
    rows = [layer.side * layer.channels // (2 if layer.is_narrow else 1) for layer in computed]
    strips = [min(layer.side, _STRIP) * layer.patch_length for layer in computed]

    sizes = -(-np.array(rows + strips) // PLACE)
    places = _packed(sizes, np.r_[steps, steps], np.r_[ends, steps])
    of_rows, of_strips = (dict(zip(order, half, strict=True)) for half in np.split(places, 2))
    return Plan(of_rows, of_strips, PLACE * int(max(places + sizes)))


def _rows_read(row: Row, layers: Sequence[Layer]) -> set[Row]:
    layer = layers[row.layer]
    top = row.y * layer.stride - layer.padding
    bottom = min(top + layer.size, layers[layer.source].side)
    rows = {Row(layer.source, y) for y in range(max(top, 0), bottom)}
    return rows | {Row(layer.shortcut, row.y)} if layer.shortcut else rows


def _schedule(layers: Sequence[Layer], pause: int) -> list[Row]:
    """Always the next row of the deepest layer that can run, which frees rows soonest.

    Unless `pause` is 0, later layers wait until that one is whole.
    """
    done = [0] * len(layers)

    def can_run(row: Row) -> bool:
        is_left = row.y < layers[row.layer].side
        return is_left and all(y < done[source] for source, y in _rows_read(row, layers))

    order = []
    for _ in range(sum(layer.side for layer in layers)):
        waiting = [Row(layer, y) for layer, y in enumerate(done)]
        if pause and done[pause] < layers[pause].side:
            del waiting[max(pause, layers[pause].shortcut) + 1 :]
        row = next(filter(can_run, reversed(waiting)))
        order.append(row)
        done[row.layer] += 1
    return order


def _packed(sizes: Ints, first_steps: Ints, last_steps: Ints) -> Ints:
    """Give each buffer, the largest first, the lowest place that is free all through its life."""
    places = np.full(len(sizes), -1)
    for buffer in np.argsort(-sizes, kind="stable"):
        meets = (first_steps <= last_steps[buffer]) & (last_steps >= first_steps[buffer])
        place = 0
        for other in sorted(np.flatnonzero(meets & (places >= 0)), key=lambda other: places[other]):
            if places[other] - place >= sizes[buffer]:
                break
            place = max(place, places[other] + sizes[other])
        places[buffer] = place
    return places
