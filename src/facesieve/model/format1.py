"""Turning a file of format 1 into today's model, once, as it is loaded.

Its locations, metric and templates carry over. It has no condition directions, so those are
found here, by drawing conditions on made-up faces. The papers' recipes keep their vectors for
ranking, and decide by the cosine between the same vectors, centred.
"""

import math
from dataclasses import replace
from importlib.resources import as_file, files
from typing import Any

import cv2
import numpy as np

from facesieve.arrays import Array, Bytes, Floats
from facesieve.faces.align import Frame, align, resize
from facesieve.faces.framing import Framing
from facesieve.features.graph import uniform_subset
from facesieve.model.codec import Codec
from facesieve.model.conditions import condition_directions, condition_shifts
from facesieve.model.container import Contents, array_at
from facesieve.model.fields import model_of, packed_texts
from facesieve.model.model import Model
from facesieve.model.schema import require
from facesieve.model.weights import compact

# Set on models that the first release trained on the development photos.
_OTHER_CAMERA_DOUBT = {"detect": 0.04, "none": 0.15}  # beyond what the file was calibrated for
_STUDIO_DOUBT = 0.1
_CONDITION_GAIN = 1.2  # since made-up faces show only part of what a condition does
_RANKER_DOUBT = {"Pixels": 1.0, "Jets": 0.35}
_RANKER_SPREAD = {"Pixels": 1.15, "Jets": 2.45}  # times that of random directions

_MEAN_PICTURE_FRAME = Frame((80, 70), eye_row=0.35, eye_gap=0.48)
_N_FACES = 16
_CONDITIONS = (120, 2)
_FEWEST_TO_CENTRE_ON = 4  # people


def converted(contents: Contents) -> Model:
    old, payload = contents.header, contents.payload
    require(old["type"] == "Model", "it holds no model")
    fields = _general_fields(old) | _gallery_fields(old["gallery"], payload)
    steps = _encoder_fields(old, payload)
    fields |= {f"encoder.{name}": value for name, value in steps.items()}
    length = old["encoder"]["codec"]["length"]
    require(0 < length <= 100_000, "its vectors have no usable length")
    fields["calibration.conditions"] = np.zeros((0, length), np.float32)
    if old["encoder"]["codec"]["bits"] == 32:
        fields |= {f"ranker.{name}": value for name, value in steps.items()}
        model = _deciding_by_cosine(fields, length, old["encoder"]["sampler"]["type"])
    else:
        fields["codec.bits"] = old["encoder"]["codec"]["bits"]
        model = model_of(fields)
    return _with_conditions(model)


def _general_fields(old: dict[str, Any]) -> dict[str, Any]:
    settings, frame, calibration = old["settings"], old["frame"], old["calibration"]
    options = {name: settings[name] for name in ("sampling", "search") if settings[name]}
    spread, least_doubt = _spread_and_doubt([calibration["template"], calibration["person"]])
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
        "calibration.spread": spread,
        "calibration.least_doubt": least_doubt + _OTHER_CAMERA_DOUBT[settings["align"]],
        "calibration.studio_doubt": _STUDIO_DOUBT,
        "calibration.people": calibration["held_out"],
        "calibration.false_match_rate": settings["false_match_rate"],
        "experience.own_people": calibration["held_out"],
        "experience.weight": 0,
    }


def _spread_and_doubt(tails: list[dict[str, float]]) -> tuple[float, float]:
    """The spread and the least doubt with which today's threshold follows the old tails.

    Strangers' old scores are taken as logistic about a mean, which the doubt then removes.
    """
    rates = np.array([1e-2, 1e-4])
    heights = [tail["base"] + tail["slope"] * np.sqrt(-np.log(rates)) for tail in tails]
    require(np.isfinite(heights).all(), "its calibration holds NaN or infinity")
    cosines = np.clip(-np.expm1(-np.max(heights, axis=0)), 0.01, 1 - 1e-9)
    quantiles = math.sqrt(3) / math.pi * np.log(1 / rates - 1)
    _, mean = np.polyfit(quantiles, cosines, 1)
    doubt = max(float(mean), 0) / (1 - min(float(mean), 0.99))
    rarer_score = max(cosines[1] - doubt * (1 - cosines[1]), 0.01)
    return math.atanh(rarer_score) / float(quantiles[1]), doubt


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


def _deciding_by_cosine(fields: dict[str, Any], length: int, sampler: str) -> Model:
    """A model of float templates. They become the ranking, and their directions the templates."""
    vectors = fields["gallery.templates"].copy().view("<f4")
    codec = Codec(length, 8)
    model = model_of(
        fields
        | {
            "codec.bits": codec.bits,
            "gallery.ranking": vectors,
            "gallery.templates": np.zeros(vectors.shape, np.uint8),
            "calibration.spread": _RANKER_SPREAD[sampler] / math.sqrt(length),
            "calibration.least_doubt": _RANKER_DOUBT[sampler],
        }
    )
    encoder = model.encoder
    if encoder.offset is None:
        has_enough = len(model.gallery.people) >= _FEWEST_TO_CENTRE_ON
        typical = vectors if has_enough else encoder(_as_cropped(_made_up_faces(), model.framing))
        centre = typical.mean(axis=0)
        encoder = replace(encoder, offset=centre.reshape(-1, encoder.width))
        vectors = vectors - centre
    gallery = replace(model.gallery, templates=codec.pack(vectors))
    return replace(model, encoder=encoder, gallery=gallery)


def _with_conditions(model: Model) -> Model:
    def embed(pictures: Bytes) -> Floats:
        return model.embed(_as_cropped(pictures, model.framing))

    width = model.encoder.width if model.encoder.gains is not None else model.encoder.length
    shifts = condition_shifts(embed, width, _made_up_faces(), model.framing.align, _CONDITIONS)
    directions = compact(_CONDITION_GAIN * condition_directions(shifts))
    calibration = replace(model.calibration, conditions=directions)
    return replace(model, calibration=calibration)


def _made_up_faces() -> Bytes:
    """The prior's mean picture, with random detail in place of a person's."""
    with as_file(files("facesieve") / "priors" / "mean-picture.npy") as path:
        mean = resize(np.load(path), _MEAN_PICTURE_FRAME.shape)
    rng = np.random.default_rng(0)

    def detail(sigma: float) -> Array:
        return sigma * cv2.GaussianBlur(rng.standard_normal(mean.shape), (0, 0), sigma)

    faces = [mean * (1 + 0.1 * detail(0.7) + 0.25 * detail(2)) for _ in range(_N_FACES)]
    return np.clip(faces, 0, 255).astype(np.uint8)


def _as_cropped(pictures: Bytes, framing: Framing) -> Bytes:
    """Pictures in the mean picture's frame, as a model's own framing would cut them."""
    crops = [align(picture, _MEAN_PICTURE_FRAME.eyes, framing.frame) for picture in pictures]
    if framing.graph:
        pixels = np.indices(framing.frame.shape)[:, ::10, ::10].reshape(2, -1).T
        graph = pixels[uniform_subset(pixels, len(framing.window_centres))]
        crops = [framing.with_windows(crop, graph) for crop in crops]
    return np.array(crops)
