"""The embedders of `deep` as ONNX nodes, from the input `crop` (n, 112, 112, 3)."""

import numpy as np

from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.layers import LEAST_LEVEL, MID_GREY, N_CELLS, Layer
from facesieve.embedders.onnx_network import OnnxEmbedder
from facesieve.embedders.trunks import NOTICE, trunk_of
from facesieve.errors import FacesieveError
from facesieve.export.onnx_nodes import OPSET, Graph, unit

_FLOAT = 1  # TensorProto's type number
_CHANNELS_FIRST = [0, 3, 1, 2]


def lattice_vectors(g: Graph, embedder: LatticeEmbedder) -> str:
    """The trunk, and the head's weights for the chosen cells alone."""
    g.notice = NOTICE
    lattices = _lattices(g, trunk_of(embedder.network).table.trunk)
    centred = g.Sub(lattices, embedder.means)
    head = embedder.head
    chosen = g.Mul(g.Gather(centred, embedder.cells, axis=1), head.gains)
    by_cell = g.MatMul(g.Transpose(chosen, perm=[1, 0, 2]), head.matrices)
    sums = g.MatMul(embedder.views, g.Transpose(by_cell, perm=[1, 0, 2]))
    views = unit(g, g.MatMul(sums, embedder.projection.T))
    evidence = g.ReduceSum(g.Mul(centred, embedder.mask_weights), [1, 2])
    borders = np.array([[embedder.mask_bias], [np.inf]])  # no mask hides the upper view
    return g.Flatten(g.Where(g.Greater(evidence, borders), 0.0, views))


def own_network_vectors(g: Graph, embedder: OnnxEmbedder) -> str:
    """The user's own graph, after the steps that scale a crop for it."""
    import onnx
    from onnx import compose, helper, numpy_helper, version_converter

    try:
        theirs = version_converter.convert_version(onnx.load_from_string(embedder.content()), OPSET)
    except RuntimeError as error:
        raise FacesieveError(
            f"The network {embedder.path} cannot be written in ONNX's opset {OPSET}: "
            "run that file itself, on the crops that Recognizer.crops gives."
        ) from error
    graph = compose.add_prefix_graph(theirs.graph, "network/")
    g.constants |= {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    (source,) = (each.name for each in graph.input if each.name not in g.constants)
    scale = (embedder.white - embedder.black) / 255
    scaled = g.Add(g.Mul(g.Cast("crop", to=_FLOAT), scale), embedder.black)
    g.Transpose(
        scaled, perm=_CHANNELS_FIRST if embedder.channels_first else range(4), output=source
    )
    for node in graph.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        g.nodes.append((node.op_type, list(node.input), list(node.output), attributes))
    return g.Reshape(graph.output[0].name, [-1, embedder.length])


def _lattices(g: Graph, trunk: tuple[Layer, ...]) -> str:
    """(n, cells, channels)"""
    levels, least = g.Cast("crop", to=_FLOAT), float(LEAST_LEVEL)
    gains = g.Div(least, g.Clip(g.ReduceMean(levels, axes=[1, 2, 3]), 1.0, least))
    scaled = g.Div(g.Sub(g.Min(g.Mul(levels, gains), 255.0), MID_GREY), MID_GREY)
    values, outputs = g.Transpose(scaled, perm=_CHANNELS_FIRST), list[str]()
    for layer in trunk:
        values = g.Conv(
            values,
            layer.real_weights.transpose(_CHANNELS_FIRST),
            layer.biases,
            group=layer.channels if layer.is_depthwise else 1,
            pads=[layer.side // 2] * 4,
            strides=[layer.stride] * 2,
        )
        if layer.slopes is not None:
            values = g.PRelu(values, layer.slopes[:, None, None])
        if layer.shortcut is not None:
            values = g.Add(values, outputs[layer.shortcut])
        outputs.append(values)
    return g.Transpose(g.Reshape(values, [0, 0, N_CELLS]), perm=[0, 2, 1])
