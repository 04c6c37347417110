"""The table of recipes, and the steps that all of them go through."""

import logging

import numpy as np

from facesieve.crops import Cropper
from facesieve.errors import FacesieveError
from facesieve.model.encoder import Encoder
from facesieve.model.gallery import Gallery
from facesieve.model.model import Model, Settings
from facesieve.progress import busy
from facesieve.training.calibration import calibrate
from facesieve.training.choi2012 import Choi2012
from facesieve.training.gokberk2003 import Gokberk2003
from facesieve.training.household import FixedJets
from facesieve.training.jets import LearnedJets
from facesieve.training.recipe import Faces, Recipe
from facesieve.training.spots import LearnedSpots

RECIPES: dict[str, type[Recipe]] = {
    "jets": LearnedJets,
    "spots": LearnedSpots,
    "choi2012": Choi2012,
    "gokberk2003": Gokberk2003,
}
MAX_LEARNED_FROM = 3000  # photos

log = logging.getLogger(__name__)


def cropper_for(settings: Settings) -> Cropper:
    """How to cut crops for these settings, which are checked first."""
    if settings.recipe not in RECIPES:
        raise FacesieveError(
            f"The recipe {settings.recipe!r} is not known: give one of {', '.join(RECIPES)}."
        )
    RECIPES[settings.recipe].check(settings)
    return Cropper(RECIPES[settings.recipe].frame, settings.align, settings.needs_graph)


def recipe_for(settings: Settings, n_people: int) -> type[Recipe]:
    recipe = RECIPES[settings.recipe]
    if n_people >= recipe.min_people:
        return recipe
    if recipe is not LearnedJets:
        raise FacesieveError(
            f"The {settings.recipe} recipe needs photos of at least {recipe.min_people} people to learn and "
            f"calibrate from, but has {n_people}: add people, or use the jets recipe, which works from one."
        )
    return FixedJets


def study(faces: Faces, settings: Settings) -> Recipe:
    """The recipe that suits these faces, ready to choose locations."""
    faces = _under_one_name(faces)
    return recipe_for(settings, faces.n_people)(_capped(faces, settings.seed), settings)


def finish(
    studied: Recipe, encoder: Encoder, proportion: float
) -> tuple[Model, list[tuple[str, str]]]:
    """The calibrated model with nobody enrolled, and the pairs of names that seem to share a face."""

    def refit(faces: Faces) -> Encoder:
        again = type(studied)(faces, studied.settings)
        return again.encoder(again.choose(again.budget))

    built_in, nobody = studied.built_in(), Gallery.empty(encoder.codec.n_bytes)
    calibration, doubles = (
        (built_in, []) if built_in else calibrate(refit, studied.faces, studied.settings.seed)
    )
    return Model(studied.settings, studied.frame, proportion, encoder, calibration, nobody), doubles


def train(faces: Faces, settings: Settings, proportion: float = 1.0) -> Model:
    with busy("Learning where identity lies"):
        studied = study(faces, settings)
        encoder = studied.encoder(studied.choose(studied.budget))
    if studied.built_in():
        log.warning(
            "Fewer than %d people are too few to learn or calibrate from, so this model uses fixed "
            "locations and a built-in threshold.",
            RECIPES[settings.recipe].min_people,
        )
    if len(faces) > len(studied.faces) == MAX_LEARNED_FROM:
        log.warning(
            "Learning from a sample of %d of the %d photos.", len(studied.faces), len(faces)
        )
    model, doubles = finish(studied, encoder, proportion)
    if doubles:
        listed = "; ".join(f"{a} and {b}" for a, b in doubles[:10]) + (
            "; and more" if doubles[10:] else ""
        )
        log.warning(
            "These look like one person in some photos, so check for misfiled ones: %s.", listed
        )
    return model


def _under_one_name(faces: Faces) -> Faces:
    """A photo filed under several names teaches under the first alone, or their people could not be told apart."""
    first: dict[bytes, str] = {}
    kept = [
        first.setdefault(crop.tobytes(), name) == name
        for crop, name in zip(faces.crops, faces.names, strict=True)
    ]
    return faces if all(kept) else faces[np.array(kept)]


def _capped(faces: Faces, seed: int) -> Faces:
    """At most MAX_LEARNED_FROM photos: five of each of as many people as fit, then more of each."""
    if len(faces) <= MAX_LEARNED_FROM:
        return faces
    rng = np.random.default_rng(seed)
    rows = np.lexsort((rng.random(len(faces)), faces.labels))
    labels = faces.labels[rows]
    nth = np.arange(len(faces)) - np.searchsorted(labels, labels)
    turn = np.lexsort((rng.permutation(faces.n_people)[labels], np.maximum(nth, 4)))
    return faces[np.sort(rows[turn[:MAX_LEARNED_FROM]])]
