"""Door-camera clips made from still photos, for benchmarks/watch.py and the tests.

Each visitor is an oval cut-out of a head and shoulders that moves over a fixed background. It
sways, changes between its photos, is blurred by its own speed, and the whole frame gets noise.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from facesieve.faces.detect import find_faces
from facesieve.photos.decode import read_image
from facesieve.photos.video import VideoWriter

HD = (720, 1280)
SIDE, FACE = 448, 224  # pixels of a cut-out, and of the face in its middle
TURN_EVERY = 1.3  # seconds between a visitor's photos
EXPOSURE = 1 / 100  # seconds
NOISE = 3  # grey levels


def cut_out(photo):
    """The head and shoulders in a photo as RGBA, with the face at a fixed place and size."""
    image = read_image(photo)
    face = find_faces(image)[0]
    scale = FACE / face.size
    to_cut_out = np.column_stack([scale * np.eye(2), SIDE / 2 - scale * face.centre])
    colour = image if image.ndim == 3 else np.dstack([image] * 3)
    pixels = cv2.warpAffine(colour, to_cut_out, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    opacity = np.zeros((SIDE, SIDE), np.uint8)
    cv2.ellipse(opacity, (224, 205), (125, 165), 0, 0, 360, 255, cv2.FILLED)
    cv2.ellipse(opacity, (224, 410), (200, 70), 0, 0, 360, 255, cv2.FILLED)
    return np.dstack([pixels, cv2.blur(opacity, (9, 9))])


@dataclass(frozen=True, eq=False)
class Visitor:
    """`route` has rows (seconds, x, y, the face's height), between which the face moves evenly."""

    person: str | None
    cut_outs: list
    route: list

    @property
    def start(self):
        return self.route[0][0]

    @property
    def end(self):
        return self.route[-1][0]

    def place(self, time):
        times, *columns = np.transpose(self.route)
        x, y, size = (np.interp(time, times, column) for column in columns)
        return x + 0.04 * size * np.sin(2.1 * time), y + 0.02 * size * np.sin(3.3 * time), size

    def draw(self, frame, time):
        x, y, size = self.place(time)
        turn = int((time - self.start) / TURN_EVERY) % len(self.cut_outs)
        side = round(size * SIDE / FACE)
        figure = cv2.resize(self.cut_outs[turn], (side, side), interpolation=cv2.INTER_AREA)
        sway = cv2.getRotationMatrix2D((side / 2, side / 2), 5 * np.sin(1.7 * time), 1)
        figure = cv2.warpAffine(figure, sway, (side, side))
        smear = abs(x - self.place(time - EXPOSURE)[0])
        figure = cv2.blur(figure, (1 + round(smear), 1))
        _paste(frame, figure, round(x - side / 2), round(y - side / 2))


def walk_up(start, seconds, shape=HD):
    """The route of someone who comes in from the left, stands at the door, and goes off right."""
    height, width = shape
    return [
        (start, 0.1 * width, 0.4 * height, 0.1 * height),
        (start + 1.5, 0.5 * width, 0.5 * height, 0.28 * height),
        (start + seconds - 1, 0.52 * width, 0.5 * height, 0.3 * height),
        (start + seconds, 1.05 * width, 0.55 * height, 0.24 * height),
    ]


def frames(visitors, seconds, rate=10, shape=HD, pillar=None):
    """Each frame after its time. Later visitors, and a pillar (left, right), hide earlier ones."""
    background, noise = _scenery(shape)
    for number in range(round(seconds * rate)):
        time, frame = number / rate, background.copy()
        for visitor in visitors:
            if visitor.start <= time <= visitor.end:
                visitor.draw(frame, time)
        if pillar:
            frame[:, slice(*pillar)] = (110, 90, 70)
        yield time, cv2.add(frame, noise[number % len(noise)], dtype=cv2.CV_8U)


def write_clip(path, visitors, seconds, rate=10, **scene):
    with VideoWriter(path, rate) as writer:
        for _, frame in frames(visitors, seconds, rate, **scene):
            writer.write(frame)
    return path


@cache
def _scenery(shape):
    rng = np.random.default_rng(0)
    patches = rng.integers(70, 170, (9, 16, 3), dtype=np.uint8)
    background = cv2.resize(patches, shape[::-1], interpolation=cv2.INTER_NEAREST)
    noise = rng.normal(0, NOISE, (7, *shape, 1)).round().astype(np.int8)
    return cv2.blur(background, (5, 5)), noise.repeat(3, axis=-1)


def _paste(frame, figure, left, top):
    visible = figure[max(-top, 0) :, max(-left, 0) :]
    target = frame[max(top, 0) :, max(left, 0) :][: visible.shape[0], : visible.shape[1]]
    if target.size:
        visible = visible[: target.shape[0], : target.shape[1]]
        weights = visible[..., 3].astype(np.float32) / 255
        target[:] = cv2.blendLinear(visible[..., :3], target, weights, 1 - weights)
