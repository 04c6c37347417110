"""An evaluation's scores, pooled over its splits, and the figures drawn from them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from facesieve import metrics
from facesieve.arrays import Array, Floats
from facesieve.crops import Reading
from facesieve.evaluation.trials import METHODS, Assessment, Comparison
from facesieve.model.model import Settings

_CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One assessment and one comparison a split. `budget` is the one that the assessments used."""

    settings: Settings
    budget: int
    assessments: list[Assessment]
    comparisons: list[Comparison]
    readings: list[Reading]

    @property
    def names(self) -> Array:
        """Whose each probe is."""
        return np.concatenate([assessment.names for assessment in self.assessments])

    @property
    def ranks(self) -> Floats:
        return np.concatenate([assessment.ranks for assessment in self.assessments])

    def hits(self, budget: int, method: str) -> Floats:
        """Each probe's success at rank 1 with "learned", "all", "grid" or "random" locations."""
        return np.concatenate([comparison.hits[budget][method] for comparison in self.comparisons])

    def pair_scores(self) -> tuple[Floats, Floats]:
        """Genuine and impostor scores of a face against a person. A probe with no face is a failed genuine."""
        genuine, impostor = [], []
        for split in self.assessments:
            own = np.arange(len(split.people)) == split.truth[:, None]
            genuine.append(np.where(own, split.probes, -np.inf).max(axis=1))
            impostor += [split.probes[~own], split.strangers.ravel()]
        pooled = np.concatenate(impostor)
        return np.concatenate(genuine), pooled[np.isfinite(pooled)] if np.isfinite(
            pooled
        ).any() else pooled

    def open_set_margins(self) -> tuple[Floats, Floats]:
        """How far above its split's threshold each probe is rightly named, and each stranger wrongly."""
        right = [
            np.where(s.ranks == 1, s.probes.max(axis=1), -np.inf) - s.threshold
            for s in self.assessments
        ]
        return np.concatenate(right), np.concatenate(
            [s.strangers.max(axis=1) - s.threshold for s in self.assessments]
        )

    def confusions(self, count: int = 10) -> list[tuple[str, str, int]]:
        """The commonest (person, taken for, times)."""
        pairs = Counter(
            (name, split.people[scores.argmax()])
            for split in self.assessments
            for name, scores in zip(split.names, split.probes, strict=True)
            if np.isfinite(scores[0]) and np.ptp(scores) and name != split.people[scores.argmax()]
        )
        return [(person, other, times) for (person, other), times in pairs.most_common(count)]

    def summary(self) -> dict[str, Any]:
        """All figures as plain values. Rates are in percent."""
        splits, ranks, (right, wrong) = self.assessments, self.ranks, self.open_set_margins()
        each = [np.mean(split.ranks == 1) for split in splits]
        misnamed = np.concatenate(
            [(s.ranks > 1) & (s.probes.max(axis=1) > s.threshold) for s in splits]
        )
        sweep = [self._baselines(budget) for budget in self.comparisons[0].hits]
        genuine, impostor = self.pair_scores()
        false_match, false_non_match = metrics.det_curve(genuine, impostor)
        shown = np.unique(np.linspace(0, len(false_match) - 1, _CURVE_POINTS).astype(int))
        return {
            "recipe": self.settings.recipe,
            "budget": self.budget,
            "splits": len(splits),
            "people": len(splits[0].people),
            "probes": len(ranks),
            "strangers": len(wrong),
            "calibrated": all(split.held_out for split in splits),
            "rank1": _percent(np.mean(ranks == 1)),
            "rank1_std": _percent(np.std(each, ddof=1)) if len(each) > 1 else None,
            "rank1_interval": _percent(
                metrics.rate_interval((ranks == 1).astype(float), self.names)[1:]
            ),
            "cmc": _percent(metrics.cmc(ranks, min(20, len(splits[0].people)))),
            "eer": _percent(metrics.equal_error_rate(genuine, impostor)),
            "det": {
                "false_match": _percent(false_match[shown]),
                "false_non_match": _percent(false_non_match[shown]),
            },
            "open_set": {
                "rightly_named": _percent(np.mean(right > 0)),
                "wrongly_named": _percent(np.mean(misnamed)),
                "strangers_named": _percent(np.mean(wrong > 0)) if len(wrong) else None,
                "threshold": round(float(np.mean([split.threshold for split in splits])), 4),
            },
            "baselines": next(row for row in sweep if row["budget"] == self.budget),
            "sweep": sweep,
            "confusions": [
                {"person": a, "taken_for": b, "times": n} for a, b, n in self.confusions()
            ],
            "skipped": [
                {"path": r.photo.path, "reason": str(r.problem)} for r in self.readings if r.problem
            ],
        }

    def _baselines(self, budget: int) -> dict[str, Any]:
        """Each method's rank-1, and the learned locations' gain over it with a 95% interval."""
        first, learned = self.comparisons[0], self.hits(budget, "learned")
        row: dict[str, Any] = {"budget": budget}
        for method in METHODS:
            hits = self.hits(budget, method)
            size = first.n_all if method == "all" else len(first.locations[budget])
            row[method] = {"locations": size, "rank1": _percent(hits.mean())}
            if method != "learned":
                gain, *interval = _percent(metrics.paired_interval(learned - hits, self.names))
                row[method] |= {"gain": gain, "interval": interval}
        return row


def _percent(shares: Any) -> Any:
    return (np.round(100 * np.asarray(shares, dtype=float), 3) + 0.0).tolist()
