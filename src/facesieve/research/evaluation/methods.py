"""Comparing a researcher's own scikit-learn selectors and transformers on the same probes.

A *method* is any estimator with `fit` and `transform`. A *round* is one split into training,
gallery and probe rows. A *hit* is a probe whose nearest gallery row is of the right person.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from facesieve import metrics
from facesieve.arrays import Array, Floats
from facesieve.errors import FacesieveError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

Methods = Mapping[str, "BaseEstimator"]


class Rows(NamedTuple):
    """A table (n, columns), and whose each row is."""

    X: Floats
    people: Array

    @classmethod
    def of_crops(cls, crops: Array, people: Array) -> "Rows":
        """Crops (n, h, w), or any features (n, ...), flattened to one row each."""
        return cls(crops.reshape(len(crops), -1).astype(float), np.asarray(people))


def check_methods(methods: Methods | None, taken: Collection[str] = ()) -> dict[str, Any]:
    """The methods as a dict, or a refusal before any work is done. `taken` are built-in names."""
    if methods is None:
        return {}
    example = "as in methods={'ANOVA': SelectKBest(k=500)}"
    if not isinstance(methods, Mapping):
        raise FacesieveError(f"methods={methods!r} has no names: pass a mapping, {example}.")
    for name, method in methods.items():
        if not isinstance(name, str):
            raise FacesieveError(f"The method name {name!r} is not text: name it, {example}.")
        if name in taken:
            raise FacesieveError(f"{name!r} already names a built-in row: choose another name.")
        is_transformer = hasattr(method, "fit") and hasattr(method, "transform")
        if isinstance(method, type) or not is_transformer:
            raise FacesieveError(
                f"The method {name!r} is {method!r}: "
                f"pass an instance that has fit and transform, {example}."
            )
    return dict(methods)


@dataclass(frozen=True)
class FittedMethod:
    """A fitted copy of a method, which turns any table of the same columns into features."""

    name: str
    estimator: Any

    @classmethod
    def of(cls, name: str, method: Any, train: Rows, seed: int = 0) -> "FittedMethod":
        """Fit a copy, with the people numbered from 0. `seed` fills each unset `random_state`."""
        from sklearn.base import clone

        estimator = clone(method, safe=False)
        settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
        for key, value in settings.items():
            if key.endswith("random_state") and value is None:
                estimator.set_params(**{key: seed})
        labels = np.unique(train.people, return_inverse=True)[1]
        try:
            estimator.fit(train.X.copy(), labels)  # a copy, since some methods work in place
        except ValueError as error:
            n_rows, n_columns = train.X.shape
            raise FacesieveError(
                f"The method {name!r} cannot learn from {n_rows:,} rows "
                f"of {n_columns:,} columns: {error}"
            ) from error
        return cls(name, estimator)

    def __call__(self, rows: Rows) -> Rows:
        from scipy import sparse

        output = self.estimator.transform(rows.X.copy())
        features = np.asarray(output.toarray() if sparse.issparse(output) else output, dtype=float)
        if features.ndim != 2 or len(features) != len(rows.X) or not features.size:
            raise FacesieveError(
                f"The method {self.name!r} turned {len(rows.X):,} rows into the shape "
                f"{features.shape}: it must keep every row, and at least one column."
            )
        if not np.isfinite(features).all():
            raise FacesieveError(
                f"The method {self.name!r} gave NaN or infinity: its features must be finite."
            )
        return Rows(features, rows.people)


def nearest_hits(gallery: Rows, probes: Rows) -> Floats:
    """1 for each probe whose nearest gallery row, by Euclidean distance, is of the same person."""
    from sklearn.metrics import pairwise_distances_argmin

    nearest = pairwise_distances_argmin(probes.X, gallery.X)
    return np.asarray(gallery.people[nearest] == probes.people, dtype=float)


def score_method(
    name: str, method: Any, train: Rows, gallery: Rows, probes: Rows, seed: int = 0
) -> Floats:
    """One round's hits for a method that learns from the training rows alone."""
    fitted = FittedMethod.of(name, method, train, seed)
    return nearest_hits(fitted(gallery), fitted(probes))


@dataclass(frozen=True, eq=False, repr=False)
class MethodComparison:
    """Several methods' hits on the same probes, round by round. Rates are in percent.

    Parameters
    ----------
    people : sequence of arrays
        For each round, whose each probe is.
    hits : mapping of str to a sequence of arrays
        For each method and round, 1 for each probe that was right at rank 1, and otherwise 0.
    baseline : str
        The method that gains are measured from, unless another is named.

    Examples
    --------
    >>> people = [np.array(["Ann", "Ann", "Bo", "Bo"])]
    >>> hits = {"all": [np.array([1, 0, 1, 0])], "mine": [np.array([1, 1, 1, 0])]}
    >>> comparison = MethodComparison(people, hits, baseline="all")
    >>> comparison.rounds("mine")
    array([75.])
    >>> comparison.gain("mine")
    Interval(mean=25.0, low=0.0, high=50.0)
    """

    people: Sequence[Array]
    hits: Mapping[str, Sequence[Floats]]
    baseline: str

    def __repr__(self) -> str:
        rates = {name: round(self.rank1(name), 1) for name in self.hits}
        return f"<MethodComparison of {len(self.people)} round(s): {rates}>"

    def rounds(self, name: str) -> Floats:
        """A method's rank-1 in each round."""
        return np.array([100 * hits.mean() for hits in self._hits_of(name)])

    def rank1(self, name: str) -> float:
        """A method's rank-1 over the probes of all rounds."""
        return 100 * float(np.concatenate(self._hits_of(name)).mean())

    def spread(self, name: str) -> float | None:
        """The standard deviation of a method's rank-1 over the rounds, or None with one round."""
        rates = self.rounds(name)
        return float(rates.std(ddof=1)) if len(rates) > 1 else None

    def gain(self, name: str, over: str | None = None) -> metrics.Interval:
        """A method's gain in points over another, with its paired 95% interval by people."""
        ours = np.concatenate(self._hits_of(name), dtype=float)
        theirs = np.concatenate(self._hits_of(self.baseline if over is None else over))
        return metrics.paired_interval(100 * (ours - theirs), np.concatenate(self.people))

    def summary(self, over: str | None = None) -> dict[str, dict[str, Any]]:
        """Each method's `rank1`, `std`, `rounds`, `gain` and `interval`, as plain values."""
        return {name: self._summary_of(name, over) for name in self.hits}

    def _summary_of(self, name: str, over: str | None) -> dict[str, Any]:
        gain, spread = self.gain(name, over), self.spread(name)
        return {
            "rank1": round(self.rank1(name), 2),
            "std": None if spread is None else round(spread, 2),
            "rounds": self.rounds(name).round(2).tolist(),
            "gain": round(gain.mean, 2),
            "interval": [round(gain.low, 2), round(gain.high, 2)],
        }

    def _hits_of(self, name: str) -> Sequence[Floats]:
        if name not in self.hits:
            raise FacesieveError(f"No method is named {name!r}: give one of {list(self.hits)}.")
        return self.hits[name]
