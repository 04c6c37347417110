"""scikit-learn's common scorers, for many candidates and all folds at once.

A metric takes what C models say of the folds' test rows, one fold after another, Q in all. It gives
scores (C, F), with NaN where one is undefined.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from facesieve.arrays import Array, Floats, Ints
from facesieve.selection.queries import Splits


class Metric(NamedTuple):
    """A scorer, and what it reads of the models.

    That is M targets' `values` (M, C, Q), the predicted `classes` (C, Q), anything that `ranks` the
    rows of two classes (C, Q), or K classes' `probabilities` (K, C, Q).
    """

    reads: Literal["values", "classes", "ranks", "probabilities"]
    score: Callable[[Array], Floats]


def unpadded(by_fold: Floats, sizes: Ints) -> Floats:
    """Padded folds (F, ..., T) as one fold after another, (..., Q)."""
    parts = [padded[..., :size] for padded, size in zip(by_fold, sizes.tolist(), strict=True)]
    return np.concatenate(parts, axis=-1)


class _Folds:
    """The test rows' true targets, one fold after another."""

    def __init__(self, targets: Array, splits: Splits) -> None:
        self.truth = targets[..., np.concatenate([test for _, test in splits])]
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
    folds = _Folds(y.reshape(len(y), 1, -1).T.astype(np.float64), splits)
    fold_means = np.repeat(folds.mean(folds.truth), folds.sizes, axis=-1)
    variances = folds.mean((folds.truth - fold_means) ** 2)
    variances[variances <= np.finfo(np.float64).eps * folds.mean(folds.truth**2)] = np.nan

    def squared_error(predictions: Floats) -> Floats:
        errors = predictions - folds.truth
        return folds.mean(np.square(errors, out=errors))

    by_target: dict[str, Callable[[Floats], Floats]] = {
        "r2": lambda predictions: 1 - squared_error(predictions) / variances,
        "neg_mean_squared_error": lambda predictions: -squared_error(predictions),
        "neg_root_mean_squared_error": lambda predictions: -np.sqrt(squared_error(predictions)),
        "neg_mean_absolute_error": lambda predictions: -folds.mean(abs(predictions - folds.truth)),
    }
    score = by_target.get(scoring or "r2")
    return Metric("values", lambda values: score(values).mean(axis=0)) if score else None


def classification_metric(scoring: str | None, y: Array, splits: Splits) -> Metric | None:
    """The scorer of this name, by default accuracy, or None if it is not one of those here."""
    classes, labels = np.unique(y, return_inverse=True)
    trained_on_all = all(
        np.bincount(labels[train], minlength=len(classes)).all() for train, _ in splits
    )
    if len(classes) < 2 or not trained_on_all:
        return None
    folds = _Folds(labels, splits)

    def per_class(measure: str, average: str) -> Metric:
        return Metric("classes", partial(_per_class_metric, folds, len(classes), measure, average))

    metrics = {
        "accuracy": Metric("classes", lambda predictions: folds.mean(predictions == folds.truth)),
        "balanced_accuracy": per_class("recall", "present"),
        "neg_log_loss": Metric("probabilities", partial(_neg_log_loss, folds)),
    }
    for measure in ("precision", "recall", "f1"):
        for average in ("macro", "weighted"):
            metrics[f"{measure}_{average}"] = per_class(measure, average)
        if len(classes) == 2 and classes.tolist()[1] == 1:
            metrics[measure] = per_class(measure, "binary")
    if len(classes) == 2:
        metrics["roc_auc"] = Metric("ranks", partial(_roc_auc, folds))
    return metrics.get(scoring or "accuracy")


def _per_class_metric(
    folds: _Folds, n_classes: int, measure: str, average: str, predictions: Ints
) -> Floats:
    """Precision, recall or F1 of each class, averaged over the classes."""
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


def _neg_log_loss(folds: _Folds, probabilities: Floats) -> Floats:
    of_truth = np.take_along_axis(probabilities, folds.truth[None, None], axis=0)[0]
    least = np.finfo(np.float64).eps
    return folds.mean(np.log(of_truth.clip(least, 1 - least)))


def _roc_auc(folds: _Folds, votes: Floats) -> Floats:
    """The chance that a positive row outranks a negative one, from the Mann-Whitney rank sum."""
    scores = np.full((len(votes), len(folds.sizes)), np.nan)
    for fold, (start, size) in enumerate(zip(folds.starts, folds.sizes, strict=True)):
        positive = folds.truth[start : start + size] == 1
        n_positive = positive.sum()
        if 0 < n_positive < size:
            ranks = stats.rankdata(votes[:, start : start + size], axis=1)
            wins = ranks[:, positive].sum(axis=1) - n_positive * (n_positive + 1) / 2
            scores[:, fold] = wins / (n_positive * (size - n_positive))
    return scores
