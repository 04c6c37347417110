"""A model's embedder as an ONNX graph: `crop` (n, h, w) in, `vector` and `template` out."""

from pathlib import Path
from typing import cast

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.embedders import samplers
from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.local import LocalEmbedder
from facesieve.embedders.occlusion import N_ZONES, Occlusion
from facesieve.embedders.onnx_network import OnnxEmbedder
from facesieve.embedders.samplers import Jets, Spots
from facesieve.errors import FacesieveError
from facesieve.export.onnx_deep import lattice_vectors, own_network_vectors
from facesieve.export.onnx_nodes import OPSET, Graph, unit
from facesieve.features import lighting, spots
from facesieve.files import write_file
from facesieve.matching.codec import Codec
from facesieve.model import Model
from facesieve.photos.sources import PathLike
from facesieve.recognizer import Recognizer

_IR_VERSION = 7
_UINT8, _INT64 = 2, 7  # TensorProto's type numbers


def export_onnx(recognizer: Recognizer, path: PathLike) -> Path:
    """Write the graph that turns crops into vectors. It holds no names and no templates.

    Parameters
    ----------
    recognizer : Recognizer
        A model of `jets`, `spots` or `deep`.
    path : path
        The file to write.

    Returns
    -------
    Path

    Examples
    --------
    >>> export_onnx(recognizer, model_path.with_suffix(".onnx")).name
    'people.onnx'
    """
    model, g = recognizer.model, Graph()
    vector = g.Identity(unit(g, _vectors(g, model)), output="vector")
    g.Cast(_packed(g, vector, model.codec), to=_UINT8, output="template")
    write_file(_serialised(g, model), Path(path), private=True)
    return Path(path)


def _vectors(g: Graph, model: Model) -> str:
    if isinstance(model.embedder, LatticeEmbedder):
        return lattice_vectors(g, model.embedder)
    if isinstance(model.embedder, OnnxEmbedder):
        return own_network_vectors(g, model.embedder)
    embedder = cast(LocalEmbedder, model.embedder)
    sampler, shape = embedder.sampler, model.framing.shape
    if model.ranker or not isinstance(sampler, Jets | Spots):
        raise FacesieveError(
            f"ONNX export covers jets, deep and spots, not {model.settings.recipe}: use --to c."
        )
    levels = g.Cast("crop", to=_INT64)
    if isinstance(sampler, Spots):
        features = _spots(g, levels, sampler, shape)
    else:
        features = _jets(g, _local_contrast(g, levels, sampler.contrast, shape), sampler, shape)
    if sampler.symmetric:
        features = _both_sides(g, features, sampler)
    return _encoded(g, features, embedder)


def _serialised(g: Graph, model: Model) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    nodes = [
        helper.make_node(operator, inputs, outputs, **attributes)
        for operator, inputs, outputs, attributes in g.nodes
    ]
    tensor = helper.make_tensor_value_info
    crop = tensor("crop", TensorProto.UINT8, ["n", *model.framing.array_shape])
    vector = tensor("vector", TensorProto.FLOAT, ["n", model.codec.length])
    template = tensor("template", TensorProto.UINT8, ["n", model.codec.n_bytes])
    constants = [numpy_helper.from_array(array, name) for name, array in g.constants.items()]
    name = f"facesieve_{model.settings.recipe}"
    graph = helper.make_graph(nodes, name, [crop], [vector, template], constants)
    opsets = [helper.make_opsetid("", OPSET)]
    proto = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    facts = {
        "bits": model.codec.bits,
        "eyes": model.framing.frame.eyes.tolist(),
        "verify_threshold": model.calibration.threshold(),
    }
    proto.doc_string = g.notice
    helper.set_model_props(proto, {key: str(value) for key, value in facts.items()})
    return bytes(proto.SerializeToString())


def _local_contrast(
    g: Graph, levels: str, contrast: lighting.LocalContrast, shape: tuple[int, int]
) -> str:
    def blur(image: str, sigma: float) -> str:
        blurred_down = g.MatMul(_blur_matrix(shape[0], sigma), image)
        return g.MatMul(blurred_down, _blur_matrix(shape[1], sigma).T)

    tone = g.Gather(contrast.tones, levels)
    detail = g.Sub(blur(tone, contrast.fine), blur(tone, contrast.coarse))
    strength = g.Abs(detail)
    mean_strength = g.ReduceMean(strength, axes=[1, 2])
    floor = g.Add(g.Mul(mean_strength, contrast.floor_share), contrast.floor)
    scale = g.Add(blur(strength, contrast.neighbourhood), floor)
    knee = g.Mul(g.Mul(scale, scale), float(contrast.knee))
    return g.Div(detail, g.Sqrt(g.Add(g.Mul(detail, detail), knee)))


def _jets(g: Graph, contrast: str, sampler: Jets, shape: tuple[int, int]) -> str:
    pixel_numbers = _windows(sampler.places(shape[1]), sampler.bank.size, shape)
    windows = g.Gather(g.Flatten(contrast), pixel_numbers, axis=1)
    windows = g.Sub(windows, g.Gather(windows, [0], axis=2))  # so that a flat one gives zero
    real, imaginary = (g.MatMul(windows, part) for part in np.hsplit(sampler.bank.weights, 2))
    magnitudes = g.Sqrt(g.Add(g.Mul(real, real), g.Mul(imaginary, imaginary)))
    sizes = g.Add(magnitudes, samplers.SILENCE)
    jets = roots = g.Sqrt(sizes)
    if sampler.n_signed:
        coarsest = np.arange(len(sampler.bank))[-sampler.n_signed :]
        weights = g.Div(sampler.phase_weight, roots)
        signed = (g.Gather(g.Mul(part, weights), coarsest, axis=2) for part in (real, imaginary))
        jets = g.Concat(roots, *signed, axis=2)
    return g.Div(jets, g.Sqrt(g.ReduceSum(sizes, [2])))


def _spots(g: Graph, levels: str, sampler: Spots, shape: tuple[int, int]) -> str:
    tone = g.Flatten(g.Gather(spots.LOG, levels))
    windows = _windows(sampler.places(shape[1]), spots.SIDE, shape)

    def gradient(step: int) -> str:
        return g.Sub(g.Gather(tone, windows + step, axis=1), g.Gather(tone, windows - step, axis=1))

    x, y = gradient(1), gradient(shape[1])
    size = g.Add(g.Add(g.Abs(x), g.Abs(y)), sampler.softness)
    x, y = g.Div(x, size), g.Div(y, size)
    xx, yy, xy = g.Mul(x, x), g.Mul(y, y), g.Mul(x, y)
    channels = (x, y, g.Sub(xx, yy), g.Add(xy, xy), g.Add(xx, yy))
    patterns = spots.PATTERNS.reshape(len(spots.PATTERNS), -1).T
    return g.Concat(*(g.MatMul(channel, patterns) for channel in channels), axis=2)


def _both_sides(g: Graph, features: str, sampler: Jets | Spots) -> str:
    sides = np.arange(2 * len(sampler.locations)).reshape(2, -1)
    own, opposite = (g.Gather(features, side, axis=1) for side in sides)
    order, signs = sampler.mirroring
    return g.Mul(g.Add(own, g.Mul(g.Gather(opposite, order, axis=2), signs)), 0.5)


def _encoded(g: Graph, features: str, embedder: LocalEmbedder) -> str:
    values = features
    if embedder.mixing is not None:
        by_location = g.Transpose(values, perm=[1, 0, 2])
        values = g.Transpose(g.MatMul(by_location, embedder.mixing), perm=[1, 0, 2])
    if embedder.offset is not None:
        values = g.Sub(values, embedder.offset)
    if embedder.gains is not None:
        lengths = g.ReduceL2(values, axes=[-1])
        values = g.Mul(unit(g, values), embedder.gains[:, None])
        if embedder.reach is not None:
            ratios = g.Div(embedder.reach, g.Max(lengths, embedder.reach))
            values = g.Mul(values, g.Mul(ratios, ratios))
    if embedder.occlusion:
        values = g.Mul(values, _visibility(g, features, embedder.occlusion))
    vectors = g.Flatten(values)
    if embedder.nuisance is not None:
        axes = g.Identity(embedder.nuisance)
        vectors = g.Sub(vectors, g.MatMul(g.Gemm(vectors, axes, transB=1), axes))
    return vectors if embedder.projection is None else g.MatMul(vectors, embedder.projection.T)


def _visibility(g: Graph, features: str, occlusion: Occlusion) -> str:
    products = g.ReduceSum(g.Mul(features, occlusion.weights), [2], keepdims=0)
    by_zone = g.MatMul(g.Sub(products, occlusion.biases), np.eye(N_ZONES)[occlusion.zones[:, 0]])
    bare = g.Clip(
        g.Sub(1.0, g.Div(by_zone, occlusion.clear_evidence)), occlusion.least_visible, 1.0
    )
    return g.ReduceMin(g.Gather(bare, occlusion.zones, axis=1), axes=[2])


def _packed(g: Graph, vector: str, codec: Codec) -> str:
    per_byte = 8 // codec.bits
    in_levels = g.Mul(vector, codec.length**0.5 / codec.level_width)
    levels = g.Add(g.Floor(in_levels), 2.0 ** (codec.bits - 1))
    codes = g.Clip(levels, 0.0, 2.0**codec.bits - 1)
    padded = g.Pad(codes, [0, 0, 0, per_byte * codec.n_bytes - codec.length])
    layers = g.Reshape(padded, [-1, per_byte, codec.n_bytes])
    shifted = g.Mul(layers, 2.0 ** np.arange(0, 8, codec.bits)[:, None])
    return g.ReduceSum(shifted, [1], keepdims=0)


def _windows(locations: Ints, side: int, shape: tuple[int, int]) -> Ints:
    """The flat pixel numbers (k, side²) of square windows, with the edges replicated."""
    offsets = np.indices((side, side)).reshape(2, 1, -1) - side // 2
    rows, columns = locations.T[..., None] + offsets
    return np.asarray(np.ravel_multi_index((rows, columns), shape, mode="clip"))


def _blur_matrix(length: int, sigma: float) -> Floats:
    taps, matrix = lighting.gaussian_taps(sigma), np.zeros((length, length))
    pixels = np.arange(length)
    for shift, tap in enumerate(taps, -(len(taps) // 2)):
        matrix[pixels, np.clip(pixels + shift, 0, length - 1)] += tap
    return matrix
