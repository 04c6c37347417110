"""The order in which a network's rows are computed, and where each lives in one shared array.

A layer runs as soon as the rows that it reads exist, and a row's place is reused once its last
reader has run. So about two rows of each layer are in memory at a time, not whole layers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from facesieve.export.layers import Layer


class Row(NamedTuple):
    layer: int
    y: int


@dataclass(frozen=True)
class Plan:
    """`offsets` has every row, in the order of computing. It and `length` count activations."""

    offsets: dict[Row, int]
    length: int


def plan_arena(layers: Sequence[Layer]) -> Plan:
    """Place the rows of a network. Those of layers that no other reads are kept to the end."""
    order = _schedule(layers)
    last_reader = {needed: row for row in order for needed in _rows_read(row, layers)}
    offsets: dict[Row, int] = {}
    live: dict[Row, range] = {}
    length = 0
    for row in order:
        layer = layers[row.layer]
        live[row] = _first_gap(list(live.values()), layer.side * layer.channels)
        offsets[row] = live[row].start
        length = max(length, live[row].stop)
        for needed in _rows_read(row, layers):
            if last_reader[needed] == row:
                del live[needed]
    return Plan(offsets, length)


def padding(layer: Layer, source: Layer) -> int:
    """The zeros above and left of the source. TensorFlow puts an odd one below and right."""
    reach = (layer.side - 1) * layer.stride + layer.kernel
    return max(0, reach - source.side) // 2


def _rows_read(row: Row, layers: Sequence[Layer]) -> list[Row]:
    if row.layer == 0:
        return []
    layer = layers[row.layer]
    source = layers[layer.source]
    top = row.y * layer.stride - padding(layer, source)
    return [Row(layer.source, y) for y in range(top, top + layer.kernel) if 0 <= y < source.side]


def _schedule(layers: Sequence[Layer]) -> list[Row]:
    """Always the next row of the deepest layer that can run, which frees rows soonest."""
    done = [0] * len(layers)

    def can_run(row: Row) -> bool:
        inputs_exist = all(y < done[source] for source, y in _rows_read(row, layers))
        return inputs_exist and row.y < layers[row.layer].side

    order = []
    for _ in range(sum(layer.side for layer in layers)):
        waiting = [Row(layer, y) for layer, y in enumerate(done)]
        row = next(filter(can_run, reversed(waiting)))
        order.append(row)
        done[row.layer] += 1
    return order


def _first_gap(taken: list[range], size: int) -> range:
    start = 0
    for span in sorted(taken, key=lambda span: span.start):
        if span.start - start >= size:
            break
        start = span.stop
    return range(start, start + size)
