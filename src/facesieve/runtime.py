"""Running a neural network in LiteRT, from any number of threads."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from facesieve.arrays import Array

_GREETING = b"INFO: Created TensorFlow Lite XNNPACK delegate for CPU."
_starting = threading.Lock()


class Network:
    """A network with one input. Calls that overlap each run their own copy, on one core.

    Parameters
    ----------
    content : bytes
        A `.tflite` file.
    """

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: list[tuple[Any, int, list[int]]] = []  # kept when a pool's threads end

    def __reduce__(self) -> tuple[type["Network"], tuple[bytes]]:
        return Network, (self._content,)

    def __call__(self, batch: Array) -> list[Array]:
        """The outputs, in the file's order, for an input of the file's shape and type."""
        try:
            session = self._idle.pop()
        except IndexError:
            session = _start(self._content)
        interpreter, source, outputs = session
        interpreter.set_tensor(source, np.ascontiguousarray(batch))
        interpreter.invoke()
        results = [interpreter.get_tensor(output) for output in outputs]
        self._idle.append(session)
        return results


def _start(content: bytes) -> tuple[Any, int, list[int]]:
    """An interpreter, and the numbers of its input tensor and its output tensors."""
    from ai_edge_litert.interpreter import Interpreter

    with _starting, _without_greeting():
        interpreter = Interpreter(model_content=content, num_threads=1)
        interpreter.allocate_tensors()
    outputs = [details["index"] for details in interpreter.get_output_details()]
    return interpreter, interpreter.get_input_details()[0]["index"], outputs


@contextmanager
def _without_greeting() -> Iterator[None]:
    """Hold standard error back, and then pass on all but the line that LiteRT cannot turn off."""
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as original:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)
            held.seek(0)
            original.writelines(line for line in held if line.strip() != _GREETING)
