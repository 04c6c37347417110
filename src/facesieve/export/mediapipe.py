"""The layers of BlazeFace and Face Mesh, read from their TensorFlow Lite files.

Both networks are made of plain convolutions and of residual blocks: a 3 × 3 depthwise filter, a
1 × 1 convolution, and a shortcut that is max-pooled where the block has a stride. The files are
pinned by checksum, so the reader knows only the operators that they hold.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import tflite

from facesieve.arrays import Floats
from facesieve.export.layers import Kernel, Layer

# 16 bits then reach ±128. On lfw-dev's faces, no hidden activation of either network passes ±32.
ACTIVATION_ONE = 2**8


def read_layers(content: bytes) -> list[Layer]:
    """The layers of a .tflite file in running order."""
    model = tflite.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    layers = [Layer(graph.Tensors(graph.Inputs(0)).Shape(1), channels=3)]
    maker = {graph.Inputs(0): 0}  # the layer that each tensor comes from
    constants: dict[int, Floats] = {}
    filtered: dict[int, Layer] = {}  # blocks that await their convolution, by the filter's output

    def reading(tensor: int, output: int, size: int, stride: int) -> Layer:
        """TensorFlow puts an odd row or column of padding below and to the right."""
        _, side, _, channels = graph.Tensors(output).ShapeAsNumpy().tolist()
        padding = max(0, (side - 1) * stride + size - layers[maker[tensor]].side) // 2
        return Layer(side, channels, maker[tensor], size, stride, padding)

    for name, operator in _operators(model):
        first, *others = operator.InputsAsNumpy().tolist()
        output = operator.Outputs(0)
        if name == "DEQUANTIZE":
            constants[output] = _half_floats(model, first)
        elif name == "PAD":  # channels of zeros, which a narrower shortcut implies
            maker[output] = maker[first]
        elif name == "MAX_POOL_2D":
            maker[output] = len(layers)
            layers.append(reading(first, output, size=2, stride=2))
        elif name == "DEPTHWISE_CONV_2D":
            filters = _kernel(constants[others[0]].swapaxes(0, 3), constants[others[1]])
            stride = _stride(operator, tflite.DepthwiseConv2DOptions())
            filtered[output] = replace(reading(first, output, 3, stride), depthwise=filters)
        elif name == "CONV_2D":
            kernel = _kernel(*(constants[tensor] for tensor in others))
            stride = _stride(operator, tflite.Conv2DOptions())
            layer = filtered.get(first) or reading(first, output, kernel.weights.shape[1], stride)
            maker[output] = len(layers)
            layers.append(replace(layer, channels=len(kernel.weights), kernel=kernel))
        elif name == "ADD":
            number = maker[output] = maker[others[0]]
            layers[number] = replace(layers[number], shortcut=maker[first])
        elif name in ("RELU", "PRELU"):
            number = maker[output] = maker[first]
            layer = layers[number]
            assert layer.kernel
            slopes = constants[others[0]].ravel() if others else np.zeros(layer.channels)
            layers[number] = replace(layer, kernel=replace(layer.kernel, slopes=slopes))
    return layers


def _kernel(weights: Floats, biases: Floats) -> Kernel:
    return Kernel(weights, ACTIVATION_ONE * biases, slopes=np.ones_like(biases))


def _operators(model: Any) -> Iterator[tuple[str, Any]]:
    graph = model.Subgraphs(0)
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()
        yield tflite.opcode2name(code), operator


def _half_floats(model: Any, number: int) -> Floats:
    tensor = model.Subgraphs(0).Tensors(number)
    values = np.frombuffer(model.Buffers(tensor.Buffer()).DataAsNumpy(), "<f2")
    return values.reshape(tensor.ShapeAsNumpy()).astype(float)


def _stride(operator: Any, options: Any) -> int:
    table = operator.BuiltinOptions()
    options.Init(table.Bytes, table.Pos)
    return int(options.StrideW())
