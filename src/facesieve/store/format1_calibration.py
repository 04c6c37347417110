"""What today's rule for strangers needs to know, and a file of format 1 does not say.

Such a model was calibrated on its own camera alone. The people whom it was trained on are judged
by that calibration, and anyone else with enough doubt for any camera. What other cameras and
conditions do to its vectors is measured on made-up faces.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.embedders.conditions import condition_directions, condition_shifts
from facesieve.features.gabor import unit
from facesieve.features.scatter import across
from facesieve.features.weights import compact
from facesieve.matching.matcher import EVERYDAY_LIKENESS, STUDIO_LIKENESS, Calibration, Doubts
from facesieve.model import Model
from facesieve.store.made_up import as_cropped, made_up_faces


class _Allowance(NamedTuple):
    doubts: Doubts
    taught: tuple[float, float]  # the least doubt instead, at the everyday and the studio likeness
    n_directions: int  # of conditions: as many as its vectors can spare


# Set on models that the first release trained on the development photos.
_ALLOWANCES = {
    "household": _Allowance(Doubts(0.175, 0.12), (0.16, 0.16), 6),
    "unaligned household": _Allowance(Doubts(0.19, 0.12), (0.22, 0.22), 6),
    "jets": _Allowance(Doubts(0.09, 0.11), (-0.02, -0.03), 32),
    "unaligned jets": _Allowance(Doubts(0.05, 0.11), (-0.02, -0.04), 32),
    "spots": _Allowance(Doubts(0.28, 0.35), (0, -0.01), 0),
    "choi2012": _Allowance(Doubts(0.13, 0.5), (-0.06, -0.06), 0),
    "gokberk2003": _Allowance(Doubts(0.13, 0.38), (-0.01, -0.09), 32),
}
_CONDITIONS = (200, 3)  # how many are drawn, and on how many faces each
_BATCH = 1024
_ENOUGH_PEOPLE = 256  # to stand for all who were taught


def recalibrated(model: Model, kind: str, taught: set[str], drift: Floats) -> Model:
    """The model with its doubts, its condition directions and its people's credits.

    `drift` (r, length) holds the few condition directions that the file has.
    """
    allowance, faces = _ALLOWANCES[kind], made_up_faces()
    if kind.endswith("household"):
        model = _without_direction(model, _mean_direction(model, faces))
    conditions = _conditions(model, faces, drift, allowance.n_directions)
    calibration = replace(model.calibration, doubts=allowance.doubts, conditions=conditions)
    return _crediting(replace(model, calibration=calibration), taught, allowance)


def _mean_direction(model: Model, faces: Bytes) -> Floats:
    """(1, length): what the vectors of all faces share."""
    return unit(model.embed(as_cropped(faces, model.framing)).mean(axis=0, keepdims=True))


def _without_direction(model: Model, direction: Floats) -> Model:
    """A household's model learned nothing, so its vectors still hold the mean face."""
    nuisance = compact(np.concatenate([np.asarray(model.encoder.nuisance), direction]))
    templates = model.gallery.templates.copy()
    for start in range(0, len(templates), _BATCH):
        vectors = model.codec.unpack(templates[start : start + _BATCH])
        templates[start : start + _BATCH] = model.codec.pack(across(vectors, direction))
    encoder = replace(model.encoder, nuisance=nuisance)
    return replace(model, encoder=encoder, gallery=replace(model.gallery, templates=templates))


def _conditions(model: Model, faces: Bytes, drift: Floats, count: int) -> Floats:
    def embed(pictures: Bytes) -> Floats:
        return model.embed(as_cropped(pictures, model.framing))

    directions = [drift, _mean_direction(model, faces)]
    if count:
        width, align = model.encoder.width, model.framing.align
        shifts = condition_shifts(embed, width, faces, align, _CONDITIONS)
        directions.append(condition_directions(shifts)[:count])
    orthonormal, _ = np.linalg.qr(np.concatenate(directions).T)
    return compact(orthonormal.T)


def _crediting(model: Model, taught: set[str], allowance: _Allowance) -> Model:
    gallery = model.gallery
    is_taught = np.array([person in taught for person in gallery.people])
    if not is_taught.any():
        return model
    centres, likeness, _ = model.scorer.profiles(np.flatnonzero(is_taught)[:_ENOUGH_PEOPLE])
    least = np.interp(likeness, (EVERYDAY_LIKENESS, STUDIO_LIKENESS), allowance.taught).mean()
    credit = allowance.doubts.least - least + _doubted_twice(model.calibration, centres)
    credits = np.float32(max(credit, 0)) * is_taught[gallery.owners]
    return replace(model, gallery=replace(gallery, credits=credits))


def _doubted_twice(calibration: Calibration, centres: Floats) -> float:
    """The doubt from a condition that all these people share, which their crowd also shows."""
    along = centres @ calibration.conditions.T
    to_others = np.vecdot(along, along.sum(axis=0) - along)
    return float(calibration.condition_doubt(to_others.mean() / len(centres)))
