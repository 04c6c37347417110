"""The toy example of section 2.4: four classes told apart by 20 white pixels of 100."""

from typing import NamedTuple

import numpy as np

from facesieve import metrics
from facesieve.arrays import Bools, Floats, Ints
from facesieve.selection.discriminant import DiscriminantPixelSelector

WHITE = 19.0  # with noise of σ = 5, this gives the paper's 11.6 dB
# Each class's (rows, columns). The paper's figure is lost; the counts of 6, 6, 4 and 4 are its own.
_BLOCKS = (np.s_[1:3, 1:4], np.s_[1:3, 6:9], np.s_[7:9, 2:4], np.s_[7:9, 7:9])


class Toy(NamedTuple):
    clean: Floats
    noisy: Floats
    labels: Ints

    def mask(self, n_pixels: int) -> Bools:
        return DiscriminantPixelSelector(n_pixels).fit(self.noisy, self.labels).support_

    def table_row(self, n_pixels: int) -> tuple[int, float]:
        """The white pixels among those selected, and the PSNR once the others are blacked out."""
        mask = self.mask(n_pixels)
        ratio = metrics.psnr(self.noisy * mask, self.clean * mask, WHITE).mean()
        return int(np.sum(mask & self.clean.any(axis=0))), float(ratio)


def make_toy(seed: int = 0) -> Toy:
    patterns, labels = np.zeros((4, 10, 10)), np.repeat(np.arange(4), 5)
    for pattern, block in zip(patterns, _BLOCKS, strict=True):
        pattern[block] = WHITE
    clean = patterns.reshape(4, -1)[labels]
    return Toy(clean, clean + np.random.default_rng(seed).normal(0, 5, clean.shape), labels)
