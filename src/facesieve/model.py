"""The frozen result of training: how to crop, how to embed, how to judge, and who is enrolled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from facesieve.arrays import Bools, Floats
from facesieve.embedders.base import Embedder
from facesieve.errors import FacesieveError
from facesieve.faces import quality
from facesieve.faces.face import Face
from facesieve.faces.framing import Framing
from facesieve.matching.calibration import Calibration
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery
from facesieve.matching.matcher import Matcher

MARK_SIZE = 6  # bytes of a digest, by which a model knows a photo that it learned from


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


@dataclass(frozen=True, eq=False)
class Provenance:
    """What a model was learned from, and what further training needs of it.

    Attributes
    ----------
    own_people : int
        The people of users' photos, whose traces `forget` cannot remove.
    prior_weight : int
        How many people's photos it counts for, when further training starts from it.
    shifts : (r, length) array or None
        In the package's priors: how conditions move a vector before its nuisance is damped.
        The condition directions of any budget follow from them.
    photos : frozenset of bytes
        The start of the digest of each photo of those people.
    spreads : (budgets, views) array or None
        In the priors of `deep`: the spread of strangers' cosines at each budget.
    """

    own_people: int = 0
    prior_weight: int = 0
    shifts: Floats | None = None
    photos: frozenset[bytes] = frozenset()
    spreads: Floats | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that recognition needs, with every number that changes a decision.

    The `embedder`'s vectors decide whether a face gets a name. They also say who is closest,
    unless there is a `ranker`: then that is whoever has the nearest ranker's vector, by
    Euclidean distance, as in both papers.
    """

    settings: Settings
    framing: Framing
    embedder: Embedder
    codec: Codec
    calibration: Calibration
    gallery: Gallery
    provenance: Provenance
    ranker: Embedder | None = None

    def __getstate__(self) -> dict[str, object]:
        """The fields, without what is worked out from them when it is needed."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.calibration, self.codec, self.gallery)

    @cached_property
    def emptied(self) -> "Model":
        """The model with nobody enrolled."""
        ranking_length = self.ranker.length if self.ranker else 0
        return replace(self, gallery=Gallery.empty(self.codec.n_bytes, ranking_length))

    @property
    def selection(self) -> Embedder:
        """The embedder that reads the locations which the recipe chose."""
        return self.ranker or self.embedder

    @property
    def footprint(self) -> Bools:
        """The pixels of the face's picture that a judgement depends on."""
        shape = self.framing.frame.shape
        read = self.selection.footprint(shape)
        read[quality.scan_rows(shape[0])] = True
        return read

    def enrolling(self, names: Sequence[str], faces: Sequence[Face]) -> "Model":
        """The model with these faces in its gallery too."""
        return replace(self, gallery=self.gallery.adding(names, faces, self.codec))

    def at_rate(self, false_match_rate: float) -> "Model":
        """The model with another false-match rate."""
        calibration = replace(self.calibration, false_match_rate=false_match_rate)
        return replace(self, calibration=calibration)
