"""Running an evaluation: read the photos once, then fit and test every split."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from facesieve import pipeline
from facesieve.errors import FacesieveError
from facesieve.faces.framing import Framing
from facesieve.matching.calibration import check_rate
from facesieve.parallel import run_jobs
from facesieve.photos import sources
from facesieve.pipeline import Reading
from facesieve.recognizer import Recognizer
from facesieve.research.evaluation.ledger import Ledger, unfit
from facesieve.research.evaluation.methods import Methods, check_methods
from facesieve.research.evaluation.results import Evaluation
from facesieve.research.evaluation.splits import check_roles, random_splits, split_by_role
from facesieve.research.evaluation.trials import METHODS, Fold, run_trial
from facesieve.tasks.screening import common_proportion, crop_hint, judged
from facesieve.training.deep import DeepRecipe
from facesieve.training.recipe import LabelledCrops, Recipe
from facesieve.training.train import recipe_for, settings_for

_DEFAULT_SPLITS = 5
_RANDOM_DRAWS = 5  # at least, over all splits
_SWEEP = (0.05, 0.1, 0.15, 0.25, 0.5, 0.75, 1.5)  # times the recipe's own budget

log = logging.getLogger(__name__)


def evaluate(
    photos: sources.Photos,
    names: sources.Names | None = None,
    *,
    splits: int | None = None,
    hold_out_people: bool = False,
    budgets: Sequence[int] = (),
    sweep: bool = False,
    methods: Methods | None = None,
    recipe: str | None = None,
    budget: int | None = None,
    align: str = "detect",
    prior: sources.PathLike | Recognizer | None = "default",
    seed: int = 0,
    false_match_rate: float = 0.01,
    sampling: str | None = None,
    search: str | None = None,
    network: sources.PathLike | None = None,
) -> Evaluation:
    """Measure how well a recipe works on some people, and whether selection helped.

    Parameters
    ----------
    photos : path or sequence of photos
        A folder with a subfolder a person, a list file, or photos that go with `names`.
        A list's `role` column fixes the split.
    names : sequence, optional
        One name for each photo.
    splits : int, default 5
        How many random splits to make, if there are no roles.
    hold_out_people : bool, default False
        Whether to learn from half the people, and enrol and test only the others.
    budgets : sequence of int
        Further budgets to compare at.
    sweep : bool, default False
        Whether to compare over a range around the recipe's own budget.
    methods : mapping of str to estimator, optional
        Your own scikit-learn selectors or transformers. Each is fitted to the flattened training
        crops of every split, and its nearest enrolled crop names each probe.
    recipe, budget, align, prior, seed, false_match_rate, sampling, search, network
        As for `Recognizer.train`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> mine = {"PCA": PCA(10)}
    >>> result = evaluate(orl.images[:60], orl.target[:60], splits=2, methods=mine)
    >>> result.summary()["probes"]
    50
    >>> result.methods.rounds("PCA").shape
    (2,)
    """
    check_rate(false_match_rate)
    settings = settings_for(recipe, budget, seed, sampling=sampling, search=search, network=network)
    chosen = recipe_for(settings, align, prior.model if isinstance(prior, Recognizer) else prior)
    own_methods = check_methods(methods, taken=METHODS)
    compared = _budgets(chosen, budgets, sweep)
    everyone = sources.labelled(photos, names)
    has_roles = any(photo.role for photo in everyone)
    if has_roles and (splits is not None or hold_out_people):
        raise FacesieveError(
            "The list's role column already fixes the split: drop it, or the split options."
        )
    if has_roles:
        check_roles(everyone)
    if splits is not None and splits < 1:
        raise FacesieveError(f"{splits} splits are too few: ask for at least 1.")

    framing, found = chosen.framing(sources.to_learn_from(everyone))
    cropped = [_screened(each) for each in pipeline.crop_all(everyone, framing, found)]
    if isinstance(chosen, DeepRecipe):
        cropped = _embedded_for_all_splits(cropped, chosen, framing)
    fit = _fit_photos(cropped)
    clear = [each for each in fit if not each.problem]
    common_proportion(clear)
    chosen.check_people(len({each.photo.person for each in clear}))
    if has_roles:
        made = [split_by_role(fit)]
    else:
        count = splits or _DEFAULT_SPLITS
        made = random_splits(fit, count, hold_out_people, chosen.min_people, seed)

    trial = partial(
        run_trial,
        recipe=chosen,
        false_match_rate=false_match_rate,
        budgets=compared,
        methods=own_methods,
        draws=math.ceil(_RANDOM_DRAWS / len(made)),
    )
    jobs = [partial(trial, Fold.of(split, framing), number) for number, split in enumerate(made)]
    done = run_jobs(_on_one_thread, jobs, "Evaluating", prefer="processes")
    assessments, comparisons = map(list, zip(*done, strict=True))
    source = Path(photos) if isinstance(photos, str | os.PathLike) else None
    ledger = Ledger.of(source, cropped, made)
    return Evaluation(
        chosen.settings, int(chosen.budget), assessments, comparisons, ledger, framing.frame
    )


def _embedded_for_all_splits(
    cropped: Sequence[Reading], recipe: DeepRecipe, framing: Framing
) -> list[Reading]:
    """The photos, with an embedding beside the first face's crop. No split changes a network."""
    with_face = [each for each in cropped if each.faces]
    if not with_face:
        return list(cropped)
    model = recipe.fit(LabelledCrops.of(with_face[:1]), framing)
    embedded = {}
    for before, after in zip(with_face, pipeline.embed_first(with_face, model), strict=True):
        first = replace(after.face, crop=before.face.crop)
        embedded[before] = replace(before, faces=[first, *before.faces[1:]])
    return [embedded.get(each, each) for each in cropped]


def _screened(reading: Reading) -> Reading:
    """A photo that could teach or be enrolled must pass what `train` asks of one."""
    is_only_tested = reading.photo.role in ("probe", "stranger")
    return reading if is_only_tested or unfit(reading) else judged(reading)


def _fit_photos(cropped: Sequence[Reading]) -> list[Reading]:
    """The photos that can have a part. One with no clear face is never enrolled, but is tested."""
    fit = []
    for each in cropped:
        if reason := unfit(each):
            log.warning("Left out %s: %s.", each.label, reason)
            continue
        if each.problem:
            log.warning("%s is not learned from or enrolled: %s.", each.label, each.problem)
        fit.append(each)
    hint = crop_hint([str(each.problem) for each in cropped])
    if all(each.problem for each in fit):
        raise FacesieveError(f"None of the {len(cropped)} photo(s) can be used. {hint}".strip())
    if hint:
        log.warning("%s", hint)
    return fit


def _budgets(recipe: Recipe, asked: Sequence[int], sweep: bool) -> list[int]:
    for budget in asked:
        recipe.check_budget(budget)
    swept = [round(recipe.budget * share) for share in _SWEEP if sweep]
    in_range = [budget for budget in swept if 1 <= budget <= recipe.max_budget]
    return sorted({int(budget) for budget in (recipe.budget, *asked, *in_range)})


def _on_one_thread(job: Callable[[], Any]) -> Any:
    """BLAS rounds differently on more threads, and results must not depend on the worker."""
    with threadpool_limits(1, "blas"):
        return job()
