"""How well `facesieve group` sorts photos by person, and how well `find` finds one person's.

The constants were set on the protocols' `train` rows. So these sets leave those rows out, except
for the one that says otherwise: LFW has only five other photos a person.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from common import show

from facesieve import Recognizer, group
from facesieve.photos.folders import photo_files
from facesieve.results import MAX_WRONG

N_PEOPLE = 30
N_SOUGHT = 10
OLDEST_CHILD = 12


def albums(data, protocol, roles):
    found = defaultdict(list)
    with (data / "protocols" / f"{protocol}.csv").open() as file:
        for row in csv.DictReader(file):
            if row["role"] in roles:
                found[row["person"]].append(data / "protocols" / row["path"])
    return list(found.values())


def children(data):
    """FG-NET's names end in the age, as in 002A03.jpg."""
    everyone = map(photo_files, sorted((data / "fgnet").glob("*/")))
    return [[path for path in album if int(path.name[4:6]) <= OLDEST_CHILD] for album in everyone]


def pair_counts(sort, heap):
    """Pairs of photos that are rightly together, that are together, and that show one person.

    A photo counts by its most prominent face, and one with no face is together with none.
    """
    paths = [path for album in heap for path in album]
    people = np.repeat(np.arange(len(heap)), list(map(len, heap)))
    groups = np.full(len(paths), np.nan)
    for face in reversed(sort(paths)):
        groups[face.photo] = face.group or np.nan
    together = np.triu(groups[:, None] == groups, 1)
    same = np.triu(people[:, None] == people, 1)
    return (together & same).sum(), together.sum(), same.sum()


def accuracy(sort, title, everyone, n_people=N_PEOPLE):
    """A row for as many separate heaps of `n_people` as there are people for."""
    starts = range(0, len(everyone) - n_people + 1, n_people)
    counts = np.array([pair_counts(sort, everyone[start : start + n_people]) for start in starts])
    right, together, same = counts.T
    if not same.any():
        return title, f"{len(counts)} of {n_people}", f"{together.sum()} wrong pairs", ""
    return title, f"{len(counts)} of {n_people}", share(right, together), share(right, same)


def share(parts, wholes):
    worst = f" (worst {min(parts / wholes):.3f})" if len(parts) > 1 else ""
    return f"{parts.sum() / wholes.sum():.3f}{worst}"


def finding(recognizer, index, known, unseen):
    """Enrol a family from three photos each, and seek each among everyone's other photos."""
    for person, album in enumerate(known[:N_SOUGHT]):
        recognizer.enroll(album[:3], str(person))
    photos = [path for album in unseen for path in album]
    n_right = n_wrong = 0
    for person, album in enumerate(unseen[:N_SOUGHT]):
        found = {Path(each.path) for each in recognizer.find(str(person), photos, index=index)}
        n_right, n_wrong = n_right + len(found & set(album)), n_wrong + len(found - set(album))
    n_own = sum(map(len, unseen[:N_SOUGHT]))
    return f"{len(photos)}", f"{n_right} of {n_own}", n_wrong, N_SOUGHT * MAX_WRONG


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with fgnet/ and protocols/")
    parser.add_argument("recipe", nargs="?", default="deep")
    arguments = parser.parse_args()
    data, recognizer = arguments.data, Recognizer(recipe=arguments.recipe)
    lfw, young = albums(data, "lfw", {"probe"}), children(data)
    sets = [
        ("LFW, all 10 photos each", albums(data, "lfw", {"train", "probe"}), len(lfw)),
        ("LFW, 5 unseen photos each", lfw, len(lfw)),
        ("LFW, 5 unseen photos each", lfw),
        ("LFW, one photo each", [album[:1] for album in lfw], len(lfw)),
        ("FG-NET, children", young, len(young)),
        ("MUCT, unseen people", albums(data, "muct-unseen", {"gallery", "probe", "stranger"})),
        ("ORL, 5 unseen photos each", albums(data, "orl", {"probe"})),
    ]
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        sort = partial(group, recognizer=recognizer, index=index)
        rows = [accuracy(sort, *each) for each in sets]
        show("group", ["Photos", "Heaps of people", "Precision", "Recall"], rows)
        row = finding(recognizer, index, albums(data, "lfw", {"train"}), lfw)
        show("find", ["Photos searched", "Found", "Wrong", "Wrong allowed"], [row])


if __name__ == "__main__":
    main()
