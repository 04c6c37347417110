"""Recognition beside cv2.face on ORL, with 200 enrolled photos, the same crops and one thread."""

import compileall
import logging
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import arguments, duration, peer, seconds, show
from threadpoolctl import threadpool_limits

import facesieve
from facesieve import Face, Fisherface, Recognizer, datasets, pipeline
from facesieve.faces.face import Crop
from facesieve.photos.sources import labelled
from facesieve.store.mean_faces import FRAME


def fastest(work, repeats=7):
    return seconds(work, repeats, min)


def in_process(gallery, labels, probes, models):
    theirs = peer("speed", gallery=gallery, labels=labels, probes=probes)
    unaligned, posed = models["none"], models["detect"].model
    table = gallery.reshape(len(gallery), -1).astype(np.float64)
    whole = fastest(lambda: [unaligned.identify(crop) for crop in probes]) / len(probes)
    cropped = [Face(crop=Crop(crop, None)) for crop in probes]
    judged = fastest(
        lambda: [posed.matcher.match(pipeline.embed([face], posed)) for face in cropped]
    ) / len(probes)
    fitted = fastest(lambda: Fisherface().fit(table, labels))
    rows = [
        ("`identify` a crop, `--align none`", "LBPH predict", theirs["LBPH"]["predict"], whole),
        ("Name a crop that follows the pose", "LBPH predict", theirs["LBPH"]["predict"], judged),
        ("`Fisherface.fit`", "Fisherfaces train", theirs["Fisher"]["train"], fitted),
    ]
    cells = [(*row[:2], *map(duration, row[2:]), f"{row[2] / row[3]:.1f}×") for row in rows]
    show("Speed", ("Work", "Peer", "Its time", "Ours", "Ours is faster by"), cells)


def from_cold(models, photo, folder):
    """The fastest of many runs of each. They take turns, so that a busy spell slows them alike."""
    compileall.compile_dir(Path(facesieve.__file__).parent, quiet=1)  # as pip does
    commands = [[sys.executable, "-c", "import numpy, cv2, PIL.Image"]]
    for align, recognizer in models.items():
        recognizer.save(folder / align)
        commands.append([sys.executable, "-m", "facesieve", "identify", folder / align, photo])
    runs = [
        partial(subprocess.run, each, stdout=subprocess.DEVNULL, check=True) for each in commands
    ]
    imports, *times = np.min([[fastest(run, 1) for run in runs] for _ in range(8)], axis=0)
    rows = [
        (f"--align {align}", duration(imports), duration(taken), f"{taken / imports:.2f}×")
        for align, taken in zip(models, times, strict=True)
    ]
    header = ("Model", "import numpy, cv2, PIL.Image", "Ours", "Ours takes")
    show("A cold identify of one photo", header, rows)


def enrolling(data):
    """The same photos through both tasks, in processor time."""
    photos, rows = labelled(data / "lfw")[:200], []
    for recipe in ("jets", "deep"):
        model = Recognizer.train(photos[::10], recipe=recipe).model
        tasks = [partial(Recognizer(model).identify, photos)]
        tasks.append(lambda model=model: Recognizer(model).enroll(photos))
        identified, enrolled = (min(map(processor_seconds, [task] * 2)) for task in tasks)
        rows.append(
            (recipe, duration(identified), duration(enrolled), f"{enrolled / identified:.2f}×")
        )
    show("200 everyday photos", ("Recipe", "Identify", "Enrol", "Ratio"), rows)


def processor_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def main(data):
    orl = datasets.load_orl(data / "orl", FRAME.shape)
    first = orl.conditions["shot"] <= 5
    gallery, labels = orl.images[first], orl.target[first]
    models = {
        "detect": Recognizer.train(data / "protocols/orl.csv"),
        "none": Recognizer.train(gallery, labels, align="none"),
    }
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        cv2.setNumThreads(1)
        in_process(gallery, labels, orl.images[~first], models)
        enrolling(data)
        from_cold(models, data / "orl/s1/6.pgm", Path(folder))


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(arguments(__doc__).data)
