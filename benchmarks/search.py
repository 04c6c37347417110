"""The searches' speed beside mlxtend, scikit-learn and cv2.filter2D, and their memory at scale.

Ratios compare CPU time, with one thread on each side. With --all-cores they compare elapsed time,
and each peer takes its faster n_jobs. Our loops are already compiled.
"""

import argparse
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import cv2
import numba
import numpy as np
from common import duration, measured, report_child, show
from scipy import io
from sklearn.base import is_classifier
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import facesieve as fs
from facesieve import datasets
from facesieve.features.gabor import unit
from facesieve.features.graph import lattice

GROUPS = np.arange(49 * 40) // 40
FACES = {"criterion": "accuracy", "standardize": False, "task": "classification"}
HEADER = ("Peer's time", "Ours", "Ratio")
N_KEPT = 5
FAST = {
    "Linear regression": LinearRegression(),
    "LDA": LinearDiscriminantAnalysis(),
    "Ridge classifier": RidgeClassifier(),
    "Naive Bayes": GaussianNB(),
    "Logistic regression, scaled": make_pipeline(StandardScaler(), LogisticRegression()),
    "Five neighbours, scaled": make_pipeline(StandardScaler(), KNeighborsClassifier()),
}
REFITTED = {
    "SVM": SVC(),
    "SVM, scaled": make_pipeline(StandardScaler(), SVC()),
    "Forest of 10 trees": RandomForestClassifier(10, random_state=0),
}
REFITTED_CORNER = np.s_[:600, :10]  # of each table, so that the slow estimators take seconds


class Race:
    """Times a peer and us in the same way."""

    def __init__(self, all_cores):
        self.clock = time.perf_counter if all_cores else time.process_time
        self.n_jobs = (1, -1) if all_cores else (1,)

    def once(self, work):
        start = self.clock()
        work()
        return self.clock() - start

    def fastest(self, work, repeats=7):
        """The least of several times, or the only one of work that takes over five seconds."""
        first = self.once(work)
        return min([first, *(self.once(work) for _ in range(repeats - 1) if first < 5)])

    def peer(self, selector, X, y):
        fits = (partial(selector.set_params(n_jobs=n).fit, X, y) for n in self.n_jobs)
        return min(self.once(fit) for fit in fits)


def figures(theirs, ours):
    return duration(theirs), duration(ours), f"{theirs / ours:,.0f}×"


def tables(data):
    """No fast path was tuned on these."""
    madelon = io.loadmat(data / "mat/madelon.mat")
    made_up = partial(make_classification, n_informative=12, n_redundant=0, random_state=1)
    return {
        "Cancer": load_breast_cancer(return_X_y=True),
        "Madelon": (madelon["X"][:, :80].astype(float), madelon["Y"].ravel()),
        "Wide": made_up(200, 120),
        "Tall": made_up(10_000, 25, n_classes=4),
    }


def estimators(race, data):
    from mlxtend.feature_selection import SequentialFeatureSelector as Mlxtend

    warnings.simplefilter("ignore")
    all_tables = tables(data)
    X, y = all_tables["Wide"]
    for estimator in FAST.values():  # loads or compiles our loops
        fs.SequentialSelector(2, criterion=estimator).fit(X[:, :3], y)
    rows = []
    for name, estimator in (FAST | REFITTED).items():
        ratios, gaps = [], []
        for X, y in all_tables.values():
            if name in REFITTED:
                X, y = X[REFITTED_CORNER], y[REFITTED_CORNER[0]]
            y = y if is_classifier(estimator) else y.astype(float)
            peer = Mlxtend(estimator, N_KEPT, cv=5)
            search = fs.SequentialSelector(N_KEPT, criterion=estimator, cv=5)
            if name in REFITTED:
                ours = race.peer(search, X, y)
            else:
                ours = race.fastest(partial(search.fit, X, y), 3)
            ratio = race.peer(peer, X, y) / ours
            ratios.append(f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.1f}×")
            gaps.append(abs(peer.k_score_ - search.score_))
        rows.append((name, *ratios, f"{max(gaps):.4f}"))
    shapes = ["{}, {:,}×{}".format(name, *X.shape) for name, (X, _) in all_tables.items()]
    title = f"Forward selection of {N_KEPT} columns: mlxtend's time over ours"
    show(title, ("Estimator", *shapes, "Largest gap in score"), rows)


def training_half(data, shape):
    orl = datasets.load_orl(data / "orl", shape)
    training = orl.conditions["shot"] <= 5
    return orl.images[training], orl.target[training]


def lattice_jets(images):
    jets = fs.jets_at(images, lattice(images.shape[1:]))
    return unit(jets).reshape(len(images), -1)


def jet_groups(race, data):
    from mlxtend.feature_selection import SequentialFeatureSelector as Mlxtend

    images, y = training_half(data, (150, 130))
    X = lattice_jets(images)
    folds = list(StratifiedKFold(5).split(X, y))
    columns = np.arange(X.shape[1]).reshape(49, 40).tolist()
    peer = Mlxtend(KNeighborsClassifier(1), 15, cv=folds, feature_groups=columns)
    search = fs.SequentialSelector(15, groups=GROUPS, cv=folds, **FACES)
    times = race.peer(peer, X, y), race.fastest(partial(search.fit, X, y))
    print(f"Accuracy reached on jets: ours {search.score_:.3f}, mlxtend {peer.k_score_:.3f}\n")
    return "Forward, 15 of 49 groups of 40", "mlxtend", *figures(*times)


def pixels(race, data):
    images, y = training_half(data, (112, 92))
    X = images.reshape(len(y), -1).astype(float)
    sample = X[:, ::172]  # the peer would take half an hour on all of them
    folds = list(StratifiedKFold(5).split(X, y))
    peer = SequentialFeatureSelector(KNeighborsClassifier(1), n_features_to_select=10, cv=folds)
    search = fs.SequentialSelector(10, cv=folds, **FACES)

    def n_candidates(n_columns):
        return sum(n_columns - step for step in range(10))

    theirs = race.peer(peer, sample, y) / n_candidates(sample.shape[1])
    ours = race.fastest(partial(search.fit, X, y))
    ours /= n_candidates(X.shape[1] - len(search.idle_))
    return "Forward, 10 of 10,304 pixels, a candidate", "scikit-learn", *figures(theirs, ours)


def dense_jets(race, data):
    image = training_half(data, (150, 130))[0][0].astype(np.float32)
    bank = fs.GaborBank()
    kernels = np.concatenate([bank.kernels.real, bank.kernels.imag]).astype(np.float32)
    theirs = race.fastest(lambda: [cv2.filter2D(image, -1, kernel) for kernel in kernels], 30)
    ours = race.fastest(lambda: fs.dense_jets(image[None], bank), 30)
    return "Dense jets of 150×130", "80 filter2D calls", *figures(theirs, ours)


def child(data, work, n_photos):
    """One search on ORL's photos, followed by shifted copies of them under new names."""
    orl = datasets.load_orl(f"{data}/orl", (150, 130))
    copies, originals = np.divmod(np.arange(n_photos), 400)
    shifts = np.random.default_rng(0).integers(-2, 3, (n_photos, 2)) + 5 * copies[:, None]
    images = orl.images[originals]
    for image, shift in zip(images, shifts, strict=True):
        image[:] = np.roll(image, shift, (0, 1))
    y = orl.target[originals] + 40 * copies
    fs.SequentialSelector(1, groups=[0, 0, 1, 1]).fit(images[:20, 0, :4], y[:20])  # warms up
    if work == "genetic":
        search = partial(fs.evolve_jet_locations, images, y)
    else:
        selector = fs.SequentialSelector(15, groups=GROUPS, cv=5, **FACES)
        search = partial(selector.fit, lattice_jets(images), y)
        del images
    report_child(time=duration(Race(all_cores=False).once(search)))


def scale(data):
    works = {
        "genetic": "Genetic, population 200, 100 generations",
        "forward": "Forward, 15 of 49 groups of 40",
    }
    rows = []
    for work, n_photos in [("genetic", 292), ("forward", 2000), ("forward", 10_000)]:
        result = measured(__file__, data, work, n_photos)
        rows.append((works[work], f"{n_photos:,}", result["time"], result["memory"]))
    show("At scale", ("Work", "Photos", "CPU time", "Peak memory"), rows)


def main():
    parts = ["estimators", "faces", "scale"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds orl/ and mat/")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--all-cores", action="store_true")
    options = parser.parse_args()
    race = Race(options.all_cores)
    if not options.all_cores:
        threadpool_limits(1)
        numba.set_num_threads(1)
        cv2.setNumThreads(1)
    if "estimators" in options.parts:
        estimators(race, options.data)
    if "faces" in options.parts:
        rows = [work(race, options.data) for work in (jet_groups, pixels, dense_jets)]
        show("On ORL's 200 training photos", ("Work", "Peer", *HEADER), rows)
    if "scale" in options.parts:
        scale(options.data)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2], sys.argv[3], int(sys.argv[4]))
    else:
        main()
