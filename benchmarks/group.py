"""How well `facesieve group` sorts photos by person, and the memory that many faces take.

The constants were set on the protocols' `train` rows. So these sets leave those rows out, except
for the one that says otherwise: LFW has only five other photos a person.
"""

import csv
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import arguments, measured, report_child, show
from PIL import Image

from facesieve import group
from facesieve.photos.folders import photo_files

N_PEOPLE = 30
N_FACES = 10_000


def albums(data, protocol, roles):
    found = defaultdict(list)
    with (data / "protocols" / f"{protocol}.csv").open() as file:
        for row in csv.DictReader(file):
            if row["role"] in roles:
                found[row["person"]].append(data / "protocols" / row["path"])
    return list(found.values())


def pair_counts(heap):
    """Pairs of photos that are rightly together, that are together, and that show one person.

    A photo counts by its most prominent face, and one with no face is together with none.
    """
    paths = [path for album in heap for path in album]
    people = np.repeat(np.arange(len(heap)), list(map(len, heap)))
    groups = np.full(len(paths), np.nan)
    for face in reversed(group(paths)):
        groups[face.photo] = face.group or np.nan
    together = np.triu(groups[:, None] == groups, 1)
    same = np.triu(people[:, None] == people, 1)
    return (together & same).sum(), together.sum(), same.sum()


def accuracy(title, everyone, n_people=N_PEOPLE):
    """A row for as many separate heaps of `n_people` as there are people for."""
    starts = range(0, len(everyone) - n_people + 1, n_people)
    counts = np.array([pair_counts(everyone[start : start + n_people]) for start in starts])
    right, together, same = counts.T
    if not same.any():
        return title, f"{len(counts)} of {n_people}", f"{together.sum()} wrong pairs", ""
    return title, f"{len(counts)} of {n_people}", share(right, together), share(right, same)


def share(parts, wholes):
    worst = f" (worst {min(parts / wholes):.3f})" if len(parts) > 1 else ""
    return f"{parts.sum() / wholes.sum():.3f}{worst}"


def many_faces(data):
    """Group LFW's photos and their mirror images, which hold over `N_FACES` faces."""
    originals = photo_files(data / "lfw-prior")[: N_FACES // 2]
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(originals):
            mirrored = Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
            mirrored.save(Path(folder, f"{number}.jpg"), quality=90)
        start = time.process_time()
        faces = group([*originals, folder])
    report_child(faces=f"{len(faces):,}", seconds=round(time.process_time() - start))


def main():
    data = arguments(__doc__).data
    muct = albums(data, "muct-unseen", {"gallery", "probe", "stranger"})
    lfw = albums(data, "lfw", {"probe"})
    sets = {
        "LFW, 5 unseen photos each": lfw,
        "LFW, all 10 photos each": albums(data, "lfw", {"train", "probe"}),
        "MUCT, unseen people": muct,
        "MUCT, one photo each": [album[:1] for album in muct],
        "ORL, 5 unseen photos each": albums(data, "orl", {"probe"}),
    }
    rows = [accuracy(title, everyone) for title, everyone in sets.items()]
    rows.append(accuracy("LFW, 5 unseen photos each", lfw, len(lfw)))
    rows.append(accuracy("LFW, one photo each", [album[:1] for album in lfw], len(lfw)))
    show("Accuracy", ["Photos", "Heaps of people", "Precision", "Recall"], rows)
    figures = measured(__file__, data)
    show("Many faces", ["Faces", "CPU seconds", "Peak memory"], [figures.values()])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        many_faces(Path(sys.argv[2]))
    else:
        main()
