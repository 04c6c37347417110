"""No change is lost, whoever makes it and however the server ends."""

import gc
import signal
import weakref
from concurrent.futures import ThreadPoolExecutor

from serve import serving
from synthetic import face

from facesieve import Recognizer, files
from facesieve.serve.service import Service


def test_other_commands_changes_are_picked_up_and_kept(client, run):
    assert client.names(face(3, 7)) == ["p3"]
    run("rename", client.model, "p3", "three")
    assert client.names(face(3, 7)) == ["three"]
    run("forget", client.model, "p4")
    client.post("register", face(30, 0), userid="new")
    people = set(Recognizer.load(client.model).people)
    assert people & {"p3", "three", "p4", "new"} == {"three", "new"}


def test_eight_clients_and_another_writer_lose_nobody(client):
    def through_the_server(first):
        for person in range(first, first + 2):
            client.post("register", face(person, 0), userid=f"p{person}")
            assert client.names(face(person, 1)) == [f"p{person}"]

    with ThreadPoolExecutor(8) as pool:
        jobs = pool.map(through_the_server, range(16, 32, 2))
        for person in range(12, 16):
            with Recognizer.edit(client.model) as recognizer:
                recognizer.enroll(face(person, 0), f"p{person}")
        list(jobs)
    assert set(Recognizer.load(client.model).people) == {f"p{person}" for person in range(32)}


def test_a_failed_write_is_not_acknowledged(client, monkeypatch):
    def full_disk(draft, target):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(files, "_rename", full_disk)
    assert "No space" in client.post("register", face(30, 0), userid="new", status=500)["error"]
    assert client.names(face(30, 1)) == ["unknown"]


def test_a_replaced_model_is_freed_at_once(synthetic_model):
    service = Service(synthetic_model)
    Recognizer(service.model).identify(face(3, 7))
    matcher = weakref.ref(service.model.matcher)
    gc.disable()
    try:
        with service.editing() as recognizer:
            recognizer.forget("p3")
        assert "p3" not in service.model.gallery.people
        assert matcher() is None
    finally:
        gc.enable()


def test_the_command_survives_a_kill_and_stops_on_ctrl_c(client, tmp_path):
    photo = client.encoded(face(30, 0))
    with serving(client.model, api_key="secret") as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert server.post("register", photo, userid="new").status_code == 401
        assert server.post("register", photo, userid="new", api_key="secret").ok
    assert server.process.returncode == -signal.SIGKILL

    with (tmp_path / "log").open("w") as log, serving(client.model, log) as server:
        assert server.post("recognize", photo).json()["predictions"][0]["userid"] == "new"
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(10) == 130
        assert server.process.stdout.read() == ""
    (only_line,) = (tmp_path / "log").read_text().splitlines()
    assert "must be cropped" in only_line
