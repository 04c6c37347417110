"""Sorting photos by person: the clusters, the folders, and the command."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from synthetic import face, faces, save, write_folder

from facesieve import Face, Recognizer, group
from facesieve.datasets import fetch_orl
from facesieve.features.gabor import unit
from facesieve.matching import clusters
from facesieve.matching.calibration import Calibration
from facesieve.matching.clusters import cluster_faces
from facesieve.matching.codec import Codec
from facesieve.matching.cohort import Cohort
from facesieve.matching.normaliser import Normaliser
from facesieve.tasks.grouping.identities import identities_of

LENGTH = 800
CONDITIONS = np.eye(1, LENGTH, dtype=np.float32)
RULE = Normaliser(LENGTH**-0.5, CONDITIONS, Cohort.of(CONDITIONS[:0], Codec.of(LENGTH, 2)))
CALIBRATION = Calibration(replace(RULE, condition_weight=2.3), 100, tail_start=1.8, tail_slope=0.52)


def vectors_of(people, likeness, studio=0.0, condition=0.0):
    """Unit vectors, in which each argument is the cosine that it gives."""
    rng = np.random.default_rng(0)
    own = unit(rng.normal(size=(people.max() + 2, LENGTH)))
    chance = unit(rng.normal(size=(len(people), LENGTH)))
    parts = [own[people], own[-1], CONDITIONS[0], chance]
    shares = [likeness, studio, condition, 1 - likeness - studio - condition]
    total = sum(share**0.5 * part for share, part in zip(shares, parts, strict=True))
    return unit(total).astype(np.float32)


def partition(labels):
    return {frozenset(np.flatnonzero(np.equal(labels, label))) for label in labels}


def clustered(vectors, photos=None):
    photos = range(len(vectors)) if photos is None else photos
    found = [
        Face((row, 0, 9, 9), embedding=vector, digest=int(photo).to_bytes(16))
        for row, (vector, photo) in enumerate(zip(vectors, photos, strict=True))
    ]
    return partition(cluster_faces(found, CALIBRATION))


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def recognizer():
    return Recognizer.train(*faces(9, 3), align="none")


@pytest.fixture(scope="module")
def orl(downloads):
    return fetch_orl().images.reshape(40, 10, 112, 92)


@pytest.mark.parametrize(
    ("each", "causes"),
    [
        (6, {"likeness": 0.25}),
        (6, {"likeness": 0.5, "studio": 0.1}),
        (1, {"likeness": 0.5, "studio": 0.1}),
        (6, {"likeness": 0.5, "condition": 0.15}),
    ],
    ids=["everyday", "a studio", "a yearbook", "one condition"],
)
def test_people_are_found_and_what_strangers_share_does_not_merge_them(each, causes):
    people = np.repeat(np.arange(20), each)
    assert clustered(vectors_of(people, **causes)) == partition(people)


def test_a_crowd_of_passers_by_gives_few_chance_groups():
    passers_by = vectors_of(np.arange(1500), likeness=0.25)
    assert len(clustered(passers_by)) > 1490


@pytest.mark.parametrize("n_times", [2, 4])
def test_a_photo_that_shows_someone_several_times_joins_their_group_once(n_times):
    vectors = vectors_of(np.zeros(8 + n_times, int), likeness=0.6)
    *left_out, largest = sorted(clustered(vectors, [0] * n_times + [*range(1, 9)]), key=len)
    assert set(range(n_times, 8 + n_times)) < largest
    assert list(map(len, left_out)) == [1] * (n_times - 1)


def test_siblings_who_are_often_photographed_together_stay_apart():
    people = np.tile([0, 1], 30)
    vectors = vectors_of(people, likeness=0.2, studio=0.4)
    assert len(clustered(vectors)) == 1
    assert clustered(vectors, [*np.repeat(range(8), 2), *range(8, 52)]) == partition(people)


def test_bursts_split_nobody():
    people = np.repeat(np.arange(10), 6)
    moments = vectors_of(people, likeness=0.2)
    noise = unit(np.random.default_rng(1).normal(size=(5 * len(people), LENGTH)))
    shots = unit(moments.repeat(5, axis=0) + 0.3 * noise).astype(np.float32)
    assert len(clustered(shots)) <= len(clustered(moments)) < 15


def test_more_faces_than_one_tree_holds(monkeypatch):
    for name, value in {"PAIRS_A_ROUND": 1, "_SMALLEST_BLOCK": 60, "_PIVOTS": 20}.items():
        monkeypatch.setattr(clusters, name, value)
    people = np.tile(np.arange(10), 30)
    vectors = vectors_of(people, likeness=0.3)
    assert clustered(vectors) == partition(people)
    photos = np.array([*range(299), 9])  # the first and last faces of one person
    assert not any({9, 299} <= cluster for cluster in clustered(vectors, photos))


def test_a_few_lucky_faces_name_no_stranger_and_a_name_passes_to_none(recognizer):
    model = recognizer.model
    own, stranger = recognizer.faces([face(2, 9), face(40, 0)])
    blends = [
        replace(own, embedding=unit(share * own.embedding + stranger.embedding))
        for share in np.linspace(0, 2, 400, dtype=np.float32)
    ]
    matches = zip(blends, model.matcher.match(blends), strict=True)
    lucky = next(blend for blend, match in matches if match.person == "p2")
    assert identities_of([lucky, lucky, stranger], range(3), [0] * 3, model) == [0] * 3
    named = identities_of([own, own, lucky, stranger], range(4), [0] * 4, model)
    assert named == ["p2", "p2", "p2", 0]


def test_with_an_index_groups_keep_their_numbers(recognizer, tmp_path):
    def numbers(**options):
        found = group(heap, recognizer, **options)
        return {Path(each.path).parent.name: each.group for each in found}

    heap, index = write_folder(tmp_path / "heap", [40, 41], 2), tmp_path / "index"
    assert numbers(index=index) == numbers() == {"p40": 1, "p41": 2}
    write_folder(heap, [41, 42], range(2, 6))
    (heap / "p40").rename(heap / "z")
    assert numbers() == {"p41": 1, "p42": 2, "z": 3}
    assert numbers(index=index) == {"z": 1, "p41": 2, "p42": 3}
    shutil.rmtree(heap / "z")
    recognizer.enroll(face(42, 9), "Ada")
    assert numbers(index=index) == {"p41": 2, "p42": 3}


def test_copies_are_made_of_any_file_name(run, recognizer, tmp_path):
    recognizer.save(model := tmp_path / "people.sieve")
    for shot, name in enumerate([b"caf\xe9.png", b"caf\xe8.png", b"a.\xe9"]):
        save(face(40, shot), tmp_path / "heap" / os.fsdecode(name), format="PNG")
    result = run("group", tmp_path / "heap", "--model", model, "-o", tmp_path / "out")
    copies = {path.name for path in (tmp_path / "out/group-001").iterdir()}
    assert copies == {"caf-.png", "caf--2.png", "a.-"}
    assert f"facesieve enroll {model}" in result.stderr
    assert (
        "own recipe"
        in run("group", tmp_path, "--model", model, "--recipe", "deep", status=2).stderr
    )


def test_no_face_one_face_and_a_flawed_face_join_no_group(recognizer):
    stranger = face(40, 0)
    assert group([np.zeros_like(stranger)], recognizer) == []
    assert [each.group for each in group([stranger], recognizer)] == [None]
    tiny = np.asarray(Image.fromarray(stranger).resize((18, 20)))
    found = group([stranger, face(40, 1), tiny, tiny], recognizer)
    assert [each.group for each in found] == [1, 1, None, None]
    assert "too small" in found[2].reason


def test_a_models_people_get_their_names(run, recognizer, tmp_path):
    recognizer.save(model := tmp_path / "people.sieve")
    heap = write_folder(tmp_path / "heap", [3, 40], range(5, 8))
    save(face(4, 5), heap / "z.png")
    (heap / "broken.jpg").write_bytes(b"no photo")
    result = run("group", heap, "--model", model, "--json")
    answers = [(line["group"], line["person"]) for line in result.lines]
    assert answers == [(1, "p3")] * 3 + [(2, None)] * 3 + [(3, "p4")]
    assert "broken.jpg" in result.stderr
    assert "p3: 3 faces" in run("group", heap, "--model", model).stdout


def test_a_stranger_is_not_filed_under_an_enrolled_persons_number(recognizer, tmp_path):
    recognizer.rename("p0", "Group-001")
    group(faces([40], 2)[0], recognizer, output=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["group-002"]


def test_any_names_give_separate_folders_that_train_reads(recognizer, tmp_path):
    names = ["../up", "a/b", "Bill Jr.", "A?B", ".hidden", "CON", "..", "名" * 84, "@eaDir"]
    for number, name in enumerate(names):
        recognizer.rename(f"p{number}", name)
    for number, image in enumerate(faces(len(names), [5, 6])[0]):
        save(image, tmp_path / "heap" / str(number) / "same.png")
    group(tmp_path / "heap", recognizer, output=tmp_path / "sorted")
    assert {path.name for path in tmp_path.iterdir()} == {"heap", "sorted"}
    albums = Recognizer.train(tmp_path / "sorted", align="none").photos
    assert {name: len(album) for name, album in albums.items()} == dict.fromkeys(names, 2)


def test_from_a_heap_to_a_model(run, orl, tmp_path):
    heap, out = tmp_path / "heap", tmp_path / "sorted"
    for person, shot in np.ndindex(2, 3):
        save(orl[person + 4, shot], heap / f"day{shot}-{person}" / "IMG_1.png")
    save(np.hstack(orl[4:6, 3]), heap / "pair.png")
    save(orl[20, 0], heap / "visitor.png")
    before = contents(heap)

    lines = run("group", heap, "-o", out, "--json").lines
    assert {tuple(line) for line in lines} == {("path", "box", "group")}
    assert [line["group"] for line in lines[:6]] == [1, 2] * 3
    pair = sorted(lines[6:8], key=lambda line: line["box"][0])
    assert [line["group"] for line in [*pair, lines[8]]] == [1, 2, None]
    assert contents(heap) == before
    assert contents(out)[out / "group-001/IMG_1.png"] == before[heap / "day0-0/IMG_1.png"]

    written = contents(out)
    assert "already in use" in run("group", heap, "-o", out, status=2).stderr
    assert contents(out) == written

    (out / "group-001").rename(out / "s5")
    (out / "group-002").rename(out / "s6")
    recognizer = Recognizer.train(out)
    assert [len(album) for album in recognizer.photos.values()] == [4, 4]
    recognizer.forget("s5", photo="pair-face.jpg")
    assert recognizer.identify(out / "s5/pair-face.jpg")[0].person == "s5"


def test_one_name_is_given_once_in_a_photo(orl):
    recognizer = Recognizer.train(orl[4, :3], "s5")
    found = group([np.hstack(orl[4, 3:5])], recognizer)
    assert sorted(str(each.person) for each in found) == ["None", "s5"]


def test_a_picture_on_the_wall_makes_no_group(orl):
    def room(shot, picture):
        pixels = np.full((230, 340), 60 + 10 * shot, np.uint8)
        pixels[:224, :184] = orl[4, shot].repeat(2, axis=0).repeat(2, axis=1)
        pixels[7 * shot :, 220 + 5 * shot :][:112, :92] = picture
        return pixels

    hanging = group([room(shot, orl[5, 0]) for shot in range(3)])
    assert [each.group for each in hanging] == [1, None] * 3
    alive = group([room(shot, orl[0, 2 * shot]) for shot in range(3)])
    assert [each.group for each in alive] == [1, 2] * 3


def test_a_cluster_gives_the_same_answers_from_another_folder(
    run, recognizer, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    write_folder(tmp_path / "heap", [1, 40], 3)
    recognizer.save(model := tmp_path / "people.sieve")
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(threads_per_worker=2, **options) as cluster:
        monkeypatch.chdir(tmp_path)
        for command in (["identify", model, "heap"], ["group", "heap", "--model", model]):
            before = cluster.scheduler.transition_counter
            remote = ("--scheduler", cluster.scheduler_address, "--index", f"{command[0]}.index")
            there = run(*command, "--json", *remote).lines
            assert cluster.scheduler.transition_counter > before
            assert there == run(*command, "--json", "--index", "local.index").lines
            assert len(there) == 6


@pytest.mark.parametrize(
    ("name", "recipe", "least_recall"),
    [("lfw", "jets", 0.5), ("orl", "jets", 0.7), ("lfw", "deep", 0.9)],
)
def test_real_faces(name, recipe, least_recall, data, downloads, networks):
    albums = sorted((data / name).glob("*/"))[: 5 if recipe == "deep" else 15]
    found = {}
    for each in group(
        [path for album in albums for path in sorted(album.iterdir())], recipe=recipe
    ):
        found.setdefault(each.path, each.group or np.nan)
    people = np.array([Path(path).parent.name for path in found])
    groups = np.array(list(found.values()))
    together, same = np.triu(groups[:, None] == groups, 1), np.triu(people[:, None] == people, 1)
    assert (together & same).sum() > 0.99 * together.sum()
    assert (together & same).sum() > least_recall * same.sum()
