import numpy as np
import pytest
from on_disk import IMAGE, found, make
from scipy.io import savemat
from synthetic import faces, save

from facesieve import FacesieveError, datasets
from facesieve.photos.layouts import LAYOUTS
from facesieve.photos.sources import labelled


def test_mucts_landmarks_as_a_spreadsheet_saves_them(tmp_path):
    header = ";".join(f"{axis}{mark:02}" for mark in range(76) for axis in "xy")
    text = f"sep=;\r\n{header};name;\r\n{'1,5;2;' * 76}i000qa-fn;\r\n\r\n"
    (path := make(tmp_path, "i000qa-fn.jpg") / "muct76-opencv.csv").write_text(text, "utf-8-sig")
    assert set(labelled(tmp_path)[0].points.values()) == {(1.5, 2)}
    path.write_text(text.replace("1,5", "?"))
    with pytest.raises(FacesieveError, match=r"line 3: the coordinate '\?'"):
        labelled(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_ferets_eyes_as_windows_saves_them(encoding, tmp_path):
    make(tmp_path, "00002fa010_930831.tif")
    (tmp_path / "eyes.txt").write_text("00002fa010_930831 20 30 50 31\r\n", encoding)
    assert labelled(tmp_path)[0].points == {"left_eye": (20, 30), "right_eye": (50, 31)}


@pytest.mark.parametrize(
    ("loader", "files", "people", "conditions"),
    [
        ("orl", ["s1/1.pgm", "s2/10.pgm"], ["s1", "s2"], {"shot": [1, 10]}),
        (
            "yale_a",
            ["subject01.happy", "subject02.sad.gif"],
            ["subject01", "subject02"],
            {"condition": ["happy", "sad"]},
        ),
        (
            "yale_b",
            ["yaleB01/yaleB01_P00A+035E+40.pgm", "yaleB02/yaleB02_P00A-110E-20.pgm"],
            ["yaleB01", "yaleB02"],
            {"subset": [3, 5]},
        ),
        (
            "muct",
            ["jpg/i000qa-fn.jpg", "jpg/i001rb-mg.jpg"],
            ["000", "001"],
            {"light": ["q", "r"], "camera": ["a", "b"]},
        ),
        ("lfw", ["A_B/A_B_0001.jpg", "C/C_0012.jpg"], ["A_B", "C"], {"shot": [1, 12]}),
        (
            "feret",
            [
                "dvd1/data/images/00001/00001_930831_fa_a.ppm",
                "dvd1/data/images/00002/00002_930831_fb.ppm",
            ],
            ["00001", "00002"],
            {"pose": ["fa", "fb"]},
        ),
        (
            "feret",
            ["00001fa010_930831.tif", "00002hr001d_940128.pgm"],
            ["00001", "00002"],
            {"pose": ["fa", "hr"]},
        ),
        (
            "ar",
            ["F-7-24.bmp", "m-001-1.png"],
            ["w-007", "m-001"],
            {"session": [2, 1], "variation": ["scarf", "neutral"]},
        ),
        (
            "pie",
            ["nov/04000/ILLUM/27_06.ppm", "nov/04001/ILLUM/05_11.jpg"],
            ["04000", "04001"],
            {"camera": ["27", "05"]},
        ),
    ],
)
def test_layouts(loader, files, people, conditions, tmp_path):
    bunch = getattr(datasets, f"load_{loader}")(make(tmp_path, *files), align="none")
    assert bunch.target_names[bunch.target].tolist() == people
    assert {key: bunch.conditions[key].tolist() for key in conditions} == conditions
    np.testing.assert_array_equal(bunch.data, [IMAGE.ravel()] * 2)
    assert [photo.person for photo in labelled(tmp_path)] == people


def test_ferets_eye_files_take_the_detectors_place(tmp_path):
    make(tmp_path, "data/images/00001/00001_930831_fa.ppm", "data/images/00002fa010_930831.tif")
    (truths := tmp_path / "data/ground_truths/name_value/00001").mkdir(parents=True)
    (truths / "00001_930831_fa.txt").write_text(
        "id=1\nleft_eye_coordinates=50 31\nright_eye_coordinates=20 30\n"
    )
    (tmp_path / "coords.3368").write_text("00002fa010_930831 20 30 50 31 35 45 35 60\n")
    bunch = datasets.load_feret(tmp_path)
    assert bunch.eyes.tolist() == [[[20, 30], [50, 31]]] * 2
    assert bunch.images.shape == (2, 120, 100)
    np.testing.assert_array_equal(*bunch.images)


@pytest.mark.parametrize("keys", [("X", "Y"), ("fea", "gnd")])
def test_mat_files_hold_images_column_by_column(keys, tmp_path):
    images = faces(3, 1)[0][:, :32, :32]
    savemat(
        path := tmp_path / "set.mat",
        {keys[0]: [image.ravel("F") for image in images], keys[1]: [[1], [2], [3]]},
    )
    np.testing.assert_array_equal(datasets.load_mat(path).images, images)
    assert [photo.person for photo in labelled(path)] == ["1", "2", "3"]


def test_mat_labels(tmp_path):
    rows, path = np.ones((2, 64)), tmp_path / "set.mat"
    for labels, names in (
        ([1.0, 2.0], ["1", "2"]),
        (np.array(["p7", "q"], dtype=object), ["p7", "q"]),
    ):
        savemat(path, {"X": rows, "Y": labels})
        assert [photo.person for photo in labelled(path)] == names
    savemat(path, {"X": rows.T, "Y": [1, 2]})
    with pytest.raises(FacesieveError, match="64 rows but 2 labels"):
        datasets.load_mat(path)


def test_the_real_data_sets(data):
    yale = datasets.load_yale_b(data / "yaleb", shape=(24, 21))
    assert len(yale.target) == len(labelled(data / "yaleb")) == 2414
    assert np.bincount(yale.conditions["subset"][yale.target == 0]).tolist() == [
        0,
        7,
        12,
        12,
        14,
        19,
    ]
    assert datasets.load_orl(data / "orl").images.shape == (400, 112, 92)
    assert datasets.load_mat(data / "mat/YaleB_32x32.mat").images.shape == (2414, 32, 32)
    assert datasets.load_mat(data / "mat/colon.mat").images is None
    assert labelled(data / "muct")[0].points["left_eye"] == (241, 344)


def test_ferets_dvds_give_each_photo_once(tmp_path):
    for disc, person in (("dvd1", "00001"), ("dvd2", "00740")):
        for size in ("images", "smaller", "thumbnails"):
            make(tmp_path, f"{disc}/data/{size}/{person}/{person}_930831_fa.ppm")
    grey = make(tmp_path / "dvd2/gray_feret_cd1", "data/images/00001fa010_930831.tif")
    assert found(tmp_path, tmp_path) == [
        ("dvd1/data/images/00001/00001_930831_fa.ppm", "00001"),
        ("dvd2/data/images/00740/00740_930831_fa.ppm", "00740"),
    ]
    truth = "left_eye_coords= 50  31\nright_eye_coords= 20 30\n"
    (grey / "data/00001fa010_930831.gnd").write_text(truth)
    assert datasets.load_feret(grey).eyes.tolist() == [[[20, 30], [50, 31]]]


def test_yale_as_odd_files(tmp_path):
    make(tmp_path, "subject01.gif", "subject01.glasses", "subject01.glasses.gif", "subject02.sad")
    conditions = datasets.load_yale_a(tmp_path, align="none").conditions
    assert conditions["condition"].tolist() == ["centerlight", "glasses", "sad"]


def test_uncropped_yale_b_has_poses_and_needs_aligning(tmp_path):
    for pose in (0, 8):
        save(np.zeros((480, 640), np.uint8), tmp_path / f"yaleB11/yaleB11_P0{pose}A+000E+00.pgm")
    photos = labelled(tmp_path)
    assert [photo.conditions["pose"] for photo in photos] == [0, 8]
    assert not LAYOUTS["yale_b"].is_cropped(photos)
