"""Building the nodes of an ONNX graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from facesieve.arrays import Array

OPSET = 13


class Graph:
    """Builds nodes: `g.Add(a, b)` gives the sum's name. Inputs that are no names are constants."""

    def __init__(self) -> None:
        self.nodes: list[tuple[str, list[str], list[str], dict[str, Any]]] = []
        self.constants: dict[str, Array] = {}
        self.notice = ""  # that the weights must carry

    def __getattr__(self, operator: str) -> Callable[..., str]:
        def node(*inputs: Any, output: str = "", **attributes: Any) -> str:
            output = output or f"{operator}_{len(self.nodes)}"
            self.nodes.append((operator, list(map(self._name, inputs)), [output], attributes))
            return output

        return node

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array, name = np.asarray(value), f"constant_{len(self.constants)}"
        self.constants[name] = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        return name


def unit(g: Graph, vectors: str) -> str:
    return g.Div(vectors, g.Max(g.ReduceL2(vectors, axes=[-1]), 1e-12))
