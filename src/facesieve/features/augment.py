"""Synthetic mishaps, so that what is learned survives conditions that the training photos lack."""

from dataclasses import dataclass

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats


@dataclass(frozen=True)
class Mishaps:
    """The chance of each mishap for a photo. `jitter` is the spread of its shift, as a share of the width."""

    jitter: float
    side_light: float
    shadow: float = 0.0
    mottle: float = 0.0
    blur: float = 0.0
    occlusion: float = 0.0

    def apply(self, crops: Bytes, rng: np.random.Generator) -> Bytes:
        """One disturbed copy of each crop in (n, h, w)."""
        chances = {
            _blur: self.blur,
            _occlude: self.occlusion,
            _mottle: self.mottle,
            _light_from_side: self.side_light,
            _cast_shadow: self.shadow,
        }
        out = np.empty_like(crops)
        for crop, result in zip(crops, out, strict=True):
            image = _misalign(crop.astype(np.float32), self.jitter, rng)
            for mishap, chance in chances.items():
                if rng.random() < chance:
                    image = mishap(image, rng)
            result[:] = np.clip(np.rint(image), 0, 255)
        return out


def misplace(crop: Bytes, rng: np.random.Generator) -> Bytes:
    """The crop with every feature out of its place."""
    return np.roll(crop, rng.integers(crop.shape), axis=(0, 1))


def crop_tightly(crop: Bytes, rng: np.random.Generator) -> Bytes:
    """The crop as aligned from a photo that ends at the brows and cheeks, and whose edges are drawn out."""
    down, across = (round(side * rng.uniform(0.08, 0.22)) for side in crop.shape)
    return np.pad(crop[down:-down, across:-across], ((down, down), (across, across)), mode="edge")


def _misalign(image: Floats, jitter: float, rng: np.random.Generator) -> Floats:
    size = image.shape[::-1]
    linear, middle = np.eye(2) + rng.normal(0, 1.5 * jitter, (2, 2)), np.divide(size, 2)
    matrix = np.column_stack(
        [linear, middle - linear @ middle + rng.normal(0, jitter * size[0], 2)]
    )
    moved = cv2.warpAffine(
        image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(np.maximum(moved, 0))


def _blur(image: Floats, rng: np.random.Generator) -> Floats:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.3)))


def _occlude(image: Floats, rng: np.random.Generator) -> Floats:
    down, across = (np.abs(np.arange(side) - rng.integers(side)) < side / 7 for side in image.shape)
    return np.where(np.outer(down, across), np.float32(rng.uniform(0, 255)), image)


def _mottle(image: Floats, rng: np.random.Generator) -> Floats:
    """Uneven shading at the scale of a face's folds."""
    field = cv2.GaussianBlur(
        rng.standard_normal(image.shape, np.float32), (0, 0), image.shape[1] / 47
    )
    return np.asarray(image * np.exp(0.25 * (field / field.std() - 1)))


def _light_from_side(image: Floats, rng: np.random.Generator) -> Floats:
    """Shade the image as a relief in which dark means deep, bent away from a low light."""
    slope_down, slope_across = np.gradient(
        cv2.GaussianBlur(np.log(image + 20), (0, 0), image.shape[1] / 47)
    )
    angle = rng.uniform(0, 2 * np.pi)
    relief = np.cos(angle) * slope_across + np.sin(angle) * slope_down
    down, across = (np.linspace(-1, 1, side) for side in image.shape)
    bend = np.cos(angle) * across + np.sin(angle) * down[:, None] / 2
    return _lit(image, 0.35 * relief / (relief.std() + 1e-6) + bend + rng.uniform(-0.2, 0.6), rng)


def _cast_shadow(image: Floats, rng: np.random.Generator) -> Floats:
    blotches = cv2.resize(rng.normal(size=(5, 5)), image.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return _lit(image, np.asarray(blotches) * rng.uniform(1, 4), rng)


def _lit(image: Floats, light: Floats, rng: np.random.Generator) -> Floats:
    """The image under a direct light from 0 to 1, with a little ambient light and sensor noise."""
    ambient = 10 ** rng.uniform(-1.6, -0.6)
    return np.asarray(
        image * (np.clip(light, 0, 1) + ambient) + rng.normal(0, 0.3, image.shape), np.float32
    )
