"""An export, built with device.c for the host or for a Cortex-M4, and asked about faces."""

from pathlib import Path

import numpy as np
from harness import Host

from facesieve.export import export_c

CROP, EYES, LANDMARKS, VECTOR, SCENE, FORGET, SAVE, RESTORE, WATCH = range(9)
UNKNOWN, NAMED, LEFT = range(1, 4)
GREY, RGB565_LE, RGB565_BE, RGB888, YUYV, BGR888 = range(6)
_NO_FRAME = np.zeros((0, 0), np.uint8)


def request(action, frame=_NO_FRAME, points=(), *, person=-1, force=False, pixel_format=GREY):
    """One request. A frame is (height, width) or (height, width, bytes)."""
    height, width = frame.shape[:2]
    stride = frame.size // max(height, 1)
    fields = np.array([action, width, height, stride, pixel_format, person, force], "<i4")
    coordinates = np.zeros(10, "<f4")
    coordinates[: np.size(points)] = np.ravel(points)
    return fields.tobytes() + coordinates.tobytes() + frame.tobytes() + bytes(-frame.size % 4)


class Device:
    """After `ask`, `laps` holds each request's cost, and `saved` the last saved gallery."""

    def __init__(self, recognizer, folder, board=Host, flags=("-O2",), finder=False):
        export_c(recognizer, folder, finder=finder)
        sources = [Path(folder, "facesieve.c"), Path(__file__).with_suffix(".c")]
        self.program = board(sources, folder, flags)
        codec = recognizer.model.codec
        whole = ("number", "status", "is_enrolled", "known", "closest", "flaw", "n_landmarks")
        self._reply = np.dtype(
            [
                *((name, "<i4") for name in whole),
                ("score", "<f4"),
                ("threshold", "<f4"),
                ("vector", "<f4", (codec.length,)),
                ("template", "u1", (codec.n_bytes,)),
            ]
        )

    def ask(self, requests):
        """A record array of the replies, one for each face."""
        run = self.program.run(b"".join(requests))
        saved_size = int.from_bytes(run.output[-4:], "little")
        self.laps, self.saved = run.laps, run.output[-4 - saved_size : -4]
        return np.frombuffer(run.output[: -4 - saved_size], self._reply).view(np.recarray)
