"""Reports as single HTML files that work offline."""

import base64
import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from facesieve.arrays import Floats
from facesieve.faces.face import crop_of
from facesieve.faces.pose import in_photo
from facesieve.files import replacing, write_file
from facesieve.photos.decode import read_image
from facesieve.photos.sources import PathLike
from facesieve.pipeline import Reading
from facesieve.report import documents, plots, tables
from facesieve.report.records import records_of
from facesieve.report.tables import Picture, Study
from facesieve.research.evaluation.results import Evaluation

_MIN_IN_MEAN = 5  # people; the mean of fewer shows them too plainly
_FACE_SIZE = (3.0, 3.45)
_SMALL_SHARE = 0.15  # of the budget, for the picture of a small choice

_TEMPLATES = Environment(
    loader=PackageLoader("facesieve.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def write_evaluation(
    evaluation: Evaluation, path: PathLike, show_photos: bool = False
) -> list[Path]:
    """Write the page of an evaluation.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` returned.
    path : path
        The file to write. Its suffix picks the format, as for `write_study`.
    show_photos : bool, default False
        Whether to show the most confused people. Otherwise no individual's face appears.

    Returns
    -------
    list of Path
        The files written.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from facesieve.datasets import fetch_orl
    >>> from facesieve.evaluation import evaluate
    >>> orl = fetch_orl()
    >>> evaluation = evaluate(orl.images[:40:3], orl.target[:40:3], align="none", splits=1)
    >>> with TemporaryDirectory() as folder:
    ...     files = write_evaluation(evaluation, f"{folder}/report.html")
    """
    summary = evaluation.summary()
    first_split = evaluation.comparisons[0]
    face = _mean_face(evaluation, show_photos)
    score_map = partial(plots.plot_score_map, face, first_split.merit, first_split.candidates)
    choices = [
        partial(plots.plot_locations, face, locations)
        for locations in first_split.locations.values()
    ]
    if documents.is_document(path):
        pictures = [
            *_curves(evaluation, summary),
            _single("Where identity lies.", score_map, _FACE_SIZE),
        ]
        study = Study("Evaluation", "", summary, tables.evaluation_tables(summary), pictures)
        return documents.write_document(study, records_of(evaluation), path)
    return _write(
        path,
        "evaluation.html",
        summary=summary,
        headline=tables.headline_table(summary),
        baselines=tables.baseline_table(summary),
        score_map=_single("", score_map, _FACE_SIZE),
        choices=[_single("", choice, _FACE_SIZE) for choice in choices],
        curves=_curves(evaluation, summary),
        portraits=_portraits(evaluation) if show_photos else {},
        face_shown=bool(np.ptp(face)),
    )


def write_study(study: Study, path: PathLike) -> list[Path]:
    """Write a reproduced paper's tables and figures.

    Parameters
    ----------
    study : Study
        What `reproduce` returned.
    path : path
        The file to write: an HTML page, unless it ends in .pdf, .csv, .tex, .svg or .png. The last
        two hold one figure each, so several are numbered, as in x-1.svg.

    Returns
    -------
    list of Path
        The files written.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> table = tables.Table("Rank-1", ["Method", "Percent"], [["Mine", "97.0"]])
    >>> study = Study("My study", "Ten rounds.", figures={}, tables=[table], pictures=[])
    >>> with TemporaryDirectory() as folder:
    ...     files = write_study(study, f"{folder}/study.html")
    """
    if documents.is_document(path):
        return documents.write_document(study, records_of(study), path)
    return _write(path, "study.html", study=study)


def write_selection(evaluation: Evaluation, poses: Sequence[Reading], path: PathLike) -> None:
    """Draw the idea in one picture: where identity lies, and what reading only there gives.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` returned, with several budgets.
    poses : sequence of Reading
        A few of `evaluation.photos`, on which a small choice of locations is shown.
    path : path
        The image file to write.

    Examples
    --------
    >>> from facesieve.evaluation import evaluate
    >>> evaluation = evaluate(orl.images[:40:3], orl.target[:40:3], splits=1, budgets=[25])
    >>> write_selection(evaluation, evaluation.photos[:3], model_path.with_name("idea.png"))
    """
    first_split = evaluation.comparisons[0]
    face = _mean_face(evaluation, show_photos=False)
    wanted = _SMALL_SHARE * evaluation.budget
    small_budget = min(first_split.locations, key=lambda budget: abs(budget - wanted))
    figure = Figure(figsize=(12.5, 2.85), layout="constrained")
    columns = figure.add_gridspec(1, 3, width_ratios=(1.1, len(poses), 2.4))
    map_panel, pose_panel, sweep_panel = (figure.add_subfigure(columns[n]) for n in range(3))

    map_panel.suptitle("Where identity lies")
    plots.plot_score_map(face, first_split.merit, first_split.candidates, map_panel.subplots())
    pose_panel.suptitle(f"The best {small_budget} locations follow the pose")
    for ax, cropped in zip(pose_panel.subplots(1, len(poses)), poses, strict=True):
        places = in_photo(
            first_split.locations[small_budget], crop_of(cropped.face).nodes, face.shape
        )
        plots.plot_locations(read_image(cropped.photo.source), places[:, ::-1], ax)
    sweep_panel.suptitle("Accuracy at each budget")
    plots.plot_sweep(evaluation, sweep_panel.subplots())
    with replacing(Path(path)) as draft:
        figure.savefig(draft, format=Path(path).suffix[1:] or "png", dpi=100)


def _curves(evaluation: Evaluation, summary: dict[str, Any]) -> list[Picture]:
    curves: dict[str, Callable[[Evaluation, Axes], Axes]] = {}
    if len(summary["sweep"]) > 1:
        curves["Held-out accuracy at each budget."] = plots.plot_sweep
    if summary["strangers"]:
        curves["Naming people while turning strangers away."] = plots.plot_open_set
    curves["CMC: how often the right person is among the closest few."] = plots.plot_cmc
    curves["ROC: a face against one person."] = plots.plot_roc
    curves["DET: both errors of that comparison."] = plots.plot_det
    return [_single(caption, partial(plot, evaluation)) for caption, plot in curves.items()]


def _portraits(evaluation: Evaluation) -> dict[str, str]:
    """One crop of each of the most confused people, as a data URL."""
    confused = {name for pair in evaluation.confusions() for name in pair[:2]}
    height = len(evaluation.comparisons[0].mean_face)
    crops = {
        cropped.photo.person: crop_of(cropped.face).pixels[:height]
        for cropped in evaluation.photos
        if cropped.photo.person in confused and cropped.faces
    }
    return {
        person: _data_url(partial(Image.fromarray(crop).save, format="png"))
        for person, crop in crops.items()
    }


def _mean_face(evaluation: Evaluation, show_photos: bool) -> Floats:
    """The mean training face, or a blank if it would give away a few individuals."""
    first_split = evaluation.comparisons[0]
    if show_photos or first_split.n_taught >= _MIN_IN_MEAN:
        return first_split.mean_face
    return np.zeros_like(first_split.mean_face)


def _single(
    caption: str, plot: Callable[[Axes], object], size: tuple[float, float] = Picture.size
) -> Picture:
    return Picture(caption, lambda figure: plot(figure.subplots()), size)


def _render(picture: Picture) -> str:
    return _data_url(partial(documents.drawn(picture).savefig, format="png", dpi=150))


def _data_url(save: Callable[[io.BytesIO], object]) -> str:
    buffer = io.BytesIO()
    save(buffer)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _write(path: PathLike, template: str, **values: Any) -> list[Path]:
    page = _TEMPLATES.get_template(template).render(values)
    write_file(page.encode(errors="backslashreplace"), Path(path))
    return [Path(path)]


_TEMPLATES.globals["render"] = _render
