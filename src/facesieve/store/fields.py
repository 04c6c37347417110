"""A `Model` as the flat fields of the schema, and back. Only this file ties the two together."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from facesieve.arrays import Bytes, Ints
from facesieve.embedders.local import Encoder, View
from facesieve.embedders.occlusion import Covers
from facesieve.embedders.samplers import Jets, Pixels, PlainJets, Sampler, Spots
from facesieve.faces.align import Frame
from facesieve.faces.framing import Framing
from facesieve.faces.pose import NODE_SPACING, MeanFace
from facesieve.features.gabor import GaborBank
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery
from facesieve.matching.matcher import Calibration, Doubts
from facesieve.model import Experience, Model, Settings
from facesieve.store.schema import SCHEMA, Fields, Table, check, require

_SAMPLER_NAMES = {Pixels: "pixels", PlainJets: "plain-jets", Jets: "jets", Spots: "spots"}
_BANK_FIELDS = ("n_frequencies", "n_orientations", "size", "k_max", "step", "sigma")
_STEPS = ("mixing", "offset", "gains", "reach", "nuisance", "projection")
_MAX_FEATURES = 100_000  # of one crop
_MAX_VIEW_SHRINKAGE = 8


def fields_of(model: Model) -> dict[str, Any]:
    """The model's fields, in the schema's types."""
    settings, framing = model.settings, model.framing
    calibration, gallery = model.calibration, model.gallery
    names, name_sizes = packed_texts(gallery.people)
    files, file_sizes = packed_texts(gallery.files)
    fields = {
        "settings.recipe": settings.recipe,
        "settings.budget": settings.budget,
        "settings.seed": settings.seed,
        "settings.options": dict(settings.options),
        "framing.align": framing.align,
        "framing.height": framing.frame.shape[0],
        "framing.width": framing.frame.shape[1],
        "framing.eye_row": framing.frame.eye_row,
        "framing.eye_gap": framing.frame.eye_gap,
        "framing.graph": framing.graph,
        "framing.proportion": framing.proportion,
        "framing.mesh": framing.mean_face and framing.mean_face.mesh,
        "framing.depth": framing.mean_face and framing.mean_face.depth,
        **_encoder_fields("encoder", model.encoder),
        **(_encoder_fields("ranker", model.ranker) if model.ranker else {}),
        "codec.bits": model.codec.bits,
        "calibration.spread": calibration.spread,
        "calibration.conditions": calibration.conditions,
        "calibration.least_doubt": calibration.doubts.least,
        "calibration.studio_doubt": calibration.doubts.studio,
        "calibration.people": calibration.people,
        "calibration.false_match_rate": calibration.false_match_rate,
        "experience.own_people": model.experience.own_people,
        "experience.weight": model.experience.weight,
        "experience.shifts": model.experience.shifts,
        "gallery.names": names,
        "gallery.name_sizes": name_sizes,
        "gallery.counts": gallery.counts,
        "gallery.templates": gallery.templates,
        "gallery.files": files,
        "gallery.file_sizes": file_sizes,
        "gallery.days": gallery.days,
        "gallery.ranking": gallery.ranking,
        "gallery.credits": gallery.credits if gallery.credits.any() else None,
    }
    return {name: _typed(name, value) for name, value in fields.items() if value is not None}


def model_of(fields: Fields) -> Model:
    """The model that the fields describe. Raises `UnsoundError` if they do not fit together."""
    check(fields)
    framing = _framing(fields)
    encoder = _encoder(fields, "encoder", framing.shape)
    ranker = _encoder(fields, "ranker", framing.shape) if "ranker.sampler" in fields else None
    codec = Codec(encoder.length, fields["codec.bits"])
    calibration = Calibration(
        fields["calibration.spread"],
        fields["calibration.conditions"],
        encoder.balance(framing.frame.shape[0]),
        Doubts(fields["calibration.least_doubt"], fields["calibration.studio_doubt"]),
        fields["calibration.people"],
        fields["calibration.false_match_rate"],
    )
    gallery = _gallery(fields)
    require(calibration.conditions.shape[1] == codec.length, "the conditions do not fit a vector")
    require(gallery.templates.shape[1] == codec.n_bytes, "the templates do not fit a vector")
    ranking_length = ranker.length if ranker else 0
    require(gallery.ranking.shape[1] == ranking_length, "the ranking does not fit the ranker")
    settings = Settings(
        fields["settings.recipe"],
        fields.get("settings.budget"),
        fields["settings.seed"],
        fields["settings.options"],
    )
    experience = Experience(
        fields["experience.own_people"],
        fields["experience.weight"],
        fields.get("experience.shifts"),
    )
    return Model(settings, framing, encoder, codec, calibration, gallery, experience, ranker)


def packed_texts(texts: Sequence[str]) -> tuple[Bytes, Ints]:
    """The texts in UTF-8, end to end, and each one's size."""
    encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
    sizes = np.array([len(each) for each in encoded], dtype=np.int32)
    return np.frombuffer(b"".join(encoded), np.uint8), sizes


def _texts(packed: Bytes, sizes: Ints) -> tuple[str, ...]:
    require((sizes >= 0).all() and sizes.sum() == len(packed), "the names do not fit their sizes")
    content, edges = packed.tobytes(), [0, *np.cumsum(sizes).tolist()]
    return tuple(content[a:b].decode("utf-8", "surrogatepass") for a, b in pairwise(edges))


def _typed(name: str, value: Any) -> Any:
    rule = SCHEMA[name]
    if isinstance(rule, Table):
        return np.asarray(value, dtype="<f4" if rule.dtype == "weights" else rule.dtype)
    return rule.kind(value)


def _encoder_fields(of: str, encoder: Encoder) -> dict[str, Any]:
    sampler = encoder.sampler
    fields: dict[str, Any] = {"sampler": _SAMPLER_NAMES[type(sampler)]}
    fields["locations"] = sampler.locations
    fields |= {step: getattr(encoder, step) for step in _STEPS}
    if isinstance(sampler, Jets | PlainJets):
        fields |= {f"bank.{name}": value for name, value in asdict(sampler.bank).items()}
    if isinstance(sampler, Jets):
        fields["n_signed"] = sampler.n_signed
    if encoder.covers:
        fields |= {f"covers.{name}": table for name, table in vars(encoder.covers).items()}
    if encoder.view:
        height, width = encoder.view.shape
        fields |= {"view": encoder.view.to_crop, "view.height": height, "view.width": width}
    return {f"{of}.{name}": value for name, value in fields.items()}


def _framing(fields: Fields) -> Framing:
    shape = (fields["framing.height"], fields["framing.width"])
    frame = Frame(shape, fields["framing.eye_row"], fields["framing.eye_gap"])
    mean_face = None
    if "framing.mesh" in fields:
        mean_face = MeanFace(fields["framing.mesh"], fields["framing.depth"])
        spanned = tuple((size - 1) * NODE_SPACING for size in mean_face.depth.shape)
        require(spanned == shape and not fields["framing.graph"], "the depth does not fit the crop")
        eye_error = np.abs(mean_face.fiducials[:2, :2] - frame.eyes).max()
        require(eye_error < 1, "the mean face does not lie in the crop")
    align, graph = fields["framing.align"], fields["framing.graph"]
    return Framing(frame, align, mean_face, graph, fields["framing.proportion"])


def _encoder(fields: Fields, of: str, shape: tuple[int, int]) -> Encoder:
    view = None
    if f"{of}.view" in fields:
        shape = (fields[f"{of}.view.height"], fields[f"{of}.view.width"])
        view = View(fields[f"{of}.view"], shape)
        require(np.abs(view.to_crop[:, :2]).max() <= _MAX_VIEW_SHRINKAGE, f"{of}.view is too wide")
    sampler = _sampler(fields, of)
    steps: dict[str, Any] = {step: fields.get(f"{of}.{step}") for step in _STEPS}
    encoder = Encoder(sampler, view=view, covers=_covers(fields, of, sampler), **steps)

    count = len(sampler.locations)
    require(0 < count * max(sampler.depth, encoder.width) <= _MAX_FEATURES, f"{of} is too large")
    last = np.subtract(shape, 1 + sampler.margin)
    inside = (sampler.locations >= sampler.margin) & (sampler.locations <= last)
    require(inside.all(), f"{of}.locations lie outside the crop")
    joined = count * encoder.width
    widths = {"mixing": sampler.depth, "offset": encoder.width}
    for step, width in (widths | {"nuisance": joined, "projection": joined}).items():
        require(steps[step] is None or steps[step].shape[1] == width, f"{of}.{step} does not fit")
    require(0 < encoder.length <= _MAX_FEATURES, f"{of} gives no vector of a usable length")
    return encoder


def _covers(fields: Fields, of: str, sampler: Sampler) -> Covers | None:
    if f"{of}.covers.zones" not in fields:
        return None
    covers = Covers(*(fields[f"{of}.covers.{name}"] for name in ("zones", "weights", "biases")))
    fits = covers.weights.shape[1] == sampler.depth and covers.zones.min(initial=0) >= 0
    is_mixed = f"{of}.mixing" in fields and f"{of}.projection" not in fields
    require(fits and is_mixed, f"{of}.covers do not fit")
    return covers


def _sampler(fields: Fields, of: str) -> Sampler:
    kind, locations = fields[f"{of}.sampler"], fields[f"{of}.locations"]
    if kind == "pixels":
        return Pixels(locations)
    if kind == "spots":
        return Spots(locations)
    bank = GaborBank(**{name: fields[f"{of}.bank.{name}"] for name in _BANK_FIELDS})
    if kind == "plain-jets":
        return PlainJets(locations, bank)
    require(fields[f"{of}.n_signed"] <= len(bank), f"{of}.n_signed is more than the bank has")
    return Jets(locations, bank, fields[f"{of}.n_signed"])


def _gallery(fields: Fields) -> Gallery:
    gallery = Gallery(
        people=_texts(fields["gallery.names"], fields["gallery.name_sizes"]),
        counts=fields["gallery.counts"],
        templates=fields["gallery.templates"],
        files=_texts(fields["gallery.files"], fields["gallery.file_sizes"]),
        days=fields["gallery.days"],
        ranking=fields["gallery.ranking"],
        credits=fields.get("gallery.credits", np.zeros(len(fields["gallery.days"]), np.float32)),
    )
    adds_up = (gallery.counts > 0).all() and gallery.counts.sum() == len(gallery)
    require(adds_up, "gallery.counts do not add up to the templates")
    require(len(set(gallery.people)) == len(gallery.people), "a name occurs twice")
    require((gallery.days >= 0).all(), "gallery.days are no dates")
    return gallery
