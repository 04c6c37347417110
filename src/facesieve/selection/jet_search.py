"""The genetic search for Gabor locations, straight from the images."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facesieve.arrays import Array, Floats, Ints
from facesieve.features.gabor import GaborBank, check_images, magnitudes, unit
from facesieve.progress import track
from facesieve.selection.base import budget
from facesieve.selection.genetic import Evolution, genetic_search
from facesieve.selection.neighbours import score_tables, uses_margin
from facesieve.selection.queries import Queries, make_splits
from facesieve.selection.searches import Subset, best_by_size
from facesieve.subspace.base import class_labels

_CACHE_BYTES = 500_000_000


def evolve_jet_locations(
    images: Array,
    y: ArrayLike,
    n_select: int = 15,
    *,
    criterion: str = "margin",
    cv: Any = None,
    evolution: Evolution | None = None,
    bank: GaborBank | None = None,
    seed: int = 0,
) -> Ints:
    """Find the locations whose unit-length Gabor jets best tell the classes apart.

    This is `GeneticSelector(standardize=False, class_weight=None)` on the table of every pixel's
    jet. It computes jets only where the search looks, so that the table, 3 MB for each 150 × 130
    image, is never held.

    Parameters
    ----------
    images : ndarray of shape (n, height, width)
        Aligned grey crops.
    y : array-like of shape (n,)
        Each image's class.
    n_select : int, default=15
        How many locations to find.
    criterion : {"margin", "accuracy"}, default="margin"
        The nearest-neighbour score of a set of locations.
    cv : int, splitter or iterable, optional
        The folds. The default is leave-one-out.
    evolution : Evolution, optional
        The population, the rates and the spacing. The default is the paper's.
    bank : GaborBank, optional
        The kernels. The default is `GaborBank()`.
    seed : int, default=0
        The seed.

    Returns
    -------
    locations : ndarray of shape (n_select, 2)
        The locations, as (row, col).

    Examples
    --------
    >>> import numpy as np
    >>> from facesieve import Evolution, evolve_jet_locations
    >>> images = np.random.default_rng(0).random((12, 30, 30))
    >>> plan = Evolution(population=10, generations=2)
    >>> evolve_jet_locations(images, np.arange(12) % 4, 3, evolution=plan).shape
    (3, 2)
    """
    check_images(images)
    bank = bank or GaborBank()
    plan = evolution or Evolution()
    n_images, (height, width) = len(images), images.shape[1:]
    count = budget(n_select, height * width, "n_select")
    margin = uses_margin(criterion)
    targets = np.asarray(y)
    queries = Queries(class_labels(targets), make_splits(cv, images, targets))
    half = bank.size // 2
    padded = np.pad(images, ((0, 0), (half, half), (half, half)), mode="edge")

    n_cached: int = _CACHE_BYTES // (4 * len(bank) * n_images)

    @lru_cache(n_cached)
    def jets(pixel: int) -> Floats:
        row, col = divmod(pixel, width)
        windows = padded[:, row : row + bank.size, col : col + bank.size]
        flat_windows = windows.astype(np.float32).reshape(n_images, -1)
        return unit(magnitudes(flat_windows, bank))

    def table_of(pixels: Subset) -> Floats:
        return np.hstack([jets(pixel) for pixel in pixels])

    def scores(population: Sequence[Subset]) -> Floats:
        return score_tables(table_of, population, queries, margin)

    steps = genetic_search(scores, (height, width), count, plan, seed)
    best = best_by_size(track(steps, "Evolving", plan.generations + 1))[count]
    return np.column_stack(np.divmod(best.subset, width))
