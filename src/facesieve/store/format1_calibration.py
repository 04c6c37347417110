"""What today's rule for strangers needs to know, and a file of format 1 does not say.

Such a model was calibrated on its own camera alone. The people whom it was trained on are judged
by that calibration, and anyone else with an offset large enough for any camera. What other
cameras and conditions do to its vectors is measured on made-up faces.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.embedders.conditions import condition_directions, condition_shifts
from facesieve.embedders.local import LocalEmbedder
from facesieve.features.gabor import unit
from facesieve.features.scatter import across
from facesieve.features.weights import compact
from facesieve.matching.normaliser import Normaliser
from facesieve.matching.profiles import Profiles
from facesieve.model import Model
from facesieve.store.made_up import as_cropped, made_up_faces


class _Allowance(NamedTuple):
    least_offset: float
    studio_offset: float
    taught: tuple[float, float]  # the least offset instead, at the everyday and the studio likeness
    n_directions: int  # of conditions: as many as its vectors can spare


# Set on models that the first release trained on the development photos.
_ALLOWANCES = {
    "household": _Allowance(0.175, 0.12, (0.16, 0.16), 6),
    "unaligned household": _Allowance(0.19, 0.12, (0.22, 0.22), 6),
    "jets": _Allowance(0.09, 0.11, (-0.02, -0.03), 32),
    "unaligned jets": _Allowance(0.05, 0.11, (-0.02, -0.04), 32),
    "spots": _Allowance(0.28, 0.35, (0, -0.01), 0),
    "choi2012": _Allowance(0.13, 0.5, (-0.06, -0.06), 0),
    "gokberk2003": _Allowance(0.13, 0.38, (-0.01, -0.09), 32),
}
_CONDITIONS = (200, 3)  # how many are drawn, and on how many faces each
_BATCH = 1024
_ENOUGH_PEOPLE = 256  # to stand for all who were taught


def recalibrated(model: Model, kind: str, taught: set[str], drift: Floats) -> Model:
    """The model with its offsets and its condition directions.

    `drift` (r, length) holds the few condition directions that the file has.
    """
    allowance, faces = _ALLOWANCES[kind], made_up_faces()
    if kind.endswith("household"):
        model = _without_direction(model, _mean_direction(model, faces))
    normaliser = replace(
        model.calibration.normaliser,
        conditions=_conditions(model, faces, drift, allowance.n_directions),
        least_offset=allowance.least_offset,
        studio_offset=allowance.studio_offset,
    )
    calibration = replace(model.calibration, rule=normaliser)
    return _sparing(replace(model, calibration=calibration), taught, allowance)


def _embedded(model: Model, faces: Bytes) -> Floats:
    return unit(model.embedder(as_cropped(faces, model.framing)))


def _mean_direction(model: Model, faces: Bytes) -> Floats:
    """(1, length): what the vectors of all faces share."""
    return unit(_embedded(model, faces).mean(axis=0, keepdims=True))


def _without_direction(model: Model, direction: Floats) -> Model:
    """A household's model learned nothing, so its vectors still hold the mean face."""
    embedder = cast(LocalEmbedder, model.embedder)
    nuisance = compact(np.concatenate([np.asarray(embedder.nuisance), direction]))
    templates = model.gallery.templates.copy()
    for start in range(0, len(templates), _BATCH):
        vectors = model.codec.unpack(templates[start : start + _BATCH])
        templates[start : start + _BATCH] = model.codec.pack(across(vectors, direction))
    embedder = replace(embedder, nuisance=nuisance)
    return replace(model, embedder=embedder, gallery=replace(model.gallery, templates=templates))


def _conditions(model: Model, faces: Bytes, drift: Floats, count: int) -> Floats:
    directions = [drift, _mean_direction(model, faces)]
    if count:
        width, align = cast(LocalEmbedder, model.embedder).width, model.framing.align
        shifts = condition_shifts(partial(_embedded, model), width, faces, align, _CONDITIONS)
        directions.append(condition_directions(shifts)[:count])
    orthonormal, _ = np.linalg.qr(np.concatenate(directions).T)
    return compact(orthonormal.T)


def _sparing(model: Model, taught: set[str], allowance: _Allowance) -> Model:
    """The model in which the templates of those whom it was trained on give some offset back."""
    gallery, normaliser = model.gallery, model.calibration.normaliser
    is_taught = np.array([person in taught for person in gallery.people])
    if not is_taught.any():
        return model
    centres, likeness, _ = Profiles(normaliser, model.codec, gallery).of(
        np.flatnonzero(is_taught)[:_ENOUGH_PEOPLE]
    )
    limits = (normaliser.everyday_likeness, normaliser.studio_likeness)
    least = np.interp(likeness, limits, allowance.taught).mean()
    spared = allowance.least_offset - least + _offset_twice(normaliser, centres)
    offsets = -np.float32(max(spared, 0)) * is_taught[gallery.owners]
    return replace(model, gallery=replace(gallery, offsets=offsets))


def _offset_twice(normaliser: Normaliser, centres: Floats) -> float:
    """The offset from a condition that all these people share, which their cohort also shows."""
    along = centres @ normaliser.conditions.T
    to_others = np.vecdot(along, along.sum(axis=0) - along)
    return float(normaliser.condition_offset(to_others.mean() / len(centres)))
