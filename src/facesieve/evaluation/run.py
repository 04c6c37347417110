"""Running an evaluation: read the photos once, then fit and test every split."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from facesieve.crops import Reading, common_proportion, usable
from facesieve.errors import FacesieveError
from facesieve.evaluation import splits as splitting
from facesieve.evaluation.results import Evaluation
from facesieve.evaluation.trials import Fold, Tests, assess, compare
from facesieve.model.model import Settings
from facesieve.parallel import run_jobs
from facesieve.photos import sources
from facesieve.training import train
from facesieve.training.jets import LearnedJets
from facesieve.training.recipe import Faces

_RANDOM_DRAWS = 5  # at least, over all splits

log = logging.getLogger(__name__)


def evaluate(
    photos: sources.Photos,
    names: sources.Names | None = None,
    *,
    splits: int | None = None,
    hold_out_people: bool = False,
    budgets: Sequence[int] = (),
    sweep: bool = False,
    **options: Any,
) -> Evaluation:
    """Follow the list's roles or, without any, make `splits` random splits (by default 5).

    `budgets` are further budgets to compare at, and `sweep` adds a range around the recipe's own.
    `options` are those of `Recognizer.train`: recipe, budget, align, seed, false_match_rate, sampling, search.
    """
    settings = Settings(**options)
    cropper, everyone = train.cropper_for(settings), sources.labelled(photos, names)
    own = int(settings.budget or train.RECIPES[settings.recipe].default_budget)
    compared = _budgets(settings, own, budgets, sweep)
    if has_roles := any(photo.role for photo in everyone):
        if splits is not None or hold_out_people:
            raise FacesieveError(
                "The list's role column already fixes the split: drop it, or the split options."
            )
        splitting.check_roles(everyone)
    elif splits is not None and splits < 1:
        raise FacesieveError(f"{splits} splits are too few: ask for at least 1.")

    readings = cropper.read_all(everyone)
    clear = usable(readings)
    common_proportion(clear)
    if has_roles:
        chosen = [splitting.split_by_role(readings)]
    else:
        n_people = len({reading.photo.person for reading in clear})
        household = (
            settings.recipe == "jets" and hold_out_people and n_people < LearnedJets.min_people + 2
        )
        least = 1 if household else train.recipe_for(settings, n_people).min_people
        chosen = splitting.random_splits(
            readings, splits or 5, hold_out_people, least, settings.seed
        )

    jobs: list[Callable[[], Any]] = []
    for number, split in enumerate(chosen):
        fold = Fold(
            Faces.of(split.train),
            Faces.of(split.gallery),
            _tests(split.probes),
            _tests([r for r in split.strangers if r.cuts]),
        )
        draws = -(-_RANDOM_DRAWS // len(chosen))
        jobs += [
            partial(assess, fold, settings),
            partial(compare, fold, settings, compared, draws, number),
        ]
    done = list(run_jobs(_on_one_thread, jobs, "Evaluating", prefer="processes"))
    if not all(assessment.held_out for assessment in done[::2]):
        log.warning(
            "With so few people to learn from, these figures are for fixed locations and a built-in threshold."
        )
    return Evaluation(settings, own, done[::2], done[1::2], readings)


def _budgets(settings: Settings, own: int, asked: Sequence[int], sweep: bool) -> list[int]:
    def checked(budget: int) -> int:
        train.cropper_for(replace(settings, budget=budget))
        return int(budget)

    budgets = {own, *map(checked, asked)}
    for share in (0.05, 0.1, 0.15, 0.25, 0.5, 0.75, 1.5) if sweep else ():
        with contextlib.suppress(FacesieveError):  # outside the recipe's range
            budgets.add(checked(round(own * share)))
    return sorted(budgets)


def _tests(readings: Sequence[Reading]) -> Tests:
    found = np.flatnonzero([bool(reading.cuts) for reading in readings])
    names = np.array([reading.photo.person for reading in readings], dtype=object)
    return Tests(names, found, Faces.of([r for r in readings if r.cuts]) if len(found) else None)


def _on_one_thread(job: Callable[[], Any]) -> Any:
    """BLAS rounds differently on different numbers of threads, and results must not depend on the worker."""
    with threadpool_limits(1, "blas"):
        return job()
