"""Turning the fields of format 2 into today's model.

That format left most numbers to its release's code. Those of the crop and the vector stand here as
they were, and never change. Its rule let children in, so today's takes its place.
"""

from typing import Any

import numpy as np

from facesieve.matching.gallery import MAX_TEMPLATES
from facesieve.model import MARK_SIZE, Model
from facesieve.photos.digest import DIGEST_SIZE
from facesieve.store.fields import model_of
from facesieve.store.old_rules import with_todays_rule
from facesieve.store.schema import Fields, require

_NEW_NAMES = {
    "encoder.": "embedder.",
    ".covers.": ".occlusion.",
    "experience.weight": "provenance.prior_weight",
    "experience.": "provenance.",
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
    "cosine.spread": 1.0,
    "cosine.gains": np.ones(1, np.float32),
    "cosine.gallery_weight": 0,
    "cosine.floor": 0,
    "calibration.tail_start": 0,
    "calibration.tail_slope": 1,
    "calibration.lone_margin": 0,
    "calibration.clear_rate": 1e-4,
    "calibration.near_rate": 0.5,
    "calibration.group_rate": 0.005,
}
_OF_EVERY_EMBEDDER = {
    "symmetric": False,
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
_OF_THE_OLD_RULE = (
    "calibration.spread",
    "calibration.conditions",
    "calibration.least_doubt",
    "calibration.studio_doubt",
    "gallery.credits",
)
_MIN_SHARPNESS = {"detect": 0.22, "none": 0.185}
_LEVEL_WIDTHS = {2: 0.996, 4: 0.335, 8: 0.031}


def converted(old: Fields) -> Model:
    model = without_rule(old)
    was_format_1 = not old["experience.weight"] and "encoder.view" not in old
    is_taught = old.get("gallery.credits", np.zeros(len(model.gallery))) > 0
    spread, conditions = old["calibration.spread"], old["calibration.conditions"]
    require(0 < spread <= 10, "calibration.spread is outside 0 to 10")
    require(np.isfinite(old.get("gallery.credits", 0)).all(), "gallery.credits holds NaN")
    return with_todays_rule(model, 1 if was_format_1 else 2, spread, conditions, is_taught)


def without_rule(old: Fields) -> Model:
    """The model, with a plain cosine in place of its rule."""
    kept = {name: value for name, value in old.items() if name not in _OF_THE_OLD_RULE}
    fields = {_new_name(name): value for name, value in kept.items()} | _OF_EVERY_MODEL
    for of in ("embedder", "ranker"):
        fields |= {f"{of}.{name}": value for name, value in _OF_EVERY_EMBEDDER.items()}
    fields["quality.min_sharpness"] = _MIN_SHARPNESS[old["framing.align"]]
    fields["codec.level_width"] = _LEVEL_WIDTHS[old["codec.bits"]]
    fields["calibration.same_photo"] = _same_photo(old)
    fields["provenance.photos"] = np.zeros((0, MARK_SIZE), np.uint8)
    return model_of(_with_new_columns(fields))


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
    return fields | {
        "gallery.offsets": np.zeros(count, np.float32),
        "gallery.ids": np.arange(1, count + 1, dtype=np.int32),
        "gallery.digests": np.zeros((count, DIGEST_SIZE), np.uint8),
    }
