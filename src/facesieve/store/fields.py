"""A `Model` as the flat fields of the schema, and back."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from facesieve.arrays import Bytes, Ints
from facesieve.embedders.base import Embedder
from facesieve.faces.align import Frame
from facesieve.faces.face import FINGERPRINT_SIZE
from facesieve.faces.framing import Framing
from facesieve.faces.pose import NODE_SPACING, MeanFace
from facesieve.faces.quality import QualityLimits
from facesieve.matching.calibration import Calibration
from facesieve.matching.codec import Codec
from facesieve.matching.cohort import Cohort
from facesieve.matching.cosine import PlainCosine
from facesieve.matching.gallery import Gallery
from facesieve.matching.normaliser import Normaliser
from facesieve.model import MARK_SIZE, Model, Provenance, Settings
from facesieve.store.embedder_fields import embedder_fields, embedder_of
from facesieve.store.records import built, flattened
from facesieve.store.schema import SCHEMA, Fields, Table, check, require


def fields_of(model: Model) -> dict[str, Any]:
    """The model's fields, in the schema's types."""
    gallery, rule = model.gallery, model.calibration.rule
    marks = np.frombuffer(b"".join(sorted(model.provenance.photos)), np.uint8)
    fields = {
        **flattened("settings", model.settings),
        **_embedding_fields(model.framing, model.embedder, model.ranker),
        "framing.proportion": model.framing.proportion,
        **flattened("codec", model.codec, "length"),
        **_rule_fields(rule),
        **flattened("calibration", model.calibration, "rule"),
        **flattened("provenance", model.provenance, "photos"),
        "provenance.photos": marks.reshape(-1, MARK_SIZE),
        **flattened("gallery", gallery, "people", "files"),
    }
    fields["gallery.names"], fields["gallery.name_sizes"] = packed_texts(gallery.people)
    fields["gallery.files"], fields["gallery.file_sizes"] = packed_texts(gallery.files)
    return _typed(fields)


def model_of(fields: Fields) -> Model:
    """The model that the fields describe. Raises `UnsoundError` if they do not fit together."""
    check(fields)
    framing = _framing(fields)
    embedder = embedder_of(fields, "embedder", framing)
    ranker = embedder_of(fields, "ranker", framing) if "ranker.sampler" in fields else None
    codec = built(Codec, fields, "codec", length=embedder.length)
    rule = _rule(fields, codec)
    calibration = built(Calibration, fields, "calibration", rule=rule)
    gallery = _gallery(fields)
    require(gallery.templates.shape[1] == codec.n_bytes, "the templates do not fit a vector")
    ranking_length = ranker.length if ranker else 0
    require(gallery.ranking.shape[1] == ranking_length, "the ranking does not fit the ranker")
    settings = built(Settings, fields, "settings")
    marks = frozenset(map(bytes, fields["provenance.photos"]))
    provenance = built(Provenance, fields, "provenance", photos=marks)
    return Model(settings, framing, embedder, codec, calibration, gallery, provenance, ranker)


def fingerprint_of(model: Model) -> bytes:
    """What two models share if they make the same `Face` of a detection."""
    return _fingerprint(model.framing, model.embedder, model.ranker)


def packed_texts(texts: Sequence[str]) -> tuple[Bytes, Ints]:
    """The texts in UTF-8, end to end, and each one's size."""
    encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
    sizes = np.array([len(each) for each in encoded], dtype=np.int32)
    return np.frombuffer(b"".join(encoded), np.uint8), sizes


@lru_cache(4)
def _fingerprint(framing: Framing, embedder: Embedder, ranker: Embedder | None) -> bytes:
    digest = hashlib.sha256()
    fields = _typed(_embedding_fields(framing, embedder, ranker))
    fields.pop("onnx.path", None)  # the checksum names the network
    for name, value in sorted(fields.items()):
        digest.update(name.encode())
        is_array = isinstance(value, np.ndarray)
        digest.update((value + 0).tobytes() if is_array else repr(value).encode())  # no −0
    return digest.digest()[:FINGERPRINT_SIZE]


def _embedding_fields(
    framing: Framing, embedder: Embedder, ranker: Embedder | None
) -> dict[str, Any]:
    height, width = framing.frame.shape
    return {
        **flattened("framing", framing, "frame", "mean_face", "proportion", "limits"),
        **flattened("framing", framing.frame, "shape"),
        "framing.height": height,
        "framing.width": width,
        **(flattened("framing", framing.mean_face) if framing.mean_face else {}),
        **flattened("quality", framing.limits),
        **embedder_fields("embedder", embedder),
        **(embedder_fields("ranker", ranker) if ranker else {}),
    }


def _texts(packed: Bytes, sizes: Ints) -> tuple[str, ...]:
    require((sizes >= 0).all() and sizes.sum() == len(packed), "the names do not fit their sizes")
    content, edges = packed.tobytes(), [0, *np.cumsum(sizes).tolist()]
    return tuple(content[a:b].decode("utf-8", "surrogatepass") for a, b in pairwise(edges))


def _typed(fields: Fields) -> dict[str, Any]:
    """The fields that have a value, each in its schema's type."""

    def typed(name: str, value: Any) -> Any:
        rule = SCHEMA[name]
        if isinstance(rule, Table):
            return np.asarray(value, dtype="<f4" if rule.dtype == "weights" else rule.dtype)
        return rule.kind(value)

    return {name: typed(name, value) for name, value in fields.items() if value is not None}


def _framing(fields: Fields) -> Framing:
    shape = (fields["framing.height"], fields["framing.width"])
    frame = built(Frame, fields, "framing", shape=shape)
    mean_face = None
    if "framing.mesh" in fields:
        mean_face = built(MeanFace, fields, "framing")
        spanned = tuple((size - 1) * NODE_SPACING for size in mean_face.depth.shape)
        require(spanned == shape and not fields["framing.graph"], "the depth does not fit the crop")
        eye_error = np.abs(mean_face.fiducials[:2, :2] - frame.eyes).max()
        require(eye_error < 1, "the mean face does not lie in the crop")
    limits = built(QualityLimits, fields, "quality")
    return built(Framing, fields, "framing", frame=frame, mean_face=mean_face, limits=limits)


def _rule_fields(rule: Normaliser | PlainCosine) -> dict[str, Any]:
    if isinstance(rule, PlainCosine):
        return flattened("cosine", rule)
    return flattened("normaliser", rule, "cohort") | {"normaliser.cohort": rule.cohort.templates}


def _rule(fields: Fields, codec: Codec) -> Normaliser | PlainCosine:
    length = codec.length
    if "cosine.spread" in fields:
        rule = built(PlainCosine, fields, "cosine")
        require(len(rule.gains) and length % len(rule.gains) == 0, "the views do not fit a vector")
        return rule
    cohort = Cohort(fields["normaliser.cohort"], codec)
    normaliser = built(Normaliser, fields, "normaliser", cohort=cohort)
    require(normaliser.conditions.shape[1] == length, "the conditions do not fit a vector")
    require(length % normaliser.n_parts == 0, "normaliser.n_parts does not fit a vector")
    return normaliser


def _gallery(fields: Fields) -> Gallery:
    people = _texts(fields["gallery.names"], fields["gallery.name_sizes"])
    files = _texts(fields["gallery.files"], fields["gallery.file_sizes"])
    gallery = built(Gallery, fields, "gallery", people=people, files=files)
    adds_up = (gallery.counts > 0).all() and gallery.counts.sum() == len(gallery)
    require(adds_up, "gallery.counts do not add up to the templates")
    require(len(set(gallery.people)) == len(gallery.people), "a name occurs twice")
    require(len(set(gallery.ids.tolist())) == len(gallery), "an id occurs twice")
    require((gallery.days >= 0).all(), "gallery.days are no dates")
    return gallery
