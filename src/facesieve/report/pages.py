"""Reports as single HTML files that work offline."""

import base64
import io
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from PIL import Image

from facesieve.arrays import Floats, Ints
from facesieve.embedders.samplers import with_opposites
from facesieve.faces.align import Frame
from facesieve.faces.face import crop_of
from facesieve.faces.pose import in_photo
from facesieve.files import replacing, write_file
from facesieve.photos.decode import read_image
from facesieve.photos.sources import PathLike
from facesieve.pipeline import Reading
from facesieve.report import answer, documents, plots, tables
from facesieve.report.records import records_of
from facesieve.report.tables import Picture, Study
from facesieve.research.evaluation.results import Evaluation
from facesieve.research.evaluation.trials import Comparison

_MIN_IN_MEAN = 5  # people; the mean of fewer shows them too plainly
_FACE_SIZE, _CHART_SIZE = (3.0, 3.75), (3.9, 3.1)  # inches, so that a phone need not shrink them
_SMALL_SHARE = 0.15  # of the budget, for the picture of a small choice

# Ellipses, mirrored about the nose: x, y, half width and half height in eye gaps, and a grey.
_SKETCH = (
    (0, 0.2, 9, 9, 0.55),  # the background
    (0, 0.25, 1.05, 1.5, 1),  # the head
    (0.5, -0.28, 0.28, 0.04, 0.3),  # the brows
    (0.5, 0, 0.18, 0.08, 0),  # the eyes
    (0, 0.6, 0.18, 0.05, 0.5),  # the nose
    (0, 1.02, 0.38, 0.06, 0.3),  # the mouth
)
_INK = re.compile(f"(fill|stroke): (#000000|{plots.COLOURS['all']})")
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))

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
        Whether to show the faces that went wrong. Otherwise no individual's face appears.

    Returns
    -------
    list of Path
        The files written.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     files = write_evaluation(evaluation, f"{folder}/report.html")
    """
    summary = evaluation.summary()
    first_split = evaluation.comparisons[0]
    face = _mean_face(evaluation, show_photos)
    score_map = _score_map(face, first_split)
    curves = _curves(evaluation, summary)
    if documents.is_document(path):
        figures = tables.evaluation_tables(summary)
        study = Study("Evaluation", "", summary, figures, [*curves, score_map])
        return documents.write_document(study, records_of(evaluation), path)
    return _write(
        path,
        "evaluation.html",
        summary=summary,
        answer=answer.answer(summary),
        next_steps=answer.next_steps(summary),
        file_counts=answer.file_counts(summary),
        has_pages=any(each.photo.page is not None for each in evaluation.photos),
        headline=tables.headline_table(summary),
        baselines=tables.baseline_table(summary) if tables.has_selected(summary) else None,
        has_locations=len(first_split.candidates) > 1,
        score_map=score_map,
        choices=[_choice(face, first_split, budget) for budget in first_split.locations],
        is_two_sided=first_split.is_two_sided,
        curves=curves,
        crops=_crops_of_mistakes(evaluation) if show_photos else {},
        portraits=_portraits(evaluation) if show_photos else {},
        face_shown=face is first_split.mean_face,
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
    _plot_merit(face, first_split, map_panel.subplots())
    pose_panel.suptitle(f"The best {small_budget} locations follow the pose")
    for ax, cropped in zip(pose_panel.subplots(1, len(poses)), poses, strict=True):
        read = _as_read(first_split.locations[small_budget], first_split)
        places = in_photo(read, crop_of(cropped.face).nodes, face.shape)
        plots.plot_locations(read_image(cropped.photo.source), places[:, ::-1], ax)
    sweep_panel.suptitle("Accuracy at each budget")
    plots.plot_sweep(evaluation, sweep_panel.subplots())
    with replacing(Path(path)) as draft:
        figure.savefig(draft, format=Path(path).suffix[1:] or "png", dpi=100)


def _curves(evaluation: Evaluation, summary: dict[str, Any]) -> list[Picture]:
    curves: dict[str, Callable[[Evaluation, Axes], Axes]] = {}
    if len(summary["sweep"]) > 1:
        curves["Rank-1 at each budget, for each way of choosing the locations."] = plots.plot_sweep
    if summary["strangers"]:
        trade = "A lower threshold names more of your people, and more strangers too."
        curves[trade] = plots.plot_open_set
    curves |= {
        "Cumulative match curve (CMC): how often the right person is among the closest few.": (
            plots.plot_cmc
        ),
        "Receiver operating characteristic (ROC): how many right faces are accepted for each "
        "share of wrong ones. Higher is better.": plots.plot_roc,
        "Detection error trade-off (DET): both errors as the threshold moves. Lower is better.": (
            plots.plot_det
        ),
    }
    return [_single(caption, partial(plot, evaluation)) for caption, plot in curves.items()]


def _score_map(face: Floats, split: Comparison) -> Picture:
    def plot(ax: Axes) -> None:
        _plot_merit(face, split, ax)
        scores = ScalarMappable(ax.images[-1].norm, ax.images[-1].cmap)  # which is opaque
        key = ax.figure.colorbar(scores, ax.inset_axes((0.2, -0.08, 0.6, 0.04)), location="bottom")
        key.set_ticks(scores.get_clim(), labels=["Says little", "Says much"])

    return _single("How much each place says about who someone is.", plot, _FACE_SIZE)


def _plot_merit(face: Floats, split: Comparison, ax: Axes) -> None:
    places = _as_read(split.candidates, split)
    plots.plot_score_map(face, np.resize(split.merit, len(places)), places, ax)


def _as_read(locations: Ints, split: Comparison) -> Ints:
    """The locations, and then any mirror images that are read with them."""
    return with_opposites(locations, split.mean_face.shape[1]) if split.is_two_sided else locations


def _choice(face: Floats, split: Comparison, budget: int) -> Picture:
    locations = split.locations[budget]

    def plot(ax: Axes) -> None:
        plots.plot_locations(face, _as_read(locations, split), ax)
        ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0))

    return _single(f"The {len(locations)} chosen locations", plot, _FACE_SIZE)


def _crops_of_mistakes(evaluation: Evaluation) -> dict[str, str]:
    photos = [mistake.photo for mistake in evaluation.mistakes if mistake.photo.faces]
    return {evaluation.ledger.label(each): _crop_url(each, evaluation.frame) for each in photos}


def _portraits(evaluation: Evaluation) -> dict[str, str]:
    """One crop of each of the most confused people."""
    confused = {name for pair in evaluation.confusions() for name in pair[:2]}
    photos = {each.photo.person: each for each in evaluation.photos if each.faces}
    return {person: _crop_url(photos[person], evaluation.frame) for person in confused}


def _crop_url(photo: Reading, frame: Frame) -> str:
    picture = Image.fromarray(crop_of(photo.face).pixels[: frame.shape[0]])
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()


def _mean_face(evaluation: Evaluation, show_photos: bool) -> Floats:
    """The mean training face, or a sketch if the mean would give away a few individuals."""
    first_split = evaluation.comparisons[0]
    if show_photos or first_split.n_taught >= _MIN_IN_MEAN:
        return first_split.mean_face
    return _sketch(evaluation.frame)


def _sketch(frame: Frame) -> Floats:
    """Nobody's face, with its eyes where the frame has them."""
    left, right = frame.eyes
    (middle, eye_row), gap = (left + right) / 2, right[0] - left[0]
    rows, columns = np.indices(frame.shape)
    across, down = np.abs(columns - middle) / gap, (rows - eye_row) / gap
    sketch = np.zeros(frame.shape)
    for x, y, half_width, half_height, grey in _SKETCH:
        radius = np.hypot((across - x) / half_width, (down - y) / half_height)
        cover = np.clip((1 - radius) * min(half_width, half_height) * gap + 0.5, 0, 1)
        sketch += cover * (grey - sketch)
    return sketch


def _single(
    caption: str, plot: Callable[[Axes], object], size: tuple[float, float] = _CHART_SIZE
) -> Picture:
    return Picture(caption, lambda figure: plot(figure.subplots()), size)


def _render(picture: Picture) -> str:
    """The picture as SVG with real text, whose ink follows the page's theme."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": picture.caption}):
        figure = documents.drawn(picture)
        figure.savefig(text, format="svg", dpi=120, transparent=True, metadata=_NO_METADATA)
    svg = _INK.sub(r"\1: currentColor", text.getvalue())
    return svg[svg.index("<svg") :]


def _write(path: PathLike, template: str, **values: Any) -> list[Path]:
    page = _TEMPLATES.get_template(template).render(values)
    write_file(page.encode(errors="backslashreplace"), Path(path))
    return [Path(path)]


_TEMPLATES.globals["render"] = _render
