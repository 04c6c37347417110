"""The paper's Figs. 1 to 3, and the locations for each pose, on the mean training face."""

from collections.abc import Mapping
from functools import partial

from matplotlib.figure import Figure

from facesieve.arrays import Array, Ints
from facesieve.report.plots import plot_gains, plot_locations
from facesieve.report.tables import Picture
from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.papers.data import crops_of
from facesieve.research.papers.gokberk2003.results import Results
from facesieve.research.papers.gokberk2003.searches import SAMPLINGS, SEARCHES

_WIDE = (10.0, 3.1)


def all_figures(results: Results) -> list[Picture]:
    """Every figure. The locations are those of the first round."""
    face = crops_of(results.rounds[0].train).mean(axis=0)
    pictures = []
    for number, (sampling, name) in enumerate(SAMPLINGS.items(), 1):
        caption = f"Fig. {number}. {name}: held-out choices on the mean training face."
        panels = _search_panels(results, sampling)
        size = _WIDE if len(panels) > 1 else Picture.size
        if panels:
            pictures.append(Picture(caption, partial(draw_panels, face, panels), size))

    caption = "Held-out gains, with their paired 95% intervals."
    pictures.append(Picture(caption, partial(_gains, results.comparisons()["held_out"])))

    for sampling, outcomes in results.poses.items():
        caption = f"{SAMPLINGS[sampling]}: the locations chosen for each pose, on the frontal face."
        panels = {f"Camera {camera}": points for camera, points in outcomes[0].locations.items()}
        pictures.append(Picture(caption, partial(draw_panels, face, panels), _WIDE))
    return pictures


def draw_panels(face: Array, panels: Mapping[str, Ints], figure: Figure) -> None:
    """A row of faces, each with one titled set of locations."""
    axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for ax, (title, locations) in zip(axes, panels.items(), strict=True):
        plot_locations(face, locations, ax)
        ax.set_title(title)


def _search_panels(results: Results, sampling: str) -> dict[str, Ints]:
    panels = {}
    for search in results.searches_run():
        if search.sampling == sampling and search.algorithm != "random":
            first_round = results.searches[search, "held_out"][0]
            title = f"{SEARCHES[search.algorithm]}: {first_round.hits.mean():.1%}"
            panels[title] = first_round.locations
    return panels


def _gains(comparison: MethodComparison, figure: Figure) -> None:
    plot_gains(comparison, ax=figure.subplots())
