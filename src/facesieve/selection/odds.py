"""Scoring a classifier from its odds.

Odds (F, M, C, T) say how strongly each test row is taken for each of the M classes after the first,
as against the first. For a model with probabilities, they are the logarithms of their ratios.
"""

import numpy as np
from numba import njit
from scipy.special import softmax

from facesieve.arrays import Bools, Floats, Ints
from facesieve.selection.fold_metrics import Metric, unpadded

CLOSE_VOTE = 1e-9  # two classes this close might fall either way under other rounding


def score_odds(metric: Metric, odds: Floats, sizes: Ints) -> Floats:
    """The fold scores (C, F), with NaN where rounding could decide a row's class.

    Odds that are exactly equal, as over a constant column, go to the first class.
    """
    if metric.reads == "classes":
        winners, doubtful = _winners(np.ascontiguousarray(odds), sizes)
        return np.where(doubtful, np.nan, metric.score(winners))
    if metric.reads == "ranks":
        return metric.score(unpadded(odds[:, 0], sizes))
    return metric.score(probabilities(unpadded(odds, sizes)))


def probabilities(odds: Floats) -> Floats:
    """Each class's probability (M + 1, ...), from odds (M, ...)."""
    return np.asarray(softmax(np.concatenate([np.zeros_like(odds[:1]), odds]), axis=0))


@njit(cache=True, nogil=True)
def _winners(odds: Floats, sizes: Ints) -> tuple[Ints, Bools]:
    """Each test row's class (C, Q), and which folds (C, F) have a close vote or a NaN."""
    n_folds, n_others, n_moves, longest = odds.shape
    winners = np.zeros((n_moves, sizes.sum()), np.int64)
    doubtful = np.empty((n_moves, n_folds), np.bool_)
    best, leads = np.empty(longest), np.empty(longest)
    for move in range(n_moves):
        start = 0
        for fold, size in enumerate(sizes):
            won = winners[move, start : start + size]
            best[:], leads[:] = 0, np.inf
            n_doubts = 0
            for other in range(n_others):
                offers = odds[fold, other, move]
                for row in range(size):
                    gap = offers[row] - best[row]
                    won[row] = other + 1 if gap > 0 else won[row]
                    leads[row] = gap if gap > 0 else min(leads[row], -gap)
                    best[row] = max(best[row], offers[row])
                    n_doubts += np.isnan(gap)
            for row in range(size):
                n_doubts += (leads[row] > 0) & (leads[row] < CLOSE_VOTE)
            doubtful[move, fold] = n_doubts > 0
            start += size
    return winners, doubtful
