"""The exported face finder: how well it finds MUCT's faces at 240×320 grey, and what it costs."""

import io
import math
import tempfile
from pathlib import Path
from typing import NamedTuple

import cv2
import device
import numpy as np
from common import arguments, duration, show
from harness import FPU, NATIVE, SMALLEST, CortexM4, Host

from facesieve import Recognizer
from facesieve.export import finder
from facesieve.export.joining import join_core
from facesieve.features.graph import FIDUCIALS
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.sources import labelled
from facesieve.training.train import untrained

N_COUNTED = 9  # frames of each kind whose instructions are counted
SENSOR_NOISE = 4  # grey levels
WIDTH, HEIGHT = 240, 320
DECLARATION = "extern const fs_finder fs_builtin_finder;\n"


class Found(NamedTuple):
    centre: np.ndarray
    size: float
    mesh: np.ndarray


def write_finder(folder):
    """Write the finder alone as facesieve.h and facesieve.c, and give the sources of a program."""
    header, source = join_core(finder.HEADERS, finder.SOURCES)
    Path(folder, "facesieve.h").write_text(header + DECLARATION)
    Path(folder, "facesieve.c").write_text(source + finder.finder_tables())
    return [Path(folder, "facesieve.c"), Path(__file__).with_suffix(".c")]


def request(frame, pixel_format=device.GREY, capacity=4, width=None):
    """A frame of (height, width) or (height, width, bytes) as finder.c reads it."""
    fields = [frame.shape[1] if width is None else width, len(frame), frame[0].size]
    header = np.array([*fields, pixel_format, capacity], "<i4")
    return header.tobytes() + frame.tobytes() + bytes(-frame.size % 4)


def replies(run):
    """The faces that finder.c gave for each frame, or None where it refused the frame."""
    stream = io.BytesIO(run.output)

    def read_face():
        values = np.frombuffer(stream.read(4 * (3 + 2 * 468)), "<f4")
        return Found(values[:2], values[2], values[3:].reshape(-1, 2))

    frames = []
    while field := stream.read(4):
        count = int.from_bytes(field, "little", signed=True)
        frames.append(None if count < 0 else [read_face() for _ in range(count)])
    return frames


def eye_error(found, marks):
    eyes = [found.mesh[list(FIDUCIALS[eye].mesh), :2].mean(0) for eye in ("left_eye", "right_eye")]
    return np.linalg.norm(eyes - marks, axis=1).mean() / math.dist(*marks)


def frame_of(source, size=(WIDTH, HEIGHT)):
    return cv2.resize(to_grey(read_image(source)), size, interpolation=cv2.INTER_AREA)


def marked_eyes(photo):
    """Where MUCT's makers put the pupils, in the shrunk frame. Its photos are twice as large."""
    return (np.array([photo.points["left_eye"], photo.points["right_eye"]]) + 0.5) / 2 - 0.5


def show_accuracy(photos, frames, scenes, host):
    run = host.run(b"".join(map(request, [*frames, *scenes])))
    found = replies(run)
    pairs = [(faces, photo) for faces, photo in zip(found, photos, strict=False) if faces]
    error = np.median([eye_error(faces[0], marked_eyes(photo)) for faces, photo in pairs])
    row = (
        f"{len(pairs)} of {len(photos)}",
        sum(len(faces) > 1 for faces, _ in pairs),
        f"{100 * error:.2f}%",
        f"{sum(map(len, found[len(photos) :]))} in {len(scenes)}",
        duration(run.laps[: len(photos)].mean()),
    )
    header = (
        "Found",
        "With a second face",
        "Median eye error",
        "False faces in scenes",
        "CPU time",
    )
    show(f"MUCT at {WIDTH}×{HEIGHT}, grey", header, [row])


def spread(frames):
    return frames[:: len(frames) // N_COUNTED][:N_COUNTED]


def unchanged_cost(frame, folder, flags):
    """The instructions of `fs_watch` for a frame that differs from the last by noise alone."""
    board = device.Device(Recognizer(untrained("spots")), folder, CortexM4, flags, finder=True)
    noise = np.random.default_rng(0).normal(0, SENSOR_NOISE, (2, *frame.shape))
    board.ask(device.request(device.WATCH, x) for x in (frame + noise).clip(0, 255).astype("u1"))
    return board.laps[1]


def show_costs(frames, scenes, sources, folder):
    networks = finder.blazeface(), finder.face_mesh()
    rows = [(network.name, f"{network.multiply_adds / 1e6:.1f} M") for network in networks]
    show("One run of each network", ("Network", "Multiply-adds"), rows)

    rows = []
    builds = {"-O2": ["-O2"], "-Os": SMALLEST, "-O2, plain C": ["-O2", "-DFS_PORTABLE"]}
    for name, flags in builds.items():
        board = CortexM4(sources, folder, [*flags, *FPU])
        run = board.run(b"".join(map(request, [*spread(frames), *spread(scenes)])))
        sizes = [f"{size:,}" for size in (board.flash, board.ram + run.stack)]
        laps = run.laps.reshape(2, N_COUNTED) / 1e6
        counts = [f"{np.median(kind):.0f} M ({kind.max():.0f} M)" for kind in laps]
        unchanged = unchanged_cost(frames[0], Path(folder, "watch"), [*flags, *FPU])
        rows.append((name, *sizes, *counts, f"{unchanged / 1e6:.1f} M"))
    header = ("Build", "Flash", "RAM", "One face", "No face", "Unchanged")
    show("On a Cortex-M4: bytes, and the median (and most) instructions a frame", header, rows)


def main(data):
    photos = labelled(data / "muct")
    frames = [frame_of(photo.source) for photo in photos]
    scenes = [frame_of(path, (HEIGHT, WIDTH)) for path in sorted(data.glob("no-faces/*.jpg"))]
    with tempfile.TemporaryDirectory() as folder:
        sources = write_finder(folder)
        show_accuracy(photos, frames, scenes, Host(sources, folder, NATIVE))
        show_costs(frames, scenes, sources, folder)


if __name__ == "__main__":
    main(arguments(__doc__).data)
