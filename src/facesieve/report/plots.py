"""Matplotlib plots. Each draws on `ax`, by default the current axes, and returns it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter
from scipy import interpolate, ndimage

from facesieve import metrics
from facesieve.arrays import Array, Floats, Ints
from facesieve.evaluation import Evaluation
from facesieve.report.tables import METHOD_NAMES

COLOURS = {"learned": "#d1490f", "all": "#444444", "grid": "#1f6fb2", "random": "#8a8f98"}
_LINES = {"learned": "o-", "all": ":", "grid": "s--", "random": "^-."}
_MAX_DOTS = 400


def plot_locations(face: Array, locations: Ints, ax: Axes | None = None) -> Axes:
    """Locations (k, 2), as (row, col), on a face (h, w): as dots if they are few, and as a tint if many."""
    ax = _picture(ax, face)
    if len(locations) <= _MAX_DOTS:
        size = np.clip(3500 / len(locations), 10, 70)
        ax.scatter(
            locations[:, 1], locations[:, 0], size, "#ff6a1f", edgecolors="white", linewidths=0.7
        )
    else:
        tint = np.zeros((*face.shape, 4))
        tint[locations[:, 0], locations[:, 1]] = (1, 0.42, 0.12, 0.5)
        ax.imshow(tint, interpolation="nearest")
    return ax


def plot_score_map(
    face: Array, scores: Floats, locations: Ints | None = None, ax: Axes | None = None
) -> Axes:
    """Scores over a face (h, w), brighter where higher: a map (h, w), or one score for each location."""
    ax = _picture(ax, face)
    if locations is not None:
        tiles = interpolate.griddata(
            locations, scores, tuple(np.indices(face.shape)), method="nearest"
        )
        scores = ndimage.gaussian_filter(tiles, 0.4 * np.sqrt(face.size / len(locations)) - 0.4)
    ax.imshow(scores, cmap="inferno", alpha=0.62, interpolation="gaussian")
    return ax


def plot_cmc(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """How often the right person is among the closest few."""
    ax = chart(ax, "Rank", "Found by this rank (%)")
    rates = 100 * metrics.cmc(evaluation.ranks, min(20, len(evaluation.assessments[0].people)))
    ax.plot(
        np.arange(1, len(rates) + 1),
        rates,
        "o-",
        color=COLOURS["learned"],
        markersize=4,
        clip_on=False,
    )
    ax.set_ylim(min(95, rates[0] - 1), 100)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def plot_roc(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """True matches against false ones, for a face against one person."""
    ax = chart(ax, "False matches (%)", "True matches (%)", log_x=True)
    false_match, false_non_match = metrics.det_curve(*evaluation.pair_scores())
    ax.plot(100 * false_match, 100 * (1 - false_non_match), color=COLOURS["learned"])
    ax.set_xlim(0.01, 100)
    ax.set_ylim(min(90, 100 * (1 - false_non_match[false_match >= 1e-4].max(initial=0))) - 1, 100.5)
    return ax


def plot_det(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Both error rates, with the point where they are equal. Rates below 0.01% lie on the axes."""
    ax = chart(ax, "False matches (%)", "False non-matches (%)", log_x=True)
    scores = evaluation.pair_scores()
    equal = 100 * metrics.equal_error_rate(*scores)
    ax.plot(
        *np.maximum(100 * np.array(metrics.det_curve(*scores)), 0.01),
        color=COLOURS["learned"],
        clip_on=False,
    )
    ax.plot(
        *[max(equal, 0.01)] * 2,
        "o",
        color=COLOURS["all"],
        label=f"Equal error rate {equal:.1f}%",
        clip_on=False,
    )
    ax.set(yscale="log", xlim=(0.01, 100), ylim=(0.01, 100))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.legend(frameon=False, loc="upper right")
    return ax


def plot_open_set(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """People rightly named against strangers wrongly named, as the threshold moves. It needs strangers."""
    ax = chart(ax, "Strangers named (%)", "Rightly named (%)")
    right, wrong = evaluation.open_set_margins()
    named, missed = metrics.det_curve(right, wrong)
    ax.plot(100 * named, 100 * (1 - missed), color=COLOURS["learned"])
    own = 100 * np.mean(wrong > 0), 100 * np.mean(right > 0)
    ax.plot(*own, "o", color=COLOURS["all"], label="The model's threshold")
    ax.set_xlim(-0.5, max(20, 1.2 * float(own[0])))
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_sweep(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Held-out rank-1 at each budget, beside the baselines."""
    ax = chart(ax, "Locations", "Rank-1 on held-out photos (%)", log_x=True)
    budgets = list(evaluation.comparisons[0].hits)
    for method, name in METHOD_NAMES.items():
        rates = [100 * evaluation.hits(budget, method).mean() for budget in budgets]
        order = 3 if method == "learned" else 2
        ax.plot(
            budgets,
            rates,
            _LINES[method],
            color=COLOURS[method],
            label=name,
            markersize=4,
            zorder=order,
        )
    ax.set_xticks(budgets)
    ax.legend(frameon=False, loc="lower right")
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def _picture(ax: Axes | None, face: Array) -> Axes:
    ax = _axes(ax)
    ax.imshow(face, cmap="gray", interpolation="bicubic")
    ax.set_axis_off()
    return ax


def chart(ax: Axes | None, x: str, y: str, log_x: bool = False) -> Axes:
    """Labelled axes in the style of these plots."""
    ax = _axes(ax)
    ax.set(xlabel=x, ylabel=y)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    if log_x:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    return ax
