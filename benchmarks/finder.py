"""The exported face finder beside Python's, on MUCT shrunk to 240×320 grey, and what it costs."""

import io
import math
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from common import arguments, duration, show
from device import GREY
from harness import FPU, CortexM4, Host

from facesieve.export import finder
from facesieve.export.joining import join_core
from facesieve.faces.detect import find_faces
from facesieve.features.graph import FIDUCIALS
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.sources import labelled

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


def request(frame, pixel_format=GREY, capacity=4, width=None):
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


def mesh_error(found, face):
    """The mean distance of a mesh's points from those of Python's face, in eye distances."""
    distances = np.linalg.norm(found.mesh[:, :2] - face.mesh[:, :2], axis=1)
    return distances.mean() / math.dist(*face.eyes)


def eye_error(found, marks):
    eyes = [found.mesh[list(FIDUCIALS[eye].mesh), :2].mean(0) for eye in ("left_eye", "right_eye")]
    return np.linalg.norm(eyes - marks, axis=1).mean() / math.dist(*marks)


def percentiles(errors):
    return [f"{100 * error:.2f}%" for error in np.percentile(errors, [50, 99, 100])]


def show_accuracy(photos, host):
    colour, marks = [], []
    for photo in photos:
        image = read_image(photo.source)
        eyes = np.array([photo.points["left_eye"], photo.points["right_eye"]])
        colour.append(cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))
        marks.append((eyes + 0.5) * WIDTH / image.shape[1] - 0.5)
    grey = [to_grey(frame) for frame in colour]

    run = host.run(b"".join(map(request, grey)))
    in_c = replies(run)
    start = time.process_time()
    in_python = [find_faces(frame) for frame in grey]
    python_seconds = (time.process_time() - start) / len(grey)
    in_colour = [find_faces(frame) for frame in colour]

    rows = []
    for name, frames, seconds in (
        ("C", in_c, run.laps.mean()),
        ("Python", in_python, python_seconds),
    ):
        errors = [
            eye_error(faces[0], eyes) for faces, eyes in zip(frames, marks, strict=True) if faces
        ]
        extra = sum(len(faces) > 1 for faces in frames)
        times = duration(seconds), f"{seconds / python_seconds:.1f}×"
        rows.append((name, len(errors), extra, percentiles(errors)[0], *times))
    header = ("Finder", "Found", "With a second face", "Median eye error", "CPU time", "Ratio")
    show(f"{len(photos)} MUCT photos at {WIDTH}×{HEIGHT}, grey", header, rows)

    rows = []
    for name, frames in (("Grey", in_python), ("Colour", in_colour)):
        pairs = zip(in_c, frames, strict=True)
        errors = [mesh_error(ours[0], theirs[0]) for ours, theirs in pairs if ours and theirs]
        rows.append((name, *percentiles(errors)))
    header = ("Python reads", "Median", "99th percentile", "Worst")
    show("The distance from C's mesh to Python's, as a share of the eye distance", header, rows)
    return grey


def show_costs(frames, sources, folder):
    networks = finder.blazeface(), finder.face_mesh()
    rows = [(network.name, f"{network.multiply_adds / 1e6:.1f} M") for network in networks]
    show("One run of each network", ("Network", "Multiply-adds"), rows)

    empty = np.full((HEIGHT, WIDTH), 128, np.uint8)
    rows = []
    for name, flags in (("-O2", ["-O2", *FPU]), ("-Os", ["-Os", *FPU]), ("-O2, no FPU", ["-O2"])):
        board = CortexM4(sources, folder, flags)
        run = board.run(b"".join(map(request, [*frames, empty])))
        sizes = [f"{size:,}" for size in (board.flash, board.ram, run.stack)]
        counts = [f"{count / 1e6:.0f} M" for count in (np.median(run.laps[:-1]), run.laps[-1])]
        rows.append((name, *sizes, *counts))
    header = ("Build", "Flash", "Static RAM", "Stack", "Instructions, one face", "No face")
    show("On a Cortex-M4, with room for four faces and without the frame", header, rows)


def main():
    cv2.setNumThreads(1)
    photos = labelled(arguments(__doc__).data / "muct")
    with tempfile.TemporaryDirectory() as folder:
        sources = write_finder(folder)
        frames = show_accuracy(photos, Host(sources, folder))
        show_costs(frames[:3], sources, folder)


if __name__ == "__main__":
    main()
