"""An embedder as the flat fields of the schema, and back."""

from typing import Any

import numpy as np

from facesieve.embedders.base import Embedder
from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.layers import CROP_SIDE
from facesieve.embedders.local import LocalEmbedder, View
from facesieve.embedders.occlusion import Occlusion
from facesieve.embedders.onnx_network import OnnxEmbedder
from facesieve.embedders.samplers import Jets, Pixels, PlainJets, Sampler, Spots
from facesieve.faces.framing import Framing
from facesieve.store.records import built, flattened
from facesieve.store.schema import Fields, require

_SAMPLERS: dict[str, type[Sampler]] = {
    "pixels": Pixels,
    "plain-jets": PlainJets,
    "jets": Jets,
    "spots": Spots,
}
_MAX_FEATURES = 100_000  # of one crop
_MAX_VIEW_SHRINKAGE = 8


def embedder_fields(of: str, embedder: Embedder) -> dict[str, Any]:
    """`of` is "embedder" or "ranker"."""
    if isinstance(embedder, LatticeEmbedder):  # or a draft of one, which has more fields
        return flattened("lattice", embedder, "lattices")
    if isinstance(embedder, OnnxEmbedder):
        return flattened("onnx", embedder)
    assert isinstance(embedder, LocalEmbedder)
    fields = flattened(of, embedder.sampler) | flattened(of, embedder, "sampler", "view")
    names = {kind: name for name, kind in _SAMPLERS.items()}
    fields[f"{of}.sampler"] = names[type(embedder.sampler)]
    if embedder.view:
        fields[f"{of}.view"] = embedder.view.to_crop
        fields[f"{of}.view.height"], fields[f"{of}.view.width"] = embedder.view.shape
    return fields


def embedder_of(fields: Fields, of: str, framing: Framing) -> Embedder:
    """The embedder that the fields describe, for this framing's crops."""
    if f"{of}.sampler" in fields:
        require(not framing.colour, f"{of} reads no colour")
        return _local(fields, of, framing.shape)
    require(framing.array_shape == (CROP_SIDE, CROP_SIDE, 3), "the crop does not fit a network")
    if "onnx.network" in fields:
        return built(OnnxEmbedder, fields, "onnx")
    embedder = built(LatticeEmbedder, fields, "lattice")
    cells = embedder.cells
    require(0 < len(cells) == len(set(cells[cells >= 0])), "lattice.cells are no choice of cells")
    require(0 < embedder.length <= _MAX_FEATURES, "lattice.projection gives no usable length")
    return embedder


def _local(fields: Fields, of: str, shape: tuple[int, int]) -> LocalEmbedder:
    view = None
    if f"{of}.view" in fields:
        shape = (fields[f"{of}.view.height"], fields[f"{of}.view.width"])
        view = View(fields[f"{of}.view"], shape)
        require(np.abs(view.to_crop[:, :2]).max() <= _MAX_VIEW_SHRINKAGE, f"{of}.view is too wide")
    sampler = built(_SAMPLERS[fields[f"{of}.sampler"]], fields, of)
    has_occlusion = f"{of}.occlusion.zones" in fields
    occlusion = built(Occlusion, fields, f"{of}.occlusion") if has_occlusion else None
    embedder = built(LocalEmbedder, fields, of, sampler=sampler, view=view, occlusion=occlusion)
    _check_sampler(sampler, of, shape)
    _check_steps(embedder, of)
    return embedder


def _check_sampler(sampler: Sampler, of: str, shape: tuple[int, int]) -> None:
    last = np.subtract(shape, 1 + sampler.margin)
    inside = (sampler.locations >= sampler.margin) & (sampler.locations <= last)
    require(inside.all(), f"{of}.locations lie outside the crop")
    if isinstance(sampler, Jets):
        require(sampler.n_signed <= len(sampler.bank), f"{of}.n_signed is more than the bank has")


def _check_steps(embedder: LocalEmbedder, of: str) -> None:
    count, depth, width = len(embedder.locations), embedder.sampler.depth, embedder.width
    require(0 < count * max(depth, width) <= _MAX_FEATURES, f"{of} is too large")
    joined = count * width
    widths = {"mixing": depth, "offset": width, "nuisance": joined, "projection": joined}
    for step, wanted in widths.items():
        weights = getattr(embedder, step)
        require(weights is None or weights.shape[1] == wanted, f"{of}.{step} does not fit")
    require(0 < embedder.length <= _MAX_FEATURES, f"{of} gives no vector of a usable length")
    if occlusion := embedder.occlusion:
        fits = occlusion.weights.shape[1] == depth and occlusion.zones.min(initial=0) >= 0
        is_mixed = embedder.mixing is not None and embedder.projection is None
        require(fits and is_mixed, f"{of}.occlusion does not fit")
