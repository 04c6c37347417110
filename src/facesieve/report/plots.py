"""Matplotlib plots. Each draws on `ax`, by default the current axes, and returns it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from scipy import interpolate, ndimage

from facesieve import metrics
from facesieve.arrays import Array, Floats, Ints
from facesieve.report.tables import METHOD_NAMES
from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.evaluation.results import Evaluation

COLOURS = {"learned": "#d1490f", "all": "#444444", "grid": "#2f80c8", "random": "#8a8f98"}
_LINES = {"learned": "o-", "all": ":", "grid": "s--", "random": "^-."}
_MODEL, _EVERY_THRESHOLD = "This model", "At each threshold"
_HIGHLIGHT = (1.0, 0.42, 0.12)
_MAX_DOTS = 400  # more would hide the face
_MAX_RANK = 20
_MAX_TICKS = 5  # which a phone has room for
_LEAST_RATE = 0.01  # percent; where a logarithmic axis starts


def plot_locations(face: Array, locations: Array, ax: Axes | None = None) -> Axes:
    """Show locations on a face: as dots if they are few, and as a tint if they are many.

    Parameters
    ----------
    face : array of shape (height, width)
    locations : array of shape (k, 2)
        As (row, col). For a mask, pass `np.argwhere(mask)`.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = plot_locations(np.eye(40), np.array([[10, 12], [10, 28]]), ax=Figure().subplots())
    """
    ax = _show_face(ax, face)
    rows, cols = locations.T
    label = "A chosen location"
    if len(locations) <= _MAX_DOTS:
        area = np.clip(3500 / len(locations), 10, 70)
        ax.scatter(
            cols, rows, area, color=_HIGHLIGHT, edgecolors="white", linewidths=0.7, label=label
        )
    else:
        tint = np.zeros((*face.shape, 4))
        tint[rows, cols] = (*_HIGHLIGHT, 0.5)
        ax.imshow(tint, interpolation="nearest")
        ax.scatter([], [], marker="s", color=_HIGHLIGHT, alpha=0.5, label=label)  # for a legend
    return ax


def plot_score_map(
    face: Array, scores: Floats, locations: Ints | None = None, ax: Axes | None = None
) -> Axes:
    """Show scores over a face, brighter where they are higher.

    Parameters
    ----------
    face : array of shape (height, width)
    scores : array of shape (height, width) or (k,)
        A map, or one score for each location.
    locations : array of shape (k, 2), optional
        As (row, col).
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> scores, locations = np.array([0.2, 0.9]), np.array([[10, 12], [30, 28]])
    >>> ax = plot_score_map(np.eye(40), scores, locations, ax=Figure().subplots())
    """
    ax = _show_face(ax, face)
    if locations is not None:
        pixels = tuple(np.indices(face.shape))
        tiles = interpolate.griddata(locations, scores, pixels, method="nearest")
        tile_side = np.sqrt(face.size / len(locations))
        scores = ndimage.gaussian_filter(tiles, 0.4 * (tile_side - 1))
    ax.imshow(scores, cmap="inferno", alpha=0.62, interpolation="gaussian")
    return ax


def plot_cmc(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Plot how often the right person is among the closest few.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` returned.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = plot_cmc(evaluation, ax=Figure().subplots())
    """
    ax = chart(ax, "Closest people considered (rank)", "Right person among them (%)")
    n_ranks = min(_MAX_RANK, len(evaluation.assessments[0].people))
    rates = 100 * metrics.cmc(evaluation.ranks, n_ranks)
    ranks = np.arange(1, n_ranks + 1)
    ax.plot(ranks, rates, "o-", color=COLOURS["learned"], markersize=4, clip_on=False, label=_MODEL)
    ax.set_ylim(min(95, rates[0] - 1), 100)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_roc(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Plot true matches against false ones, for a face against one person.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` returned.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = plot_roc(evaluation, ax=Figure().subplots())
    """
    ax = chart(ax, "False matches (%)", "True matches (%)", log_x=True)
    false_match, false_non_match = 100 * np.array(metrics.det_curve(*evaluation.pair_scores()))
    true_match = 100 - false_non_match
    ax.plot(false_match, true_match, color=COLOURS["learned"], label=_EVERY_THRESHOLD)
    lowest_in_view = true_match[false_match >= _LEAST_RATE].min(initial=90)
    ax.set(xlim=(_LEAST_RATE, 100), ylim=(lowest_in_view - 1, 100.5))
    ax.legend(frameon=False, loc="best")
    return ax


def plot_det(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Plot both error rates, and where they are equal. Rates below 0.01% lie on the axes.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` returned.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = plot_det(evaluation, ax=Figure().subplots())
    """
    ax = chart(ax, "False matches (%)", "False non-matches (%)", log_x=True)
    genuine, impostor = evaluation.pair_scores()
    rates = 100 * np.array(metrics.det_curve(genuine, impostor))
    false_match, false_non_match = np.maximum(rates, _LEAST_RATE)
    ax.plot(
        false_match,
        false_non_match,
        color=COLOURS["learned"],
        clip_on=False,
        label=_EVERY_THRESHOLD,
    )

    equal_rate = 100 * metrics.equal_error_rate(genuine, impostor)
    shown = max(equal_rate, _LEAST_RATE)
    label = f"Equal error rate {equal_rate:.1f}%"
    ax.plot(shown, shown, "o", color=COLOURS["all"], label=label, clip_on=False)

    ax.set(yscale="log", xlim=(_LEAST_RATE, 100), ylim=(_LEAST_RATE, 100))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.legend(frameon=False, loc="best")
    return ax


def plot_open_set(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Plot people rightly named against strangers wrongly named, as the threshold moves.

    The evaluation must have had strangers.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` returned.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = plot_open_set(evaluation, ax=Figure().subplots())
    """
    ax = chart(ax, "Strangers named (%)", "Rightly named (%)")
    members, strangers = evaluation.open_set_margins()
    strangers_named, members_missed = metrics.det_curve(members, strangers)
    ax.plot(
        100 * strangers_named,
        100 * (1 - members_missed),
        color=COLOURS["learned"],
        label=_EVERY_THRESHOLD,
    )

    x = 100 * float(np.mean(strangers > 0))
    y = 100 * float(np.mean(members > 0))
    ax.plot(x, y, "o", color=COLOURS["all"], label="The model's threshold")
    ax.set_xlim(-0.5, max(20, 1.2 * x))
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_sweep(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Plot held-out rank-1 at each budget, beside the baselines.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` returned.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = plot_sweep(evaluation, ax=Figure().subplots())
    """
    ax = chart(ax, "Locations", "Rank-1 (%)", log_x=True)
    budgets = list(evaluation.comparisons[0].hits)
    for method, name in METHOD_NAMES.items():
        rates = [100 * evaluation.hits(budget, method).mean() for budget in budgets]
        (line,) = ax.plot(budgets, rates, _LINES[method], label=name, markersize=4)
        line.set(color=COLOURS[method], zorder=3 if method == "learned" else 2)
    ax.set_ylim(top=min(ax.get_ylim()[1], 100.5))
    ax.xaxis.set_major_locator(FixedLocator(budgets, nbins=_MAX_TICKS))
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_rounds(comparison: MethodComparison, ax: Axes | None = None) -> Axes:
    """Plot each method's rank-1, with a faint dot for each round.

    Parameters
    ----------
    comparison : MethodComparison
        Such as one of a study's `comparisons`.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> hits = {"all": [np.array([1, 0, 1, 0])], "mine": [np.array([1, 1, 1, 0])]}
    >>> comparison = MethodComparison([np.arange(4)], hits, baseline="all")
    >>> ax = plot_rounds(comparison, ax=Figure().subplots())
    """
    names = list(comparison.hits)
    ax = _method_chart(ax, "Rank-1 (%)", names)
    for row, name in enumerate(names):
        rates = comparison.rounds(name)
        ax.scatter(rates, np.full(len(rates), row), 14, COLOURS["random"], alpha=0.5, linewidths=0)
    means = [comparison.rank1(name) for name in names]
    ax.plot(means, range(len(names)), "D", color=COLOURS["learned"], markersize=5)
    _key_above(ax, {"One round": ("o", "random"), "Mean": ("D", "learned")})
    return ax


def plot_gains(
    comparison: MethodComparison, over: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot each method's gain over one of them, with its paired 95% interval.

    A gain whose interval holds zero is grey.

    Parameters
    ----------
    comparison : MethodComparison
        Such as one of a study's `comparisons`.
    over : str, optional
        The method to measure from. The default is the comparison's baseline.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> hits = {"all": [np.array([1, 0, 1, 0])], "mine": [np.array([1, 1, 1, 0])]}
    >>> comparison = MethodComparison([np.arange(4)], hits, baseline="all")
    >>> ax = plot_gains(comparison, ax=Figure().subplots())
    """
    over = comparison.baseline if over is None else over
    gains = {name: comparison.gain(name, over) for name in comparison.hits if name != over}
    ax = _method_chart(ax, f'Gain over "{over}" (points)', list(gains))
    ax.axvline(0, color=COLOURS["all"], linewidth=1)
    for row, gain in enumerate(gains.values()):
        colour = COLOURS["random" if gain.low <= 0 <= gain.high else "learned"]
        ax.hlines(row, gain.low, gain.high, colour)
        ax.plot(gain.mean, row, "o", color=colour, markersize=5)
    _key_above(ax, {"95% interval": ("o-", "learned"), "May be chance": ("o-", "random")})
    return ax


def chart(ax: Axes | None, x: str, y: str, log_x: bool = False) -> Axes:
    """Labelled axes in the style of these plots."""
    ax = _axes(ax)
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    if log_x:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    return ax


def _method_chart(ax: Axes | None, x: str, names: list[str]) -> Axes:
    """A chart with a row for each method, the first on top."""
    ax = chart(ax, x, "")
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)
    return ax


def _key_above(ax: Axes, marks: dict[str, tuple[str, str]]) -> None:
    """A key in one line, from each label's format and colour."""
    for label, (style, colour) in marks.items():
        ax.plot([], [], style, color=COLOURS[colour], markersize=5, label=label)
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))


def _show_face(ax: Axes | None, face: Array) -> Axes:
    ax = _axes(ax)
    ax.imshow(face, cmap="gray", interpolation="bicubic")
    ax.set_axis_off()
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()
