"""A face network as a table of layers, from which Python, ONNX and C all work.

The *trunk* turns a crop into a *lattice* of 7 × 7 cells. The *head* is linear, so an embedding is a
sum over the cells, and any of them can be left out. Data runs as height × width × channels.
"""

from dataclasses import dataclass

import numpy as np

from facesieve.arrays import Array, Floats, Ints

CROP_SIDE = 112
LATTICE_SIDE = 7
N_CELLS = LATTICE_SIDE**2
MID_GREY = 127.5  # a network reads RGB as (x − MID_GREY) / MID_GREY
LEAST_LEVEL = 64  # the mean to which a darker crop is brightened: networks find dark faces alike


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution of the last layer's output, and then either a PReLU or a shortcut, if any.

    A *step* is the power of two that a whole number of 8 bits stands for.

    Attributes
    ----------
    weights : (outputs, side, side, inputs) array of int8
        A depthwise layer has one input. The edges are padded with side // 2 zeros.
    weight_steps, biases : (outputs,) arrays
    stride : int
    raw_step : float
        Of the convolution's result.
    step : float
        Of the layer's output.
    slopes : (outputs,) array or None
        What the PReLU multiplies negative values by.
    shortcut : int or None
        The number of the earlier layer whose output is added.
    """

    weights: Array
    weight_steps: Floats
    biases: Floats
    stride: int
    raw_step: float
    step: float
    slopes: Floats | None = None
    shortcut: int | None = None

    @property
    def channels(self) -> int:
        return len(self.weights)

    @property
    def side(self) -> int:
        return int(self.weights.shape[1])

    @property
    def is_depthwise(self) -> bool:
        return bool(self.weights.shape[3] == 1)

    @property
    def real_weights(self) -> Floats:
        return np.asarray(self.weights * self.weight_steps[:, None, None, None], np.float32)


@dataclass(frozen=True, eq=False)
class Head:
    """What each cell adds to an embedding: its values, times its gains, through a matrix.

    Attributes
    ----------
    gains : (cells, channels) array
    matrices : (cells, channels, length) array
        Or (1, channels, length), if all cells share one. They are int8 times a power of two.
    biases : (length,) array
        What the sum starts from.
    """

    gains: Floats
    matrices: Floats
    biases: Floats

    def at(self, cells: Ints) -> "Head":
        """The head without the other cells' weights."""
        matrices = self.matrices if len(self.matrices) == 1 else self.matrices[cells]
        return Head(self.gains[cells], matrices, self.biases)

    def terms(self, values: Floats) -> Floats:
        """(n, cells, length), from the cells' values (n, cells, channels)."""
        by_cell = (values * self.gains).transpose(1, 0, 2)
        return np.asarray((by_cell @ self.matrices).transpose(1, 0, 2))


@dataclass(frozen=True, eq=False)
class LayerTable:
    """`input_step` is that of the scaled crop."""

    input_step: float
    trunk: tuple[Layer, ...]
    head: Head
