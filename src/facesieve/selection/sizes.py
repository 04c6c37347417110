"""How many groups to keep: a given number, or the best of several."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from facesieve.arrays import Floats
from facesieve.errors import FacesieveError
from facesieve.selection.base import budget

_PATIENCE = 10  # sizes that an open-ended search tries beyond its best


@dataclass(frozen=True)
class Sizes:
    """The sizes that `n_select` allows. `rule` is "auto" or "parsimonious" if it sets no limits."""

    smallest: int
    largest: int
    rule: str | None = None

    @classmethod
    def of(cls, n_select: Any, n_groups: int, n_fixed: int) -> Self:
        if isinstance(n_select, str):
            if n_select not in ("auto", "parsimonious"):
                raise FacesieveError(
                    f"n_select={n_select!r} is not known: pass 'auto' for the best size, "
                    "'parsimonious', a count, a fraction or a range such as (2, 6)."
                )
            return cls(max(1, n_fixed), n_groups, n_select)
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
        return cls(max(counts[0], n_fixed), counts[1])

    def searched_enough(self, scores: Mapping[int, float]) -> bool:
        """Whether an open-ended search has grown so far past its best size that it may stop."""
        return self.rule is not None and max(scores) >= _best(scores) + _PATIENCE

    def choose(self, scores: Mapping[int, float], fold_scores: Mapping[int, Floats]) -> int:
        """The allowed size that scores best or, if parsimonious, the smallest that comes close."""
        allowed = {size: scores[size] for size in scores if self.smallest <= size <= self.largest}
        best = _best(allowed)
        if self.rule != "parsimonious":
            return best
        close = allowed[best] - standard_error(fold_scores[best])
        return min(size for size, score in allowed.items() if score >= close)


def standard_error(fold_scores: Floats) -> float:
    """The standard error of the folds' mean, or 0 if there is only one fold."""
    n_folds = len(fold_scores)
    return float(np.std(fold_scores, ddof=1) / np.sqrt(n_folds)) if n_folds > 1 else 0.0


def _best(scores: Mapping[int, float]) -> int:
    """The size with the highest score, and the smallest of several."""
    return max(sorted(scores), key=scores.__getitem__)
