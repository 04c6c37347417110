"""An evaluation's scores, pooled over its splits, and the figures drawn from them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from facesieve import metrics
from facesieve.arrays import Array, Floats
from facesieve.faces.align import Frame
from facesieve.model import Settings
from facesieve.pipeline import Reading
from facesieve.research.evaluation.ledger import Ledger, Mistake
from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.evaluation.trials import METHODS, Assessment, Comparison

_CURVE_POINTS = 200
_MAX_RANK = 20


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` measured. `summary` gives its figures, and the plots take it whole.

    Attributes
    ----------
    settings : Settings
        The recipe and its options.
    budget : int
        The budget of the recipe's own model.
    assessments, comparisons : list
        The scores of each split.
    ledger : Ledger
        Every file, and its part in each split.
    frame : Frame
        The crops' size, and where their eyes lie.

    Examples
    --------
    >>> from facesieve.evaluation import evaluate
    >>> evaluate(orl.images[:40], orl.target[:40], splits=1).ranks.shape
    (20,)
    """

    settings: Settings
    budget: int
    assessments: list[Assessment]
    comparisons: list[Comparison]
    ledger: Ledger
    frame: Frame

    @property
    def photos(self) -> list[Reading]:
        """Every photo's crops, or why it has none."""
        return list(self.ledger.photos)

    @property
    def mistakes(self) -> list[Mistake]:
        """Each photo that was ever missed or given a wrong name, the gravest first."""
        return self.ledger.mistakes(self.assessments)

    @property
    def names(self) -> Array:
        """Whose each probe is."""
        return np.concatenate([split.names for split in self.assessments])

    @property
    def ranks(self) -> Floats:
        """The place of each probe's own person, from 1."""
        return np.concatenate([split.ranks for split in self.assessments])

    @property
    def methods(self) -> MethodComparison:
        """The recipe ("learned"), its baselines and your own methods, split by split."""
        splits = [split.hits[self.budget] | split.method_hits for split in self.comparisons]
        hits = {name: [split[name] for split in splits] for name in splits[0]}
        return MethodComparison([split.names for split in self.assessments], hits, "learned")

    def hits(self, budget: int, method: str) -> Floats:
        """Each probe's success at rank 1 with "learned", "all", "grid" or "random" locations."""
        return np.concatenate([split.hits[budget][method] for split in self.comparisons])

    def pair_scores(self) -> tuple[Floats, Floats]:
        """Genuine and impostor scores of a face against a person.

        A probe with no face is a failed genuine comparison, and no impostor.
        """
        genuine, impostor = [], []
        for split in self.assessments:
            is_own = np.arange(len(split.people)) == split.truth[:, None]
            genuine.append(np.where(is_own, split.probes, -np.inf).max(axis=1))
            impostor += [split.probes[~is_own], split.strangers.ravel()]
        pooled = np.concatenate(impostor)
        has_face = np.isfinite(pooled)
        return np.concatenate(genuine), pooled[has_face] if has_face.any() else pooled

    def open_set_margins(self) -> tuple[Floats, Floats]:
        """How far above the threshold each probe is rightly named, and each stranger wrongly."""
        probes = np.concatenate([split.probe_margins for split in self.assessments])
        strangers = np.concatenate([split.stranger_margins for split in self.assessments])
        return np.where(self.ranks == 1, probes, -np.inf), strangers

    def confusions(self, count: int = 10) -> list[tuple[str, str, int]]:
        """The commonest (person, taken for, times)."""
        pairs = Counter[tuple[str, str]]()
        for split in self.assessments:
            for name, scores in zip(split.names, split.probes, strict=True):
                closest = split.people[scores.argmax()]
                if np.isfinite(scores[0]) and name != closest:
                    pairs[name, closest] += 1
        return [(person, other, times) for (person, other), times in pairs.most_common(count)]

    def summary(self) -> dict[str, Any]:
        """All figures as plain values, as `evaluate --json` prints them. Rates are in percent."""
        splits, is_first = self.assessments, self.ranks == 1
        n_people = len(splits[0].people)
        each_split = [np.mean(split.ranks == 1) for split in splits]
        _, *interval = metrics.rate_interval(is_first.astype(float), self.names)
        genuine, impostor = self.pair_scores()
        own_methods = self.comparisons[0].method_hits
        return {
            "recipe": self.settings.recipe,
            "budget": self.budget,
            "splits": len(splits),
            "people": n_people,
            "probes": len(is_first),
            "strangers": sum(len(split.strangers) for split in splits),
            "rank1": _percent(is_first.mean()),
            "rank1_std": _percent(np.std(each_split, ddof=1)) if len(splits) > 1 else None,
            "rank1_interval": _percent(interval),
            "cmc": _percent(metrics.cmc(self.ranks, min(_MAX_RANK, n_people))),
            "eer": _percent(metrics.equal_error_rate(genuine, impostor)),
            "det": _det(genuine, impostor),
            "open_set": self._open_set(),
            "baselines": self._baselines(self.budget),
            "sweep": [self._baselines(budget) for budget in self.comparisons[0].hits],
            **({"methods": self.methods.summary()} if own_methods else {}),
            "confusions": [
                {"person": person, "taken_for": other, "times": times}
                for person, other, times in self.confusions()
            ],
            "mistakes": [self._mistake(each) for each in self.mistakes],
            "files": self.ledger.files(),
            "skipped": [
                {"path": each.photo.path, "reason": str(each.problem)}
                for each in self.photos
                if each.problem
            ],
        }

    def _mistake(self, mistake: Mistake) -> dict[str, Any]:
        photo, *facts = mistake
        named = {"path": self.ledger.label(photo), "person": photo.photo.person}
        return named | dict(zip(mistake._fields[1:], facts, strict=True))

    def _open_set(self) -> dict[str, Any]:
        probes, strangers = self.open_set_margins()
        misnamed = np.concatenate([split.is_misnamed for split in self.assessments])
        thresholds = [split.threshold for split in self.assessments]
        return {
            "rightly_named": _percent(np.mean(probes > 0)),
            "wrongly_named": _percent(np.mean(misnamed)),
            "strangers_named": _percent(np.mean(strangers > 0)) if len(strangers) else None,
            "threshold": round(float(np.mean(thresholds)), 4),
            "false_match_rate": round(100 * self.assessments[0].false_match_rate, 9),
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


def _det(genuine: Floats, impostor: Floats) -> dict[str, Any]:
    """The curve of both errors, thinned to a size that is fit to print."""
    false_match, false_non_match = metrics.det_curve(genuine, impostor)
    shown = np.unique(np.linspace(0, len(false_match) - 1, _CURVE_POINTS).astype(int))
    return {
        "false_match": _percent(false_match[shown]),
        "false_non_match": _percent(false_non_match[shown]),
    }


def _percent(shares: Any) -> Any:
    rounded = np.round(100 * np.asarray(shares, dtype=float), 3)
    return (rounded + 0.0).tolist()  # which turns -0.0 into 0.0
