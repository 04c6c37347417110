"""Reports as single HTML files that work offline."""

import base64
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from facesieve.arrays import Floats
from facesieve.evaluation import Evaluation
from facesieve.photos.sources import PathLike
from facesieve.report import plots, tables
from facesieve.report.tables import Picture, Study

_MIN_IN_MEAN = 5  # people; the mean of fewer shows them too plainly
_FACE_SIZE = (3.0, 3.45)

_TEMPLATES = Environment(
    loader=PackageLoader("facesieve.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def write_evaluation(evaluation: Evaluation, path: PathLike, show_photos: bool = False) -> None:
    """The page of an evaluation. It shows no individual's face unless `show_photos` is set."""
    summary, first, face = (
        evaluation.summary(),
        evaluation.comparisons[0],
        _mean_face(evaluation, show_photos),
    )
    curves = {
        "Held-out accuracy at each budget.": plots.plot_sweep if len(first.hits) > 1 else None,
        "Naming people while turning strangers away.": plots.plot_open_set
        if summary["strangers"]
        else None,
        "CMC: how often the right person is among the closest few.": plots.plot_cmc,
        "ROC: a face against one person.": plots.plot_roc,
        "DET: both errors of that comparison.": plots.plot_det,
    }
    confused = (
        {name for pair in evaluation.confusions() for name in pair[:2]} if show_photos else set()
    )
    crops = {
        r.photo.person: r.cuts[0].crop
        for r in evaluation.readings
        if r.photo.person in confused and r.cuts
    }
    _write(
        path,
        "evaluation.html",
        summary=summary,
        headline=tables.headline_table(summary),
        baselines=tables.baseline_table(summary),
        score_map=_single(
            "", partial(plots.plot_score_map, face, first.merit, first.candidates), _FACE_SIZE
        ),
        choices=[
            _single("", partial(plots.plot_locations, face, k), _FACE_SIZE)
            for k in first.locations.values()
        ],
        curves=[
            _single(caption, partial(plot, evaluation)) for caption, plot in curves.items() if plot
        ],
        portraits={
            person: _data_url(partial(Image.fromarray(crop).save, format="png"))
            for person, crop in crops.items()
        },
        face_shown=bool(np.ptp(face)),
    )


def write_study(study: Study, path: PathLike) -> None:
    """The page of a reproduced paper."""
    _write(path, "study.html", study=study)


def write_selection(evaluation: Evaluation, path: PathLike) -> None:
    """One picture: the score map, a small and the full choice of locations, and the sweep."""
    first, face = evaluation.comparisons[0], _mean_face(evaluation, False)
    figure = Figure(figsize=(11, 3.1), layout="constrained")
    axes = figure.subplots(1, 4, width_ratios=(1, 1, 1, 1.6))
    plots.plot_score_map(face, first.merit, first.candidates, axes[0]).set_title(
        "Where identity lies"
    )
    small = min(first.locations, key=lambda budget: abs(budget - 0.15 * evaluation.budget))
    for ax, budget in zip(axes[1:3], (small, evaluation.budget), strict=True):
        rate = 100 * evaluation.hits(budget, "learned").mean()
        plots.plot_locations(face, first.locations[budget], ax).set_title(
            f"{budget} locations: {rate:.1f}%"
        )
    plots.plot_sweep(evaluation, axes[3])
    figure.savefig(Path(path), dpi=100, bbox_inches="tight")


def _mean_face(evaluation: Evaluation, show_photos: bool) -> Floats:
    first = evaluation.comparisons[0]
    return (
        first.mean_face
        if show_photos or first.n_taught >= _MIN_IN_MEAN
        else np.zeros_like(first.mean_face)
    )


def _single(
    caption: str, plot: Callable[[Axes], object], size: tuple[float, float] = Picture.size
) -> Picture:
    return Picture(caption, lambda figure: plot(figure.subplots()), size)


def _render(picture: Picture) -> str:
    figure = Figure(figsize=picture.size, layout="constrained")
    picture.draw(figure)
    return _data_url(partial(figure.savefig, format="png", dpi=150))


def _data_url(save: Callable[[io.BytesIO], object]) -> str:
    save(buffer := io.BytesIO())
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _write(path: PathLike, template: str, **values: Any) -> None:
    page = _TEMPLATES.get_template(template).render(values)
    Path(path).write_text(page, encoding="utf-8", errors="backslashreplace")


_TEMPLATES.globals["render"] = _render
