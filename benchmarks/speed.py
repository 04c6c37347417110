"""Recognition beside cv2.face on ORL, with 200 enrolled photos: the same crops, and one thread each."""

import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import HERE, arguments, duration, peer, seconds, show
from threadpoolctl import threadpool_limits

import facesieve
from facesieve import Fisherface, Recognizer, datasets
from facesieve.crops import ALIGNMENTS
from facesieve.export import export_c
from facesieve.training.jets import LearnedJets

data = arguments(__doc__).data
orl = datasets.load_orl(data / "orl", LearnedJets.frame.shape)
first = orl.conditions["shot"] <= 5
gallery, labels, probes = orl.images[first], orl.target[first], orl.images[~first]
models = {
    recipe: Recognizer.train(gallery, labels, recipe=recipe, align="none")
    for recipe in ("jets", "spots")
}


def in_c(recipe, flags):
    export_c(models[recipe], folder)
    subprocess.run(
        [
            "cc",
            "-std=c99",
            *flags.split(),
            "-I.",
            "facesieve.c",
            HERE.resolve() / "timing.c",
            "-lm",
        ],
        cwd=folder,
        check=True,
    )
    return float(subprocess.check_output([folder / "a.out"], input=probes.tobytes()).split()[0])


def fastest(work, repeats=5):
    return seconds(work, repeats, min)


def cold(*commands):
    """The fastest of many runs of each. They take turns, so that a busy spell slows them alike."""
    runs = [
        partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
        for command in commands
    ]
    return np.min([[fastest(run, 1) for run in runs] for _ in range(15)], axis=0)


with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
    folder = Path(name)
    cv2.setNumThreads(1)
    theirs = peer("speed", gallery=gallery, labels=labels, probes=probes)
    lbph, fisher = (
        ("LBPH predict", theirs["LBPH"]["predict"]),
        ("Fisherfaces predict", theirs["Fisher"]["predict"]),
    )
    rows = [
        (
            "Crop to name, jets, Python",
            *lbph,
            fastest(lambda: [models["jets"].identify(crop) for crop in probes]) / 200,
        )
    ]
    for flags in ("-O2", "-O3 -march=native"):
        rows.append((f"Crop to name, jets, C {flags}", *lbph, in_c("jets", flags)))
        rows.append((f"Crop to name, spots, C {flags}", *fisher, in_c("spots", flags)))
    table = gallery.reshape(200, -1).astype(np.float64)
    rows.append(
        (
            "Fisherface.fit",
            "Fisherfaces train",
            theirs["Fisher"]["train"],
            fastest(lambda: Fisherface().fit(table, labels)),
        )
    )
    cells = [
        (work, rival, duration(slow), duration(fast), f"{slow / fast:.1f}×")
        for work, rival, slow, fast in rows
    ]
    show("Speed", ("Work", "Peer", "Its time", "Ours", "Ours is faster by"), cells)

    models["jets"].save(folder / "none")
    Recognizer.train(data / "protocols/orl.csv").save(folder / "detect")
    compileall.compile_dir(Path(facesieve.__file__).parent, quiet=1)  # as pip does when it installs
    command = Path(sys.executable).with_name("facesieve")
    imports, *times = cold(
        [sys.executable, "-c", "import numpy, cv2, PIL.Image"],
        *([command, "identify", folder / align, data / "orl/s1/6.pgm"] for align in ALIGNMENTS),
    )
    cells = [
        (f"--align {align}", duration(imports), duration(taken), f"{taken / imports:.2f}×")
        for align, taken in zip(ALIGNMENTS, times, strict=True)
    ]
    show(
        "A cold identify of one photo",
        ("Model", "import numpy, cv2, PIL.Image", "Ours", "Ours takes"),
        cells,
    )
