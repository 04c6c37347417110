"""What the default recipe does with too few people to learn or calibrate from. Nothing is fitted to any face."""

from functools import cache

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.graph import uniform_subset
from facesieve.model.encoder import Encoder
from facesieve.model.model import Calibration, Tail
from facesieve.model.samplers import Jets
from facesieve.training.jets import BANK, KEPT, LearnedJets, jet_codec
from facesieve.training.metric import compact, local_discriminants
from facesieve.training.recipe import Recipe

_COMMON_SHARE = (
    0.9  # of the mean over locations is removed: it says more of the camera than of the face
)


class FixedJets(Recipe):
    frame, candidates = LearnedJets.frame, LearnedJets.candidates
    unit, default_budget = LearnedJets.unit, LearnedJets.default_budget
    min_people = 1

    def built_in(self) -> Calibration:
        """Set on the development photos of docs/results.md. Fewer jets scatter strangers' scores more."""
        wider = max(1, self.default_budget / self.budget) ** 0.35
        return Calibration(Tail(0.06, 0.192 * wider), Tail(0.1, 0.2 * wider))

    def choose(self, budget: int) -> Ints:
        return uniform_subset(self.candidates, budget)

    def merit(self) -> Floats:
        return np.zeros(len(self.candidates))

    def encoder(self, choice: Ints) -> Encoder:
        count = len(choice)
        mixing, offset = (np.repeat(part[None], count, axis=0) for part in _whitening_of_noise())
        common = compact(np.tile(np.eye(KEPT), count) * np.sqrt(_COMMON_SHARE / count))
        sampler = Jets(self.candidates[choice], BANK, robust=True)
        return Encoder(
            sampler, jet_codec(count), mixing, offset, np.ones(count, np.float32), common
        )


@cache
def _whitening_of_noise() -> tuple[Floats, Floats]:
    """The mixing (40, KEPT) and offset (KEPT,) that whiten the jets of noise with a photo's spectrum."""
    white = np.random.default_rng(0).standard_normal((40, *FixedJets.frame.shape))
    frequency = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, white.shape[1:]), indexing="ij"))
    pink = np.fft.ifft2(np.fft.fft2(white) / (frequency + 0.02) ** 1.5).real
    crops = np.clip(128 + 30 * pink / pink.std(), 0, 255).astype(np.uint8)
    jets = Jets(FixedJets.candidates, BANK, robust=True)(crops).reshape(-1, len(BANK))
    scatter = np.cov(jets.T)[None]
    mixing = local_discriminants(scatter, scatter, 0.3, KEPT)[0]
    return mixing, jets.mean(axis=0) @ mixing
