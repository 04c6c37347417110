"""FERET, PIE and AR can only be tested on mock trees."""

from functools import partial

import numpy as np
import pytest
from synthetic import face, save

from facesieve import crops
from facesieve.faces.detect import face_from_eyes
from facesieve.papers import data, gokberk2003
from facesieve.papers.choi2012 import experiments
from facesieve.papers.choi2012.protocols import PROTOCOLS
from facesieve.selection.genetic import Evolution

LIGHTS = [(0, 0), *((5, e) for e in range(1, 20)), (40, 0), (70, 0), (120, 0)]
TREES = {
    "feret": (
        12,
        lambda p: [f"{p:05}fa010_930831.tif", f"{p:05}fb010_930831.tif", f"{p:05}hl010_930831.tif"],
    ),
    "muct": (
        12,
        lambda p: [f"i{p:03}{light}{camera}-fn.jpg" for light in "qrs" for camera in "ad"],
    ),
    "yale_b": (
        8,
        lambda p: [f"yaleB{p:02}/yaleB{p:02}_P00A{a:+04}E{e:+03}.pgm" for a, e in LIGHTS],
    ),
    "pie": (
        5,
        lambda p: [f"nov/{p:05}/ILLUM/27_{flash:02}.ppm" for flash in (0, 2, 6, 7, 8, 11, 20)],
    ),
    "ar": (4, lambda p: [f"m-{p:03}-{shot}.bmp" for shot in range(1, 27)]),
}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Makes a mock tree, whose patterns a stand-in for the detector takes for faces."""
    points = np.vstack([[[20, 28], [50, 28]], np.random.default_rng(0).uniform(10, 60, (28, 2))])
    monkeypatch.setattr(crops.detect, "find_faces", lambda image: [face_from_eyes(points)])
    monkeypatch.setattr(experiments, "ROUNDS", 2)

    def make(layout):
        people, names = TREES[layout]
        for person in range(people):
            for shot, name in enumerate(names(person)):
                save(face(person, shot), tmp_path / layout / name)
        return tmp_path / layout

    return make


@pytest.mark.parametrize(
    ("layout", "sizes"),
    [
        ("feret", (6, 7, 7)),
        ("muct", (6, 7, 7)),
        ("yale_b", (36, 2, None)),
        ("pie", (9, 3, 6)),
        ("ar", (10, 10, 42)),
    ],
)
def test_chois_protocols_keep_probes_out_of_everything(tree, layout, sizes):
    protocol, dataset = PROTOCOLS[layout], data.recognise(tree(layout), PROTOCOLS)
    teachers, tested = protocol.divide(
        protocol.arrange(dataset.read_albums(protocol.wanted, protocol.frame))
    )
    train, gallery, tests = protocol.draw(tested, np.random.default_rng(0))
    probes = next(iter(tests.values()))
    assert dataset.layout == layout
    assert (len(train), len(gallery), sizes[2] and len(probes)) == sizes
    assert not set(probes) & {*train, *gallery}
    assert {r.person for r in probes} == {r.person for r in gallery}
    assert not {r.person for r in probes} & {album[0].person for album in teachers}


def test_choi_on_a_mock_ar_with_a_mask_from_feret(tree, run, tmp_path):
    options = ["--mask-from", tree("feret"), "--report", tmp_path / "choi.html", "--json"]
    found = run("reproduce", "choi2012", tree("ar"), *options).lines[0]
    assert list(found["rank1"]) == ["AR test 1", "AR test 2"]
    assert found["rank1"]["AR test 2"]["proposed"]["ERE"]["published"] == 77.7
    assert min(row["DCV"]["ours"] for row in found["rank1"]["AR test 1"].values()) > 90
    page = (tmp_path / "choi.html").read_text(encoding="utf-8")
    assert all(f"<figcaption>Fig. {number}." in page for number in (3, 4, 5, 6, 7, 8, 9, 11, 12))


def test_gokberk_on_a_mock_muct(tree, run, tmp_path, monkeypatch):
    short = partial(
        gokberk2003.evolve_jet_locations, evolution=Evolution(population=8, generations=2)
    )
    monkeypatch.setattr(gokberk2003, "evolve_jet_locations", short)
    monkeypatch.setattr(
        gokberk2003, "run_jobs", lambda function, jobs, *_, **__: map(function, jobs)
    )
    said = run("reproduce", "gokberk2003", tree("muct"), "--report", tmp_path / "page.html").stdout
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in said.splitlines()
        if line.startswith("|")
    ]
    assert rows[0][-1] == "Selected on test (leak)"
    assert rows[-1][:3] == ["Any pixel", "GA", "96.5"]
    assert min(float(cell) for row in rows[2:] for cell in row[3:]) > 80
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count("<figcaption>") == 3


def test_only_the_leaked_column_sees_the_test_photos():
    noise = np.random.default_rng(0).integers(256, size=(64, 150, 130), dtype=np.uint8)
    faces = [data.Sample(f"p{i % 32 // 2}", {}, crop) for i, crop in enumerate(noise)]
    honest, leaked = (
        gokberk2003._run(faces, 0, ("lattice", "sffs", column))[0]
        for column in ("held_out", "leaked")
    )
    assert honest < 20
    assert leaked > 30
