"""How many groups to keep: a given number, or the best of several."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from facesieve.arrays import Floats
from facesieve.errors import FacesieveError
from facesieve.selection.base import budget

_PATIENCE = 10  # sizes that an open-ended search tries beyond its best


@dataclass(frozen=True)
class Sizes:
    """The sizes that `n_select` allows. `rule` is "auto" or "parsimonious" if it sets no limits.

    With `tol`, the search ends before its first move that gains less than that.
    """

    smallest: int
    largest: int
    rule: str | None = None
    tol: float | None = None
    grows: bool = True

    @classmethod
    def of(cls, n_select: Any, n_groups: int, n_fixed: int, tol: float | None, grows: bool) -> Self:
        if tol is not None:
            if not isinstance(n_select, str) or n_select != "auto":
                raise FacesieveError(
                    f"tol={tol} chooses the size, but n_select={n_select!r}: pass n_select='auto'."
                )
            # Like scikit-learn's search, this one never keeps every group.
            return cls(max(1, n_fixed), max(1, n_fixed, n_groups - 1), n_select, tol, grows)
        if isinstance(n_select, str):
            if n_select not in ("auto", "parsimonious"):
                raise FacesieveError(
                    f"n_select={n_select!r} is not known: pass 'auto' for the best size, "
                    "'parsimonious', a count, a fraction or a range such as (2, 6)."
                )
            return cls(max(1, n_fixed), n_groups, n_select, grows=grows)
        if isinstance(n_select, range) and n_select.step == 1:
            n_select = (n_select.start, n_select.stop - 1)
        limits = n_select if isinstance(n_select, tuple | list) else (n_select, n_select)
        counts = [budget(limit, n_groups, "n_select") for limit in limits]
        if len(counts) != 2 or counts[0] > counts[1]:
            raise FacesieveError(f"n_select={n_select!r} is no range: pass (smallest, largest).")
        if counts[1] < n_fixed:
            raise FacesieveError(
                f"n_select={n_select!r} counts the {n_fixed} fixed_features too: pass {n_fixed} "
                "or more."
            )
        return cls(max(counts[0], n_fixed), counts[1], grows=grows)

    @property
    def is_open_ended(self) -> bool:
        return self.tol is not None or (self.grows and self.rule is not None)

    def surely_reached(self, n_groups: int) -> int:
        """The size at which the search ends or, if it is open-ended, the first at which it may."""
        if self.tol is not None:
            return min(self.smallest + 1, n_groups) if self.grows else max(1, n_groups - 2)
        if self.grows:
            return min(self.largest, self.smallest + _PATIENCE) if self.rule else self.largest
        return self.smallest

    def searched_enough(self, scores: Mapping[int, float]) -> bool:
        """Whether an open-ended search has gone so far past the size to keep that it may stop."""
        if self.tol is not None:
            return self._last_worthwhile(scores) is not None
        return self.is_open_ended and max(scores) >= _best(scores) + _PATIENCE

    def choose(self, scores: Mapping[int, float], fold_scores: Mapping[int, Floats]) -> int:
        """The allowed size that scores best or, if parsimonious, the smallest that comes close."""
        allowed = self._allowed(scores)
        if self.tol is not None:
            return self._last_worthwhile(scores) or (max if self.grows else min)(allowed)
        best = _best(allowed)
        if self.rule != "parsimonious":
            return best
        close = allowed[best] - standard_error(fold_scores[best])
        return min(size for size, score in allowed.items() if score >= close)

    def _allowed(self, scores: Mapping[int, float]) -> dict[int, float]:
        return {size: scores[size] for size in scores if self.smallest <= size <= self.largest}

    def _last_worthwhile(self, scores: Mapping[int, float]) -> int | None:
        """The size from which a move first gained less than `tol`, if any did."""
        assert self.tol is not None
        for size, next_size in pairwise(sorted(self._allowed(scores), reverse=not self.grows)):
            if scores[next_size] - scores[size] < self.tol:
                return size
        return None


def standard_error(fold_scores: Floats) -> float:
    """The standard error of the folds' mean, or 0 if there is only one fold."""
    n_folds = len(fold_scores)
    return float(np.std(fold_scores, ddof=1) / np.sqrt(n_folds)) if n_folds > 1 else 0.0


def _best(scores: Mapping[int, float]) -> int:
    """The size with the highest score, and the smallest of several."""
    return max(sorted(scores), key=scores.__getitem__)
