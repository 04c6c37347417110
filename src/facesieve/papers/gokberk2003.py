"""Gökberk, İrfanoğlu, Akarun and Alpaydın 2003, "Optimal Gabor kernel location selection".

The paper does not say which photos scored its searches. So each search runs three times: on the training
photos by accuracy and by margin, which leaves the test photos held out, and on the test photos, which leaks.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.neighbors import KNeighborsClassifier

from facesieve.arrays import Floats, Ints
from facesieve.faces.align import Frame
from facesieve.features.gabor import jets_at, unit
from facesieve.features.graph import lattice
from facesieve.papers import data
from facesieve.parallel import run_jobs
from facesieve.photos.sources import PathLike
from facesieve.report.plots import plot_locations
from facesieve.report.tables import Picture, Study, Table
from facesieve.selection.jet_search import evolve_jet_locations
from facesieve.selection.wrappers import BestIndividualSelector, SequentialSelector

FRAME = Frame((150, 130), eye_row=0.33, eye_gap=0.42)
BUDGET = 15
SEARCHES: dict[str, Any] = {
    "bif": BestIndividualSelector,
    "sfs": SequentialSelector,
    "sffs": partial(SequentialSelector, floating=True),
}

PUBLISHED = {
    ("lattice", "all"): 86.94,
    ("lattice", "bif"): 84.54,
    ("lattice", "sfs"): 90.38,
    ("lattice", "sffs"): 91.07,
    ("graph", "all"): 83.85,
    ("graph", "bif"): 82.13,
    ("graph", "sfs"): 87.97,
    ("graph", "sffs"): 87.97,
    ("dense", "genetic"): 96.50,
}
_PEOPLE = 146
_COLUMNS = {
    "held_out": "Held out",
    "held_out_margin": "Held out, by margin",
    "leaked": "Selected on test (leak)",
}
_SAMPLINGS = {"lattice": "Lattice", "graph": "Face graph", "dense": "Any pixel"}
_SEARCHES = {"all": "all points", "bif": "BIF", "sfs": "SFS", "sffs": "SFFS", "genetic": "GA"}
_SETUPS = {
    "feret": "Of each person's first four frontal photos, the first two train and the others are tested.",
    "muct": "The frontal camera's first two lights train. The third light is tested, from cameras a and d.",
}


def reproduce(folder: PathLike, seed: int = 0) -> Study:
    """Table 1, the genetic search and Figs. 1 to 3, on FERET or MUCT."""
    dataset = data.recognise(Path(folder), _SETUPS)
    layout = dataset.layout
    key, wanted = ("pose", ("fa", "fb")) if layout == "feret" else ("camera", ("a", "d"))
    albums = dataset.read_albums(lambda conditions: conditions[key] in wanted, FRAME, graph=True)
    fours = [album[:4] if layout == "feret" else _by_light(album) for album in albums]
    fours = data.require([four for four in fours if len(four) == 4], 4, "four suitable photos")[
        :_PEOPLE
    ]
    faces = data.joined(four[:2] for four in fours) + data.joined(four[2:] for four in fours)

    jobs = [
        (*row, column) for row in reversed(PUBLISHED) for column in reversed(_COLUMNS)
    ]  # the longest first
    runs = dict(
        zip(
            jobs,
            run_jobs(partial(_run, faces, seed), jobs, "Searching", prefer="processes"),
            strict=True,
        )
    )
    rows: list[dict[str, Any]] = [
        {"sampling": sampling, "search": search, "published": rate}
        | {column: round(runs[sampling, search, column][0], 2) for column in _COLUMNS}
        for (sampling, search), rate in PUBLISHED.items()
    ]
    table = Table(
        "Table 1 and the genetic algorithm: rank-1 in percent, at 15 locations",
        ("Sampling", "Search", "Published (FERET)", *_COLUMNS.values()),
        [
            (
                _SAMPLINGS[r["sampling"]],
                _SEARCHES[r["search"]],
                *(f"{r[c]:.1f}" for c in ("published", *_COLUMNS)),
            )
            for r in rows
        ],
        "Only the held-out columns say how well a choice works. The last is what selecting on the test photos claims.",
    )
    panels = {row: runs[(*row, "held_out")] for row in PUBLISHED}
    face = data.crops_of(faces)[: len(faces) // 2].mean(axis=0)
    pictures = [
        Picture(
            f"Fig. {n}. {name}: held-out choices on the mean training face.",
            partial(_draw, face, panels, sampling),
            size,
        )
        for n, (sampling, name), size in zip(
            (1, 2, 3), _SAMPLINGS.items(), ((10, 3.1), (10, 3.1), (5, 3.4)), strict=True
        )
    ]
    found = {
        "paper": "gokberk2003",
        "data": data.NAMES[layout],
        "people": len(fours),
        "rank1": rows,
    }
    return Study(
        f"Gökberk 2003 on {data.NAMES[layout]}",
        f"{len(fours)} people. {_SETUPS[layout]}",
        found,
        [table],
        pictures,
    )


def _by_light(album: data.Album) -> data.Album:
    """MUCT's cameras show one moment for each light, so no light may lie on both sides."""
    frontal = data.having(album, camera=["a"])
    return frontal[:2] + data.having(album, light=[r.conditions["light"] for r in frontal[2:3]])


def _run(faces: data.Album, seed: int, job: tuple[str, str, str]) -> tuple[float, Ints]:
    """Rank-1 on the second half of the faces against the first, and the mean locations used."""
    sampling, search, column = job
    train, test = np.split(np.arange(len(faces)), 2)
    seen, cv = (slice(None), [(train, test)]) if column == "leaked" else (slice(len(train)), None)
    criterion, budget = (
        "margin" if column == "held_out_margin" else "accuracy",
        BUDGET,
    )
    if sampling == "dense":
        places = evolve_jet_locations(
            data.crops_of(faces)[seen],
            data.people_of(faces)[seen],
            budget,
            criterion=criterion,
            cv=cv,
            seed=seed,
        )
    else:
        places = (
            lattice(FRAME.shape) if sampling == "lattice" else np.array([f.graph for f in faces])
        )
    jets = unit(jets_at(data.crops_of(faces), places))
    chosen = np.arange(jets.shape[1])
    if search in SEARCHES:
        selector = SEARCHES[search](
            budget,
            groups=np.repeat(chosen, jets.shape[2]),
            criterion=criterion,
            cv=cv,
            standardize=False,
        )
        chosen = selector.fit(
            jets.reshape(len(jets), -1)[seen], data.people_of(faces)[seen]
        ).selected_
    table = jets[:, chosen].reshape(len(jets), -1)
    rate = (
        KNeighborsClassifier(1)
        .fit(table[train], data.people_of(faces)[train])
        .score(table[test], data.people_of(faces)[test])
    )
    return 100 * float(rate), np.broadcast_to(places, (*jets.shape[:2], 2))[train].mean(
        axis=0
    ).round().astype(int)[chosen]


def _draw(
    face: Floats, panels: dict[tuple[str, str], tuple[float, Ints]], sampling: str, figure: Figure
) -> None:
    shown = {search: run for (kind, search), run in panels.items() if kind == sampling}
    for ax, (search, (rate, locations)) in zip(
        figure.subplots(1, len(shown), squeeze=False)[0], shown.items(), strict=True
    ):
        plot_locations(face, locations, ax).set_title(f"{_SEARCHES[search]}: {rate:.1f}%")
