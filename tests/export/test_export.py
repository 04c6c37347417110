"""The exported files, and what C's functions do beyond naming one face."""

import errno
import subprocess
import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from common import HERE
from device import (
    BGR888,
    CROP,
    EYES,
    FORGET,
    LANDMARKS,
    RESTORE,
    RGB565_BE,
    RGB565_LE,
    RGB888,
    SAVE,
    YUYV,
    Device,
    request,
)
from harness import CHECKED, FPU, SMALLEST, STRICT, CortexM4
from synthetic import embedded, face, faces, save

from facesieve import FacesieveError, Recognizer
from facesieve.export import export_c, export_onnx
from facesieve.faces.align import resize
from facesieve.faces.face import LANDMARK_ROWS
from facesieve.training.train import untrained

RESTORED, DAMAGED, OTHER_MODEL, NO_ROOM = range(4)
CAPACITY = 16  # of device.c's gallery
N_BUILT_IN = 12
FIVE_POINTS = np.array([[18, 28], [51, 28], [35, 45], [22, 60], [48, 60]])


@pytest.fixture(scope="module")
def build(program, tmp_path_factory):
    program("cc")
    return lambda model: Device(Recognizer(model), tmp_path_factory.mktemp("c"), flags=CHECKED)


@pytest.fixture(scope="module")
def device(build, trained):
    return build(trained().model)


def enrolments(people, first=N_BUILT_IN):
    """Requests that enrol a new photo of each of these people, who are not built in."""
    photos = [face(30 + person, shot) for shot, person in enumerate(people)]
    pairs = zip(photos, people, strict=True)
    return [request(CROP, photo, person=first + person, force=True) for photo, person in pairs]


def without_people(model):
    return replace(model, gallery=model.gallery.without(np.ones(len(model.gallery), bool)))


@pytest.mark.parametrize(("recipe", "built_in"), [("spots", 1), ("jets", 0), ("choi2012", 1)])
def test_people_enrolled_on_the_device_are_scored_as_python_scores(
    trained, build, recipe, built_in
):
    model = trained(recipe).model if built_in else without_people(trained(recipe).model)
    first, order = len(model.gallery.people), [0, 1, 0, 2, 1, 0]
    images = [face(30 + person, shot) for shot, person in enumerate(order)]
    images += [face(person, 20) for person in (30, 31, 32, 33, 0)]
    photos, probes = np.split(np.array([resize(x, model.framing.shape) for x in images]), [6])
    asked = [request(CROP, x, person=first + p) for x, p in zip(photos, order, strict=True)]
    replies = build(model).ask(asked + [request(CROP, probe) for probe in probes])

    assert replies.is_enrolled[:6].all()
    assert (replies.closest[0] == -1) == (not built_in)
    grown = model.enrolling([f"new{person}" for person in order], embedded(model, photos))
    names, closest, scores, _ = zip(*grown.matcher.match(embedded(model, probes)), strict=True)
    is_match = tuple(name is not None for name in names)
    assert (*is_match[:2], is_match[3]) == (True, True, False)
    assert tuple(grown.gallery.people[person] for person in replies.closest[6:]) == closest
    assert tuple(replies.known[6:]) == is_match
    np.testing.assert_allclose(replies.score[6:], scores, atol=0.01)
    np.testing.assert_allclose(replies.threshold[6:], grown.matcher.threshold, atol=1e-5)


def test_what_enrolling_refuses(device):
    newcomer, member = face(30, 0), face(0, 0)
    refused = [
        request(CROP, newcomer, person=N_BUILT_IN - 1),
        request(CROP, np.zeros_like(newcomer), person=50, force=True),
        request(CROP, cv2.GaussianBlur(newcomer, (0, 0), 5), person=50, force=True),
        request(CROP, member, person=50),
    ]
    twice = [request(CROP, member, person=50, force=True)] * 2
    replies = device.ask(refused + twice + enrolments([0] * CAPACITY))
    assert replies.is_enrolled.tolist() == [0] * 4 + [1] * 2 + [1] * (CAPACITY - 1) + [0]


def test_forgetting_leaves_the_others_as_they_were(device):
    probes = [request(CROP, face(person, 20)) for person in (30, 31)]
    first, second, third = enrolments([0, 1, 0])
    forget = request(FORGET, person=N_BUILT_IN)
    after = device.ask([first, second, third, forget, request(SAVE), *probes])
    saved_after, alone = device.saved, device.ask([second, request(SAVE), *probes])
    assert after.known[-2:].tolist() == [0, 1]
    assert after.score[-2:].tolist() == alone.score[-2:].tolist()
    assert saved_after == device.saved


def restoring(saved):
    return request(RESTORE, np.frombuffer(saved, np.uint8)[None])


def test_a_saved_gallery_is_restored_whole_or_not_at_all(device, build, trained):
    probe = request(CROP, face(30, 20))
    before = device.ask([*enrolments([0, 1, 0]), request(SAVE), probe])[-1]
    saved = device.saved
    restored, after = device.ask([restoring(saved + b"\xff" * 99), probe])
    assert restored.status == RESTORED
    assert (after.known, after.closest, after.score) == (1, N_BUILT_IN, before.score)

    torn = [saved[:size] for size in range(len(saved))]
    erased = [part.ljust(len(saved), b"\xff") for part in torn]
    flipped = [saved[:i] + bytes([saved[i] ^ 4]) + saved[i + 1 :] for i in range(len(saved))]
    replies = device.ask([restoring(saved), *map(restoring, torn + erased + flipped), probe])
    assert set(replies.status[1:-1]) == {DAMAGED, OTHER_MODEL}
    assert replies.score[-1] == before.score

    n_entries, entry = CAPACITY + 1, saved[16 : 16 + (len(saved) - 16) // 3]
    too_many = saved[4:12] + n_entries.to_bytes(4, "little") + entry * n_entries
    too_many = zlib.crc32(too_many).to_bytes(4, "little") + too_many
    assert device.ask([restoring(too_many)]).status[0] == NO_ROOM

    model = trained().model
    retrained = replace(
        model, embedder=replace(model.embedder, offset=model.embedder.offset + 0.01)
    )
    others = (retrained, without_people(model), model.at_rate(0.001))
    statuses = [build(other).ask([restoring(saved)]).status[0] for other in others]
    assert statuses == [OTHER_MODEL, OTHER_MODEL, RESTORED]


def test_every_frame_format_gives_the_same_face(device):
    grey = face(0, 6)
    colour, level = np.dstack([grey] * 3), grey.astype(np.uint16)
    words = level >> 3 << 11 | level >> 2 << 5 | level >> 3
    frames = {
        RGB888: colour,
        BGR888: colour,
        YUYV: np.dstack([grey, np.full_like(grey, 128)]),
        RGB565_LE: words.astype("<u2")[..., None].view(np.uint8),
        RGB565_BE: words.astype(">u2")[..., None].view(np.uint8),
    }
    asked = [request(LANDMARKS, x, FIVE_POINTS, pixel_format=key) for key, x in frames.items()]
    replies = device.ask([request(LANDMARKS, grey, FIVE_POINTS), *asked])
    assert (replies.vector[:4] == replies.vector[0]).all()
    assert (replies.vector[4:] @ replies.vector[0] > 0.95).all()


def test_pairs_of_points_may_come_in_either_order_and_five_may_be_upside_down(device):
    image = face(0, 6)
    replies = device.ask(
        [
            request(EYES, image, FIVE_POINTS[:2]),
            request(EYES, image, FIVE_POINTS[1::-1]),
            request(LANDMARKS, image, FIVE_POINTS[[1, 0, 2, 4, 3]]),
            request(LANDMARKS, image[::-1, ::-1], (69, 79) - FIVE_POINTS),
        ]
    )
    assert (replies.vector @ replies.vector[0] > 0.999).all()


def test_absurd_points_and_frames_are_refused(device):
    image = face(0, 6)
    eyes = [[np.nan, 1, 9, 1], [5, 5, 5, 5], [0, 0, 1e30, 0], [-9, 0, 30, 0]]
    asked = [request(EYES, image, pair) for pair in eyes]
    asked += [request(LANDMARKS, image, [*FIVE_POINTS[:4], [far, 0]]) for far in (np.nan, 1e30)]
    asked += [request(EYES, image, FIVE_POINTS[:2], pixel_format=wrong) for wrong in (RGB888, 7)]
    replies = device.ask([request(CROP, image), *asked])[1:]
    assert {(reply.status, reply.known, reply.closest) for reply in replies} == {(0, 0, -1)}


def test_the_example_prints_any_name_safely(trained, program, tmp_path):
    recognizer, name = trained(), '"; */ ??/ \\ %s%n Zoë 名1'
    recognizer.enroll(face(40, 0), name)
    export_c(recognizer, tmp_path)
    example, photo = tmp_path / "example", save(face(40, 0), tmp_path / "face.pgm")
    sources = tmp_path.glob("*.c")
    subprocess.run([program("cc"), *STRICT, "-O2", *sources, "-lm", "-o", example], check=True)
    for eyes in ([], recognizer.model.framing.frame.eyes.ravel().astype(str)):
        line = subprocess.check_output([example, photo, *eyes]).decode()
        assert line.startswith(f"{name} (score ")
    colour = save(np.dstack([face(40, 0)] * 3), tmp_path / "face.ppm")
    assert subprocess.check_output([example, colour, *eyes]).decode() == line
    assert subprocess.run([example, example], check=False).returncode == 2
    assert (tmp_path / "facesieve.c").stat().st_mode & 0o077 == 0


def test_a_users_files_are_not_replaced(run, model_file, tmp_path):
    command = ("export", model_file, "--to", "c", "-o", tmp_path / "out")
    run(*command)
    (tmp_path / "out/CMakeLists.txt").write_text("project(mine)")
    assert "CMakeLists" not in run(*command).stdout
    assert (tmp_path / "out/CMakeLists.txt").read_text() == "project(mine)"
    (tmp_path / "out/example.c").write_text("int main(void) { return 0; }")
    assert "would be lost" in run(*command, status=2).stderr


@pytest.mark.parametrize("failing", ["write_bytes", "replace"])
@pytest.mark.parametrize("name", ["facesieve.h", "facesieve.c", "CMakeLists.txt"])
def test_a_failed_export_leaves_the_folder_as_it_was(trained, failing, name, tmp_path, monkeypatch):
    export_c(Recognizer(without_people(trained().model)), tmp_path)
    (tmp_path / "example.c").unlink()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    working = getattr(Path, failing)

    def on_a_full_disk(path, other):
        if name in path.name:
            raise OSError(errno.ENOSPC, "No space left")
        return working(path, other)

    monkeypatch.setattr(Path, failing, on_a_full_disk)
    with pytest.raises(FacesieveError, match="No space left"):
        export_c(trained(), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_source_does_not_compile_with_another_exports_header(trained, program, tmp_path):
    header, *_ = export_c(Recognizer(without_people(trained().model)), tmp_path / "old")
    _, source, *_ = export_c(trained(), tmp_path / "new")
    header.replace(source.with_suffix(".h"))
    built = subprocess.run([program("cc"), "-fsyntax-only", source], capture_output=True, text=True)
    assert "of different exports" in built.stderr


def test_what_cannot_be_exported_is_refused(trained, run, model_file, tmp_path):
    model, out = trained("choi2012").model, tmp_path / "out"
    with pytest.raises(FacesieveError, match="face graph"):
        export_c(Recognizer(replace(model, framing=replace(model.framing, graph=True))), out)
    with pytest.raises(FacesieveError, match="covers jets, deep and spots"):
        export_onnx(Recognizer(model), out)
    for target, message in (("c", "--align detect"), ("onnx", "not with onnx")):
        result = run("export", model_file, "--to", target, "--finder", "-o", out, status=2)
        assert message in result.stderr
    assert not out.exists()


def test_a_users_own_network_is_refused(networks, tmp_path):
    with pytest.raises(FacesieveError, match="--network mbf or mfn"):
        export_c(Recognizer(network=networks / "mbf.onnx"), tmp_path)


@pytest.mark.parametrize(("recipe", "flash", "ram"), [("spots", 40, 2.5), ("jets", 128, 25)])
def test_40_people_at_32_locations_fit_a_small_chip(program, recipe, flash, ram, tmp_path):
    program("arm-none-eabi-gcc")
    program("qemu-system-arm")
    photos, names = faces(40, 1)
    model = untrained(recipe, budget=32).at_rate(0.9)  # these made-up faces look covered
    model = model.enrolling(names, embedded(model, photos))
    _, source, *_ = export_c(Recognizer(model), tmp_path)
    board = CortexM4([source, HERE / "firmware.c"], tmp_path, (*SMALLEST, *FPU))
    surest = model.matcher.margins(embedded(model, photos)).argmax()
    frame = np.pad(photos[surest], [(0, 240), (0, 170)])
    five = model.framing.mean_face.fiducials[LANDMARK_ROWS, :2]
    run = board.run(five.astype("<f4").tobytes() + frame.tobytes())
    assert run.output == names[surest].encode()
    assert board.flash <= flash * 1024
    assert board.ram + run.stack <= ram * 1024
