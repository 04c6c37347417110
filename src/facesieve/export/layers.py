"""A network as core/network.c runs it, before its weights are rounded.

Weights and biases are scaled so that they lead from one layer's 16-bit activations to the next's.
"""

from dataclasses import dataclass

from facesieve.arrays import Floats

INPUT_SPAN = 128 * 255  # from black to white


@dataclass(frozen=True, eq=False)
class Kernel:
    """Weights of (outputs, rows, columns, inputs). A depthwise kernel has one input.

    `slopes` multiply negative outputs: 0 makes a ReLU, and 1 no activation. `steps` are given if
    each output's weights are already 8-bit multiples of one.
    """

    weights: Floats
    biases: Floats
    slopes: Floats
    steps: Floats | None = None


@dataclass(frozen=True, eq=False)
class Layer:
    """An `fs_layer`: a convolution, which depthwise filters may precede, or else a max-pool.

    `source` and `shortcut` are numbers of earlier layers. Layer 0 is the image, which is nobody's
    shortcut. Each output pixel reads a square of `size` pixels, and the output has `side` each way.
    """

    side: int
    channels: int
    source: int = 0
    size: int = 0
    stride: int = 1
    padding: int = 0
    kernel: Kernel | None = None
    depthwise: Kernel | None = None
    shortcut: int = 0
    is_narrow: bool = False

    @property
    def patch_length(self) -> int:
        """The values that each output channel multiplies, in whole fours."""
        count = self.kernel.weights[0].size if self.kernel else 0
        return count + -count % 4

    @property
    def multiply_adds(self) -> int:
        kernels = filter(None, (self.depthwise, self.kernel))
        return self.side**2 * sum(kernel.weights.size for kernel in kernels)


@dataclass(frozen=True)
class Network:
    """An `fs_network`. `name` starts the names of its tables, and `black` is its lowest input."""

    name: str
    layers: list[Layer]
    black: int

    @property
    def multiply_adds(self) -> int:
        return sum(layer.multiply_adds for layer in self.layers)
