"""The frozen result of training, and the judgements it makes of crops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats
from facesieve.embedders.local import Encoder
from facesieve.errors import FacesieveError
from facesieve.faces import quality
from facesieve.faces.framing import Cut, Framing
from facesieve.faces.quality import Flaw
from facesieve.features.gabor import unit
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery
from facesieve.matching.matcher import Calibration, Scorer, landmark_widening

NO_LIKENESS = -1.0  # the score of a blank or noise crop, below every threshold


@dataclass(frozen=True)
class Settings:
    """What the user asked of training. `options` belong to the recipe, which alone reads them."""

    recipe: str = "jets"
    budget: int | None = None
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise FacesieveError(
                f"The seed {self.seed} is not a whole number from 0 up: give one, such as 0."
            )

    @classmethod
    def of(cls, recipe: str, budget: int | None, seed: int, **options: str | None) -> "Settings":
        """The settings, with those of the options that were given."""
        given = {name: value for name, value in options.items() if value is not None}
        return cls(recipe, budget, seed, given)


class Experience(NamedTuple):
    """What a model was learned from, and what further training needs of it.

    Attributes
    ----------
    own_people : int
        The people of users' photos, whose traces `forget` cannot remove.
    weight : int
        How many people's photos it counts for, when further training starts from it.
    shifts : (r, length) array or None
        In the package's priors: how conditions move a vector before its nuisance is damped.
        The condition directions of any budget follow from them.
    """

    own_people: int = 0
    weight: int = 0
    shifts: Floats | None = None


class Judgement(NamedTuple):
    """What a model makes of one face. `closest` and `score` are None if nobody is enrolled."""

    closest: str | None
    score: float | None
    is_match: bool
    flaw: Flaw | None


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that recognition needs.

    The `encoder`'s vectors decide whether a face gets a name. They also say who is closest,
    unless there is a `ranker`: then that is whoever has the nearest ranker's vector, by
    Euclidean distance, as in both papers.
    """

    settings: Settings
    framing: Framing
    encoder: Encoder
    codec: Codec
    calibration: Calibration
    gallery: Gallery
    experience: Experience
    ranker: Encoder | None = None

    def __getstate__(self) -> dict[str, object]:
        """The fields without the scorer, which is made again when it is needed."""
        return {name: value for name, value in vars(self).items() if name != "scorer"}

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.calibration, self.codec, self.gallery)

    @property
    def threshold(self) -> float:
        """The score above which a face is named. It rises with the number of people."""
        return self.scorer.threshold

    @property
    def verify_threshold(self) -> float:
        return self.calibration.threshold()

    @property
    def selection(self) -> Encoder:
        """The encoder that reads the locations which the recipe chose."""
        return self.ranker or self.encoder

    @property
    def footprint(self) -> Bools:
        """The pixels of the face's picture that a judgement depends on."""
        shape = self.framing.frame.shape
        read = self.selection.sampler.footprint(shape)
        read[quality.scan_rows(shape[0])] = True
        return read

    def embed(self, crops: Bytes) -> Floats:
        """Unit vectors (n, length) for crops (n, h, w)."""
        return unit(self.encoder(crops))

    def judge(self, crops: Bytes, cuts: Sequence[Cut] = ()) -> list[Judgement]:
        """Whom each crop is closest to, and whether that is close enough."""
        cuts = cuts or [Cut()] * len(crops)
        flaws = list(map(self.framing.flaw, crops, (cut.is_small for cut in cuts)))
        if not self.gallery.people or not len(crops):
            return [Judgement(None, None, False, flaw) for flaw in flaws]
        vectors = self.embed(crops)
        if self.ranker:
            closest = self.likeness(crops).argmax(axis=1)
        else:
            closest = self.scorer.closest(vectors)
        scores = self.scorer.scores(vectors, closest)
        scores /= [landmark_widening(cut.n_landmarks) for cut in cuts]
        return [self._judgement(*each) for each in zip(closest, scores, flaws, strict=True)]

    def compare(self, pair: Bytes, cuts: Sequence[Cut] = ()) -> float:
        """The score of two crops (2, h, w) against each other."""
        first, second = self.embed(pair)
        score = self.calibration.pair_scores(first[None], second[None]).item()
        return float(score) / max((landmark_widening(cut.n_landmarks) for cut in cuts), default=1)

    def likeness(self, crops: Bytes) -> Floats:
        """(n, people): what the people are ranked by, at most 1 and higher when more alike.

        With a ranker it is 1 − |p − g|² / 2|p|² for the nearest g, which has no unit.
        """
        if self.ranker is None:
            return self.scorer.cosines(self.embed(crops))
        probes, stored = self.ranker(crops), self.gallery.ranking
        nearness = probes @ stored.T - np.vecdot(stored, stored) / 2
        by_person = np.maximum.reduceat(nearness, self.gallery.starts, axis=1)
        return np.asarray(0.5 + by_person / np.maximum(np.vecdot(probes, probes), 1e-12)[:, None])

    def enrolling(self, names: Sequence[str], crops: Bytes, files: Sequence[str] = ()) -> "Model":
        """The model with these crops in its gallery too."""
        templates = np.concatenate([self.codec.pack(part) for part in self.encoder.batches(crops)])
        ranking = self.ranker(crops) if self.ranker else np.zeros((len(crops), 0), np.float32)
        gallery = self.gallery.adding(names, templates, files or [""] * len(names), ranking)
        return replace(self, gallery=gallery)

    def at_rate(self, false_match_rate: float) -> "Model":
        """The model with another false-match rate."""
        calibration = replace(self.calibration, false_match_rate=false_match_rate)
        return replace(self, calibration=calibration)

    def _judgement(self, person: int, score: float, flaw: Flaw | None) -> Judgement:
        if flaw is Flaw.FEATURELESS:
            return Judgement(None, NO_LIKENESS, False, flaw)
        is_match = flaw is None and score > self.threshold
        return Judgement(self.gallery.people[person], float(score), bool(is_match), flaw)
