"""The genetic search for Gabor locations, straight from the images."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facesieve.arrays import Array, Floats, Ints
from facesieve.features.gabor import GaborBank, check_images, magnitudes, unit
from facesieve.progress import track
from facesieve.selection.base import budget
from facesieve.selection.genetic import Evolution, genetic_search
from facesieve.selection.neighbours import Queries, make_splits
from facesieve.selection.searches import best_by_size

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
    """The locations (n_select, 2), as (row, col), whose unit jets best tell the classes of images (n, h, w) apart.

    It is `GeneticSelector` on the table of dense jets, but computes jets only where the search looks, so
    that the table, 3 MB for each 150 × 130 image, is never held.
    """
    check_images(images)
    bank, plan, (n, height, width) = bank or GaborBank(), evolution or Evolution(), images.shape
    count, half = budget(n_select, height * width, "n_select"), bank.size // 2
    padded = np.pad(images, ((0, 0), (half, half), (half, half)), mode="edge")

    @lru_cache(_CACHE_BYTES // (4 * len(bank) * len(images)))
    def jets(pixel: int) -> Floats:
        row, col = divmod(pixel, width)
        windows = padded[:, row : row + bank.size, col : col + bank.size]
        return unit(magnitudes(windows.astype(np.float32).reshape(n, -1), bank))

    queries = Queries(np.asarray(y), make_splits(cv, images, np.asarray(y)), criterion)
    scores = partial(queries.score_all, lambda subset: np.hstack([jets(pixel) for pixel in subset]))
    steps = track(
        genetic_search(scores, (height, width), count, plan, seed), "Evolving", plan.generations + 1
    )
    return np.column_stack(np.divmod(best_by_size(steps)[count].subset, width))
