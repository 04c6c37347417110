import itertools
import subprocess
import sys

import door
import numpy as np
import pytest
from synthetic import save

from facesieve import FacesieveError, Recognizer
from facesieve.photos.video import VideoReader
from facesieve.report.annotate import AnnotatedVideo
from facesieve.store import snapshots

SHAPE = (240, 400)


def stands(start, end, x=200, size=110):
    return (start, x, 120, size), (end, x, 120, size)


def test_the_command_prints_two_lines_a_visit_and_draws_the_name(
    run, household_file, visitor, tmp_path
):
    clip = door.write_clip(tmp_path / "door.mp4", [visitor("s2", *stands(1, 2))], 3, shape=SHAPE)
    options = ["--json", "--region", "100,0,300,240", "--annotate", tmp_path / "named"]
    arrived, left = run("watch", household_file, clip, *options).lines
    assert arrived.pop("score") == left.pop("score") > 0
    assert arrived.pop("box") == pytest.approx([145, 65, 110, 110], abs=10)
    assert left.pop("box") == pytest.approx([145, 65, 110, 110], abs=10)
    both = {"visit": 1, "person": "s2", "status": "member", "reason": None, "camera": "door"}
    assert arrived == {"event": "arrived", "time": 1.0, **both}
    assert left == {"event": "left", "time": 2.0, **both}
    assert run("watch", household_file, clip).stdout.splitlines() == [
        "0:00:01.0  visit 1  s2 arrived",
        "0:00:02.0  visit 1  s2 left",
    ]

    frames = np.array(list(VideoReader(tmp_path / "named/door.mp4"))).astype(int)
    is_green = np.abs(frames - (11, 122, 83)).max(axis=-1) < 30
    assert len(frames) == 30
    assert not is_green[:10].any()
    assert not is_green[22:].any()
    assert 135 < np.flatnonzero(is_green[18].any(axis=0)).min() < 160


def test_a_strangers_snapshot_makes_them_a_member(run, household_file, visitor, tmp_path):
    side_by_side = [visitor("s2", *stands(0, 1, 145)), visitor("s9", *stands(0, 1, 255))]
    clip = door.write_clip(tmp_path / "door.mp4", side_by_side, 1, shape=SHAPE)
    options = ["--json", "--snapshots", tmp_path / "visits", "--name", "porch"]
    events = run("watch", household_file, clip, *options).lines
    kept = snapshots.recent(tmp_path / "visits")
    assert {(str(each.path), each.camera, each.status, each.person) for each in kept} == {
        (event["snapshot"], "porch", event["status"], event["person"]) for event in events
    }
    (stranger,) = (each for each in kept if each.person is None)
    run("enroll", household_file, "--name", "s9", stranger.path)
    assert {event.person for event in Recognizer.load(household_file).watch(clip)} == {"s2", "s9"}


def test_a_snapshot_that_cannot_be_written_stops_nothing(household, orl, tmp_path, caplog):
    events = household.watch([orl["s2"][2]] * 10, snapshots=tmp_path / "visits")
    (tmp_path / "visits").rmdir()
    (tmp_path / "visits").touch()
    assert [(event.person, event.snapshot) for event in events] == [("s2", None)] * 2
    assert "Cannot keep snapshots" in caplog.text


@pytest.mark.parametrize(("rate", "lit"), [(15, "01"), (20, "10"), (30, "001")])
def test_a_blinking_lamp_hides_nobody(household, visitor, rate, lit):
    def blinking(person):
        frames = door.frames([visitor(person, *stands(0, 1))], 1, rate, SHAPE)
        for (time, frame), lamp in zip(frames, itertools.cycle(lit)):
            yield time, frame if lamp == "1" else frame // 40

    household.enroll_frames(blinking("s9"), "s9")
    assert [event.person for event in household.watch(blinking("s9"))] == ["s9", "s9"]


def test_a_copy_keeps_its_pace_when_frames_are_dropped(tmp_path):
    with AnnotatedVideo(path := tmp_path / "copy.mp4", 10) as copy:
        for time, side in [(0, 32), (0.01, 32), (0.5, 32), (1, 64), (3600, 32)]:
            copy.show(time, np.zeros((side, side, 3), np.uint8), [])
    assert VideoReader(path).n_frames == 11 + 10


def test_a_file_that_is_no_video_is_an_error(run, household_file, tmp_path):
    (path := tmp_path / "door.mp4").write_text("no video")
    assert "no frame can be read" in run("watch", household_file, path, status=2).stderr


def test_a_video_gives_a_few_varied_frames_which_can_be_forgotten(
    run, household_file, orl, tmp_path
):
    turning = door.Visitor(
        "s9", [door.cut_out(photo) for photo in orl["s9"][[0, 2, 7]]], stands(0, 4)
    )
    clip = door.write_clip(tmp_path / "door.mp4", [turning], 4, rate=5, shape=SHAPE)
    run("enroll", household_file, "--name", "s9", clip)
    recognizer = Recognizer.load(household_file)
    files = [photo.file for photo in recognizer.photos["s9"]]
    poses = {float(file.removeprefix("door.mp4#t=")) // door.TURN_EVERY for file in files}
    assert len(poses) == len(files) == 2
    assert {face.person for face in recognizer.identify(orl["s9"][3:7])} == {"s9"}
    run("forget", household_file, "s9", "--photo", files[0])
    assert len(Recognizer.load(household_file).photos["s9"]) == len(files) - 1


def test_a_passer_by_is_not_enrolled(household, visitor, orl):
    visitors = [visitor("s9", *stands(0, 3, 100)), visitor("s12", *stands(0, 1, 300, 80))]
    household.enroll_frames(door.frames(visitors, 3, 4, SHAPE), "s9")
    enrolled, passer_by = household.identify([orl["s9"][2], orl["s12"][2]])
    assert enrolled.person == "s9"
    assert passer_by.person != "s9"


@pytest.mark.parametrize(
    ("people", "message"),
    [([], "no face"), (["s9", "s12"], "several people"), (["s2"], "it shows s2")],
)
def test_footage_of_no_one_new_person_is_refused(household, visitor, people, message, caplog):
    visitors = [visitor(one, *stands(0, 1, 100 + 200 * n)) for n, one in enumerate(people)]
    with pytest.raises(FacesieveError, match="can be used"):
        household.enroll_frames(door.frames(visitors, 1, 4, SHAPE), "new")
    assert message in caplog.text


def test_one_face_of_a_group_photo(run, household_file, orl, tmp_path):
    people = ["s9", "s12", "s14"]
    party = save(np.hstack([orl[person][0] for person in people]), tmp_path / "party.png")
    assert (
        "no face 4"
        in run("enroll", household_file, "--name", "x", party, "--face", 4, status=2).stderr
    )
    assert "--face N" in run("enroll", household_file, "--name", "x", party, status=2).stderr
    for number, person in enumerate(people, start=1):
        run("enroll", household_file, "--name", person, party, "--face", number)
    faces = Recognizer.load(household_file).identify([orl[person][2] for person in people])
    assert [face.person for face in faces] == people


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "nothing to enrol"),
        ("--camera 0", "--name"),
        ("door.mp4", "--name"),
        ("door.mp4 --name x --camera 0", "alone"),
        ("door.mp4 --name x --face 1", "only in photos"),
    ],
)
def test_bad_usage_of_enroll(run, household_file, arguments, message, monkeypatch):
    monkeypatch.chdir(household_file.parent)
    household_file.with_name("door.mp4").touch()
    assert message in run("enroll", household_file, *arguments.split(), status=2).stderr


def test_enrolling_and_watching_need_no_heavy_library(household_file, visitor, tmp_path):
    clip = door.write_clip(tmp_path / "door.mp4", [visitor("s9", *stands(0, 1))], 1, shape=SHAPE)
    program = """if True:
        import sys
        hidden = "sklearn scipy numba matplotlib jinja2 pillow_heif".split()
        sys.modules.update(dict.fromkeys(hidden))
        from facesieve.cli import main
        main(["enroll", "--name", "s9", *sys.argv[1:]], standalone_mode=False)
        main(["watch", "--annotate", "named", *sys.argv[1:]])
    """
    command = [sys.executable, "-c", program, household_file, clip]
    assert "s9 arrived" in subprocess.check_output(command, cwd=tmp_path, text=True)
