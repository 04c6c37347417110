"""Running the paper's experiments on faces."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage
from sklearn.preprocessing import FunctionTransformer

from facesieve import metrics
from facesieve.arrays import Bools, Floats
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame
from facesieve.parallel import run_jobs
from facesieve.photos.sources import PathLike
from facesieve.progress import track
from facesieve.report.tables import Study
from facesieve.research.evaluation.methods import (
    FittedMethod,
    MethodComparison,
    Methods,
    check_methods,
)
from facesieve.research.papers import data
from facesieve.research.papers.choi2012 import figures, toy
from facesieve.research.papers.choi2012.occlusion import COVERS, occluded_rounds
from facesieve.research.papers.choi2012.protocols import (
    PROTOCOLS,
    SHAPE,
    People,
    Round,
    read_people,
)
from facesieve.research.papers.choi2012.published import IMAGE_NAMES
from facesieve.research.papers.choi2012.results import Comparisons, Results
from facesieve.research.papers.choi2012.scoring import (
    EXTRACTORS,
    Dimensions,
    Scorer,
    masked,
    pixels,
    score_random_halves,
    score_rounds,
)
from facesieve.selection import filters
from facesieve.selection.discriminant import DiscriminantPixelSelector, grouped_mask
from facesieve.selection.fixed import LocalImageSelector, UniformSampler
from facesieve.subspace import ERE, Fisherface

_GROUPINGS = {"No grouping": None, "3×3 box": 3, "5×5 box": 5}


def reproduce(
    folder: PathLike | None = None,
    seed: int = 0,
    mask_from: PathLike | None = None,
    *,
    methods: Methods | None = None,
    rounds: int = 10,
) -> Study:
    """Run the paper's experiments on a data set, with your own methods beside the paper's.

    Every method learns from people who are never tested.

    Parameters
    ----------
    folder : path, optional
        Yale B, MUCT, FERET, CMU-PIE, AR or ORL, as its makers lay it out. The default is ORL,
        which is downloaded on first use.
    seed : int, default 0
        Fixes the rounds, the toy's noise, and any method whose `random_state` is None.
    mask_from : path, optional
        Another of those data sets, on which to learn the masks.
    methods : mapping of str to estimator, optional
        scikit-learn selectors or transformers, each of which adds a row. A copy of each is fitted
        to equalised crops of 120 × 100, flattened to 12,000 columns. Its output goes to the
        extractors, as the paper's selected pixels do.
    rounds : int, default 10
        The number of random splits.

    Returns
    -------
    Study
        Its `comparisons` are "Fisherface", "DCV" and "ERE" for the main table, "sunglasses" and
        "scarf", "budget" for Fig. 12, and "grouping, DCV", "mask's extractor, DCV" and so on. On
        AR, "DCV, AR test 2" and so on take the place of the painted covers.

    Examples
    --------
    >>> from sklearn.feature_selection import SelectKBest
    >>> study = reproduce(methods={"ANOVA": SelectKBest(k=6000)}, rounds=1)
    >>> study.comparisons["DCV"].gain("ANOVA", over="Proposed")
    Interval(mean=..., low=..., high=...)
    """
    own_methods = check_methods(methods, taken=[*IMAGE_NAMES, *IMAGE_NAMES.values()])
    if rounds < 1:
        raise FacesieveError(f"{rounds} rounds are too few: ask for at least 1.")
    dataset = data.recognise(folder, PROTOCOLS)
    mask_set = None if mask_from is None else data.recognise(mask_from, PROTOCOLS)
    protocol = PROTOCOLS[dataset.layout]
    people = read_people(dataset, mask_set)

    fitted = _learn_masks(people, own_methods, seed)
    proposed = fitted[IMAGE_NAMES["proposed"]].estimator
    scorers: dict[str, Scorer] = {name: partial(score_rounds, fitted[name]) for name in fitted}
    scorers[IMAGE_NAMES["random"]] = partial(score_random_halves, seed)
    scorers = {name: scorers[name] for name in (*IMAGE_NAMES.values(), *own_methods)}

    rng = np.random.default_rng(seed)
    splits = [protocol.draw(people.tested, rng) for _ in range(rounds)]
    dimensions = dict(zip(EXTRACTORS, protocol.dimensions, strict=True))
    dcv_only = {"DCV": dimensions["DCV"]}
    first_test = next(iter(splits[0].probes))
    main = _compare(scorers, splits, dimensions, "Comparing selectors")
    grouping = _compare(_groupings(proposed.score_map_, people), splits, dimensions, "Grouping")
    sources = _compare(_mask_sources(proposed.mask_, people), splits, dimensions, "Other masks")
    budgets = _compare(_budgets(proposed.score_map_), splits, dcv_only, "Sweeping the budget")
    occlusion = {}
    if dataset.layout != "ar":  # whose second test has real sunglasses and scarves
        covered = _compare(scorers, occluded_rounds(splits, people.frame, rng), dcv_only, "Covers")
        occlusion = {cover: covered[cover]["DCV"] for cover in COVERS}

    local = fitted[IMAGE_NAMES["local"]].estimator
    toy_draws, toy_claims = toy.over_many_draws(seed)
    results = Results(
        data=dataset.name,
        published_as=protocol.published,
        selected_pixels=int(proposed.support_.sum()),
        percent_of_local_kept=100 * float(proposed.support_[local.support_].mean()),
        psnr=_mean_psnr(people.tested),
        main=main,
        grouping=grouping[first_test],
        mask_sources=sources[first_test],
        budgets=budgets[first_test]["DCV"],
        occlusion=occlusion,
        toy=toy.make_toy(seed),
        toy_draws=toy_draws,
        toy_claims=toy_claims,
    )
    source = f"people of {mask_set.name}" if mask_set else "other people"
    return Study(
        title=f"Choi 2012 on {dataset.name}",
        setup=f"{len(people.tested)} people in {rounds} round(s), "
        f"with masks from {len(people.mask)} {source}. {protocol.setup}",
        figures=results.figures(),
        tables=results.tables(),
        pictures=figures.all_figures(results, proposed, people),
        comparisons=results.comparisons(),
    )


def _learn_masks(people: People, own_methods: Methods, seed: int) -> dict[str, FittedMethod]:
    """Every method, fitted to the mask's people. The caller's come first, to fail early."""
    methods = {**own_methods, **_papers_methods(people.frame)}
    train = pixels(data.joined(people.mask))
    names = track(methods, "Learning the masks", len(methods))
    return {name: FittedMethod.of(name, methods[name], train, seed) for name in names}


def _papers_methods(frame: Frame) -> dict[str, Any]:
    methods = {
        "full": FunctionTransformer(),
        "local": LocalImageSelector(frame.shape, frame.eye_row, frame.eye_gap),
        "sfs": filters.FisherSubspaceSelector(),
        "us": UniformSampler(image_shape=frame.shape),
        "scs": filters.CommonVectorSelector(),
        "fsdd": filters.FSDDSelector(),
        "las": filters.LaplacianScoreSelector(),
        "sefs": filters.SemiFisherSelector(),
        "proposed": DiscriminantPixelSelector(image_shape=frame.shape),
    }
    return {IMAGE_NAMES[key]: method for key, method in methods.items()}


def _groupings(scores: Floats, people: People) -> dict[str, Scorer]:
    """Section 2.3: the best half with each filter, with none, and from filtered photos."""
    half = scores.size // 2
    masks = {name: grouped_mask(scores, half, side) for name, side in _GROUPINGS.items()}
    train = pixels(data.joined(people.mask))
    blurred = ndimage.uniform_filter(train.X.reshape(-1, *SHAPE), (1, 5, 5), mode="nearest")
    ungrouped = DiscriminantPixelSelector(image_shape=SHAPE, grouping=None)
    masks["5×5 box, before"] = ungrouped.fit(blurred.reshape(train.X.shape), train.people).mask_
    return {name: masked(mask) for name, mask in masks.items()}


def _mask_sources(from_dcv: Bools, people: People) -> dict[str, Scorer]:
    """Section 4: the proposed mask from each extractor's directions, after the full face."""
    train = pixels(data.joined(people.mask))
    masks = {IMAGE_NAMES["full"]: np.ones(SHAPE, dtype=bool), "DCV's mask": from_dcv}
    for extractor in (Fisherface(), ERE()):
        selector = DiscriminantPixelSelector(image_shape=SHAPE, extractor=extractor)
        masks[f"{type(extractor).__name__}'s mask"] = selector.fit(train.X, train.people).mask_
    return {name: masked(mask) for name, mask in masks.items()}


def _budgets(scores: Floats) -> dict[str, Scorer]:
    """Fig. 12: the proposed mask at each tenth of the pixels, from all of them down."""
    counts = {f"{percent}%": scores.size * percent // 100 for percent in range(100, 0, -10)}
    return {name: masked(grouped_mask(scores, count, 5)) for name, count in counts.items()}


def _compare(
    scorers: Mapping[str, Scorer], rounds: Sequence[Round], dimensions: Dimensions, activity: str
) -> dict[str, Comparisons]:
    """A comparison for each test and extractor. The first scorer is the baseline."""
    jobs = [partial(scorer, rounds, dimensions) for scorer in scorers.values()]
    outcomes = run_jobs(operator.call, jobs, activity, prefer="threads")
    scored = dict(zip(scorers, outcomes, strict=True))

    def comparison(test: str, extractor: str) -> MethodComparison:
        people = [data.people_of(drawn.probes[test]) for drawn in rounds]
        hits = {name: [each[test, extractor] for each in scored[name]] for name in scored}
        return MethodComparison(people, hits, baseline=next(iter(scorers)))

    return {
        test: {extractor: comparison(test, extractor) for extractor in dimensions}
        for test in rounds[0].probes
    }


def _mean_psnr(albums: list[data.Album]) -> float:
    """Table 2: each person's other photos against their reference photo, without exact copies."""
    ratios = []
    for album in albums:
        images = pixels(album).X
        reference = images[0]
        differs = (images != reference).any(axis=1)
        ratios.append(metrics.psnr(images[differs], reference))
    return float(np.concatenate(ratios).mean())
