"""Measures of recognition. They take only scores, and a higher score means more alike.

A *genuine* score compares a face with its own person, and an *impostor* score with someone else.
Rates are shares of 1.
"""

from typing import NamedTuple

import numpy as np

from facesieve.arrays import Array, Floats, Ints

_TAIL = 0.025  # on each side of a 95% interval
_RESAMPLES = 2000


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    mean: float
    low: float
    high: float


def ranks(scores: Floats, truth: Ints) -> Floats:
    """Each probe's place of its true person among all people, counted from 1.

    Parameters
    ----------
    scores : array of shape (probes, people)
        A probe that could not be scored has −inf.
    truth : array of shape (probes,)
        Each probe's true column, or −1 if its person is not enrolled.

    Returns
    -------
    array of shape (probes,)
        A tie counts against the probe. One with no true column, or no score, ranks inf.

    Examples
    --------
    >>> ranks(np.array([[0.9, 0.1], [0.8, 0.3], [0.5, 0.4]]), np.array([0, 1, -1]))
    array([ 1.,  2., inf])
    """
    genuine = scores[np.arange(len(scores)), truth]
    places = (scores >= genuine[:, None]).sum(axis=1)
    is_ranked = (truth >= 0) & np.isfinite(genuine)
    return np.where(is_ranked, places, np.inf)


def cmc(places: Floats, n_ranks: int) -> Floats:
    """The cumulative match curve: how often the right person is among the closest few.

    Parameters
    ----------
    places : array of shape (probes,)
        As `ranks` gives them.
    n_ranks : int
        The length of the curve.

    Returns
    -------
    array of shape (n_ranks,)
        The share of probes whose rank is at most 1, 2, … `n_ranks`.

    Examples
    --------
    >>> cmc(np.array([1, 1, 3, np.inf]), 3)
    array([0.5 , 0.5 , 0.75])
    """
    found = np.searchsorted(np.sort(places), np.arange(1, n_ranks + 1), side="right")
    return found / len(places)


def share_above(scores: Floats, thresholds: Floats | float) -> Floats:
    """The share of the scores that lie above each threshold."""
    at_or_below = np.searchsorted(np.sort(scores), thresholds, side="right")
    return np.asarray(1 - at_or_below / len(scores))


def error_rates(
    genuine: Floats, impostor: Floats, threshold: Floats | float
) -> tuple[Floats, Floats]:
    """Both error rates, when scores above the threshold count as a match.

    Parameters
    ----------
    genuine, impostor : 1-D arrays of scores
    threshold : float or array

    Returns
    -------
    false_match, false_non_match : arrays shaped as `threshold`

    Examples
    --------
    >>> false_match, false_non_match = error_rates(np.array([1, 2, 3, 4]), np.array([0, 3]), 1)
    >>> print(false_match, false_non_match)
    0.5 0.25
    """
    return share_above(impostor, threshold), 1 - share_above(genuine, threshold)


def det_curve(genuine: Floats, impostor: Floats) -> tuple[Floats, Floats]:
    """Both error rates at every threshold where their curve turns.

    Parameters
    ----------
    genuine, impostor : 1-D arrays of scores

    Returns
    -------
    false_match, false_non_match : 1-D arrays
        From the laxest threshold to the strictest.

    Examples
    --------
    >>> det_curve(np.array([1.0, 3.0]), np.array([0.0, 2.0]))[0]
    array([1. , 0.5, 0.5, 0. , 0. , 0. ])
    """
    just_below = np.nextafter(genuine, -np.inf)
    corners = np.concatenate([[-np.inf], just_below, genuine, [impostor.max()]])
    return error_rates(genuine, impostor, np.unique(corners))


def equal_error_rate(genuine: Floats, impostor: Floats) -> float:
    """The rate at which false matches and false non-matches are equally common.

    Parameters
    ----------
    genuine, impostor : 1-D arrays of scores

    Returns
    -------
    float
        Interpolated along `det_curve`.

    Examples
    --------
    >>> equal_error_rate(np.array([1.0, 3.0]), np.array([0.0, 2.0]))
    0.5
    """
    false_match, false_non_match = det_curve(genuine, impostor)
    return float(np.interp(0, false_non_match - false_match, false_non_match))


def paired_interval(differences: Floats, people: Array) -> Interval:
    """The mean difference between two methods on the same probes, with its 95% interval.

    A person's probes succeed and fail together, so whole people are resampled. Resampling probes
    would make the interval too narrow.

    Parameters
    ----------
    differences : array of shape (probes,)
        One method's result on each probe, less the other's.
    people : array of shape (probes,)
        Whose each probe is.

    Returns
    -------
    Interval

    Examples
    --------
    >>> paired_interval(np.array([1, 1, 0, 0]), np.array(["Ann", "Ann", "Bo", "Bo"]))
    Interval(mean=0.5, low=0.0, high=1.0)
    """
    low, high = np.quantile(resampled_means(differences, people), [_TAIL, 1 - _TAIL])
    return Interval(float(differences.mean()), float(low), float(high))


def rate_interval(hits: Floats, people: Array) -> Interval:
    """A success rate, with its 95% interval by people.

    Resampling cannot show a kind of person that the test happened to lack. So the interval reaches
    at least as far as the exact binomial one for this many people who all succeed, or all fail.

    Parameters
    ----------
    hits : array of shape (probes,)
        1 for a success, and 0 for a failure.
    people : array of shape (probes,)
        Whose each probe is.

    Returns
    -------
    Interval

    Examples
    --------
    Two people say little about others, however many of their probes are right:

    >>> round(rate_interval(np.ones(600), np.arange(600) % 2).low, 2)
    0.16
    """
    mean, low, high = paired_interval(hits, people)
    low_if_flawless = _TAIL ** (1 / len(np.unique(people)))
    return Interval(mean, min(low, low_if_flawless), max(high, 1 - low_if_flawless))


def resampled_means(values: Floats, people: Array, seed: int = 0) -> Floats:
    """The mean of per-probe values in each of many draws of the people, with replacement."""
    owners = np.unique(people, return_inverse=True)[1]
    sums, counts = np.bincount(owners, values), np.bincount(owners)
    draws = np.random.default_rng(seed).integers(len(sums), size=(_RESAMPLES, len(sums)))
    return np.asarray(sums[draws].sum(axis=1) / counts[draws].sum(axis=1))


def psnr(images: Array, reference: Array, peak: float = 255) -> Floats:
    """The peak signal-to-noise ratio of images against a reference.

    Parameters
    ----------
    images : array of shape (n, pixels)
    reference : array of shape (pixels,) or (n, pixels)
    peak : float, default 255
        The brightest possible value.

    Returns
    -------
    array of shape (n,)
        In decibels.

    Examples
    --------
    >>> psnr(np.full((1, 4), 25.5), np.zeros(4))
    array([20.])
    """
    mean_square_error = np.square(images.astype(float) - reference).mean(axis=1)
    return np.asarray(10 * np.log10(peak**2 / mean_square_error))
