"""Turning the fields of format 2 into today's model.

That format left most numbers to its release's code. They stand here as they were, and never change.
"""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from facesieve.embedders.local import LocalEmbedder
from facesieve.matching.gallery import MAX_TEMPLATES
from facesieve.model import MARK_SIZE, Model
from facesieve.photos.digest import DIGEST_SIZE
from facesieve.store.fields import model_of
from facesieve.store.schema import Fields, require

_NEW_NAMES = {
    "encoder.": "embedder.",
    ".covers.": ".occlusion.",
    "experience.weight": "provenance.prior_weight",
    "experience.": "provenance.",
    "calibration.spread": "normaliser.spread",
    "calibration.conditions": "normaliser.conditions",
    "calibration.least_doubt": "normaliser.least_offset",
    "calibration.studio_doubt": "normaliser.studio_offset",
}
_OF_EVERY_MODEL = {
    "framing.bend_reach": 5.6,
    "framing.colour": False,
    "quality.max_roughness": 0.45,
    "quality.min_height": 24,
    "quality.plain_levels": 1,
    "quality.plain_share": 0.06,
    "quality.shadow": 40,
    "quality.hidden_eye_cells": 5,
    "quality.hidden_mouth_cells": 20,
    "normaliser.condition_slack": 0.3,
    "normaliser.condition_gain": 0.08,
    "normaliser.imbalance_slack": 3.5,
    "normaliser.everyday_likeness": 0.2,
    "normaliser.studio_likeness": 0.6,
    "normaliser.studio_widening": 2.0,
    "normaliser.landmark_widening": 0.5,
    "normaliser.assumed_likeness": 0.5,
    "normaliser.assumed_pairs": 0.3,
    "calibration.tail_start": 0.18,
    "calibration.tail_slope": 0.285,
    "calibration.clear_rate": 1e-4,
    "calibration.group_rate": 0.025,
}
_OF_EVERY_EMBEDDER = {
    "phase_weight": 0.25,
    "contrast.gamma": 0.2,
    "contrast.fine": 0.7,
    "contrast.coarse": 2.5,
    "contrast.neighbourhood": 3.0,
    "contrast.floor_share": 0.1,
    "contrast.floor": 1e-4,
    "contrast.knee": 3.0,
    "softness": 0.08,
    "occlusion.clear_evidence": 4.0,
    "occlusion.least_visible": 0.05,
}
_MIN_SHARPNESS = {"detect": 0.22, "none": 0.185}
_LEVEL_WIDTHS = {2: 0.996, 4: 0.335, 8: 0.031}


def converted(old: Fields) -> Model:
    fields = {_new_name(name): value for name, value in old.items()} | _OF_EVERY_MODEL
    for of in ("embedder", "ranker"):
        fields |= {f"{of}.{name}": value for name, value in _OF_EVERY_EMBEDDER.items()}
    fields["quality.min_sharpness"] = _MIN_SHARPNESS[old["framing.align"]]
    fields["codec.level_width"] = _LEVEL_WIDTHS[old["codec.bits"]]
    fields["normaliser.balance"] = np.zeros(1, np.float32)
    fields["calibration.same_photo"] = _same_photo(old)
    fields["provenance.photos"] = np.zeros((0, MARK_SIZE), np.uint8)
    return balanced(model_of(_with_new_columns(fields)))


def balanced(model: Model) -> Model:
    """The model with the balance that follows from its embedder."""
    balance = cast(LocalEmbedder, model.embedder).balance(model.framing.frame.shape[0])
    normaliser = replace(model.calibration.normaliser, balance=balance)
    return replace(model, calibration=replace(model.calibration, rule=normaliser))


def _new_name(name: str) -> str:
    for old, new in _NEW_NAMES.items():
        name = name.replace(old, new)
    return name


def _same_photo(old: Fields) -> float:
    """A household of format 1 had its 2-bit templates rounded again as it was converted."""
    is_rounded_twice = old["calibration.people"] == 0 and old["codec.bits"] == 2
    return 0.78 if is_rounded_twice else 0.95


def _with_new_columns(fields: dict[str, Any]) -> dict[str, Any]:
    count = len(fields["gallery.templates"])
    require(count <= MAX_TEMPLATES, f"it has more than {MAX_TEMPLATES:,} templates")
    credits = fields.pop("gallery.credits", np.zeros(count, np.float32))
    return fields | {
        "gallery.offsets": -credits,
        "gallery.ids": np.arange(1, count + 1, dtype=np.int32),
        "gallery.digests": np.zeros((count, DIGEST_SIZE), np.uint8),
    }
