"""The embedder of a user's own network, which OpenCV runs from its ONNX file."""

import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facesieve import assets
from facesieve.arrays import Bools, Bytes, Floats, Ints
from facesieve.errors import FacesieveError

_local = threading.local()  # a Net cannot be shared between threads


@dataclass(frozen=True, eq=False)
class OnnxEmbedder:
    """A network that is used whole, since nothing is known of its layers.

    Attributes
    ----------
    network : str
        The sha256 of its file.
    path : str
        Where that lay at training.
    length : int
        How many values it gives.
    black, white : float
        What it takes for the darkest and the brightest pixel.
    channels_first : bool
        Whether it takes (n, 3, 112, 112), and not (n, 112, 112, 3).
    """

    network: str
    path: str
    length: int
    black: float
    white: float
    channels_first: bool

    @property
    def locations(self) -> Ints:
        return np.zeros((0, 2), dtype=np.intp)

    def footprint(self, shape: tuple[int, int]) -> Bools:
        return np.ones(shape, dtype=bool)

    def __call__(self, crops: Bytes) -> Floats:
        vectors = [self.output(crop) for crop in crops]  # many networks take one at a time
        return np.array(vectors, np.float32).reshape(len(crops), self.length)

    def output(self, crop: Bytes) -> Floats:
        """What the network gives for one RGB crop."""
        nets = vars(_local)
        if self.network not in nets:
            nets[self.network] = cv2.dnn.readNetFromONNX(np.frombuffer(self.content(), np.uint8))
        scaled = crop[None].astype(np.float32) * ((self.white - self.black) / 255) + self.black
        blob = scaled.transpose(0, 3, 1, 2) if self.channels_first else scaled
        nets[self.network].setInput(np.ascontiguousarray(blob))
        return np.array(nets[self.network].forward(), np.float32)

    def content(self) -> bytes:
        """The network's file, from its place or from the offline folder, and never another."""
        path = Path(self.path)
        found = [each for each in (path, assets.offline_copy(path.name)) if each and each.is_file()]
        for content in map(Path.read_bytes, found):
            if hashlib.sha256(content).hexdigest() == self.network:
                return content
        fault = f"{found[0]} is another" if found else f"{path} is missing"
        raise FacesieveError(
            f"This model needs the network with the sha256 {self.network}, but {fault}: put the "
            f"right {path.name} there, or in a folder that {assets.OFFLINE_VARIABLE} names."
        )
