"""Reading Espressif's `.espdl` files: a short header, and then a FlatBuffer shaped like ONNX.

The files are pinned by checksum, so the reader knows only the operators that they hold.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from flatbuffers.table import Table

from facesieve.arrays import Array, Floats
from facesieve.embedders.layers import LATTICE_SIDE, N_CELLS, Head, Layer, LayerTable

_HEADER_SIZE = 16
_BLOCK = 16  # output channels that lie side by side, and bytes to an item of a tensor's data
_TYPES = {3: "<i1", 6: "<i4"}

# The numbers of the fields of each kind of table.
_GRAPH = 7
_NODES, _TENSORS, _INPUTS, _OUTPUTS, _BETWEEN = 0, 2, 4, 5, 6
_SOURCES, _RESULTS, _OPERATOR, _ATTRIBUTES = 0, 1, 3, 5
_NAME, _VALUE_EXPONENTS, _INTEGERS = 0, 3, 11
_DIMENSIONS, _TYPE, _TENSOR_NAME, _DATA, _TENSOR_EXPONENTS = 0, 1, 6, 8, 13


class _Record:
    """A FlatBuffer table, read by field number."""

    def __init__(self, content: bytes, reference: int) -> None:
        self._content = content
        self._table = Table(content, Table(content, 0).Indirect(reference))

    def record(self, field: int) -> "_Record":
        return _Record(self._content, self._place(field))

    def records(self, field: int) -> list["_Record"]:
        return [_Record(self._content, place) for place in self._items(field, 4)]

    def text(self, field: int) -> str:
        return str(self._table.String(self._place(field)), "utf-8")

    def texts(self, field: int) -> list[str]:
        return [str(self._table.String(place), "utf-8") for place in self._items(field, 4)]

    def number(self, field: int) -> int:
        return int(np.frombuffer(self._content, "<i4", 1, self._place(field))[0])

    def array(self, field: int, dtype: str = "<i8", item_size: int = 8) -> Array:
        items = self._items(field, item_size)
        return np.frombuffer(self._content[items.start : items.stop], dtype)

    def _place(self, field: int) -> int:
        return int(self._table.Pos + self._table.Offset(4 + 2 * field))

    def _items(self, field: int, size: int) -> range:
        offset = self._table.Offset(4 + 2 * field)
        start = self._table.Vector(offset)
        return range(start, start + size * self._table.VectorLen(offset), size)


class _Tensor(NamedTuple):
    shape: tuple[int, ...]
    levels: Array  # flat, in the order of the file
    step: float

    @classmethod
    def of(cls, record: _Record) -> "_Tensor":
        shape = tuple(record.array(_DIMENSIONS).tolist())
        levels = record.array(_DATA, _TYPES[record.number(_TYPE)], _BLOCK)[: np.prod(shape)]
        return cls(shape, levels, 2.0 ** int(record.array(_TENSOR_EXPONENTS)[0]))

    @property
    def values(self) -> Floats:
        return np.asarray(self.levels * self.step, np.float32)

    @property
    def kernel(self) -> Array:
        """The levels as (outputs, rows, columns, inputs). A depthwise kernel has one input."""
        rows, columns, n_inputs, n_outputs = self.shape
        blocks = self.levels.reshape(-1, rows, columns, n_inputs if n_outputs > 1 else 1, _BLOCK)
        return np.moveaxis(blocks, -1, 1).reshape(-1, *blocks.shape[1:-1])


def read_espdl(content: bytes) -> LayerTable:
    """The network in a file. Convolutions that its makers split in halves are made whole."""
    graph = _Record(content[_HEADER_SIZE:], 0).record(_GRAPH)
    tensors = {each.text(_TENSOR_NAME): _Tensor.of(each) for each in graph.records(_TENSORS)}
    values = [each for field in (_INPUTS, _OUTPUTS, _BETWEEN) for each in graph.records(field)]
    steps = {each.text(_NAME): 2.0 ** int(each.array(_VALUE_EXPONENTS)[0]) for each in values}

    layers: list[Layer] = []
    maker: dict[str, int] = {}  # the number of the layer that each value comes from
    for node in graph.records(_NODES):
        operator, (result,) = node.text(_OPERATOR), node.texts(_RESULTS)
        source, *others = node.texts(_SOURCES)
        if operator in ("Conv", "Gemm"):
            weights, biases = (tensors[name] for name in others)
            layers.append(_convolution(node, weights, biases, steps[result]))
        elif operator == "PRelu":
            slopes = tensors[others[0]].values
            layers[maker[source]] = replace(
                layers[maker[source]], slopes=slopes, step=steps[result]
            )
        elif operator == "Add":
            shortcut = min(maker[source], maker[others[0]])
            layers[-1] = replace(layers[-1], shortcut=shortcut, step=steps[result])
        elif operator == "Concat":
            layers[-2:] = [_joined(*layers[-2:])]
        maker[result] = len(layers) - 1

    trunk, head = _split(layers)
    return LayerTable(steps[values[0].text(_NAME)], tuple(trunk), head)


def _convolution(node: _Record, weights: _Tensor, biases: _Tensor, step: float) -> Layer:
    strides = [each for each in node.records(_ATTRIBUTES) if each.text(_NAME) == "strides"]
    stride = int(strides[0].array(_INTEGERS)[0]) if strides else 1
    weight_steps = np.full(len(biases.levels), weights.step, np.float32)
    return Layer(weights.kernel, weight_steps, biases.values, stride, step, step)


def _joined(first: Layer, second: Layer) -> Layer:
    names = ["weights", "weight_steps", "biases", *(["slopes"] if first.slopes is not None else [])]
    both = {name: np.concatenate([getattr(first, name), getattr(second, name)]) for name in names}
    return replace(first, **both)  # type: ignore[arg-type]


def _split(layers: list[Layer]) -> tuple[list[Layer], Head]:
    """The trunk and the head, which is one matrix, or a filter over the lattice and then one."""
    *trunk, last = layers
    matrix = last.real_weights[:, 0, 0].T
    if trunk[-1].side == LATTICE_SIDE:
        pooling = trunk.pop()
        gains = pooling.real_weights.reshape(-1, N_CELLS).T
        return trunk, Head(gains, matrix[None], last.biases + pooling.biases @ matrix)
    matrices = matrix.reshape(-1, N_CELLS, last.channels).transpose(1, 0, 2)
    gains = np.ones(matrices.shape[:2], np.float32)
    return trunk, Head(gains, np.ascontiguousarray(matrices), last.biases)
