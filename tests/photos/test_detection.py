import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.datasets import load_sample_images
from synthetic import save

from facesieve import FacesieveError, Recognizer, datasets, pipeline, runtime
from facesieve.faces import detect, networks
from facesieve.faces.align import Frame, transform
from facesieve.faces.cropping import LANDMARK_ROWS
from facesieve.faces.detect import find_faces
from facesieve.faces.framing import Framing
from facesieve.faces.quality import Flaw
from facesieve.features.graph import FIDUCIALS
from facesieve.parallel import run_jobs
from facesieve.photos.decode import read_image
from facesieve.photos.photo import Photo
from facesieve.photos.sources import labelled
from facesieve.photos.video import VideoReader, VideoWriter


@pytest.fixture(scope="module")
def orl(downloads):
    """ORL as (person, shot, height, width)."""
    return datasets.fetch_orl().images.reshape(40, 10, 112, 92)


@pytest.fixture(scope="module")
def household(orl):
    return Recognizer.train([orl[0, 0], orl[0, 2], orl[1, 0], orl[1, 1]], ["a", "a", "b", "b"])


def scene(size, *placed):
    """A canvas of (width, height) with faces at (image, x, y, scale, roll), and the last matrix."""
    canvas = np.full(size[::-1], 70, dtype=np.uint8)
    for image, x, y, scale, roll in placed:
        matrix = cv2.getRotationMatrix2D((46, 56), roll, scale) + np.array(
            [[0, 0, x - 46], [0, 0, y - 56]]
        )
        cv2.warpAffine(image, matrix, size, canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return canvas, matrix


@pytest.mark.parametrize(
    ("size", "x", "y", "gap", "roll"),
    [
        ((3000, 2000), 2300, 500, 25, 0),
        ((3000, 2000), 372, 1630, 25, 25),
        ((640, 480), 400, 240, 25, 0),
        ((640, 480), 320, 240, 100, 25),
        ((640, 480), 320, 240, 100, -25),
        ((900, 1000), 450, 380, 480, 0),
    ],
)
def test_small_rolled_and_frame_filling_faces(orl, size, x, y, gap, roll):
    eyes = find_faces(orl[4, 0])[0].eyes
    image, matrix = scene(size, (orl[4, 0], x, y, gap / math.dist(*eyes), roll))
    (found,) = find_faces(image)
    assert np.linalg.norm(found.eyes - transform(eyes, matrix), axis=1).max() < 0.1 * gap


@pytest.mark.parametrize("shape", [(480, 640), (1, 1), (3, 900)])
def test_nothing_is_found_in_blanks_and_noise(downloads, shape):
    assert find_faces(np.zeros(shape, np.uint8)) == []
    assert find_faces(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)) == []


def test_no_usable_face_is_found_in_a_large_landscape(downloads):
    large = [cv2.resize(image, None, fx=6, fy=6) for image in load_sample_images().images]
    assert [face.is_doubtful for image in large for face in find_faces(image)] in ([], [True])


def test_identify_reports_every_face_the_most_prominent_first(orl, household):
    image, _ = scene(
        (900, 500),
        (orl[0, 0], 130, 200, 1.5, 0),
        (orl[1, 1], 450, 250, 3, 10),
        (orl[9, 0], 780, 300, 1, 0),
    )
    assert [result.person for result in household.identify(image)] == ["b", "a", None]


def test_a_bystander_is_never_enrolled(orl, household, caplog):
    recognizer, subject = Recognizer(household.model), (orl[5, 0], 250, 250, 2.5, 0)
    with pytest.raises(FacesieveError, match="None of the 1"):
        recognizer.enroll(scene((800, 500), subject, (orl[9, 0], 550, 250, 2.2, 0))[0], "c")
    assert "2 faces, and none clearly dominates" in caplog.text
    assert "c is left with no usable photo" in caplog.text
    recognizer.enroll(scene((800, 500), subject, (orl[9, 0], 550, 250, 1.2, 0))[0], "c")
    assert [result.person for result in recognizer.identify([orl[5, 0], orl[9, 0]])] == ["c", None]


def test_supplied_points_are_used_and_the_mesh_fills_in_the_rest(orl):
    framing, detected = Framing(Frame((150, 130)), graph=True), find_faces(orl[0, 0])[0]
    given = {
        "left_eye": tuple(detected.eyes[1]),
        "right_eye": tuple(detected.eyes[0]),
        "chin": tuple(detected.eyes[0]),
    }
    ours, theirs = (
        pipeline.crop(Photo(orl[0, 0], points=points), framing).face.crop for points in ({}, given)
    )
    np.testing.assert_array_equal(ours.pixels[:150], theirs.pixels[:150])
    assert np.abs(ours.graph - theirs.graph)[:-1].max() <= 5
    assert theirs.graph[-1].tolist() == theirs.graph[0].tolist() != ours.graph[-1].tolist()
    relative = {"left_eye": (0.3, 0.4), "right_eye": (0.7, 0.4)}
    assert "in pixels" in str(pipeline.crop(Photo(orl[0, 0], points=relative), framing).problem)


def test_video_and_annotated_copies(orl, household, run, tmp_path):
    household.save(model := tmp_path / "m.sieve")
    frames = [scene((320, 240), (orl[1, 0], x, 120, 1.5, 0))[0] for x in (100, 160, 220, 999)]
    with VideoWriter(clip := tmp_path / "clip.mp4", 10) as writer:
        for frame in frames:
            writer.write(np.dstack([frame] * 3))
    photo = save(frames[0], tmp_path / "still.jpg")
    original = photo.read_bytes()
    lines = run("identify", model, clip, photo, "--json", "--annotate", tmp_path).lines
    assert [(line.get("frame"), line["person"]) for line in lines] == [
        (0, "b"),
        (1, "b"),
        (2, "b"),
        (3, None),
        (None, "b"),
    ]
    assert lines[0]["box"][0] < lines[1]["box"][0] < lines[2]["box"][0]
    drawn = [*VideoReader(tmp_path / "clip-2.mp4"), read_image(tmp_path / "still-2.jpg")]
    assert [bool(np.ptp(image, axis=2).max() > 60) for image in drawn] == [
        True,
        True,
        True,
        False,
        True,
    ]
    assert photo.read_bytes() == original


def test_a_camera_is_read_like_a_video(orl, household, run, tmp_path, monkeypatch):
    household.save(model := tmp_path / "m.sieve")
    with VideoWriter(clip := tmp_path / "clip.mp4", 10) as writer:
        writer.write(np.dstack([orl[0, 0]] * 3))
    capture = cv2.VideoCapture
    monkeypatch.setattr(
        cv2, "VideoCapture", lambda number: capture(str(clip)) if number == 3 else capture()
    )
    assert "camera 3 frame 0: a" in run("identify", model, "--camera", 3).stdout
    assert "gives no picture" in run("identify", model, "--camera", 4, status=2).stderr


def test_faceless_photos_suggest_align_none(downloads, run, tmp_path):
    for name in ("a/1.png", "b/1.png"):
        save(np.zeros((50, 50), np.uint8), tmp_path / name)
    assert "--align none" in run("train", tmp_path, "-o", tmp_path / "m.sieve", status=2).stderr


def test_muct_faces_are_found_and_their_points_agree_with_the_landmarks(data, downloads):
    photos = labelled(data / "muct")[::5]
    found = list(
        run_jobs(lambda photo: find_faces(read_image(photo.source)), photos, "", "threads")
    )
    assert all(found)
    marks = np.array(
        [[photo.points.get(name, (np.nan, np.nan)) for name in FIDUCIALS] for photo in photos]
    )
    errors = np.linalg.norm(marks - [faces[0].points for faces in found], axis=2)
    medians = np.nanmedian(errors / np.linalg.norm(marks[:, :1] - marks[:, 1:2], axis=2), axis=0)
    assert medians[:2].max() < 0.04
    assert medians.max() < 0.15


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_turned_photos_give_the_upright_faces(orl, household, quarter_turns):
    for portrait in orl[:10, 3]:
        eyes, image = find_faces(portrait)[0].eyes, portrait
        for _ in range(quarter_turns):
            eyes = np.column_stack([eyes[:, 1], image.shape[1] - 1 - eyes[:, 0]])
            image = np.ascontiguousarray(np.rot90(image))
        (found,) = find_faces(image)
        assert np.linalg.norm(found.eyes - eyes, axis=1).max() < 0.1 * math.dist(*eyes)
    named = []
    for portrait in orl[1, :3]:
        group, _ = scene((900, 500), (orl[0, 0], 130, 200, 1.2, 0), (portrait, 450, 250, 3, 10))
        named.append([each.person for each in household.identify(np.rot90(group, quarter_turns))])
    assert named.count(["b", "a"]) >= 2  # with OpenCV 4's resampling, one turned face is missed


def test_an_upright_portrait_takes_two_passes_of_the_mesh(orl, monkeypatch):
    windows = []
    monkeypatch.setattr(detect, "face_mesh", lambda w: windows.append(w) or networks.face_mesh(w))
    assert len(find_faces(orl[4, 0])) == 1
    assert len(windows) == 2


def test_faces_side_by_side_stay_two(orl):
    assert len(find_faces(np.hstack([orl[0, 0, :, :-6], orl[4, 0, :, 6:]]))) == 2


@pytest.mark.parametrize("kept", [np.s_[:, 25:], np.s_[:, :-25], np.s_[35:], np.s_[:-25]])
def test_a_face_cut_by_the_edge_is_found_once(orl, kept):
    assert [len(find_faces(portrait[kept].copy())) for portrait in orl[:4, 0]] == [1] * 4


@pytest.mark.parametrize("light", "tuv")
def test_a_forehead_is_no_second_face(data, downloads, light):
    (found,) = find_faces(read_image(data / f"muct/jpg/i214{light}b-fn.jpg"))
    assert abs(found.roll) < 10


@pytest.fixture
def passes(downloads, monkeypatch):
    """The shape of each window that any network is run on."""
    shapes, run = [], runtime.Network.__call__

    def counted(network, batch):
        shapes.append(batch.shape[1:3])
        return run(network, batch)

    monkeypatch.setattr(runtime.Network, "__call__", counted)
    return shapes


def test_an_empty_photo_is_searched_once_and_not_at_every_pixel(passes):
    assert find_faces(np.full((3000, 4000), 70, np.uint8)) == []
    assert sum(map(math.prod, passes)) < 3000 * 4000 / 20


def test_a_wide_row_of_small_faces_is_found(orl):
    row, _ = scene((800, 533), *((orl[n, 0], 60 + 96 * n, 200, 0.45, 0) for n in range(8)))
    columns = sorted(face.centre[0] for face in find_faces(row))
    np.testing.assert_allclose(columns, 60 + 96 * np.arange(8), atol=8)


def test_a_face_that_the_mesh_cannot_measure_keeps_the_detectors_points(orl, monkeypatch):
    (measured,) = find_faces(orl[4, 0])
    monkeypatch.setattr(detect, "face_mesh", lambda w: (networks.face_mesh(w)[0], -20.0))
    (rough,) = find_faces(orl[4, 0])
    assert rough.mesh is None
    errors = np.linalg.norm(rough.points - measured.points, axis=1)
    assert np.flatnonzero(np.isfinite(errors)).tolist() == sorted(LANDMARK_ROWS)
    assert np.nanmean(errors) < 0.1 * measured.size
    for framing in (Framing(Frame((150, 130))), Framing(Frame((150, 130)), graph=True)):
        face = pipeline.crop(Photo(orl[4, 0]), framing).face
        assert (face.box, face.reason) == (rough.box, None)


def test_a_doubtful_face_is_not_enrolled_and_is_named_only_if_it_matches(
    orl, household, monkeypatch
):
    def doubted(image):
        return [replace(face, is_doubtful=True) for face in find_faces(image)]

    monkeypatch.setattr(detect, "find_faces", doubted)
    member, stranger = household.identify([orl[0, 0], orl[30, 0]])
    assert (member.status, member.reason) == ("match", None)
    assert (stranger.box, stranger.reason) == (doubted(orl[30, 0])[0].box, Flaw.DOUBTFUL)
    with pytest.raises(FacesieveError, match="None of the 1"):
        Recognizer(household.model).enroll(orl[30, 0], "new")


def test_real_masks_and_profiles_are_found_and_scenes_give_no_usable_face(data, downloads):
    def faces_in(pattern, every):
        return [find_faces(read_image(path)) for path in sorted(data.glob(pattern))[::every]]

    assert np.mean(list(map(bool, faces_in("masks/*/mask_*", 4)))) > 0.9
    assert np.mean(list(map(bool, faces_in("cfp/*/profile_01.jpg", 3)))) > 0.9
    assert all(face.is_doubtful for faces in faces_in("no-faces/*", 4) for face in faces)
