"""An indexed archive: the time and memory of `find` and `group`, and what a first pass costs.

Detecting 50,000 photos would take half an hour, so the large archive is made up. Its files hold
no picture, and its index has made-up embeddings, as alike as those of `lfw-dev`. Ten relatives have
half of the faces, 500 acquaintances a quarter, and passers-by the rest.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import show

from facesieve import Recognizer
from facesieve.archive import Archive
from facesieve.faces.face import embeddings_of
from facesieve.features.gabor import unit
from facesieve.photos.digest import digest_of
from facesieve.photos.folders import photo_files
from facesieve.store.index import Picture

N_PHOTOS = 50_000
FACES_A_PHOTO = (0, 1, 1, 1, 2, 2, 3)
N_RELATIVES, N_ACQUAINTANCES = 10, 500
N_REAL_PHOTOS = 200
# Runs a command, and adds its peak memory to standard error. Linux only.
COMMAND = """import atexit, sys
from facesieve.cli import main
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
main()"""


class Population:
    """Made-up people, whose photos are as alike as those of real ones."""

    def __init__(self, real):
        self.real = [face for face in real if face.is_subject and not face.flaw]
        vectors = embeddings_of(self.real)
        people = np.array([Path(face.path).parent.name for face in self.real])
        self.likeness = (vectors @ vectors.T)[np.triu(people[:, None] == people, 1)].mean()
        self.rng = np.random.default_rng(0)
        self.regulars = [self.direction() for _ in range(N_RELATIVES + N_ACQUAINTANCES)]

    def direction(self):
        return unit(self.rng.standard_normal(len(self.real[0].embedding), np.float32))

    def someone(self):
        """The number of a regular, or None for a passer-by."""
        relative, acquaintance, quarter = self.rng.integers([N_RELATIVES, N_ACQUAINTANCES, 4])
        return (relative, relative, N_RELATIVES + acquaintance, None)[quarter]

    def face(self, person, digest):
        own = self.direction() if person is None else self.regulars[person]
        vector = self.likeness**0.5 * own + (1 - self.likeness) ** 0.5 * self.direction()
        real = self.real[self.rng.integers(len(self.real))]
        return replace(real, embedding=unit(vector).astype(np.float32), digest=digest)


def make_archive(folder, recognizer, population):
    """Write photos/, index and model, and give the number of faces."""
    paths = [
        folder / f"photos/{2000 + number // 2500}/event {number // 100}/IMG_{number}.jpg"
        for number in range(N_PHOTOS)
    ]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)
    n_faces = 0
    with (archive := Archive([], recognizer.model, folder / "index")).opened():
        for number, entry in enumerate(archive.index.survey(list(map(str, paths)), [])):
            digest = digest_of(paths[number].name.encode())
            people = {
                population.someone() for _ in range(FACES_A_PHOTO[number % len(FACES_A_PHOTO)])
            }
            faces = [population.face(person, digest) for person in people]
            archive.index.add(entry, digest, [Picture(None, faces, "" if faces else "no face")])
            n_faces += len(faces)
    for person, shot in np.ndindex(N_RELATIVES, 5):
        recognizer.enroll(population.face(person, digest_of(bytes([person, shot]))), f"p{person}")
    recognizer.save(folder / "model")
    return n_faces


def run(*arguments):
    """A command's CPU seconds, wall seconds, peak memory and summary line."""
    before, start = os.times(), time.perf_counter()
    command = [sys.executable, "-c", COMMAND, *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    peak = next(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))
    return cpu, time.perf_counter() - start, peak * 1024 / 1e6, lines[0]


def first_pass(folder, photos):
    """The CPU time of `identify` with a new index, over that without one: the best of three."""
    command = ("identify", folder / "model", *photos)
    pairs = [
        (run(*command, "--index", folder / f"new{turn}")[0], run(*command)[0]) for turn in range(3)
    ]
    with_index, without = np.min(pairs, axis=0)
    return with_index / without


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with lfw-dev/")
    parser.add_argument("recipe", nargs="?", default="deep")
    arguments = parser.parse_args()
    recognizer = Recognizer(recipe=arguments.recipe)
    real = photo_files(arguments.data / "lfw-dev")[:N_REAL_PHOTOS]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        n_faces = make_archive(folder, recognizer, Population(recognizer.faces(real)))
        indexed = (folder / "photos", "--index", folder / "index")
        figures = {
            "find": run("find", folder / "model", "p0", *indexed),
            "group": run("group", "--recipe", arguments.recipe, *indexed),
        }
        rows = [
            (command, f"{cpu:.1f}", f"{wall:.1f}", f"{memory:.0f} MB", summary)
            for command, (cpu, wall, memory, summary) in figures.items()
        ]
        size = (folder / "index").stat().st_size / 1e6
        title = f"{N_PHOTOS:,} photos with {n_faces:,} faces, in an index of {size:.0f} MB"
        show(title, ["Command", "CPU seconds", "Seconds", "Peak memory", "Summary"], rows)
        print(
            f"A first pass takes {first_pass(folder, real):.2f} times the CPU time with an index."
        )


if __name__ == "__main__":
    main()
