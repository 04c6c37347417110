"""The page's changes and their undoing, without a browser."""

import json
import threading
import weakref
from contextlib import contextmanager

import numpy as np
import pytest
from synthetic import face, save

from facesieve import FacesieveError, Recognizer, pipeline
from facesieve.serve import service, undo, visits
from facesieve.serve.service import Service
from facesieve.store import storage


def held(client, *images):
    """The file in which the page sends back the faces that it has looked at."""
    faces = [client.post("/page/look", image)["faces"][0] for image in images]
    return json.dumps([{"record": each["record"], "file": "a/b.png"} for each in faces]).encode()


def enrol(client, name, *images, **fields):
    return client.post("/page/enrol", held(client, *images), name=name, **fields)


def rows(client):
    """Everything that the file holds of each template."""
    gallery = Recognizer.load(client.model).model.gallery
    columns = gallery.files, gallery.days, gallery.offsets, map(bytes, gallery.templates)
    owners = [gallery.people[owner] for owner in gallery.owners]
    return dict(zip(gallery.ids.tolist(), zip(owners, *columns, strict=True), strict=True))


def counts(client, *people):
    albums = Recognizer.load(client.model).photos
    return [len(albums.get(person, ())) for person in people]


def remove_a_photo(client, person):
    number = client.post("/page/photos", person=person)["photos"][0]["id"]
    return client.post("/page/forget", person=person, id=number)


CHANGES = {
    "enrol": lambda client: enrol(client, "p3", face(3, 7), face(3, 8)),
    "merge": lambda client: client.post("/page/rename", person="p3", name="p4", force=True),
    "respell": lambda client: client.post("/page/rename", person="p3", name="P3"),
    "forget": lambda client: client.post("/page/forget", person="p3"),
    "remove": lambda client: remove_a_photo(client, "p3"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_undo_takes_back_its_change_once_and_keeps_another_writers(client, change):
    before = rows(client)
    token = CHANGES[change](client)["undo"]
    changed = rows(client)
    assert changed != before
    with Recognizer.edit(client.model) as recognizer:
        recognizer.forget("p0")
        recognizer.enroll(face(4, 7), "p4", force=True)
    theirs = {number: row for number, row in rows(client).items() if number not in changed}

    client.post("/page/undo", undo=token)
    assert rows(client) == {n: row for n, row in before.items() if row[0] != "p0"} | theirs
    assert "too late" in client.post("/page/undo", undo=token, status=400)["error"]


def test_undo_follows_a_renaming(client, run):
    token = remove_a_photo(client, "p3")["undo"]
    run("rename", client.model, "p3", "three")
    client.post("/page/undo", undo=token)
    assert counts(client, "p3", "three") == [0, 3]


@pytest.mark.parametrize(("change", "forgotten"), [("remove", "p3"), ("merge", "p4")])
def test_undo_brings_back_nobody_who_was_forgotten_since(client, run, change, forgotten):
    token = CHANGES[change](client)["undo"]
    run("forget", client.model, forgotten)
    assert "nothing to undo" in client.post("/page/undo", undo=token, status=400)["error"]
    assert counts(client, "p3", forgotten) == [0, 0]


def test_a_face_moves_to_its_new_name_and_back(client, run, tmp_path):
    photo = save(face(30, 0), tmp_path / "new.png")
    run("enroll", client.model, "--name", "Ann", photo)
    before = rows(client)
    moved = enrol(client, "Bea", photo.read_bytes())
    assert (moved["moved_from"], counts(client, "Ann", "Bea")) == (["Ann"], [0, 1])
    assert client.post("/page/photos", person="bea")["photos"][0]["file"] == "b.png"
    again = enrol(client, "bea", photo.read_bytes())
    assert (again["added"], again["moved_from"], again["undo"]) == (0, [], None)
    client.post("/page/undo", undo=moved["undo"])
    assert rows(client) == before


def test_a_refused_move_leaves_the_face_where_it_was(client):
    enrol(client, "p3", face(3, 7))
    assert enrol(client, "Bea", face(3, 7))["refused"][0]["can_force"]
    assert counts(client, "p3", "Bea") == [4, 0]
    enrol(client, "Bea", face(3, 7), force=True)
    assert counts(client, "p3", "Bea") == [3, 1]


def test_nothing_of_an_earlier_model_enters_a_new_one(client, trained):
    faces, token = held(client, face(30, 0)), CHANGES["forget"](client)["undo"]
    trained("spots").save(client.model, overwrite=True)
    assert client.post("/page/judge", faces)["verdicts"] == [None]
    assert "trained again" in client.post("/page/enrol", faces, name="a", status=400)["error"]
    assert "trained again" in client.post("/page/undo", undo=token, status=400)["error"]
    for damaged in (b"{", b"[1]", b'[{"record": "AAAA", "file": ""}]'):
        client.post("/page/enrol", damaged, name="a", status=400)


def test_forgotten_templates_leave_an_idle_server_on_time(client, monkeypatch):
    freed = threading.Semaphore(0)
    weakref.finalize(client.service.model.gallery.templates, freed.release)
    token = CHANGES["forget"](client)["undo"]
    weakref.finalize(client.service.history.get(token).earlier.templates, freed.release)
    later = undo.monotonic() + undo.UNDO_SECONDS
    monkeypatch.setattr(undo, "monotonic", lambda: later)
    monkeypatch.setattr(service, "_TIDY_SECONDS", 0.01)
    with client.service.tidying():
        assert [freed.acquire(timeout=10) for _ in range(2)] == [True, True]


def test_a_face_is_embedded_once_and_outside_the_lock(client, monkeypatch):
    steps, embed, locked = [], pipeline.embed, storage.locked

    @contextmanager
    def noting_the_lock(path):
        steps.append("lock")
        with locked(path):
            yield

    monkeypatch.setattr(storage, "locked", noting_the_lock)
    monkeypatch.setattr(pipeline, "embed", lambda *given: steps.append("embed") or embed(*given))
    for request in (
        lambda: enrol(client, "Ann", face(30, 0), face(30, 1)),
        lambda: client.post("register", face(31, 0), face(31, 1), userid="Bea"),
    ):
        steps.clear()
        request()
        assert steps == ["embed"] * 2 + ["lock"] * (len(steps) - 2)
    assert counts(client, "Ann", "Bea") == [2, 2]


def test_a_recipe_starts_a_new_file_and_never_replaces_one(tmp_path):
    path = tmp_path / "new.sieve"
    for recipe in ("spots", "spots", None):
        assert Service(path, recipe).model.settings.recipe == "spots"
    with pytest.raises(FacesieveError, match="already has the recipe spots"):
        Service(path, "jets")
    with pytest.raises(FacesieveError, match="until it learns from photos"):
        Service(tmp_path / "paper.sieve", "choi2012")


def test_only_snapshots_are_read_from_the_visits_folder(start, synthetic_model, tmp_path):
    save(np.zeros((80, 70), np.uint8), tmp_path / "holiday.jpg")
    client = start(synthetic_model, snapshots=tmp_path)
    assert client.post("/page/visits")["visits"] == []
    client.post("/page/visit", file="holiday.jpg", status=400)
    with pytest.raises(FacesieveError, match="Cannot list"):
        visits.check_folder(tmp_path / "holiday.jpg")
