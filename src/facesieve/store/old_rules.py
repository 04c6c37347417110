"""Today's rule for a model of format 1 or 2. What its file lacks is measured on the mean faces.

The photos that such a model learned from are gone, so each kind of file takes the numbers that
scripts/build_old_rules.py fitted to models of that kind.
"""

import json
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import cast

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats
from facesieve.embedders.conditions import ANY_CAMERA, condition_directions, condition_shifts
from facesieve.embedders.local import LocalEmbedder
from facesieve.features.gabor import unit
from facesieve.features.scatter import across
from facesieve.features.weights import compact
from facesieve.matching.normaliser import Normaliser
from facesieve.model import Model
from facesieve.store.fields import fields_of, model_of
from facesieve.store.mean_faces import as_cropped, cohort_of, mean_faces

RULES = "old-rules.json"

_CONDITIONS = (200, 3)  # how many are drawn, and on how many faces each
_BATCH = 1024
_CAN_BE_UNTAUGHT = {1: ("jets",), 2: ("jets", "spots")}  # by format


def with_todays_rule(
    model: Model, version: int, spread: float, conditions: Floats, is_taught: Bools
) -> Model:
    """`is_taught` marks the templates of those whom a model of format 1 was trained on.

    Its few values tell them apart far better than any others, which earns them a credit.
    """
    numbers = json.loads((files("facesieve") / "priors" / RULES).read_bytes())
    kind = numbers[kind_of(model, version)]
    cohort = cohort_of(model.embedder, model.framing, model.codec)
    n_parts = cast(LocalEmbedder, model.embedder).n_parts
    rule = Normaliser(spread, conditions, cohort, n_parts, **kind["weights"])
    calibration = replace(model.calibration, rule=rule, **kind["tail"])
    credit = min(kind["credit"] * spread, 1)
    gallery = replace(model.gallery, offsets=np.where(is_taught, -credit, 0).astype(np.float32))
    return model_of(fields_of(replace(model, calibration=calibration, gallery=gallery)))


def kind_of(model: Model, version: int) -> str:
    """A household had too few people to learn from. In format 2 both papers decide alike."""
    recipe = model.settings.recipe
    if recipe in _CAN_BE_UNTAUGHT[version] and not model.provenance.own_people:
        recipe += " household"
    elif version == 2 and recipe == "gokberk2003":
        recipe = "choi2012"
    return f"format {version}, {recipe}, align {model.framing.align}"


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
    width, draw = cast(LocalEmbedder, model.embedder).width, ANY_CAMERA[model.framing.align].alike
    shifts = condition_shifts(partial(_embedded, model), width, mean_faces(), draw, _CONDITIONS)
    directions = [drift, _mean_direction(model), condition_directions(shifts)]
    orthonormal, _ = np.linalg.qr(np.concatenate(directions).T)
    return compact(orthonormal.T)


def _embedded(model: Model, faces: Bytes) -> Floats:
    return unit(model.embedder(as_cropped(faces, model.framing)))


def _mean_direction(model: Model) -> Floats:
    """(1, length)"""
    return unit(_embedded(model, mean_faces()).mean(axis=0, keepdims=True))
