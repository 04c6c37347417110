"""BlazeFace and Face Mesh as lists of one kind of layer, read from their TensorFlow Lite files.

Both networks are made of plain convolutions and of residual blocks: a 3 × 3 depthwise filter, a
1 × 1 convolution, and a shortcut that is max-pooled where the block has a stride. The files are
pinned by checksum, so the reader knows only the operators that they hold.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tflite

from facesieve.arrays import Floats


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution, or a residual block if it has `depthwise` filters, and then a PReLU.

    `source` is the number of the layer that it reads, and `side` the height and width of its
    output. `weights` is (outputs, rows, columns, inputs) and `depthwise` is (3, 3, inputs).
    `slopes` multiply negative outputs: 0 makes a ReLU, and 1 no activation.
    """

    source: int
    side: int
    stride: int
    weights: Floats
    biases: Floats
    slopes: Floats
    depthwise: Floats | None = None

    @property
    def channels(self) -> int:
        return len(self.weights)

    @property
    def kernel(self) -> int:
        """The height and width of the patch that one output pixel reads."""
        return int(self.weights.shape[1] if self.depthwise is None else self.depthwise.shape[0])

    @property
    def multiply_adds(self) -> int:
        filters = 0 if self.depthwise is None else self.depthwise.size
        return self.side**2 * (self.weights.size + filters)


def read_layers(content: bytes) -> list[Layer]:
    """The layers of a .tflite file in running order. Layer 0 stands for the image."""
    model = tflite.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    side = graph.Tensors(graph.Inputs(0)).Shape(1)
    layers = [Layer(0, side, 1, np.zeros((1, 0, 0, 0)), np.zeros(1), np.ones(1))]
    maker = {graph.Inputs(0): 0}  # the layer that each tensor comes from
    constants: dict[int, Floats] = {}
    filtered: dict[int, tuple[Floats, Floats, int]] = {}  # by the depthwise filter's output

    for name, operator in _operators(model):
        first, *others = operator.InputsAsNumpy().tolist()
        output = operator.Outputs(0)
        if name == "DEQUANTIZE":
            constants[output] = _half_floats(model, first)
        elif name == "DEPTHWISE_CONV_2D":
            filters, biases = (constants[tensor] for tensor in others)
            stride = _stride(operator, tflite.DepthwiseConv2DOptions())
            filtered[output] = filters[0], biases, stride
            maker[output] = maker[first]
        elif name == "CONV_2D":
            weights, biases = (constants[tensor] for tensor in others)
            side = graph.Tensors(output).Shape(1)
            stride = _stride(operator, tflite.Conv2DOptions())
            layer = Layer(maker[first], side, stride, weights, biases, np.ones_like(biases))
            maker[output] = len(layers)
            layers.append(_as_block(layer, *filtered[first]) if first in filtered else layer)
        elif name in ("RELU", "PRELU"):
            number = maker[output] = maker[first]
            slopes = constants[others[0]].ravel() if others else np.zeros(layers[number].channels)
            layers[number] = replace(layers[number], slopes=slopes)
        elif name == "ADD":  # a block's shortcut, which `Layer` implies, meets its convolution
            maker[output] = maker[others[0]]
    return layers


def _as_block(pointwise: Layer, filters: Floats, biases: Floats, stride: int) -> Layer:
    """No activation parts a block's two convolutions, so the first's biases join the second's."""
    joined = pointwise.biases + pointwise.weights[:, 0, 0] @ biases
    return replace(pointwise, depthwise=filters, biases=joined, stride=stride)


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
