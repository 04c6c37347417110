"""Running the paper's experiments, and those that it leaves as future work."""

import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from facesieve.arrays import Floats
from facesieve.errors import FacesieveError
from facesieve.parallel import run_jobs
from facesieve.photos.sources import PathLike
from facesieve.report.tables import Study
from facesieve.research.evaluation.methods import Methods, check_methods, score_method
from facesieve.research.papers import data
from facesieve.research.papers.gokberk2003 import figures
from facesieve.research.papers.gokberk2003.future_work import select_for_poses, select_kernels
from facesieve.research.papers.gokberk2003.protocol import (
    MAX_ROUNDS,
    SETUPS,
    Round,
    draw_round,
    read_people,
    sampled_table,
)
from facesieve.research.papers.gokberk2003.regions import score_regions
from facesieve.research.papers.gokberk2003.results import Results
from facesieve.research.papers.gokberk2003.searches import PUBLISHED, SCORINGS, run_search

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

_SPARSE_SAMPLINGS = ("lattice", "graph")


def reproduce(
    folder: PathLike | None = None,
    seed: int = 0,
    *,
    methods: Methods | None = None,
    sampling: str = "lattice",
    rounds: int = MAX_ROUNDS,
    genetic: bool = True,
) -> Study:
    """Run the paper's experiments on a data set, with your own methods beside the paper's.

    Parameters
    ----------
    folder : path, optional
        MUCT, FERET or ORL, as its makers lay it out. The default is ORL, which is downloaded on
        first use. The experiment on poses needs MUCT.
    seed : int, default 0
        Fixes the genetic search, the random baselines, and any method whose `random_state` is None.
    methods : mapping of str to estimator, optional
        scikit-learn selectors or transformers, each of which adds a row. A copy of each is fitted
        to the training photos' jets, and the nearest neighbour is found in its output.
    sampling : {"lattice", "graph"}, default "lattice"
        Whose jets your methods get: the lattice's 49, or the face graph's 30. A jet is 40 columns,
        so column j belongs to location j // 40.
    rounds : {1, 2, 3}, default 3
        The paper has one split. Each round here tests other photos of the same people.
    genetic : bool, default True
        Whether to run the genetic search, which takes most of the time.

    Returns
    -------
    Study
        Its `comparisons` are "held_out", "held_out_margin" and "leaked" for Table 1, with your
        methods in the first two; "regions"; and "kernels". MUCT adds "held_out, frontal",
        "regions, frontal", "lattice, camera b" and so on.

    Examples
    --------
    >>> from sklearn.feature_selection import SelectKBest
    >>> study = reproduce(methods={"ANOVA": SelectKBest(k=600)}, rounds=1, genetic=False)
    >>> study.comparisons["held_out"].gain("ANOVA", over="Lattice, SFFS")
    Interval(mean=..., low=..., high=...)
    """
    own_methods = check_methods(methods, taken=[search.name for search in PUBLISHED])
    if sampling not in _SPARSE_SAMPLINGS:
        raise FacesieveError(f"sampling={sampling!r} is not known: pass 'lattice' or 'graph'.")
    if not 1 <= rounds <= MAX_ROUNDS:
        raise FacesieveError(f"This protocol has no {rounds} rounds: ask for 1 to {MAX_ROUNDS}.")
    dataset = data.recognise(folder, SETUPS)
    albums = read_people(dataset)
    splits = [draw_round(dataset.layout, albums, number) for number in range(rounds)]

    own_hits = {
        name: [_score_own(name, method, sampling, drawn, seed) for drawn in splits]
        for name, method in own_methods.items()
    }
    search_jobs = {
        (search, scoring): [partial(run_search, search, scoring, drawn, seed) for drawn in splits]
        for search in reversed(PUBLISHED)  # the longest first
        if genetic or search.algorithm != "genetic"
        for scoring in SCORINGS
    }
    kernel_jobs = {"kernels": [partial(select_kernels, drawn, seed) for drawn in splits]}
    region_jobs = {"regions": [partial(score_regions, drawn, seed) for drawn in splits]}
    pose_jobs = {
        kind: [partial(select_for_poses, albums, kind, number) for number in range(rounds)]
        for kind in _SPARSE_SAMPLINGS
        if dataset.layout == "muct"
    }
    results = Results(
        data=dataset.name,
        rounds=splits,
        searches=_run_all(search_jobs, "Searching"),
        own_hits=own_hits,
        own_sampling=sampling,
        regions=_run_all(region_jobs, "Scoring regions")["regions"],
        kernels=_run_all(kernel_jobs, "Selecting kernels")["kernels"],
        poses=_run_all(pose_jobs, "Selecting for each pose"),
    )
    return Study(
        title=f"Gökberk 2003 on {dataset.name}",
        setup=f"{len(albums)} people in {rounds} round(s). {SETUPS[dataset.layout]}",
        figures=results.figures(),
        tables=results.tables(),
        pictures=figures.all_figures(results),
        comparisons=results.comparisons(),
    )


def _score_own(name: str, method: object, sampling: str, drawn: Round, seed: int) -> Floats:
    train, test = sampled_table(drawn.train, sampling), sampled_table(drawn.test, sampling)
    return score_method(name, method, train, gallery=train, probes=test, seed=seed)


def _run_all(
    jobs: Mapping[Key, Sequence[Callable[[], Result]]], activity: str
) -> dict[Key, list[Result]]:
    """Each key's results, from all the jobs run side by side."""
    keys = [key for key in jobs for _ in jobs[key]]
    calls = [call for key in jobs for call in jobs[key]]
    results: dict[Key, list[Result]] = {key: [] for key in jobs}
    outcomes = run_jobs(operator.call, calls, activity, prefer="processes")
    for key, outcome in zip(keys, outcomes, strict=True):
        results[key].append(outcome)
    return results
