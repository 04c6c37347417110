"""Fitting the rule's weights and its threshold to the development photos.

The fit names as many of the goals' members as it can, while no cell's strangers are named more
often than their group allows. A trial near the threshold counts in part, which makes both smooth.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit

from facesieve.matching.calibration import Calibration
from facesieve.matching.normaliser import Normaliser

TERMS = ("cohort_weight", "condition_weight", "gallery_weight", "sitting_weight")
WEIGHTS = (*TERMS, "usual_density", "condition_slack", "assumed_likeness")
TAIL = ("tail_start", "tail_slope", "lone_margin")
START = {name: getattr(Normaliser, name) for name in WEIGHTS}
START |= {"sitting_weight": 0, "tail_start": 0, "tail_slope": 0.5, "lone_margin": 2}
BOUNDS = {"tail_start": (-20, 20), "tail_slope": (0.2, 2), "assumed_likeness": (0.05, 1)}
FEWEST_NAMED = 10  # strangers that a cell is allowed at a rate, for it to count
SOFTNESS = 0.08  # spreads


def with_numbers(calibration, numbers, widening=1):
    weights = {name: float(numbers[name]) for name in WEIGHTS}
    rule = replace(calibration.rule, spread=widening * calibration.rule.spread, **weights)
    return replace(calibration, rule=rule, **{name: float(numbers[name]) for name in TAIL})


def shares_named(calibration, trials, rates):
    scores, softness = trials.scores(calibration.rule), SOFTNESS * calibration.rule.spread
    thresholds = [calibration.threshold(trials.n_people, rate) for rate in rates]
    widths = [softness * (1 - each**2) + 1e-9 for each in thresholds]  # scores crowd towards 1
    return [
        expit((scores - x) / w).mean(dtype=float) for x, w in zip(thresholds, widths, strict=True)
    ]


def goals_named(numbers, cells):
    goals = [cell for cell in cells if cell.is_goal]
    rates = [Calibration.false_match_rate]
    return np.mean(
        [shares_named(with_numbers(x.calibration, numbers), x.members, rates) for x in goals]
    )


def slacks(numbers, cells, widening=1):
    """For each cell and rate, the log of how many times more strangers could be named."""
    ratios = []
    for cell in cells:
        strangers, allowed = cell.strangers, cell.group.allowed
        rates = [x for x in cell.group.rates if allowed * x * strangers.count >= FEWEST_NAMED]
        named = shares_named(with_numbers(cell.calibration, numbers, widening), strangers, rates)
        ratios += [allowed * rate / (x + 1e-9) for rate, x in zip(rates, named, strict=True)]
    return np.log(ratios)


def just_held(numbers, cells):
    """The numbers, with the lowest threshold that holds every cell."""

    def slack(start):
        return slacks(numbers | {"tail_start": start}, cells).min()

    return numbers | {"tail_start": brentq(slack, *BOUNDS["tail_start"], xtol=1e-3)}


def fitted(cells, without=None):
    """The rule's numbers by name, with one of the `TERMS` at 0 if it is named."""
    start = just_held(START | ({without: 0} if without else {}), cells)
    free = [name for name in start if name != without]

    def at(point):
        return start | dict(zip(free, point.tolist(), strict=True))

    for boldness in (5, 0.5):  # a long first step can land where nothing changes any more
        best = minimize(
            lambda point, by=boldness: -by * np.log(goals_named(at(point), cells) + 1e-3),
            [start[name] for name in free],
            method="SLSQP",
            bounds=[BOUNDS.get(name, (0, 20)) for name in free],
            constraints={"type": "ineq", "fun": lambda point: slacks(at(point), cells)},
            options={"eps": 1e-3, "ftol": 4e-4 * boldness, "maxiter": 30},
        )
        if abs(slacks(at(best.x), cells).min()) < 1:
            return just_held(at(best.x), cells)
    raise RuntimeError(f"The fit ended far from the allowed rates: {best.message}")


def least_widening(numbers, cells):
    """The factor on the spread at which the numbers hold in these cells too."""
    return brentq(lambda factor: slacks(numbers, cells, factor).min(), 0.5, 4, xtol=1e-3)


def report(numbers, cells):
    print({name: round(number, 3) for name, number in numbers.items()})
    binding = {cell.label for cell in cells if (slacks(numbers, [cell]) < 0.03).any()}
    print("Bound by", "; ".join(sorted(binding)))
    print(f"Members named: {100 * goals_named(numbers, cells):.1f}%", flush=True)


def report_terms(cells):
    """Print what each term is worth."""
    for term in TERMS:
        named = goals_named(fitted(cells, without=term), cells)
        print(f"Fitted with no {term}: {100 * named:.1f}%", flush=True)
