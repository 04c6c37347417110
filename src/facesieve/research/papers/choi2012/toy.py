"""The toy example of section 2.4: four classes told apart by 20 white pixels of 100."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin

from facesieve import metrics
from facesieve.arrays import Bools, Floats, Ints
from facesieve.features.scatter import class_means
from facesieve.research.papers.choi2012 import published
from facesieve.research.papers.claims import Claims, Evidence
from facesieve.selection.discriminant import DiscriminantPixelSelector

SHAPE = (10, 10)
FIG_9_PIXELS = (100, 55)
WHITE = 19.0  # with the paper's noise, this gives its 11.6 dB
_NOISE = 5.0
_EACH = 5
_DRAWS = 50
# Each class's (rows, columns). The paper's figure is lost. These blocks have its sizes, and hold
# every white pixel that its Table 1 names.
_BLOCKS = (np.s_[1:3, 1:4], np.s_[1:3, 6:9], np.s_[7:9, 5:7], np.s_[7:9, 8:10])


class Toy(NamedTuple):
    """Twenty flattened images without noise and with it, and their classes."""

    clean: Floats
    noisy: Floats
    labels: Ints

    @property
    def white(self) -> Bools:
        return np.asarray(self.clean.any(axis=0))

    def without_noise(self) -> "Toy":
        return self._replace(noisy=self.clean)

    def mask(self, n_pixels: int) -> Bools:
        return DiscriminantPixelSelector(n_pixels).fit(self.noisy, self.labels).support_

    def table_row(self, n_pixels: int) -> tuple[int, float]:
        """The white pixels among those selected, and the PSNR once the others are blacked out."""
        mask = self.mask(n_pixels)
        ratios = metrics.psnr(self.noisy * mask, self.clean * mask, WHITE)
        return int(np.sum(mask & self.white)), float(ratios.mean())

    def missed(self, n_pixels: int) -> list[tuple[int, int]]:
        """The white pixels left out, as the paper writes them: (column, row), counted from 1."""
        left_out = (self.white & ~self.mask(n_pixels)).reshape(SHAPE)
        return [(col + 1, row + 1) for row, col in np.argwhere(left_out).tolist()]

    def principal_points(self, n_pixels: int, n_axes: int) -> Floats:
        """The samples on the first principal axes of the selected pixels."""
        return np.asarray(PCA(n_axes).fit_transform(self.noisy[:, self.mask(n_pixels)]))

    def classes_lie_apart(self, n_pixels: int, n_axes: int) -> bool:
        """Whether, on those axes, every sample is nearest to the mean of its own class."""
        points = self.principal_points(n_pixels, n_axes)
        nearest = pairwise_distances_argmin(points, class_means(points, self.labels))
        return bool(np.all(nearest == self.labels))


def make_toy(seed: int = 0) -> Toy:
    patterns = np.zeros((len(_BLOCKS), *SHAPE))
    for pattern, block in zip(patterns, _BLOCKS, strict=True):
        pattern[block] = WHITE
    labels = np.repeat(np.arange(len(_BLOCKS)), _EACH)
    clean = patterns[labels].reshape(len(labels), -1)
    noise = np.random.default_rng(seed).normal(0, _NOISE, clean.shape)
    return Toy(clean, clean + noise, labels)


def table_1(toy: Toy) -> list[dict[str, Any]]:
    """A row for each of the paper's budgets, with its figures beside ours."""
    rows = []
    for n_pixels, published_psnr in published.TOY_PSNR.items():
        white, psnr = toy.table_row(n_pixels)
        rows.append(
            {
                "pixels": n_pixels,
                "white": white,
                "psnr": round(psnr, 2),
                "missed": toy.missed(n_pixels),
                "published_white": published.TOY_WHITE_PIXELS[n_pixels],
                "published_psnr": published_psnr,
                "published_missed": published.TOY_MISSED.get(n_pixels, []),
            }
        )
    return rows


def over_many_draws(seed: int) -> tuple[dict[str, Any], Claims]:
    """The paper shows one draw of the noise. These are counts over many, and its claims' fate."""
    toys = [make_toy(seed + draw) for draw in range(_DRAWS)]
    apart = {
        (n_pixels, n_axes): np.array([toy.classes_lie_apart(n_pixels, n_axes) for toy in toys])
        for n_axes in (2, 3)
        for n_pixels in FIG_9_PIXELS
    }
    all_white = np.array([not toy.missed(50) for toy in toys])
    cleaner = np.array([toy.table_row(50)[1] - toy.table_row(100)[1] for toy in toys])
    clean = toys[0].without_noise()
    white_if_clean = int(np.sum(clean.mask(20) & clean.white))

    def over_draws(values: Floats, bar: float = 0) -> Evidence:
        return Evidence(metrics.paired_interval(values, np.arange(len(toys))), bar)

    claims = {
        "Without noise, the best 20 pixels are the white ones (count)": Evidence(
            metrics.Interval(*[white_if_clean] * 3), bar=19.5
        ),
        "With noise, the best 50 mostly hold them all (% of draws)": over_draws(
            100.0 * all_white, 50
        ),
        "Keeping 50 raises the PSNR (dB)": over_draws(cleaner),
        "Keeping 55 parts the classes on two axes (% more draws)": over_draws(
            100.0 * apart[55, 2] - 100.0 * apart[100, 2]
        ),
    }
    counts = {
        "draws": _DRAWS,
        "white_without_noise": white_if_clean,
        "all_white_in_half": int(all_white.sum()),
        "classes_apart": [
            {"pixels": n_pixels, "axes": n_axes, "draws": int(draws.sum())}
            for (n_pixels, n_axes), draws in apart.items()
        ],
    }
    return counts, claims
