"""A model's encoder as an ONNX graph: `crop` (n, h, w) in, `vector` and `template` out."""

from pathlib import Path
from typing import Any

import numpy as np

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.features import lighting, spots
from facesieve.model.encoder import Encoder
from facesieve.model.samplers import Jets, Spots
from facesieve.model.storage import write_private
from facesieve.model.templates import LEVEL_WIDTHS, Codec
from facesieve.photos.sources import PathLike
from facesieve.recognizer import Recognizer

_OPSET, _IR_VERSION = 13, 7
_UINT8, _INT64 = 2, 7  # TensorProto's type numbers


class _Graph:
    """Builds nodes: `g.Add(a, b)` gives the name of the sum. Inputs that are not names become constants."""

    def __init__(self) -> None:
        self.nodes: list[tuple[str, list[str], str, dict[str, Any]]] = []
        self.constants: dict[str, Array] = {}

    def __getattr__(self, operator: str) -> Any:
        def node(*inputs: Any, output: str = "", **attributes: Any) -> str:
            output = output or f"{operator}_{len(self.nodes)}"
            self.nodes.append(
                (operator, [self._name(value) for value in inputs], output, attributes)
            )
            return output

        return node

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array, name = np.asarray(value), f"constant_{len(self.constants)}"
        self.constants[name] = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        return name


def export_onnx(recognizer: Recognizer, path: PathLike) -> Path:
    """Write the graph. It holds no names and no templates."""
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ImportError as error:
        raise FacesieveError(
            "This export needs ONNX: install facesieve with its 'onnx' extra."
        ) from error
    model, g = recognizer.model, _Graph()
    sampler, codec, shape = model.encoder.sampler, model.encoder.codec, model.frame.shape
    levels = g.Cast("crop", to=_INT64)
    if isinstance(sampler, Spots):
        features = _spots(g, levels, sampler, shape)
    elif isinstance(sampler, Jets) and sampler.robust:
        features = _jets(g, levels, sampler, shape)
    else:
        raise FacesieveError(
            f"ONNX export covers jets and spots, not {model.settings.recipe}: export it --to c."
        )
    _pack(g, _finish(g, features, model.encoder), codec)
    graph = helper.make_graph(
        [
            helper.make_node(operator, inputs, [output], **attributes)
            for operator, inputs, output, attributes in g.nodes
        ],
        f"facesieve_{model.settings.recipe}",
        [helper.make_tensor_value_info("crop", TensorProto.UINT8, ["n", *shape])],
        [
            helper.make_tensor_value_info("vector", TensorProto.FLOAT, ["n", codec.length]),
            helper.make_tensor_value_info("template", TensorProto.UINT8, ["n", codec.n_bytes]),
        ],
        [numpy_helper.from_array(array, name) for name, array in g.constants.items()],
    )
    proto = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
    )
    facts = {
        "bits": codec.bits,
        "eyes": model.frame.eyes.tolist(),
        "verify_threshold": model.verify_threshold,
    }
    helper.set_model_props(proto, {key: str(value) for key, value in facts.items()})
    write_private(proto.SerializeToString(), Path(path))
    return Path(path)


def _jets(g: _Graph, levels: str, sampler: Jets, shape: tuple[int, int]) -> str:
    def blur(image: str, sigma: float) -> str:
        return str(
            g.MatMul(
                g.MatMul(_blur_matrix(shape[0], sigma), image), _blur_matrix(shape[1], sigma).T
            )
        )

    tone = g.Gather(lighting.GAMMA, levels)
    detail = g.Sub(blur(tone, lighting.FINE), blur(tone, lighting.COARSE))
    strength = g.Abs(detail)
    floor = g.Add(g.Mul(g.ReduceMean(strength, axes=[1, 2]), lighting.FLOOR_SHARE), lighting.FLOOR)
    scale = g.Add(blur(strength, lighting.NEIGHBOURHOOD), floor)
    contrast = g.Div(
        detail,
        g.Sqrt(g.Add(g.Mul(detail, detail), g.Mul(g.Mul(scale, scale), float(lighting.KNEE)))),
    )
    windows = g.Gather(
        g.Flatten(contrast), _windows(sampler.locations, sampler.bank.size, shape), axis=1
    )
    real, imaginary = (g.MatMul(windows, part) for part in np.hsplit(sampler.bank.weights, 2))
    return _unit(g, g.Sqrt(g.Sqrt(g.Add(g.Mul(real, real), g.Mul(imaginary, imaginary)))))


def _spots(g: _Graph, levels: str, sampler: Spots, shape: tuple[int, int]) -> str:
    tone, windows = (
        g.Flatten(g.Gather(spots.LOG, levels)),
        _windows(sampler.locations, spots.SIDE, shape),
    )
    x, y = (
        g.Sub(*(g.Gather(tone, windows + d, axis=1) for d in (step, -step)))
        for step in (1, shape[1])
    )
    size = g.Add(g.Add(g.Abs(x), g.Abs(y)), spots.SOFTNESS)
    x, y = g.Div(x, size), g.Div(y, size)
    xx, yy = g.Mul(x, x), g.Mul(y, y)
    channels = (x, y, g.Sub(xx, yy), g.Mul(g.Mul(x, y), 2.0), g.Add(xx, yy))
    patterns = spots.PATTERNS.reshape(len(spots.PATTERNS), -1).T
    return str(g.Concat(*(g.MatMul(channel, patterns) for channel in channels), axis=2))


def _finish(g: _Graph, features: str, encoder: Encoder) -> str:
    weights = encoder.weights
    x = g.Transpose(
        g.MatMul(g.Transpose(features, perm=[1, 0, 2]), weights["mixing"]), perm=[1, 0, 2]
    )
    x = g.Sub(x, weights["offset"])
    x = g.Flatten(g.Mul(_unit(g, x), weights["gains"][:, None]) if "gains" in weights else x)
    if "nuisance" in weights:
        axes = g.Identity(weights["nuisance"])
        x = g.Sub(x, g.MatMul(g.Gemm(x, axes, transB=1), axes))
    return str(g.Identity(_unit(g, x), output="vector"))


def _pack(g: _Graph, vector: str, codec: Codec) -> None:
    per_byte = 8 // codec.bits
    levels = g.Add(
        g.Floor(g.Mul(vector, codec.length**0.5 / LEVEL_WIDTHS[codec.bits])),
        2.0 ** (codec.bits - 1),
    )
    codes = g.Pad(
        g.Clip(levels, 0.0, 2.0**codec.bits - 1), [0, 0, 0, per_byte * codec.n_bytes - codec.length]
    )
    shifted = g.Mul(
        g.Reshape(codes, [-1, per_byte, codec.n_bytes]), 2.0 ** np.arange(0, 8, codec.bits)[:, None]
    )
    g.Cast(g.ReduceSum(shifted, [1], keepdims=0), to=_UINT8, output="template")


def _unit(g: _Graph, x: str) -> str:
    return str(g.Div(x, g.Max(g.ReduceL2(x, axes=[-1]), 1e-12)))


def _windows(locations: Ints, side: int, shape: tuple[int, int]) -> Ints:
    """The flat pixel numbers (k, side²) of square windows, with the edges replicated."""
    rows, cols = locations.T[..., None] + np.indices((side, side)).reshape(2, 1, -1) - side // 2
    return np.asarray(np.ravel_multi_index((rows, cols), shape, mode="clip"))


def _blur_matrix(length: int, sigma: float) -> Floats:
    taps, matrix = lighting.gaussian_taps(sigma), np.zeros((length, length))
    for shift, tap in enumerate(taps, -(len(taps) // 2)):
        matrix[np.arange(length), np.clip(np.arange(length) + shift, 0, length - 1)] += tap
    return matrix
