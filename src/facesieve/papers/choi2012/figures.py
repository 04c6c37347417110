"""The paper's Figs. 3 to 9, 11 and 12, drawn from our own run."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from facesieve.arrays import Array
from facesieve.papers.choi2012.toy import Toy
from facesieve.report.plots import COLOURS, chart
from facesieve.report.tables import Picture
from facesieve.selection.base import top_mask
from facesieve.selection.discriminant import (
    DiscriminantPixelSelector,
    direction_masks,
    grouped_mask,
)

_WIDE = (10.0, 3.0)


def all_figures(
    selector: DiscriminantPixelSelector,
    toy: Toy,
    found: dict[str, Any],
    own_mask: Callable[[], Array],
) -> list[Picture]:
    directions, scores = selector.extractor_.components_, selector.score_map_
    half = scores.size // 2
    masks = {
        f"Direction {i}": m.reshape(scores.shape)
        for i, m in enumerate(direction_masks(directions[:4], half), 1)
    }
    growing = {
        f"{share}%": top_mask(scores.ravel(), scores.size * share // 100).reshape(scores.shape)
        for share in (15, 25, 35, 50)
    }
    grouped = {f"50%, {size}×{size} box": grouped_mask(scores, half, size) for size in (3, 5)}
    examples = {
        f"{name} {i + 1}": X[5 * i].reshape(10, 10)
        for name, X in (("Class", toy.clean), ("Noisy", toy.noisy))
        for i in range(4)
    }
    return [
        Picture(
            "Fig. 3. Each pixel's mean weight, with one standard deviation.",
            partial(_weights, directions),
        ),
        Picture(
            "Fig. 5. The eigenvalues.", partial(_eigenvalues, selector.extractor_.eigenvalues_)
        ),
        Picture(
            "Fig. 4. The masks of the first directions. White pixels are kept.",
            partial(_images, masks),
            _WIDE,
        ),
        Picture(
            "Fig. 6. The merged mask as the budget grows, and after grouping.",
            partial(_images, growing | grouped),
            (10, 2.3),
        ),
        Picture(
            "Fig. 7. The first two directions' weights, before and after the mask.",
            partial(_histograms, directions, selector.support_),
            _WIDE,
        ),
        Picture(
            "Fig. 8. The toy example, without noise and with it.",
            partial(_images, examples),
            (10, 1.6),
        ),
        Picture(
            "Fig. 9. The toy samples on their first two principal axes.",
            partial(_toy_scatter, toy),
            _WIDE,
        ),
        Picture(
            "Fig. 11. The mask used, beside one from the tested people, which is only drawn.",
            lambda figure: _images({"Used": selector.mask_, "Tested people's": own_mask()}, figure),
        ),
        Picture("Fig. 12. Rank-1 with DCV at each budget.", partial(_sweep, found["sweep"])),
    ]


def _images(images: Mapping[str, Array], figure: Figure) -> None:
    for ax, (title, image) in zip(
        figure.subplots(1, len(images), squeeze=False)[0], images.items(), strict=True
    ):
        ax.imshow(image, cmap="gray")
        ax.set(title=title, xticks=[], yticks=[])


def _weights(directions: Array, figure: Figure) -> None:
    sizes = np.abs(directions)[:, np.argsort(-np.abs(directions).mean(axis=0))]
    mean, spread = sizes.mean(axis=0), sizes.std(axis=0)
    ax = chart(figure.subplots(), "Pixels, by mean weight", "|w|")
    ax.fill_between(
        range(len(mean)),
        mean - spread,
        mean + spread,
        color=COLOURS["grid"],
        alpha=0.3,
        linewidth=0,
    )
    ax.plot(mean, color=COLOURS["learned"])


def _eigenvalues(values: Array, figure: Figure) -> None:
    ax = chart(figure.subplots(), "Direction", "Share of the sum (%)")
    ax.plot(
        range(1, len(values) + 1),
        100 * values / values.sum(),
        "o-",
        color=COLOURS["learned"],
        markersize=3,
    )


def _histograms(directions: Array, mask: Array, figure: Figure) -> None:
    for number, (ax, weights) in enumerate(zip(figure.subplots(1, 2), directions, strict=False), 1):
        bins = np.histogram_bin_edges(weights, 60).tolist()
        chart(ax, f"Weight in direction {number}", "Pixels").hist(
            weights, bins, color=COLOURS["random"], label="All"
        )
        ax.hist(weights[mask], bins, color=COLOURS["learned"], label="Kept")
        ax.legend(frameon=False)


def _toy_scatter(toy: Toy, figure: Figure) -> None:
    for ax, count in zip(figure.subplots(1, 2), (100, 55), strict=True):
        points = PCA(2).fit_transform(toy.noisy[:, toy.mask(count)])
        chart(ax, "First axis", "Second axis").set_title(f"{count} pixels")
        for label, marker in enumerate("os^D"):
            ax.scatter(*points[toy.labels == label].T, marker=marker, label=f"Class {label + 1}")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)


def _sweep(rates: dict[int, float], figure: Figure) -> None:
    ax = chart(figure.subplots(), "Pixels kept (%)", "Rank-1 (%)")
    ax.plot(list(rates), list(rates.values()), "o-", color=COLOURS["learned"])
