"""The plot of a search's score against the size of the subset."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from facesieve.errors import FacesieveError
from facesieve.selection.search_selector import SearchSelector
from facesieve.selection.sizes import standard_error


def plot_search(search: SearchSelector, ax: Axes | None = None, **style: Any) -> Axes:
    """Plot the best score at each size, within a band of one standard error over the folds.

    Parameters
    ----------
    search : fitted search selector
        A `SequentialSelector`, or another of the searches. A ring marks the size that it kept.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is the current axes.
    **style
        Passed to `Axes.plot` for the curve, such as `label` or `color`.

    Returns
    -------
    ax : matplotlib.axes.Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from sklearn.datasets import load_wine
    >>> from facesieve import SequentialSelector, plot_search
    >>> search = SequentialSelector("auto").fit(*load_wine(return_X_y=True))
    >>> plot_search(search, Figure().subplots()).get_xlabel()
    'Columns kept'
    """
    if not isinstance(search, SearchSelector):
        raise FacesieveError(
            f"{type(search).__name__} keeps no score for each size: pass a search, such as a "
            "SequentialSelector."
        )
    check_is_fitted(search)
    ax = ax or pyplot.gca()
    sizes = list(search.scores_)
    errors = [standard_error(search.fold_scores_[size]) for size in sizes]
    colour = plot_band(ax, sizes, list(search.scores_.values()), errors, **style).get_color()
    n_kept = len(search.selected_)
    ax.plot(n_kept, search.score_, "o", color=colour, markersize=11, fillstyle="none")
    single_columns = n_kept == search.support_.sum()
    ax.set_xlabel("Columns kept" if single_columns else "Groups kept")
    ax.set_ylabel("Cross-validated score")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def plot_band(
    ax: Axes, sizes: list[int], scores: list[float], errors: list[float], **style: Any
) -> Line2D:
    """Plot scores within a band of their errors, and give the curve."""
    (curve,) = ax.plot(sizes, scores, ".-", **style)
    lows, highs = np.subtract(scores, errors), np.add(scores, errors)
    ax.fill_between(sizes, lows, highs, color=curve.get_color(), alpha=0.2, linewidth=0)
    return curve
