"""Learning a metric that carries over to new people.

It only damps the ways in which one person's photos differ. A projection onto what tells the training
people apart would discard what tells later people apart.
"""

from dataclasses import replace

import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.features.augment import Mishaps, crop_tightly, misplace
from facesieve.features.gabor import unit
from facesieve.features.scatter import class_means, principal_axes
from facesieve.model.encoder import Drift, Encoder
from facesieve.training.recipe import Faces


def augmented(faces: Faces, mishaps: Mishaps, copies: int, seed: int) -> tuple[Bytes, Ints]:
    """The crops, their mirror images and disturbed copies, with labels.

    A mirror image counts as a new person: it doubles the examples without teaching that asymmetry is noise.
    """
    rng = np.random.default_rng(seed)
    disturbed = [mishaps.apply(faces.crops, rng) for _ in range(copies)]
    labels = np.concatenate([faces.labels, faces.labels + faces.n_people, *[faces.labels] * copies])
    return np.concatenate([faces.crops, faces.crops[:, :, ::-1], *disturbed]), labels


def compact(weights: Floats) -> Floats:
    """The weights as whole multiples of a power of two, so that float16 and scaled int16 hold them exactly."""
    step = 2.0 ** (np.frexp(np.abs(weights).max(initial=0))[1] - 11)
    return np.asarray(np.rint(weights / step) * step, dtype=np.float16)


def local_scatters(features: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The within- and between-person covariances (k, d, d) at each location of features (n, k, d)."""
    means, counts = class_means(features, labels), np.bincount(labels)
    spread = (means - features.mean(axis=0)) * np.sqrt(counts / len(labels), dtype=np.float32)[
        :, None, None
    ]
    within = np.empty((features.shape[1], features.shape[2], features.shape[2]))
    for location, out in enumerate(within):
        residuals = features[:, location] - means[labels, location]
        out[:] = residuals.T @ residuals / len(labels)
    return within, spread.transpose(1, 2, 0) @ spread.transpose(1, 0, 2)


def local_discriminants(within: Floats, signal: Floats, shrinkage: float, count: int) -> Floats:
    """Maps (k, d, count) that whiten `within`, shrunk to its mean, and keep the most `signal`, best first."""
    values, axes = np.linalg.eigh(within)
    whiten = axes / np.sqrt(values + shrinkage * values.mean() + 1e-12)[:, None, :]
    strongest = np.linalg.eigh(whiten.transpose(0, 2, 1) @ signal @ whiten)[1][:, :, ::-1]
    maps = whiten @ strongest[:, :, :count]
    return compact(maps / np.abs(maps).max())


def with_drift(encoder: Encoder, faces: Faces, usual: float) -> Encoder:
    """The encoder, knowing where faces end up that are framed otherwise, or cropped too tightly."""
    rng = np.random.default_rng(0)
    crops = faces.crops[rng.integers(len(faces), size=96)]
    spoilt = [np.array([spoil(crop, rng) for crop in crops]) for spoil in (misplace, crop_tightly)]
    return replace(
        encoder,
        drift=Drift(unit(np.array([unit(encoder(each)).mean(axis=0) for each in spoilt])), usual),
    )


def nuisance_axes(vectors: Floats, labels: Ints, shrinkage: float, rank: int) -> Floats:
    """A (rank or fewer, D), such that x − AᵀAx whitens the strongest within-person directions."""
    residuals = vectors - class_means(vectors, labels)[labels]
    floor = shrinkage * float(np.vdot(residuals, residuals)) / vectors.shape[1]
    if min(residuals.shape) > 2 * rank:  # a randomised range finder, with one power iteration
        sketch = (
            np.random.default_rng(0).standard_normal((rank + 32, len(residuals)), dtype=np.float32)
            @ residuals
        )
        basis = np.linalg.qr(residuals.T @ (residuals @ np.linalg.qr(sketch.T)[0]))[0]
        values, axes = principal_axes(residuals @ basis)
        axes = axes @ basis.T
    else:
        values, axes = principal_axes(residuals)
    return compact(axes[:rank] * np.sqrt(1 - np.sqrt(floor / (values[:rank] + floor)))[:, None])
