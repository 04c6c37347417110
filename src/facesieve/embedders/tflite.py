"""A network's trunk as a `.tflite` file, which LiteRT runs.

It runs in floats. In its own 8 bits it is no faster without a processor's VNNI or dot-product
instructions, and its embeddings stray by a cosine of 0.02.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from facesieve.arrays import Array
from facesieve.embedders.layers import CROP_SIDE, Layer

_OPERATORS = ("PAD", "CONV_2D", "DEPTHWISE_CONV_2D", "PRELU", "ADD")
_TYPES = {"float32": schema.TensorType.FLOAT32, "int32": schema.TensorType.INT32}


class _Graph:
    """Builds a model. Tensors are known by their numbers, and LiteRT works out their shapes."""

    def __init__(self) -> None:
        self._model, self._graph = schema.ModelT(), schema.SubGraphT()
        self._model.version, self._model.subgraphs = 3, [self._graph]
        self._model.buffers = [schema.BufferT()]
        self._model.operatorCodes = list(map(_operator_code, _OPERATORS))
        self._graph.tensors, self._graph.operators = [], []

    def tensor(self, shape: tuple[int, ...] = (), dtype: str = "float32", buffer: int = 0) -> int:
        tensor = schema.TensorT()
        tensor.shape, tensor.type, tensor.buffer = list(shape), _TYPES[dtype], buffer
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1

    def constant(self, values: Array) -> int:
        buffer = schema.BufferT()
        buffer.data = values.ravel().view(np.uint8)
        self._model.buffers.append(buffer)
        return self.tensor(values.shape, values.dtype.name, len(self._model.buffers) - 1)

    def apply(self, name: str, *inputs: int, options: Any = None) -> int:
        operator, output = schema.OperatorT(), self.tensor()
        operator.opcodeIndex = _OPERATORS.index(name)
        operator.inputs, operator.outputs = list(inputs), [output]
        if options:
            kind = type(options).__name__.removesuffix("T")
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
        self._graph.operators.append(operator)
        return output

    def content(self, source: int, result: int) -> bytes:
        self._graph.inputs, self._graph.outputs = [source], [result]
        builder = flatbuffers.Builder(sum(np.size(each.data) for each in self._model.buffers))
        builder.Finish(self._model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def as_tflite(trunk: tuple[Layer, ...]) -> bytes:
    """The file, which takes one scaled crop (1, 112, 112, 3) to its lattice (1, 7, 7, channels)."""
    graph = _Graph()
    crop = values = graph.tensor((1, CROP_SIDE, CROP_SIDE, 3))
    outputs: list[int] = []
    for layer in trunk:
        values = _convolved(graph, values, layer)
        if layer.slopes is not None:
            values = graph.apply("PRELU", values, graph.constant(layer.slopes[None, None]))
        if layer.shortcut is not None:
            values = graph.apply(
                "ADD", values, outputs[layer.shortcut], options=schema.AddOptionsT()
            )
        outputs.append(values)
    return graph.content(crop, values)


def _convolved(graph: _Graph, values: int, layer: Layer) -> int:
    weights = layer.real_weights
    if layer.is_depthwise:
        name, options = "DEPTHWISE_CONV_2D", schema.DepthwiseConv2DOptionsT()
        weights, options.depthMultiplier = weights.transpose(3, 1, 2, 0), 1
    else:
        name, options = "CONV_2D", schema.Conv2DOptionsT()
    options.strideH = options.strideW = layer.stride
    if layer.stride > 1:  # LiteRT's own padding would then all lie at the far edges
        edges = np.array([[0], [layer.side // 2], [layer.side // 2], [0]], np.int32).repeat(2, 1)
        values = graph.apply("PAD", values, graph.constant(edges))
        options.padding = schema.Padding.VALID
    constants = graph.constant(weights), graph.constant(layer.biases)
    return graph.apply(name, values, *constants, options=options)


def _operator_code(name: str) -> Any:
    code = schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, name)
    return code
