"""Time and peak memory as the training set and the gallery grow. People are warped copies of ORL's."""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import arguments, duration, measured, report_child, seconds, show

from facesieve import Recognizer, datasets
from facesieve.features.augment import Mishaps
from facesieve.training.train import RECIPES


def people(data, count, start=0):
    """Crops and names, ten photos to a name."""
    images = datasets.load_orl(f"{data}/orl", (80, 70)).images[np.arange(count) % 400]
    return Mishaps(0.02, 0.2).apply(images, np.random.default_rng(start)), (
        start + np.arange(count)
    ) // 10


def training(data, recipe, count):
    Recognizer.train(*people(data, 100), recipe=recipe, align="none")  # imports and compiles
    photos, start = people(data, int(count)), time.perf_counter()
    Recognizer.train(*photos, recipe=recipe, align="none")
    report_child(seconds=time.perf_counter() - start)


def matching(data, path):
    probe, start = people(data, 1)[0][0], time.perf_counter()
    recognizer = Recognizer.load(path)
    recognizer.identify(probe)
    report_child(
        first=duration(time.perf_counter() - start),
        each=duration(seconds(lambda: recognizer.identify(probe), 20)),
    )


def main(data):
    rows = []
    for recipe in RECIPES:
        small, large = (
            measured(__file__, "training", data, recipe, count) for count in (1000, 10_000)
        )
        cells = [f"{duration(run['seconds'])}, {run['memory']}" for run in (small, large)]
        rows.append((recipe, *cells, f"{large['seconds'] / small['seconds']:.1f}×"))
    show(
        "Training and enrolling",
        ("Recipe", "1,000 photos", "10,000 photos", "Growth in time"),
        rows,
    )

    rows = []
    for recipe in ("jets", "spots"):
        recognizer = Recognizer.train(*people(data, 400), recipe=recipe, align="none", enroll=False)
        for count in range(10_000, 100_001, 10_000):
            recognizer.enroll(*people(data, 10_000, count))
            if count in (10_000, 100_000):
                with tempfile.TemporaryDirectory() as folder:
                    recognizer.save(path := Path(folder, "model"))
                    figures = measured(__file__, "matching", data, path).values()
                    rows.append(
                        (recipe, f"{count:,}", f"{path.stat().st_size / 1e6:.1f} MB", *figures)
                    )
    show(
        "Matching",
        ("Recipe", "Templates", "File", "Load and first face", "Each face", "Peak memory"),
        rows,
    )


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    if sys.argv[1:2] == ["--child"]:
        {"training": training, "matching": matching}[sys.argv[2]](*sys.argv[3:])
    else:
        main(arguments(__doc__).data)
