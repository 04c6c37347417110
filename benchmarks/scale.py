"""Time and peak memory as the training set and the gallery grow, on disturbed copies of ORL."""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import arguments, duration, measured, report_child, seconds, show

from facesieve import Face, Recognizer
from facesieve.features.augment import Augmentation


def people(data, count):
    """Crops and names, ten photos to a name."""
    from facesieve import datasets

    images = datasets.load_orl(f"{data}/orl", (80, 70)).images[np.arange(count) % 400]
    disturbed = Augmentation(jitter=0.02, side_light=0.2).each(images, np.random.default_rng(0))
    return disturbed, np.arange(count) // 10


def training(data, recipe, count):
    Recognizer.train(*people(data, 50), recipe=recipe, align="none")  # imports and compiles
    photos = people(data, int(count))
    start = time.perf_counter()
    Recognizer.train(*photos, recipe=recipe, align="none")
    report_child(seconds=time.perf_counter() - start)


def matching(probe, path):
    start = time.perf_counter()
    recognizer = Recognizer.load(path)
    assert recognizer.identify(probe)[0].closest == "0"
    first = time.perf_counter() - start
    each = seconds(lambda: recognizer.identify(probe), 20)
    report_child(first=duration(first), each=duration(each))


def crowded(model, count):
    """The model with random templates, one a person, until it has `count` in all."""
    shape = (count - len(model.gallery), model.codec.length)
    vectors = np.random.default_rng(0).standard_normal(shape, np.float32)
    faces = [Face(embedding=vector, path=f"{row}.jpg") for row, vector in enumerate(vectors)]
    return model.enrolling([f"person {row}" for row in range(len(faces))], faces)


def main(data):
    from facesieve.training.train import RECIPES

    rows = []
    for recipe in ("jets", "spots"):
        model = Recognizer.train(*people(data, 50), recipe=recipe, align="none").model
        for count in (10_000, 100_000):
            with tempfile.TemporaryDirectory() as folder:
                Recognizer(crowded(model, count)).save(path := Path(folder, "model"))
                figures = measured(__file__, "matching", data / "orl/s1/6.pgm", path).values()
                rows.append((recipe, f"{count:,}", f"{path.stat().st_size / 1e6:.1f} MB", *figures))
    header = ("Recipe", "Templates", "File", "Load and first face", "Each face", "Peak memory")
    show("Matching", header, rows)

    rows = []
    for recipe in RECIPES:
        runs = [measured(__file__, "training", data, recipe, count) for count in (1000, 10_000)]
        rows.append((recipe, *(f"{duration(run['seconds'])}, {run['memory']}" for run in runs)))
    show("Training and enrolling", ("Recipe", "1,000 photos", "10,000 photos"), rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    if sys.argv[1:2] == ["--child"]:
        {"training": training, "matching": matching}[sys.argv[2]](*sys.argv[3:])
    else:
        main(arguments(__doc__).data)
