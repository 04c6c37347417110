"""Drawing poor conditions on crops, so that training meets what its own photos lack."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from facesieve.arrays import Array, Bools, Bytes, Floats

# Which pixels are hidden, given how far down and across the crop each lies, from 0 to 1.
CoverShape = Callable[[Floats, Floats, Generator], Bools]


@dataclass(frozen=True)
class Augmentation:
    """The chance of each way to spoil a crop.

    `jitter` is the spread of the error in alignment, as a share of the width.
    """

    jitter: float
    reframe: float = 0.0
    cut_off: float = 0.0
    cover: float = 0.0
    blur: float = 0.0
    sharpen: float = 0.0
    mottle: float = 0.0
    side_light: float = 0.0
    shadow: float = 0.0
    overexpose: float = 0.0

    def each(self, crops: Bytes, rng: Generator) -> Bytes:
        """A copy of the crops (n, h, w) in which each is augmented in its own way."""
        return np.array([self._augmented(crop, rng, rng) for crop in crops])

    def alike(self, crops: Bytes, rng: Generator) -> Bytes:
        """A copy of the crops in which all are augmented in one way, as by one camera."""
        seed = rng.integers(2**32)
        return np.array([self._augmented(crop, np.random.default_rng(seed), rng) for crop in crops])

    def _augmented(self, crop: Bytes, condition: Generator, accident: Generator) -> Bytes:
        chances = {
            _cover: self.cover,
            _mottle: self.mottle,
            _light_from_side: self.side_light,
            _cast_shadow: self.shadow,
            _overexpose: self.overexpose,
            _blur: self.blur,
            _sharpen: self.sharpen,
            _cut_off: self.cut_off,
            reframe: self.reframe,
        }
        image: Floats = crop.astype(np.float32)
        for spoil, chance in chances.items():
            if condition.random() < chance:
                image = spoil(image, condition).astype(np.float32)
        image = _misalign(image, self.jitter, accident)
        grain = condition.choice([0, 0.3, 1]) * accident.standard_normal(image.shape, np.float32)
        return np.asarray(np.clip(np.rint(image + grain), 0, 255), dtype=np.uint8)


def reframe(image: Floats, rng: Generator) -> Floats:
    """The face as someone else might have cropped it: nearer or further, and off centre."""
    zoom = np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.03, 2))
    shift = rng.normal(0, (0.01, 0.05)) * image.shape[::-1]
    return _warped(image, np.diag(zoom), shift)


def _cut_off(image: Floats, rng: Generator) -> Floats:
    """As if the photo ended inside the face, so that its edges are drawn out."""
    height, width = image.shape
    top, bottom, side = np.rint(rng.uniform(0, (0.22, 0.12, 0.1)) * (height, height, width))
    rows = np.clip(np.arange(height), top, height - 1 - bottom).astype(int)
    columns = np.clip(np.arange(width), side, width - 1 - side).astype(int)
    return np.asarray(image[np.ix_(rows, columns)])


def _misalign(image: Floats, jitter: float, rng: Generator) -> Floats:
    linear = np.eye(2) + rng.normal(0, 1.5 * jitter, (2, 2))
    return _warped(image, linear, rng.normal(0, jitter * image.shape[1], 2))


def _warped(image: Floats, linear: Floats, shift: Floats) -> Floats:
    """The image transformed about its middle, and then shifted."""
    size = image.shape[::-1]
    middle = np.divide(size, 2)
    matrix = np.column_stack([linear, middle - linear @ middle + shift])
    moved = cv2.warpAffine(
        image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(moved)


def _blur(image: Floats, rng: Generator) -> Floats:
    """Out of focus, or shaken along a line."""
    if rng.random() < 0.6:
        return np.asarray(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 2)))
    angle = rng.uniform(0, np.pi)
    reach = rng.uniform(1.5, 5) * np.array([np.cos(angle), np.sin(angle)])
    start, end = np.rint([5 - reach, 5 + reach]).astype(int).tolist()
    streak = cv2.line(np.zeros((11, 11), np.float32), start, end, [1])
    return np.asarray(cv2.filter2D(image, -1, streak / streak.sum()))


def _overexpose(image: Floats, rng: Generator) -> Floats:
    """So bright that up to two thirds of the face are white."""
    white = float(np.quantile(image, rng.uniform(0.33, 0.9)))
    return np.asarray(np.minimum(image * (255 / max(white, 1)), 255))


def _sharpen(image: Floats, rng: Generator) -> Floats:
    detail = image - cv2.GaussianBlur(image, (0, 0), 1.2)
    return np.asarray(image + rng.uniform(0.3, 1.5) * detail)


def covered(image: Array, rng: Generator, shape: CoverShape) -> Floats:
    """The image with a part hidden behind something plain or patterned."""
    down, across = np.indices(image.shape) / np.reshape(image.shape, (2, 1, 1))
    is_hidden = shape(down, across, rng)
    tone = rng.uniform(0, 60) if rng.random() < 0.5 else rng.uniform(60, 255)
    boldness = rng.choice([0, 0.03, 0.12, 0.5, 0.5])
    shading = rng.choice([0, 1, 3]) * rng.normal() * (down - 0.5)
    cloth = np.minimum(tone * np.exp(shading + boldness * _pattern(down, across, rng)), 255)
    tint = min(rng.uniform(0.8, 1.3), 1)
    opacity = tint * cv2.GaussianBlur(is_hidden.astype(np.float32), (0, 0), 0.5)
    return np.asarray(image + opacity * (cloth - image))


def _cover(image: Floats, rng: Generator) -> Floats:
    shapes = [*COVER_SHAPES, _box]
    return covered(image, rng, shapes[rng.choice(4, p=[0.1, 0.35, 0.4, 0.15])])


def _hat(down: Floats, across: Floats, rng: Generator) -> Bools:
    brim = rng.uniform(0.1, 0.3) + rng.uniform(-0.08, 0.08) * (2 * across - 1) ** 2
    return np.asarray(down < brim)


def _sunglasses(down: Floats, across: Floats, rng: Generator) -> Bools:
    sideways = np.abs(2 * across - 1)
    below_eyes = down - rng.uniform(0.33, 0.38)
    squareness = max(rng.uniform(1, 5), 2)
    lenses = np.abs((sideways - 0.48) / rng.uniform(0.28, 0.5)) ** squareness
    reach = np.where(below_eyes < 0, rng.uniform(0.06, 0.17), rng.uniform(0.08, 0.2))
    lenses += np.abs(below_eyes / reach) ** squareness
    bridge = np.abs(below_eyes + 0.02) < rng.uniform(0, 0.03)
    return np.asarray((lenses < 1) | bridge)


def _mask(down: Floats, across: Floats, rng: Generator) -> Bools:
    sag = rng.uniform(0, 0.18) * np.abs(2 * across - 1) ** rng.uniform(0.7, 2)
    return np.asarray(down > rng.uniform(0.38, 0.65) + sag)


def _box(down: Floats, across: Floats, rng: Generator) -> Bools:
    rows = np.abs(down - rng.random()) < rng.uniform(0.1, 0.28)
    return np.asarray(rows & (np.abs(across - rng.random()) < rng.uniform(0.1, 0.55)))


COVER_SHAPES: tuple[CoverShape, ...] = (_hat, _sunglasses, _mask)


def _pattern(down: Floats, across: Floats, rng: Generator) -> Floats:
    """Blotches or stripes, with soft edges or hard ones."""
    if rng.random() < 0.7:
        waves = _smooth_noise(down.shape, rng.uniform(0.6, 4), rng)
    else:
        angle = rng.uniform(0, np.pi)
        along = down * np.cos(angle) + across * np.sin(angle)
        waves = np.sin(rng.uniform(30, 150) * (along + rng.random()))
    return np.tanh(4 * (waves - rng.uniform(-0.7, 0.7))) if rng.random() < 0.5 else waves


def _mottle(image: Floats, rng: Generator) -> Floats:
    """Uneven shading at the scale of a face's folds."""
    return np.asarray(image * np.exp(0.25 * (_smooth_noise(image.shape, 1.5, rng) - 1)))


def _light_from_side(image: Floats, rng: Generator) -> Floats:
    """Shade the image as a relief in which dark means deep, bent away from a low light."""
    heights = cv2.GaussianBlur(np.log(np.maximum(image, 0) + 20), (0, 0), 1.5)
    slope_down, slope_across = np.gradient(heights)
    angle = rng.uniform(0, 2 * np.pi)
    relief = np.cos(angle) * slope_across + np.sin(angle) * slope_down
    down, across = (np.linspace(-1, 1, side) for side in image.shape)
    bend = np.cos(angle) * across + np.sin(angle) * down[:, None] / 2
    light = 0.35 * relief / (relief.std() + 1e-6) + bend + rng.uniform(-0.2, 0.6)
    return _lit(image, light, rng)


def _cast_shadow(image: Floats, rng: Generator) -> Floats:
    coarse = rng.normal(size=(5, 5))
    blotches = np.asarray(cv2.resize(coarse, image.shape[::-1], interpolation=cv2.INTER_CUBIC))
    return _lit(image, blotches * rng.uniform(1, 4), rng)


def _lit(image: Floats, light: Floats, rng: Generator) -> Floats:
    """The image under a direct light from 0 to 1, and a little ambient light."""
    ambient = 10 ** rng.uniform(-1.6, -0.6)
    return np.asarray(image * (np.clip(light, 0, 1) + ambient))


def _smooth_noise(shape: tuple[int, ...], sigma: float, rng: Generator) -> Floats:
    """A random field of unit spread."""
    field = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), sigma)
    return np.asarray(field / field.std())
