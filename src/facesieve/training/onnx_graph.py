"""Reading from an ONNX graph how it takes a crop, and refusing one that is no face network."""

import hashlib
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
from onnx import numpy_helper

from facesieve.embedders.layers import CROP_SIDE
from facesieve.embedders.onnx_network import OnnxEmbedder
from facesieve.errors import FacesieveError

MAX_LENGTH = 1024  # values, which fill a template at 2 bits each

_SHAPES = {True: (3, CROP_SIDE, CROP_SIDE), False: (CROP_SIDE, CROP_SIDE, 3)}
_RANGES = ((-1.0, 1.0), (0.0, 1.0), (0.0, 255.0))  # of pixels, as networks take them
_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_REARRANGING = ("Cast", "Identity", "Transpose")


def embedder_from(path: Path) -> OnnxEmbedder:
    """The embedder that runs this file."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise FacesieveError(
            f"Cannot read the network {path} ({error.strerror}): give mbf, mfn or an ONNX file."
        ) from error
    try:
        return _tried(_described(content, path))
    except _MisfitError as error:
        raise FacesieveError(
            f"The network {path} does not fit, since {error}: give one that turns an RGB crop of "
            f"{CROP_SIDE}×{CROP_SIDE} into an embedding, such as SFace."
        ) from error


class _MisfitError(Exception):
    """The message says why."""


def _described(content: bytes, path: Path) -> OnnxEmbedder:
    try:
        graph = onnx.load_model_from_string(content).graph
    except Exception as error:  # protobuf's own kind
        raise _MisfitError("it is no ONNX file") from error
    constants = {tensor.name: tensor for tensor in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    if len(inputs) != 1 or len(graph.output) != 1:
        raise _MisfitError(f"it has {len(inputs)} input(s) and {len(graph.output)} output(s)")
    if any(tensor.external_data for tensor in constants.values()):
        raise _MisfitError("its weights lie in other files, which its checksum would not cover")
    for node in graph.node:
        if node.op_type == "Constant":
            constants[node.output[0]] = node.attribute[0].t
    black, white = min(_RANGES, key=lambda ends: _misfit(ends, inputs[0].name, graph, constants))
    checksum = hashlib.sha256(content).hexdigest()
    return OnnxEmbedder(checksum, str(path.absolute()), 0, black, white, _channels_first(inputs[0]))


def _channels_first(source: Any) -> bool:
    tensor = source.type.tensor_type
    if tensor.elem_type != onnx.TensorProto.FLOAT:
        raise _MisfitError(
            f"it takes {onnx.TensorProto.DataType.Name(tensor.elem_type)}, not FLOAT"
        )
    sizes = [dimension.dim_value or None for dimension in tensor.shape.dim]
    for channels_first, shape in _SHAPES.items():
        wanted = (1, *shape)
        if len(sizes) == 4 and all(a in (None, b) for a, b in zip(sizes, wanted, strict=True)):
            return channels_first
    raise _MisfitError(f"it takes the shape {'×'.join(str(size or 'n') for size in sizes)}")


def _misfit(ends: tuple[float, float], name: str, graph: Any, constants: dict[str, Any]) -> float:
    """How far from −1 to 1 a range of pixels lies, once the graph's first steps have scaled it."""
    values = {name: np.array(ends)}
    for node in graph.node:
        if name not in node.input:
            continue
        if node.op_type in _ARITHMETIC and all(x == name or x in constants for x in node.input):
            others = set(node.input) - {name}
            values |= {x: numpy_helper.to_array(constants[x]).mean() for x in others}
            result = _ARITHMETIC[node.op_type](*(values[x] for x in node.input))
        elif node.op_type in _REARRANGING:
            result = values[name]
        else:
            break
        name = node.output[0]
        values[name] = result
    width = float(np.ptp(values[name])) + 1e-12
    return abs(math.log(width / 2)) + abs(float(values[name].mean())) / width


def _tried(embedder: OnnxEmbedder) -> OnnxEmbedder:
    """The embedder with its length, from a run on two random crops."""
    crops = np.random.default_rng(0).integers(256, size=(2, *_SHAPES[False]), dtype=np.uint8)
    try:
        first, second = map(embedder.output, crops)
    except cv2.error as error:
        raise _MisfitError(f"OpenCV cannot run it ({error.err.strip()})") from error
    if first.squeeze().ndim != 1 or first.size > MAX_LENGTH:
        shape = "×".join(map(str, first.shape))
        raise _MisfitError(f"it gives the shape {shape}, not a row of up to {MAX_LENGTH} values")
    if not np.isfinite([first, second]).all() or (first == second).all():
        raise _MisfitError("it gives NaN, or the same for every picture")
    return replace(embedder, length=first.size)
