"""Today's rule for a model of format 1 or 2. What its file lacks is measured on the mean faces.

The photos that such a model learned from are gone, so its rule cannot be fitted. All share one set
of weights, and each kind has a margin that was set on models which the releases trained on ORL.
"""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats
from facesieve.embedders.conditions import condition_directions, condition_shifts
from facesieve.embedders.local import LocalEmbedder
from facesieve.features.gabor import unit
from facesieve.features.scatter import across
from facesieve.features.weights import compact
from facesieve.matching.calibration import at_length
from facesieve.matching.normaliser import Normaliser
from facesieve.model import Model
from facesieve.store.fields import fields_of, model_of
from facesieve.store.mean_faces import as_cropped, cohort_of, mean_faces

_CONDITIONS = (200, 3)  # how many are drawn, and on how many faces each
_BATCH = 1024

# On the file's spread. Each holds the rate in ORL, FG-NET and the development photos.
_MARGINS = {  # by format and recipe: with alignment, and without
    (2, "jets"): (1.25, 1.6),
    (2, "spots"): (1.05, 1.3),
    (2, "choi2012"): (1.2, 1.5),
    (2, "gokberk2003"): (1.2, 1.5),
    (1, "household"): (1.9, 1.6),
    (1, "jets"): (0.95, 1.0),
    (1, "spots"): (0.95, 1.1),
    (1, "choi2012"): (1.1, 1.1),
    (1, "gokberk2003"): (0.7, 0.85),
}
# In spreads. These few values tell apart the people who were taught far better than any others.
_CREDITS = {"choi2012": 1.6, "spots": 0.7}
_USUAL_DENSITY, _USUAL_SPREAD, _USUAL_LENGTH = 0.041, 0.044, 2000  # of today's `jets`


def with_todays_rule(
    model: Model, version: int, spread: float, conditions: Floats, is_taught: Bools
) -> Model:
    """`is_taught` marks the templates of those whom a model of format 1 was trained on."""
    embedder, recipe = cast(LocalEmbedder, model.embedder), model.settings.recipe
    is_household = recipe == "jets" and not model.calibration.people  # too few to learn from
    margin = _MARGINS[version, "household" if is_household else recipe][
        model.framing.align == "none"
    ]
    growth = (
        at_length(_USUAL_SPREAD, _USUAL_LENGTH, min(embedder.length, _USUAL_LENGTH)) / _USUAL_SPREAD
    )
    rule = Normaliser(
        margin * spread,
        conditions,
        cohort_of(embedder, model.framing, model.codec),
        usual_density=growth * _USUAL_DENSITY,
        n_parts=embedder.n_parts,
        cohort_weight=1.3,
        condition_weight=0.08 / spread,  # as in format 2
        condition_slack=0.36 / margin,
        sitting_weight=1.9,
        assumed_likeness=0.44,
        gallery_weight=1 if model.framing.mean_face else 0,
    )
    calibration = replace(model.calibration, rule=rule, tail_start=0.84, tail_slope=0.52)
    credit = min(_CREDITS.get(recipe, 0) * rule.spread, 1)
    gallery = replace(model.gallery, offsets=np.where(is_taught, -credit, 0).astype(np.float32))
    return model_of(fields_of(replace(model, calibration=calibration, gallery=gallery)))


def without_mean_face(model: Model) -> Model:
    """A household's model learned nothing, so its vectors still hold what all faces share."""
    embedder, direction = cast(LocalEmbedder, model.embedder), _mean_direction(model)
    nuisance = compact(np.concatenate([np.asarray(embedder.nuisance), direction]))
    templates = model.gallery.templates.copy()
    for start in range(0, len(templates), _BATCH):
        vectors = model.codec.unpack(templates[start : start + _BATCH])
        templates[start : start + _BATCH] = model.codec.pack(across(vectors, direction))
    embedder = replace(embedder, nuisance=nuisance)
    return replace(model, embedder=embedder, gallery=replace(model.gallery, templates=templates))


def conditions_of(model: Model, drift: Floats) -> Floats:
    """The condition directions, starting with `drift` (r, length), the few that the file has."""
    width, align = cast(LocalEmbedder, model.embedder).width, model.framing.align
    shifts = condition_shifts(partial(_embedded, model), width, mean_faces(), align, _CONDITIONS)
    directions = [drift, _mean_direction(model), condition_directions(shifts)]
    orthonormal, _ = np.linalg.qr(np.concatenate(directions).T)
    return compact(orthonormal.T)


def _embedded(model: Model, faces: Bytes) -> Floats:
    return unit(model.embedder(as_cropped(faces, model.framing)))


def _mean_direction(model: Model) -> Floats:
    """(1, length)"""
    return unit(_embedded(model, mean_faces()).mean(axis=0, keepdims=True))
