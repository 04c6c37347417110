"""The face networks that are known by name, each fetched and read once."""

import threading
from dataclasses import dataclass
from functools import cache

import numpy as np

from facesieve import assets, runtime
from facesieve.arrays import Bytes, Floats
from facesieve.embedders.layers import LEAST_LEVEL, MID_GREY, N_CELLS, LayerTable
from facesieve.errors import FacesieveError

NETWORKS = {"mbf": assets.MBF, "mfn": assets.MFN}
NOTICE = "The network's weights are Espressif Systems', under the MIT licence."

_loading = threading.Lock()


@dataclass(frozen=True)
class Trunk:
    """A network's table, and its trunk made ready to run."""

    table: LayerTable
    run: runtime.Network

    def lattices(self, crops: Bytes) -> Floats:
        """(n, cells, channels) for RGB crops. A batch would be no faster than one at a time."""
        scaled = ((_brightened(crop)[None] - MID_GREY) / MID_GREY for crop in crops)
        return np.array([self.run(crop)[0].reshape(N_CELLS, -1) for crop in scaled])


def _brightened(crop: Bytes) -> Floats:
    gain = LEAST_LEVEL / np.clip(crop.mean(), 1, LEAST_LEVEL)
    return np.asarray(np.minimum(np.float32(gain) * crop, 255))


def trunk_of(checksum: str) -> Trunk:
    """The network whose file has this sha256."""
    with _loading:
        return _load(checksum)


@cache
def _load(checksum: str) -> Trunk:
    from facesieve.embedders.espdl import read_espdl
    from facesieve.embedders.tflite import as_tflite

    for asset in NETWORKS.values():
        if asset.sha256 == checksum:
            table = read_espdl(assets.fetch(asset))
            return Trunk(table, runtime.Network(as_tflite(table.trunk)))
    raise FacesieveError(
        f"This model's network, with the sha256 {checksum[:64]}, is none that this release knows: "
        "upgrade facesieve, or train again."
    )
