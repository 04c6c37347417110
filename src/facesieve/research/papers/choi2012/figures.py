"""The paper's Figs. 3 to 12, drawn from our own run."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facesieve.arrays import Array, Bools, Floats
from facesieve.faces.align import Frame
from facesieve.report.plots import COLOURS, chart, plot_gains, plot_locations, plot_rounds
from facesieve.report.tables import Picture
from facesieve.research.papers.choi2012 import toy
from facesieve.research.papers.choi2012.occlusion import COVERS
from facesieve.research.papers.choi2012.protocols import SHAPE, People
from facesieve.research.papers.choi2012.results import Results
from facesieve.research.papers.choi2012.scoring import pixels
from facesieve.research.papers.data import Album, crops_of, joined
from facesieve.selection.discriminant import (
    DiscriminantPixelSelector,
    direction_masks,
    grouped_mask,
)
from facesieve.selection.fixed import LocalImageSelector

_WIDE = (10.0, 3.0)
_STRIP = (10.0, 2.3)


def all_figures(
    results: Results, selector: DiscriminantPixelSelector, people: People
) -> list[Picture]:
    """Every figure, for the proposed `selector`. Of the data sets, only ORL shows individuals."""
    extractor = selector.extractor_
    faces = {"Mean face": _mean_face(people.tested)}
    if results.data == "ORL":
        faces |= {f"Person {album[0].person}": album[0].crop for album in people.tested[:3]}
    return [
        Picture(
            "Fig. 3. Each pixel's mean weight, with one standard deviation.",
            partial(_weights, extractor.components_),
        ),
        Picture("Fig. 5. The eigenvalues.", partial(_eigenvalues, extractor.eigenvalues_)),
        Picture(
            "Fig. 4. The masks of the first directions. White pixels are kept.",
            partial(_direction_masks, extractor.components_),
            _WIDE,
        ),
        Picture(
            "Fig. 6. The merged mask as the budget grows, and after grouping.",
            partial(_merged_masks, selector.score_map_),
            _STRIP,
        ),
        Picture(
            "Fig. 7. The first two directions' weights, before and after the mask.",
            partial(_histograms, extractor.components_, selector.support_),
            _WIDE,
        ),
        Picture(
            "Fig. 8. The toy example, without noise and with it.",
            partial(_toy_images, results.toy),
            (10, 1.6),
        ),
        Picture(
            "Fig. 9. The toy samples on their first two principal axes.",
            partial(_toy_scatter, results.toy),
            _WIDE,
        ),
        Picture(
            "Fig. 10. The local image lies inside the white lines. Beside it, the painted covers.",
            partial(_local_images, faces, people.frame),
            _STRIP,
        ),
        Picture(
            "Fig. 11. The mask used, and one from the tested people, which is only drawn. "
            "Each lies on the mean face of its people.",
            partial(_masks_on_faces, selector.mask_, people),
        ),
        Picture(
            "Fig. 12. Each budget's gain over all pixels with DCV, and its paired 95% interval.",
            partial(_sweep, results),
        ),
        Picture(
            "Rank-1 with DCV in each round, and the gains with their paired 95% intervals.",
            partial(_methods, results),
            (10, 3.6),
        ),
    ]


def _mean_face(albums: list[Album]) -> Array:
    return np.asarray(crops_of(joined(albums)).mean(axis=0).astype(np.uint8))


def _show(images: Mapping[str, Array], figure: Figure) -> list[Axes]:
    axes = list(figure.subplots(1, len(images), squeeze=False)[0])
    for ax, (title, image) in zip(axes, images.items(), strict=True):
        ax.imshow(image, cmap="gray")
        ax.set(title=title, xticks=[], yticks=[])
    return axes


def _weights(directions: Floats, figure: Figure) -> None:
    magnitudes = np.abs(directions)
    order = np.argsort(-magnitudes.mean(axis=0))
    mean, spread = magnitudes.mean(axis=0)[order], magnitudes.std(axis=0)[order]
    ax = chart(figure.subplots(), "Pixels, by mean weight", "|w|")
    band = ax.fill_between(range(len(mean)), mean - spread, mean + spread)
    band.set(color=COLOURS["grid"], alpha=0.3, linewidth=0)
    ax.plot(mean, color=COLOURS["learned"])


def _eigenvalues(values: Floats, figure: Figure) -> None:
    ax = chart(figure.subplots(), "Direction", "Share of the sum (%)")
    shares = 100 * values / values.sum()
    ax.plot(range(1, len(shares) + 1), shares, "o-", color=COLOURS["learned"], markersize=3)


def _direction_masks(directions: Floats, figure: Figure) -> None:
    half = directions.shape[1] // 2
    masks = direction_masks(directions[:4], half).reshape(-1, *SHAPE)
    _show({f"Direction {number}": mask for number, mask in enumerate(masks, 1)}, figure)


def _merged_masks(scores: Floats, figure: Figure) -> None:
    masks = {}
    for percent in (15, 25, 35, 50):
        masks[f"{percent}%"] = grouped_mask(scores, scores.size * percent // 100, None)
    for side in (3, 5):
        masks[f"50%, {side}×{side} box"] = grouped_mask(scores, scores.size // 2, side)
    _show(masks, figure)


def _histograms(directions: Floats, mask: Bools, figure: Figure) -> None:
    for index, weights in enumerate(directions[:2]):
        ax = chart(
            figure.add_subplot(1, 2, index + 1), f"Weight in direction {index + 1}", "Pixels"
        )
        bins = np.histogram_bin_edges(weights, 60).tolist()
        ax.hist(weights, bins, color=COLOURS["random"], label="All")
        ax.hist(weights[mask], bins, color=COLOURS["learned"], label="Kept")
        ax.legend(frameon=False)


def _toy_images(example: toy.Toy, figure: Figure) -> None:
    first_of_class = np.unique(example.labels, return_index=True)[1]
    images = {}
    for kind, rows in (("Class", example.clean), ("Noisy", example.noisy)):
        for number, row in enumerate(rows[first_of_class], 1):
            images[f"{kind} {number}"] = row.reshape(toy.SHAPE)
    _show(images, figure)


def _toy_scatter(example: toy.Toy, figure: Figure) -> None:
    for ax, n_pixels in zip(figure.subplots(1, 2), toy.FIG_9_PIXELS, strict=True):
        chart(ax, "First axis", "Second axis").set_title(f"{n_pixels} pixels")
        points = example.principal_points(n_pixels, n_axes=2)
        for label, marker in enumerate("os^D"):
            x, y = points[example.labels == label].T
            ax.scatter(x, y, marker=marker, label=f"Class {label + 1}")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)


def _local_images(faces: Mapping[str, Array], frame: Frame, figure: Figure) -> None:
    last_face = list(faces.values())[-1]
    rng = np.random.default_rng(0)
    covered = {name.capitalize(): wear(last_face, frame, rng) for name, wear in COVERS.items()}
    axes = _show({**faces, **covered}, figure)

    selector = LocalImageSelector(frame.shape, frame.eye_row, frame.eye_gap)
    boxes = selector.fit(last_face.reshape(1, -1)).mask_
    for ax in axes[: len(faces)]:
        ax.contour(boxes, levels=[0.5], colors="white", linewidths=1.2)


def _masks_on_faces(mask: Bools, people: People, figure: Figure) -> None:
    tested = pixels(joined(people.tested))
    own_mask = DiscriminantPixelSelector(image_shape=SHAPE).fit(tested.X, tested.people).mask_
    left, right = figure.subplots(1, 2)
    plot_locations(_mean_face(people.mask), np.argwhere(mask), left)
    plot_locations(_mean_face(people.tested), np.argwhere(own_mask), right)
    left.set_title("Used")
    right.set_title("Tested people's")


def _sweep(results: Results, figure: Figure) -> None:
    sweep = results.sweep()
    gains, lows, highs = np.transpose([results.budgets.gain(name) for name in sweep.values()])
    ax = chart(figure.subplots(), "Pixels kept (%)", "Gain in rank-1 (points)")
    ax.axhline(0, color=COLOURS["all"], linewidth=1)
    bars = np.abs([gains - lows, highs - gains])
    ax.errorbar(list(sweep), gains, bars, fmt="o-", color=COLOURS["learned"], capsize=3)


def _methods(results: Results, figure: Figure) -> None:
    comparison = results.comparisons()["DCV"]
    left, right = figure.subplots(1, 2)
    plot_rounds(comparison, left)
    plot_gains(comparison, ax=right)
