"""What the two papers' recipes share: their own ranking, and a second opinion on the decision.

Both papers only rank people who are known to be enrolled. Their few values cannot tell a stranger
from a member once the camera or the light changes. So a small `jets` model reads the same crop,
and the person whom the paper's method ranks first is named only if that model agrees.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.embedders.local import LocalEmbedder, View
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame, similarity
from facesieve.faces.framing import Framing
from facesieve.faces.quality import LIMITS
from facesieve.matching.gallery import Gallery
from facesieve.model import Model, Provenance, Settings
from facesieve.photos.photo import Photo
from facesieve.pipeline import Found
from facesieve.store.mean_faces import FRAME
from facesieve.training.jets import JetsRecipe
from facesieve.training.recipe import LabelledCrops, Recipe, Study

_DECIDING_JETS = 50


class PaperRecipe(Recipe):
    """A recipe that keeps a paper's alignment and ranking. Its prior serves the decision alone."""

    frame: ClassVar[Frame]

    def __init__(self, settings: Settings, align: str, prior: Model | None) -> None:
        super().__init__(settings, align, prior)
        if prior and prior is not self.packaged_prior(align):
            raise FacesieveError(
                f"The {settings.recipe} recipe learns as its paper does, from your photos alone: "
                "leave out --prior."
            )

    @classmethod
    def packaged_prior(cls, align: str) -> Model:
        return JetsRecipe.packaged_prior(align)

    @property
    def min_people(self) -> int:
        return 4

    def framing(self, photos: Sequence[Photo]) -> tuple[Framing, Found]:
        return Framing(self.frame, self.align, limits=LIMITS[self.align]), {}


class PaperStudy(Study):
    def __init__(self, recipe: PaperRecipe, faces: LabelledCrops, framing: Framing) -> None:
        self._recipe = recipe
        self._faces = faces
        self._framing = framing

    @abstractmethod
    def ranker(self, choice: Ints) -> LocalEmbedder:
        """The paper's vectors for these locations."""

    def model(self, choice: Ints) -> Model:
        ranker, decider = self.ranker(choice), self._decider
        return replace(
            decider,
            settings=self._recipe.settings,
            framing=self._framing,
            gallery=Gallery.empty(decider.codec.n_bytes, ranker.length),
            provenance=Provenance(own_people=self._faces.n_people),
            ranker=ranker,
        )

    @cached_property
    def _decider(self) -> Model:
        """A `jets` model that reads its own frame out of the paper's crop."""
        recipe = self._recipe
        view = View(_to_crop(recipe.frame, recipe.align).astype(np.float32), FRAME.shape)
        settings = Settings("jets", _DECIDING_JETS, recipe.settings.seed)
        faces = LabelledCrops(view(self._faces.crops), self._faces.names)
        jets = JetsRecipe(settings, recipe.align, recipe.prior)
        model = jets.fit(faces, Framing(FRAME, recipe.align))
        return replace(model, embedder=replace(cast(LocalEmbedder, model.embedder), view=view))


def _to_crop(frame: Frame, align: str) -> Floats:
    """The (2, 3) map from the frame of `jets` to a paper's: eyes to eyes, or corner to corner."""
    if align == "detect":
        return similarity(FRAME.eyes, frame.eyes)
    scale = np.divide(frame.shape, FRAME.shape)[::-1]
    return np.column_stack([np.diag(scale), (scale - 1) / 2])
