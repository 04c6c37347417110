"""Turning a file of format 1 into today's model, once, as it is loaded.

It is read as the fields of format 2. Its locations, metric and templates carry over. The papers'
recipes keep their vectors for ranking, and decide by the cosine between the same vectors, centred.
"""

import math
from dataclasses import replace
from typing import Any, cast

import numpy as np

from facesieve.arrays import Floats
from facesieve.embedders.local import LocalEmbedder
from facesieve.faces.align import Frame
from facesieve.faces.framing import Framing
from facesieve.features.weights import compact
from facesieve.matching.codec import Codec
from facesieve.model import Model
from facesieve.store import format2
from facesieve.store.container import Contents, array_at
from facesieve.store.fields import packed_texts
from facesieve.store.mean_faces import as_cropped, mean_faces
from facesieve.store.old_rules import conditions_of, with_todays_rule, without_mean_face
from facesieve.store.schema import require

_RARE_RATE, _RARE_SPREADS = 2e-4, 6.0  # the old tails put a stranger of this rate so far out
_LEAST_SPREAD = 0.03
_HOUSEHOLD_SPREAD = 0.185  # times the slope of its tail, which is 0.2, and more with few jets
_REACH = 1.25  # of gokberk2003's jets, times their median distance from the mean
_RANKER_SPREAD = {"Pixels": 1.45, "Jets": 2.0}  # times that of random directions
_FEWEST_TO_CENTRE_ON = 4  # people


def converted(contents: Contents) -> Model:
    old, payload = contents.header, contents.payload
    require(old["type"] == "Model", "it holds no model")
    fields = _general_fields(old) | _gallery_fields(old["gallery"], payload)
    steps = _encoder_fields(old, payload)
    fields |= {f"encoder.{name}": value for name, value in steps.items()}
    length = old["encoder"]["codec"]["length"]
    require(0 < length <= 100_000, "its vectors have no usable length")
    if old["encoder"]["codec"]["bits"] == 32:
        fields |= {f"ranker.{name}": value for name, value in steps.items()}
        model = _deciding_by_cosine(fields, length)
        spread = _RANKER_SPREAD[old["encoder"]["sampler"]["type"]] / math.sqrt(length)
    else:
        model = format2.without_rule(fields | {"codec.bits": old["encoder"]["codec"]["bits"]})
        spread = _spread(old["calibration"])
    drift = old["encoder"]["drift"]
    known = _array(drift["directions"], payload) if drift else np.zeros((0, length), np.float32)
    require(known.shape[1:] == (length,) and len(known) <= 2, "its drift does not fit a vector")
    if old["settings"]["recipe"] == "jets" and not old["calibration"]["held_out"]:
        model = without_mean_face(model)
    taught = set(old["gallery"]["taught"])
    is_taught = np.array([name in taught for name in model.gallery.people], bool)[
        model.gallery.owners
    ]
    return with_todays_rule(model, 1, spread, conditions_of(model, known), is_taught)


def _general_fields(old: dict[str, Any]) -> dict[str, Any]:
    settings, frame, calibration = old["settings"], old["frame"], old["calibration"]
    options = {name: settings[name] for name in ("sampling", "search") if settings[name]}
    return {
        "settings.recipe": settings["recipe"],
        **({"settings.budget": settings["budget"]} if settings["budget"] else {}),
        "settings.seed": settings["seed"],
        "settings.options": options,
        "framing.align": settings["align"],
        "framing.height": frame["shape"][0],
        "framing.width": frame["shape"][1],
        "framing.eye_row": frame["eye_row"],
        "framing.eye_gap": frame["eye_gap"],
        "framing.graph": settings["sampling"] == "graph",
        "framing.proportion": old["proportion"],
        "calibration.people": calibration["held_out"],
        "calibration.false_match_rate": settings["false_match_rate"],
        "experience.own_people": calibration["held_out"],
        "experience.weight": 0,
    }


def _spread(calibration: dict[str, Any]) -> float:
    """The spread of strangers' cosines, from the cosine that the old tails give a rare one."""
    tails = (calibration["template"], calibration["person"])
    heights = [tail["base"] + tail["slope"] * math.sqrt(-math.log(_RARE_RATE)) for tail in tails]
    require(np.isfinite(heights).all(), "its calibration holds NaN or infinity")
    if not calibration["held_out"]:  # the tails are then a guess, and no measurement
        return max(_HOUSEHOLD_SPREAD * float(calibration["person"]["slope"]), _LEAST_SPREAD)
    cosine = np.clip(-np.expm1(-max(*heights, 0)), 0, 1 - 1e-9)
    return max(math.atanh(cosine) / _RARE_SPREADS, _LEAST_SPREAD)


def _gallery_fields(old: dict[str, Any], payload: memoryview) -> dict[str, Any]:
    templates = array_at(old["templates"], payload, "templates")
    require(templates.ndim == 2 and templates.shape[1], "its templates are no table")
    names, name_sizes = packed_texts(old["people"])
    nothing = np.zeros(len(templates), np.int32)
    return {
        "gallery.names": names,
        "gallery.name_sizes": name_sizes,
        "gallery.counts": array_at(old["counts"], payload, "counts"),
        "gallery.templates": templates,
        "gallery.files": np.zeros(0, np.uint8),
        "gallery.file_sizes": nothing,
        "gallery.days": nothing,
        "gallery.ranking": np.zeros((len(templates), 0), np.float32),
    }


def _encoder_fields(old: dict[str, Any], payload: memoryview) -> dict[str, Any]:
    encoder, sampler = old["encoder"], old["encoder"]["sampler"]
    fields: dict[str, Any] = {
        "sampler": sampler["type"].lower(),
        "locations": array_at(sampler["locations"], payload, "locations"),
    }
    if sampler["type"] == "Jets":
        fields |= {f"bank.{name}": size for name, size in sampler["bank"].items() if name != "type"}
        fields |= {"n_signed": 0} if sampler["robust"] else {"sampler": "plain-jets"}
        if sampler["nodes"]:
            windows = Framing(Frame(tuple(old["frame"]["shape"]))).window_centres
            nodes = array_at(sampler["nodes"], payload, "nodes")
            fields["locations"] = windows[nodes].astype(np.int32)
    for step in ("mixing", "offset", "gains", "nuisance", "projection"):
        if encoder[step]:
            weights = _array(encoder[step], payload)
            fields[step] = compact(weights) if step in ("mixing", "nuisance") else weights
    return fields


def _array(entry: Any, payload: memoryview) -> Floats:
    weights = array_at(entry, payload, "an array").astype(np.float32)
    require(weights.size and np.isfinite(weights).all(), "an array is empty, or holds NaN")
    return weights


def _deciding_by_cosine(fields: dict[str, Any], length: int) -> Model:
    """A model of float templates. They become the ranking, and their directions the templates."""
    vectors = fields["gallery.templates"].copy().view("<f4")
    codec = Codec.of(length, 8)
    model = format2.without_rule(
        fields
        | {
            "codec.bits": codec.bits,
            "gallery.ranking": vectors,
            "gallery.templates": np.zeros(vectors.shape, np.uint8),
        }
    )
    encoder = cast(LocalEmbedder, model.embedder)
    if encoder.offset is None:
        has_enough = len(model.gallery.people) >= _FEWEST_TO_CENTRE_ON
        typical = vectors if has_enough else encoder(as_cropped(mean_faces(), model.framing))
        encoder = _centred(encoder, typical)
        vectors = encoder.join(encoder.describe(vectors.reshape(len(vectors), -1, encoder.width)))
    gallery = replace(model.gallery, templates=codec.pack(vectors))
    return replace(model, embedder=encoder, gallery=gallery)


def _centred(encoder: LocalEmbedder, typical: Floats) -> LocalEmbedder:
    """Plain jets, measured from these vectors' mean. They fade where they stray further."""
    jets = typical.reshape(len(typical), -1, encoder.width)
    centre = jets.mean(axis=0)
    reach = max(_REACH * float(np.median(np.linalg.norm(jets - centre, axis=2))), 0.1)
    return replace(encoder, offset=centre, gains=np.ones(len(centre), np.float32), reach=reach)
