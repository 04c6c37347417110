"""What the C export costs: its time beside cv2.face's on the host, and its size on a Cortex-M4."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import HERE, arguments, duration, peer, show
from harness import FPU, SMALLEST, CortexM4, Host

from facesieve import Recognizer, datasets
from facesieve.export import export_c
from facesieve.faces.align import resize
from facesieve.faces.detect import find_faces
from facesieve.faces.face import LANDMARK_ROWS
from facesieve.photos.decode import read_image
from facesieve.store.mean_faces import FRAME

PEERS = {"jets": ("LBPH", "LBPH"), "spots": ("Fisher", "Fisherfaces")}
N_TURNS = 4  # ours and the peer's take turns, so that a busy spell slows them alike
COSTS = ("Flash", "RAM", "Of it stack", "Instructions")

# The recipe, its budget, and whether the export has the finder.
EXPORTS = [
    ("spots", None, False),
    ("jets", 32, False),
    ("jets", None, False),
    ("gokberk2003", None, False),
    ("choi2012", None, False),
    ("spots", None, True),
    ("jets", None, True),
]


def show_speed(data, folder):
    orl = datasets.load_orl(data / "orl", FRAME.shape)
    first = orl.conditions["shot"] <= 5
    gallery, labels, probes = orl.images[first], orl.target[first], orl.images[~first]
    programs = {}
    for recipe in PEERS:
        recognizer = Recognizer.train(gallery, labels, recipe=recipe, align="none")
        for number, flags in enumerate(("-O2", "-O3 -march=native")):
            _, source, *_ = export_c(recognizer, folder / f"{recipe}{number}")
            programs[recipe, flags] = Host(
                [source, HERE / "timing.c"], source.parent, flags.split()
            )

    turns = []
    for _ in range(N_TURNS):
        theirs = peer("speed", gallery=gallery, labels=labels, probes=probes)
        ours = {key: host.run(probes.tobytes()).laps.min() for key, host in programs.items()}
        turns.append(
            [(theirs[PEERS[key[0]][0]]["predict"], ours[key] / len(probes)) for key in ours]
        )
    rows = [
        (*key, f"{PEERS[key[0]][1]} predict", duration(slow), duration(fast), f"{slow / fast:.1f}×")
        for key, (slow, fast) in zip(programs, np.min(turns, axis=0), strict=True)
    ]
    header = ("Recipe", "Build", "Peer", "Its time", "Ours", "Ours is faster by")
    show("From a crop to a name on the host, with 200 photos of 40 people enrolled", header, rows)


def with_one_photo_each(model):
    is_later = np.ones(len(model.gallery), bool)
    is_later[model.gallery.starts] = False
    return replace(model, gallery=model.gallery.without(is_later))


def firmware_input(data):
    """What firmware.c reads: five landmarks, and a frame with the first of ORL's people."""
    frame = np.zeros((320, 240), np.uint8)
    frame[48:272, 28:212] = resize(read_image(data / "orl/s1/6.pgm"), (224, 184))
    five = find_faces(frame)[0].points[LANDMARK_ROWS]
    return five.astype("<f4").tobytes() + frame.tobytes()


def costs(recognizer, finder, given, folder):
    """The cells of `COSTS`, for a whole linked program."""
    _, source, *_ = export_c(recognizer, folder, finder=finder)
    board = CortexM4([source, HERE / "firmware.c"], folder, (*SMALLEST, *FPU))
    run = board.run(given)
    sizes = [f"{size:,}" for size in (board.flash, board.ram + run.stack, run.stack)]
    return *sizes, f"{run.laps[0] / 1e6:.1f} M"


def show_sizes(data, folder):
    given, rows, models = firmware_input(data), [], {}
    for recipe, budget, finder in EXPORTS:
        if (recipe, budget) not in models:
            trained = Recognizer.train(data / "protocols/orl.csv", recipe=recipe, budget=budget)
            models[recipe, budget] = with_one_photo_each(trained.model)
        model = models[recipe, budget]
        cells = costs(Recognizer(model), finder, given, folder)
        sources = [folder / "facesieve.c", HERE / "firmware.c"]
        without_fpu = CortexM4(sources, folder, SMALLEST).run(given).laps[0]
        label = recipe + (f", {budget} jets" if budget else "") + (", finder" if finder else "")
        rows.append((label, *cells, f"{without_fpu / 1e6:.1f} M"))
    title = "From a frame to a name on a Cortex-M4, with one photo each of 40 people"
    show(title, ("Export", *COSTS, "With no FPU"), rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as name:
        for table in (show_speed, show_sizes):
            table(arguments(__doc__).data, Path(name))
