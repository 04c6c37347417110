import os
import subprocess
import sys

import pytest
from PIL import Image
from synthetic import face, save, write_folder

from facesieve import Recognizer
from facesieve.cli import main


def test_the_list_of_commands_cuts_no_summary_short(run):
    assert "..." not in run("--help").stdout.partition("Commands:")[2]


def test_from_a_folder_to_a_name(run, tmp_path):
    photos, model = write_folder(tmp_path / "photos", 6, 3), tmp_path / "m.sieve"
    (photos / "p0/broken.jpg").write_bytes(b"\xff\xd8\xff")
    (photos / "nobody").mkdir()
    (photos / "nobody/empty.png").touch()
    trained = run("train", photos, "-o", model, "--recipe", "spots", "--align", "none")
    assert "6 people enrolled from 18 photos" in trained.stdout
    assert all(
        part in trained.stderr
        for part in ("broken.jpg", "2 of 20", "nobody is left with no usable photo")
    )

    known, other = (
        save(face(2, 9), tmp_path / "known.png"),
        save(face(40, 0), tmp_path / "other.png"),
    )
    lines = run("identify", model, known, other, photos / "nobody", "--json").lines
    assert [(line["status"], line["person"]) for line in lines] == [
        ("match", "p2"),
        ("unknown", None),
        ("unreadable", None),
    ]
    assert all(
        {"path", "status", "person", "closest", "score", "box"} <= line.keys() for line in lines
    )
    assert lines[1]["closest"].startswith("p")

    run("enroll", model, "--name", "Zoe\u0308", other)
    run("enroll", model, write_folder(tmp_path / "more", [41], 2))
    assert f"{other}: Zoë (" in run("identify", model, other).stdout
    run("forget", model, "Zoe\u0308")
    facts = run("info", model, "--json").lines[0]
    assert (facts["recipe"], facts["locations"], facts["template_bytes"]) == ("spots", 32, 64)
    assert facts["people"] == ["p0", "p1", "p2", "p3", "p4", "p5", "p41"]
    run("verify", model, known, photos / "p2/6.png")
    assert run("verify", model, known, other, status=1).stdout.startswith("No match")


def test_roles_decide_who_teaches_and_who_is_enrolled(run, tmp_path):
    roles = ["train", "train", "gallery", "probe", "stranger"]
    rows = [
        f"{save(face(i, 0), tmp_path / f'{i}.png').name},p{i},{role}"
        for i, role in enumerate(roles)
    ]
    (listing := tmp_path / "list.csv").write_text("\n".join(["path,person,role", *rows]))
    run("train", listing, "-o", model := tmp_path / "m", "--align", "none", "--no-enroll")
    assert run("identify", model, tmp_path / "2.png", "--json").lines[0]["status"] == "unknown"
    run("train", listing, "-o", model, "--align", "none")  # nobody to lose
    assert Recognizer.load(model).people == ["p2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train missing -o new", "does not exist"),
        ("train empty -o new", "holds no photos"),
        ("train photos/p0 -o new", "no subfolders"),
        ("train photos -o new --recipe choi2012 --budget 99999", "largest that fits"),
        ("train photos -o people.sieve --align none", "12 enrolled people, who would be lost"),
        ("train photos -o photos/p0/0.png --align none", "not a model"),
        ("train photos -o missing/new --align none", "does not exist"),
        ("train photos/p0/0.png -o new", "give a folder"),
        ("enroll people.sieve photos/p0/0.png photos/p0/1.png", "--name"),
        ("enroll people.sieve photos/p0/0.png", "--name"),
        ("enroll people.sieve --name x photos/p0/0.png missing.png", "missing.png does not exist"),
        ("enroll missing photos", "Cannot read the model"),
        ("forget people.sieve nobody", "not enrolled"),
        ("identify people.sieve", "nothing to identify"),
        ("identify people.sieve empty", "holds no photos"),
        ("identify people.sieve missing.png", "does not exist"),
        ("identify photos/p0/0.png people.sieve", "not a facesieve model"),
        ("verify people.sieve photos/p0/0.png people.sieve", "Cannot compare"),
        ("evaluate photos --report people.sieve", "would be lost"),
        ("evaluate photos --budgets a", "15,30,60"),
        ("export people.sieve --to onnx -o people.sieve", "would be lost"),
        ("export people.sieve --to c -o people.sieve", "people.sieve"),
        ("reproduce choi2012 photos", "FERET, MUCT, Yale B"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(
    arguments, message, run, model_file, monkeypatch
):
    def contents():
        return {
            p: p.read_bytes()
            for p in model_file.parent.rglob("*")
            if p.is_file() and p.suffix != ".lock"
        }

    monkeypatch.chdir(model_file.parent)
    write_folder(model_file.parent / "photos", 2, 2)
    (model_file.parent / "empty").mkdir()
    before, result = contents(), run(*arguments.split(), status=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert contents() == before


def test_force_replaces_a_model(run, model_file, tmp_path):
    run(
        "train",
        write_folder(tmp_path / "photos", 2, 1),
        "-o",
        model_file,
        "--align",
        "none",
        "--force",
    )
    assert Recognizer.load(model_file).people == ["p0", "p1"]


def test_names_cannot_steer_the_terminal(run, model_file, tmp_path):
    photo = save(face(40, 0), tmp_path / "a.png")
    run("enroll", model_file, "--name", name := "[red]x\x1b[2J\ny\u202e", photo)
    for result in (run("info", model_file), run("identify", model_file, photo)):
        assert r"[red]x\x1b[2J\ny\u202e" in result.stdout
    assert run("identify", model_file, photo, "--json").lines[0]["person"] == name


@pytest.mark.parametrize("command", main.commands)
def test_help_has_an_example(run, command):
    assert f"  facesieve {command} " in run(command, "--help").stdout


def test_recognition_imports_no_heavy_library(model_file, tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "facesieve",
        "identify",
        model_file,
        save(face(1, 4), tmp_path / "a.png"),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "cv2" in imported
    assert not imported & {"sklearn", "scipy", "numba", "matplotlib", "joblib", "rich"}


def test_long_work_shows_a_bar_on_a_terminal(model_file, tmp_path):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "facesieve",
        "enroll",
        model_file,
        write_folder(tmp_path / "photos", [40], 3),
    ]
    subprocess.run(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Reading photos" in os.read(ours, 65536)


def test_a_list_of_bare_paths_and_a_name_that_the_output_cannot_encode(run, model_file, tmp_path):
    run("enroll", model_file, "--name", "名", save(face(40, 0), tmp_path / "a.png"))
    (listing := tmp_path / "list.csv").write_text("path\na.png\n")
    command = [sys.executable, "-m", "facesieve", "identify", model_file, listing]
    assert rb"a.png: \u540d (" in subprocess.check_output(
        command, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )


def test_a_photo_as_bytes_and_on_standard_input(model_file, tmp_path):
    photo = save(face(2, 9), tmp_path / "a.png")
    recognizer = Recognizer.load(model_file)
    with photo.open("rb") as file:
        results = recognizer.identify([photo.read_bytes(), file, b"no photo"])
    assert [result.person or result.status for result in results] == ["p2", "p2", "unreadable"]
    command = [sys.executable, "-m", "facesieve", "identify", model_file, "-"]
    said = subprocess.check_output([*command, "--annotate", tmp_path], input=photo.read_bytes())
    assert said.startswith(b"-: p2 (")
    assert (tmp_path / "stdin.jpg").exists()


def test_each_page_is_named_and_annotated(run, model_file, tmp_path):
    second = Image.fromarray(face(5, 9))
    pages = save(face(2, 9), tmp_path / "a.tiff", save_all=True, append_images=[second])
    lines = run("identify", model_file, pages, "--json", "--annotate", tmp_path / "out").lines
    assert [(line["page"], line["person"]) for line in lines] == [(0, "p2"), (1, "p5")]
    assert sorted(path.name for path in tmp_path.glob("out/*")) == ["a-2.jpg", "a.jpg"]
