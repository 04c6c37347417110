"""Measures of recognition. They take only scores, and higher means more alike. Rates are shares of 1."""

from typing import NamedTuple

import numpy as np

from facesieve.arrays import Array, Floats, Ints


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def ranks(scores: Floats, truth: Ints) -> Floats:
    """Each probe's place of its true column in scores (probes, people), from 1.

    A tie counts against the probe. One with no true column (−1), or no score (−inf), ranks inf.
    """
    own = scores[np.arange(len(scores)), truth]
    return np.where((truth >= 0) & np.isfinite(own), (scores >= own[:, None]).sum(axis=1), np.inf)


def cmc(places: Floats, n_ranks: int) -> Floats:
    """The share of probes whose rank is at most 1, 2, … n_ranks."""
    return np.searchsorted(np.sort(places), np.arange(1, n_ranks + 1), side="right") / len(places)


def share_above(scores: Floats, thresholds: Floats | float) -> Floats:
    return np.asarray(1 - np.searchsorted(np.sort(scores), thresholds, side="right") / len(scores))


def error_rates(
    genuine: Floats, impostor: Floats, threshold: Floats | float
) -> tuple[Floats, Floats]:
    """The false-match and false-non-match rates when scores above the threshold match."""
    return share_above(impostor, threshold), 1 - share_above(genuine, threshold)


def det_curve(genuine: Floats, impostor: Floats) -> tuple[Floats, Floats]:
    """The error rates at every threshold where the curve turns, from the laxest to the strictest."""
    corners = np.concatenate([[-np.inf], genuine, np.nextafter(genuine, -np.inf), [impostor.max()]])
    return error_rates(genuine, impostor, np.unique(corners))


def equal_error_rate(genuine: Floats, impostor: Floats) -> float:
    """Where the two error rates meet, by interpolation along the curve."""
    false_match, false_non_match = det_curve(genuine, impostor)
    return float(np.interp(0, false_non_match - false_match, false_non_match))


def paired_interval(differences: Floats, people: Array) -> Interval:
    """The mean of per-probe differences, with its 95% interval from resampling whole people.

    A person's probes succeed and fail together, so resampling probes would make the interval too narrow.
    """
    low, high = np.quantile(resampled_means(differences, people), [0.025, 0.975])
    return Interval(float(differences.mean()), float(low), float(high))


def rate_interval(hits: Floats, people: Array) -> Interval:
    """A rate's 95% interval by people, widened by the rule of three where every probe went the same way."""
    mean, low, high = paired_interval(hits, people)
    return Interval(mean, max(0, min(low, 1 - 3 / len(hits))), min(1, max(high, 3 / len(hits))))


def resampled_means(values: Floats, people: Array, seed: int = 0) -> Floats:
    owners = np.unique(people, return_inverse=True)[1]
    sums, counts = np.bincount(owners, values), np.bincount(owners)
    draws = np.random.default_rng(seed).integers(len(sums), size=(2000, len(sums)))
    return np.asarray(sums[draws].sum(axis=1) / counts[draws].sum(axis=1))


def psnr(images: Array, reference: Array, peak: float = 255) -> Floats:
    """The peak signal-to-noise ratio in dB of each flattened image (n, pixels) against its reference."""
    return np.asarray(
        10 * np.log10(peak**2 / np.square(images.astype(float) - reference).mean(axis=1))
    )
