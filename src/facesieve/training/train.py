"""The table of recipes, and the steps that all of them go through."""

import logging
from importlib import import_module
from pathlib import Path
from typing import TypeAlias

import numpy as np

from facesieve.errors import FacesieveError
from facesieve.faces.framing import Framing, check_alignment
from facesieve.model import Model, Settings
from facesieve.photos.sources import PathLike
from facesieve.progress import busy
from facesieve.store import storage
from facesieve.training.recipe import LabelledCrops, Recipe

# Each is the class in the module of its name, imported on use: the papers' need scikit-learn.
RECIPES = {
    "jets": "JetsRecipe",
    "deep": "DeepRecipe",
    "spots": "SpotsRecipe",
    "choi2012": "Choi2012",
    "gokberk2003": "Gokberk2003",
}
MAX_LEARNED_FROM = 3000  # photos
_PHOTOS_A_PERSON = 5  # that a sample takes of everyone, before it takes more of anyone

Prior: TypeAlias = PathLike | Model | None

log = logging.getLogger(__name__)


def settings_for(recipe: str | None, budget: int | None, seed: int, **options: object) -> Settings:
    """The settings, with those of the options that were given. A network implies `deep`."""
    given = {name: str(value) for name, value in options.items() if value is not None}
    return Settings(recipe or ("deep" if "network" in given else "jets"), budget, seed, given)


def recipe_for(settings: Settings, align: str, prior: Prior = "default") -> Recipe:
    """The recipe with these settings, which are checked before any photo is read.

    `prior` is "default" for the package's own, "none" or None for none, or a model or its path.
    """
    if settings.recipe not in RECIPES:
        raise FacesieveError(
            f"The recipe {settings.recipe!r} is not known: give one of {', '.join(RECIPES)}."
        )
    check_alignment(align)
    module = import_module(f"facesieve.training.{settings.recipe}")
    kind: type[Recipe] = getattr(module, RECIPES[settings.recipe])
    if prior is None or prior == "none":
        start = None
    elif prior == "default":
        start = kind.packaged_prior(align)
    else:
        start = prior if isinstance(prior, Model) else storage.load(Path(prior))[0]
    recipe = kind(settings, align, start)
    recipe.check_budget(recipe.budget if settings.budget is None else settings.budget)
    return recipe


def train(recipe: Recipe, faces: LabelledCrops, framing: Framing) -> Model:
    """The recipe's model for these faces, with nobody enrolled."""
    recipe.check_people(faces.n_people)
    sample = sample_of(faces, recipe.settings.seed)
    if len(sample) < len(faces):
        log.warning("Learning from a sample of %d of the %d photos.", len(sample), len(faces))
    with busy("Learning where identity lies"):
        return recipe.fit(sample, framing)


def untrained(
    name: str | None = None, align: str = "detect", budget: int | None = None, **options: object
) -> Model:
    """A recipe's model as the package's prior gives it, with nobody enrolled."""
    recipe = recipe_for(settings_for(name, budget, 0, **options), align)
    if recipe.min_people > 1:  # its prior does not stand in for photos
        raise FacesieveError(
            f"The recipe {name} has no model until it learns from photos: train one, or use jets."
        )
    framing, _ = recipe.framing([])
    no_faces = LabelledCrops(np.zeros((0, *framing.array_shape), np.uint8), np.zeros(0, object))
    return recipe.fit(no_faces, framing)


def sample_of(faces: LabelledCrops, seed: int) -> LabelledCrops:
    """At most `MAX_LEARNED_FROM` photos: five each of as many people as fit, then more of each."""
    if len(faces) <= MAX_LEARNED_FROM:
        return faces
    rng = np.random.default_rng(seed)
    by_person = np.lexsort((rng.random(len(faces)), faces.labels))
    labels = faces.labels[by_person]
    place_in_album = np.arange(len(faces)) - np.searchsorted(labels, labels)
    turn = np.maximum(place_in_album, _PHOTOS_A_PERSON - 1)
    place_in_turn = rng.permutation(faces.n_people)[labels]
    taken = np.lexsort((place_in_turn, turn))[:MAX_LEARNED_FROM]
    return faces[np.sort(by_person[taken])]
