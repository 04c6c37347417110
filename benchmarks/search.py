"""The subset searches beside mlxtend, scikit-learn and cv2.filter2D, and their memory at scale."""

import sys
import time

import cv2
import numpy as np
from common import arguments, duration, measured, report_child, seconds, show
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

import facesieve as fs
from facesieve import datasets
from facesieve.features.gabor import unit
from facesieve.features.graph import lattice

GROUPS = np.arange(49 * 40) // 40


def training_half(data, shape):
    orl = datasets.load_orl(data / "orl", shape)
    return orl.images[orl.conditions["shot"] <= 5], orl.target[orl.conditions["shot"] <= 5]


def lattice_jets(images):
    return unit(fs.jets_at(images, lattice(images.shape[1:]))).reshape(len(images), -1)


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def against_peers(data):
    from mlxtend.feature_selection import SequentialFeatureSelector as Mlxtend

    images, y = training_half(data, (150, 130))
    X, folds, knn = (
        lattice_jets(images),
        list(StratifiedKFold(5).split(images, y)),
        KNeighborsClassifier(1),
    )
    ours = fs.SequentialSelector(15, groups=GROUPS, criterion="accuracy", cv=folds)
    columns = np.arange(X.shape[1]).reshape(49, 40).tolist()
    runs = [
        timed(lambda n=n: Mlxtend(knn, 15, cv=folds, feature_groups=columns, n_jobs=n).fit(X, y))
        for n in (1, -1)
    ]
    rows = [
        (
            "Forward, 15 of 49 groups of 40",
            "mlxtend",
            min(t for _, t in runs),
            seconds(lambda: ours.fit(X, y), 15),
        )
    ]
    print(f"Accuracy reached: ours {ours.score_:.3f}, mlxtend {runs[0][0].k_score_:.3f}\n")

    pixels = training_half(data, (112, 92))[0].reshape(len(y), -1).astype(float)
    sample = pixels[:, ::172]  # the peer would take half an hour on all of them
    runs = [
        timed(
            lambda n=n: SequentialFeatureSelector(
                knn, n_features_to_select=10, cv=folds, n_jobs=n
            ).fit(sample, y)
        )
        for n in (1, -1)
    ]
    each = seconds(
        lambda: fs.SequentialSelector(10, criterion="accuracy", cv=folds).fit(pixels, y)
    ) / (10 * 10304 - 45)
    rows.append(
        (
            "Forward, 10 of 10,304 pixels, a candidate",
            "scikit-learn",
            min(t for _, t in runs) / (10 * sample.shape[1] - 45),
            each,
        )
    )

    bank, image = fs.GaborBank(), images[0].astype(np.float32)
    kernels = [
        part.astype(np.float32) for kernel in bank.kernels for part in (kernel.real, kernel.imag)
    ]
    theirs = seconds(lambda: [cv2.filter2D(image, -1, kernel) for kernel in kernels], 30)
    rows.append(
        (
            "Dense jets of 150×130",
            "80 filter2D calls",
            theirs,
            seconds(lambda: fs.dense_jets(image[None], bank), 30),
        )
    )
    table = [
        (work, name, duration(theirs), duration(mine), f"{theirs / mine:,.1f}×")
        for work, name, theirs, mine in rows
    ]
    show(
        "Beside the peers, each with its faster n_jobs",
        ("Work", "Peer", "Its time", "Ours", "Ratio"),
        table,
    )


def child(data, work, n):
    """One search on n photos: ORL's, then shifted copies of them under new names."""
    orl, rng = datasets.load_orl(f"{data}/orl", (150, 130)), np.random.default_rng(0)
    copy, row = np.divmod(np.arange(n), 400)
    images = np.array(
        [
            np.roll(orl.images[r], rng.integers(-2, 3, 2) + 5 * c, (0, 1))
            for c, r in zip(copy, row, strict=True)
        ]
    )
    y = orl.target[row] + 40 * copy
    fs.SequentialSelector(1, groups=[0, 0, 1, 1]).fit(
        images[:20, 0, :4], y[:20]
    )  # loads the compiled kernels
    if work == "genetic":
        taken = timed(lambda: fs.evolve_jet_locations(images, y))[1]
    else:
        X = lattice_jets(images)
        del images
        taken = timed(
            lambda: fs.SequentialSelector(15, groups=GROUPS, criterion="accuracy", cv=5).fit(X, y)
        )[1]
    report_child(time=duration(taken))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2], sys.argv[3], int(sys.argv[4]))
    else:
        data = arguments(__doc__).data
        against_peers(data)
        works = {
            "genetic": "GA, population 200, 100 generations",
            "forward": "Forward, 15 of 49 groups of 40",
        }
        jobs = [("genetic", 292), ("forward", 2000), ("forward", 10_000)]
        rows = [
            (works[work], f"{n:,}", *measured(__file__, data, work, n).values()) for work, n in jobs
        ]
        show("Time and memory", ("Work", "Photos", "Time", "Peak memory"), rows)
