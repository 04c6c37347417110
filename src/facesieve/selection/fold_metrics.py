"""scikit-learn's common scorers, for many candidates and all folds at once.

A metric takes the predictions for the folds' test rows, one fold after another: values (C, Q) or
class probabilities (C, Q, n_classes). It gives scores (C, F), with NaN where one is undefined.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from facesieve.arrays import Array, Floats, Ints
from facesieve.selection.queries import Splits

Metric = Callable[[Floats], Floats]


class _Folds:
    """The test rows' true targets, one fold after another."""

    def __init__(self, targets: Array, splits: Splits) -> None:
        self.truth = targets[np.concatenate([test for _, test in splits])]
        self.sizes = np.array([len(test) for _, test in splits])
        self.starts = np.cumsum(self.sizes) - self.sizes

    def mean(self, values: Array) -> Floats:
        """Each fold's mean along the last axis."""
        totals = np.add.reduceat(values, self.starts, axis=-1, dtype=np.float64)
        return np.asarray(totals / self.sizes)

    def class_counts(self, labels: Ints, n_classes: int, counted: Array | None = None) -> Floats:
        """How often each class occurs in labels (C, Q), by fold: (C, F, n_classes)."""
        shape = (len(labels), len(self.sizes), n_classes)
        folds = np.repeat(np.arange(shape[1]), self.sizes)
        cells = np.ravel_multi_index((np.arange(shape[0])[:, None], folds, labels), shape)
        weights = None if counted is None else counted.ravel()
        counts = np.bincount(cells.ravel(), weights, minlength=np.prod(shape))
        return counts.reshape(shape).astype(np.float64)


def regression_metric(scoring: str | None, y: Array, splits: Splits) -> Metric | None:
    """The scorer of this name, by default R², or None if it is not one of those here."""
    folds = _Folds(y.astype(np.float64), splits)
    fold_means = np.repeat(folds.mean(folds.truth), folds.sizes)
    variances = folds.mean((folds.truth - fold_means) ** 2)
    variances[variances <= np.finfo(np.float64).eps * folds.mean(folds.truth**2)] = np.nan

    def squared_error(predictions: Floats) -> Floats:
        errors = predictions - folds.truth
        return folds.mean(np.square(errors, out=errors))

    metrics: dict[str, Metric] = {
        "r2": lambda predictions: 1 - squared_error(predictions) / variances,
        "neg_mean_squared_error": lambda predictions: -squared_error(predictions),
        "neg_root_mean_squared_error": lambda predictions: -np.sqrt(squared_error(predictions)),
        "neg_mean_absolute_error": lambda predictions: -folds.mean(abs(predictions - folds.truth)),
    }
    return metrics.get(scoring or "r2")


def classification_metric(scoring: str | None, y: Array, splits: Splits) -> Metric | None:
    """The scorer of this name, by default accuracy, or None if it is not one of those here."""
    classes, labels = np.unique(y, return_inverse=True)
    trained_on_all = all(len(np.unique(labels[train])) == len(classes) for train, _ in splits)
    if len(classes) < 2 or not trained_on_all:
        return None
    folds = _Folds(labels, splits)
    metrics: dict[str, Metric] = {
        "accuracy": lambda votes: folds.mean(votes.argmax(axis=2) == folds.truth),
        "balanced_accuracy": partial(_per_class_metric, folds, "recall", "present"),
    }
    for measure in ("precision", "recall", "f1"):
        for average in ("macro", "weighted"):
            metrics[f"{measure}_{average}"] = partial(_per_class_metric, folds, measure, average)
        if len(classes) == 2 and classes.tolist()[1] == 1:
            metrics[measure] = partial(_per_class_metric, folds, measure, "binary")
    if len(classes) == 2:
        metrics["roc_auc"] = partial(_roc_auc, folds)
    return metrics.get(scoring or "accuracy")


def _per_class_metric(folds: _Folds, measure: str, average: str, votes: Floats) -> Floats:
    """Precision, recall or F1 of each class, averaged over the classes."""
    n_classes, predictions = votes.shape[2], votes.argmax(axis=2)
    actual = folds.class_counts(folds.truth[None], n_classes)
    predicted = folds.class_counts(predictions, n_classes)
    hits = folds.class_counts(predictions, n_classes, predictions == folds.truth)
    out_of = {"precision": predicted, "recall": actual, "f1": (predicted + actual) / 2}[measure]
    per_class = hits / np.where(out_of > 0, out_of, 1)
    weights = {
        "binary": np.arange(n_classes) == 1,
        "macro": actual + predicted > 0,
        "present": actual > 0,
        "weighted": actual,
    }[average]
    return np.asarray((per_class * weights).sum(axis=-1) / weights.sum(axis=-1))


def _roc_auc(folds: _Folds, votes: Floats) -> Floats:
    """The chance that a positive row outranks a negative one, from the Mann-Whitney rank sum."""
    scores = np.full((len(votes), len(folds.sizes)), np.nan)
    for fold, (start, size) in enumerate(zip(folds.starts, folds.sizes, strict=True)):
        positive = folds.truth[start : start + size] == 1
        n_positive = positive.sum()
        if 0 < n_positive < size:
            ranks = stats.rankdata(votes[:, start : start + size, 1], axis=1)
            wins = ranks[:, positive].sum(axis=1) - n_positive * (n_positive + 1) / 2
            scores[:, fold] = wins / (n_positive * (size - n_positive))
    return scores
