"""The embedder of `deep`: a sum over chosen cells of a network's lattice.

A face gets two *views*, side by side in its vector: the sum over all the cells, and the sum over
those above the nose. Behind a mask the first is zero, so that only what shows is compared.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats, Ints
from facesieve.embedders.layers import CROP_SIDE, LATTICE_SIDE, Head
from facesieve.embedders.trunks import trunk_of
from facesieve.features.gabor import unit

N_VIEWS = 2

_BATCH = 32


@dataclass(frozen=True, eq=False)
class LatticeEmbedder:
    """Everything here is learned or chosen. The network's own weights stay in its file.

    Attributes
    ----------
    network : str
        The sha256 of that file.
    cells : (k,) array
        The chosen cells, counted row by row.
    upper_rows : int
        How many rows of the lattice a mask leaves in view.
    means : (49, channels) array
        The mean lattice, which is subtracted first.
    projection : (values of a view, the network's length) array
        Whitens a sum, and shortens it.
    mask_weights : (49, channels) array
    mask_bias : float
        A face is masked if its centred lattice, by these weights, sums to more than the bias.
    """

    network: str
    cells: Ints
    upper_rows: int
    means: Floats
    projection: Floats
    mask_weights: Floats
    mask_bias: float

    @property
    def length(self) -> int:
        return N_VIEWS * len(self.projection)

    @property
    def locations(self) -> Ints:
        """The middle of each cell's tile of the crop."""
        rows_and_columns = np.column_stack(np.divmod(self.cells, LATTICE_SIDE))
        return np.asarray((2 * rows_and_columns + 1) * CROP_SIDE // (2 * LATTICE_SIDE))

    @property
    def views(self) -> Floats:
        """(views, k): 1 where a view holds a cell. With no upper cell, both hold all."""
        is_upper = self.cells < self.upper_rows * LATTICE_SIDE
        return np.array([np.ones_like(is_upper), is_upper | ~is_upper.any()], np.float32)

    @property
    def head(self) -> Head:
        return _head_at(self)

    def footprint(self, shape: tuple[int, int]) -> Bools:
        """Each cell sees most of the crop."""
        return np.ones(shape, dtype=bool)

    def __call__(self, crops: Bytes) -> Floats:
        vectors = np.empty((len(crops), self.length), np.float32)
        for start in range(0, len(crops), _BATCH):
            lattices = trunk_of(self.network).lattices(crops[start : start + _BATCH])
            vectors[start : start + _BATCH] = self.join(lattices)
        return vectors

    def join(self, lattices: Floats) -> Floats:
        """Vectors (n, length) for lattices (n, 49, channels)."""
        centred = lattices - self.means
        sums = self.views @ self.head.terms(centred[:, self.cells])
        views = unit(sums @ self.projection.T)
        views[np.tensordot(centred, self.mask_weights) > self.mask_bias, 0] = 0
        return views.reshape(len(views), self.length)


@lru_cache(2)  # not kept by the embedder, which is sent to workers
def _head_at(embedder: LatticeEmbedder) -> Head:
    return trunk_of(embedder.network).table.head.at(embedder.cells)
