"""The fields of model format 3, checked on every save and load. docs/model-file.md explains them.

A model is a flat mapping from these names to plain values and arrays.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from facesieve.arrays import Array
from facesieve.embedders.layers import LATTICE_SIDE, N_CELLS
from facesieve.embedders.occlusion import N_ZONES
from facesieve.matching.gallery import MAX_ID, MAX_TEMPLATES
from facesieve.model import MARK_SIZE
from facesieve.photos.digest import DIGEST_SIZE
from facesieve.store.container import UnsoundError

Fields = Mapping[str, Any]


class Value(NamedTuple):
    """A plain value of this type: one of `choices`, or a number from `low` to `high`."""

    kind: type
    low: float = 0
    high: float = 0
    choices: tuple[object, ...] = ()
    required: bool = True


class Table(NamedTuple):
    """An array. A size is a number, or a name that has one value throughout the file.

    The type "weights" is stored as int8, beside an array NAME.steps that scales each row.
    """

    dtype: str
    sizes: tuple[int | str, ...]
    limit: float = 1e4  # on each value's magnitude
    required: bool = True


_MAX_SIDE = 512
_MAX_SIZES = {
    "templates": MAX_TEMPLATES,
    "people": MAX_TEMPLATES,
    "locations": 20_000,
    "faces": 1024,
}


def _embedder_fields(of: str) -> dict[str, Value | Table]:
    k, width = f"{of} locations", f"{of} width"
    joined = f"{of} joined length"
    samplers = ("pixels", "plain-jets", "jets", "spots")
    return {
        f"{of}.sampler": Value(str, choices=samplers, required=False),
        f"{of}.locations": Table("<i4", (k, 2), _MAX_SIDE * 2, required=False),
        f"{of}.symmetric": Value(bool, choices=(False, True), required=False),
        f"{of}.bank.n_frequencies": Value(int, 1, 8, required=False),
        f"{of}.bank.n_orientations": Value(int, 1, 16, required=False),
        f"{of}.bank.size": Value(int, 3, 31, required=False),
        f"{of}.bank.k_max": Value(float, 0.1, 4, required=False),
        f"{of}.bank.step": Value(float, 1, 4, required=False),
        f"{of}.bank.sigma": Value(float, 1, 32, required=False),
        f"{of}.n_signed": Value(int, 0, 128, required=False),
        f"{of}.phase_weight": Value(float, 0, 4, required=False),
        f"{of}.contrast.gamma": Value(float, 0.05, 1, required=False),
        f"{of}.contrast.fine": Value(float, 0.3, 4, required=False),
        f"{of}.contrast.coarse": Value(float, 0.3, 4, required=False),
        f"{of}.contrast.neighbourhood": Value(float, 0.3, 4, required=False),
        f"{of}.contrast.floor_share": Value(float, 0, 1, required=False),
        f"{of}.contrast.floor": Value(float, 1e-6, 1, required=False),
        f"{of}.contrast.knee": Value(float, 0.1, 100, required=False),
        f"{of}.softness": Value(float, 1e-3, 10, required=False),
        f"{of}.view": Table("<f4", (2, 3), _MAX_SIDE, required=False),
        f"{of}.view.height": Value(int, 16, _MAX_SIDE, required=False),
        f"{of}.view.width": Value(int, 16, _MAX_SIDE, required=False),
        f"{of}.mixing": Table("weights", (k, f"{of} depth", width), required=False),
        f"{of}.offset": Table("<f4", (k, width), required=False),
        f"{of}.gains": Table("<f4", (k,), required=False),
        f"{of}.reach": Value(float, 0.1, 100, required=False),
        f"{of}.occlusion.zones": Table("<i4", (k, 2), N_ZONES - 1, required=False),
        f"{of}.occlusion.weights": Table("weights", (k, f"{of} depth"), 1e6, required=False),
        f"{of}.occlusion.biases": Table("<f4", (k,), 1e6, required=False),
        f"{of}.occlusion.clear_evidence": Value(float, 0.01, 1e4, required=False),
        f"{of}.occlusion.least_visible": Value(float, 1e-3, 1, required=False),
        f"{of}.nuisance": Table("weights", (f"{of} nuisance rank", joined), 2, required=False),
        f"{of}.projection": Table("<f4", (f"{of} projected length", joined), 2, required=False),
    }


SCHEMA: dict[str, Value | Table] = {
    "settings.recipe": Value(str),
    "settings.budget": Value(int, 1, 20_000, required=False),
    "settings.seed": Value(int, 0, 2**128),
    "settings.options": Value(dict),
    "framing.align": Value(str, choices=("detect", "none")),
    "framing.height": Value(int, 40, _MAX_SIDE),
    "framing.width": Value(int, 40, _MAX_SIDE),
    "framing.eye_row": Value(float, 0.1, 0.9),
    "framing.eye_gap": Value(float, 0.2, 0.9),
    "framing.graph": Value(bool, choices=(False, True)),
    "framing.proportion": Value(float, 1e-6, 1e6),
    "framing.mesh": Table("<f4", (468, 3), _MAX_SIDE, required=False),
    "framing.depth": Table("<f4", ("node rows", "node columns"), _MAX_SIDE, required=False),
    "framing.bend_reach": Value(float, 1, _MAX_SIDE, required=False),
    "framing.anchors": Table("<f4", (5, 2), _MAX_SIDE, required=False),
    "framing.colour": Value(bool, choices=(False, True)),
    "quality.max_roughness": Value(float, 0, 100),
    "quality.min_height": Value(float, 0, 1e4),
    "quality.min_sharpness": Value(float, 0, 100),
    "quality.plain_levels": Value(float, 0, 255),
    "quality.plain_share": Value(float, 0, 1),
    "quality.shadow": Value(int, 0, 255),
    "quality.hidden_eye_cells": Value(int, 0, 100),
    "quality.hidden_mouth_cells": Value(int, 0, 100),
    **_embedder_fields("embedder"),
    **_embedder_fields("ranker"),
    "lattice.network": Value(str, required=False),
    "lattice.cells": Table("<i4", ("cells",), N_CELLS - 1, required=False),
    "lattice.upper_rows": Value(int, 1, LATTICE_SIDE, required=False),
    "lattice.means": Table("weights", (N_CELLS, "channels"), required=False),
    "lattice.projection": Table("weights", ("view length", 512), required=False),
    "lattice.mask_weights": Table("weights", (N_CELLS, "channels"), required=False),
    "lattice.mask_bias": Value(float, -1e6, 1e6, required=False),
    "onnx.network": Value(str, required=False),
    "onnx.path": Value(str, required=False),
    "onnx.length": Value(int, 2, 1024, required=False),
    "onnx.black": Value(float, -255, 255, required=False),
    "onnx.white": Value(float, -255, 255, required=False),
    "onnx.channels_first": Value(bool, choices=(False, True), required=False),
    "codec.bits": Value(int, choices=(2, 4, 8)),
    "codec.level_width": Value(float, 1e-3, 4),
    "normaliser.spread": Value(float, 1e-3, 10),
    "normaliser.conditions": Table("weights", ("conditions", "length"), 2),
    "normaliser.cohort": Table("|u1", ("mean faces", "template bytes")),
    "normaliser.usual_density": Value(float, -100, 100),
    "normaliser.n_parts": Value(int, 1, 20_000),
    "normaliser.cohort_weight": Value(float, 0, 100),
    "normaliser.condition_weight": Value(float, 0, 100),
    "normaliser.condition_slack": Value(float, 0, 100),
    "normaliser.sitting_weight": Value(float, 0, 100),
    "normaliser.landmark_widening": Value(float, 0, 100),
    "normaliser.gallery_weight": Value(float, 0, 100),
    "normaliser.bar_slope": Value(float, 0, 100),
    "normaliser.everyday_likeness": Value(float, 0, 1),
    "normaliser.studio_likeness": Value(float, 0, 1),
    "normaliser.assumed_likeness": Value(float, 0, 1),
    "normaliser.assumed_pairs": Value(float, 1e-3, 100),
    "normaliser.link_likeness": Value(float, 0, 1),
    "normaliser.least_link_offset": Value(float, 0, 100),
    "normaliser.floor": Value(float, 0, 100),
    "cosine.spread": Value(float, 1e-3, 10, required=False),
    "cosine.gains": Table("<f4", ("views",), 10, required=False),
    "cosine.gallery_weight": Value(float, 0, 100, required=False),
    "cosine.floor": Value(float, -1, 1, required=False),
    "calibration.people": Value(int, 0, 2**31),
    "calibration.false_match_rate": Value(float, 0, 1),
    "calibration.tail_start": Value(float, -100, 100),
    "calibration.tail_slope": Value(float, 1e-3, 100),
    "calibration.lone_margin": Value(float, 0, 100),
    "calibration.clear_rate": Value(float, 1e-12, 1),
    "calibration.near_rate": Value(float, 1e-12, 1),
    "calibration.group_rate": Value(float, 1e-12, 1),
    "calibration.same_photo": Value(float, 0, 1),
    "provenance.own_people": Value(int, 0, 2**31),
    "provenance.prior_weight": Value(int, 0, 2**31),
    "provenance.shifts": Table("weights", ("shifts", "length"), required=False),
    "provenance.spreads": Table("<f4", (N_CELLS, "views"), 10, required=False),
    "provenance.photos": Table("|u1", ("photos learned from", MARK_SIZE)),
    "gallery.names": Table("|u1", ("name bytes",)),
    "gallery.name_sizes": Table("<i4", ("people",), 2**31),
    "gallery.counts": Table("<i4", ("people",), MAX_TEMPLATES),
    "gallery.templates": Table("|u1", ("templates", "template bytes")),
    "gallery.files": Table("|u1", ("file name bytes",)),
    "gallery.file_sizes": Table("<i4", ("templates",), 2**31),
    "gallery.days": Table("<i4", ("templates",), 3_000_000),
    "gallery.ranking": Table("<f4", ("templates", "ranking length"), 1e7),
    "gallery.offsets": Table("<f4", ("templates",), 1),
    "gallery.ids": Table("<i4", ("templates",), MAX_ID),
    "gallery.digests": Table("|u1", ("templates", DIGEST_SIZE)),
}


def check(fields: Fields) -> None:
    """Raise `UnsoundError` unless each field is known, of its type and within its limits."""
    if unknown := fields.keys() - SCHEMA.keys():
        raise UnsoundError(f"it has the unknown field {min(unknown)[:40]!r}")
    sizes: dict[str, int] = {}
    for name, rule in SCHEMA.items():
        if name not in fields:
            is_in_use = not name.startswith("normaliser.") or "cosine.spread" not in fields
            require(not (rule.required and is_in_use), f"{name} is missing")
        elif isinstance(rule, Value):
            _check_value(name, fields[name], rule)
        else:
            _check_table(name, fields[name], rule, sizes)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise UnsoundError(problem)


def _check_value(name: str, value: Any, rule: Value) -> None:
    kinds = (float, int) if rule.kind is float else (rule.kind,)
    require(type(value) in kinds, f"{name} is no {rule.kind.__name__}")
    if rule.choices:
        require(value in rule.choices, f"{name} is none of {rule.choices}")
    elif rule.kind is dict:
        require(all(type(each) is str for each in value.values()), f"{name} holds more than text")
    elif rule.kind is not str:
        require(rule.low <= value <= rule.high, f"{name} is outside {rule.low} to {rule.high}")


def _check_table(name: str, array: Array, rule: Table, sizes: dict[str, int]) -> None:
    dtype = "<f4" if rule.dtype == "weights" else rule.dtype
    require(isinstance(array, np.ndarray) and array.dtype == dtype, f"{name} is of the wrong type")
    require(array.ndim == len(rule.sizes), f"{name} has {array.ndim} dimensions")
    for size, wanted in zip(array.shape, rule.sizes, strict=True):
        if isinstance(wanted, str):
            most = _MAX_SIZES.get(wanted.split()[-1], np.inf)
            require(size <= most, f"{name} has more than {most:,} {wanted}")
            wanted = sizes.setdefault(wanted, size)
        require(size == wanted, f"{name} has the shape {array.shape}, which fits no other")
    if array.itemsize > 1 and array.size:
        largest = max(-float(array.min()), float(array.max()))
        require(largest <= rule.limit, f"{name} holds NaN or a value beyond {rule.limit:g}")
