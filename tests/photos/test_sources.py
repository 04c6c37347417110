import errno
import os
import unicodedata
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy.io import savemat
from synthetic import face, faces, save

from facesieve import FacesieveError, datasets
from facesieve.names import name_key
from facesieve.photos.folders import folder_name
from facesieve.photos.layouts import LAYOUTS
from facesieve.photos.sources import gather, labelled

IMAGE = face(0, 0)


def make(folder, *names):
    for name in names:
        save(IMAGE, folder / name, format="PNG")
    return folder


def found(source, folder):
    return [
        (photo.source.relative_to(folder).as_posix(), photo.person) for photo in labelled(source)
    ]


def test_a_folder_as_people_keep_it(tmp_path):
    decomposed = unicodedata.normalize("NFD", "é")
    make(
        tmp_path,
        "a b/2.PNG",
        "a b/10",
        "a b/deeper/still/1.txt",
        "é/1.png",
        f"{decomposed}/2.png",
        "loose.png",
    )
    make(
        tmp_path,
        "a b/._2.PNG",
        ".cache/1.png",
        "__MACOSX/a b/1.png",
        "a b/x_Ambient.pgm",
        "a b/y.pgm.bad",
    )
    for junk in (".DS_Store", "a b/Thumbs.db", "a b/notes.txt", "a b/broken.jpg"):
        (tmp_path / junk).write_text("not a photo")
    (tmp_path / "empty").mkdir()
    (tmp_path / "é/loop").symlink_to(tmp_path)
    assert found(tmp_path, tmp_path) == [
        ("a b/2.PNG", "a b"),
        ("a b/10", "a b"),
        ("a b/broken.jpg", "a b"),
        ("a b/deeper/still/1.txt", "a b"),
        ("loose.png", ""),
        ("é/1.png", "é"),
        (f"{decomposed}/2.png", "é"),
    ]


@pytest.mark.parametrize(
    "clutter",
    [
        *("#recycle", "#snapshot", "@eaDir", "@Recycle", "@Recently-Snapshot", "~snapshot"),
        *("$RECYCLE.BIN", "$Recycle.Bin", "System Volume Information", "lost+found", ".Trash-1000"),
    ],
)
def test_bins_and_snapshots_are_nobodys(clutter, tmp_path, caplog):
    make(tmp_path, f"{clutter}/a/deleted.png", f"a/{clutter}/deleted.png", "a/1.png", "#1/2.png")
    assert found(tmp_path, tmp_path) == [("#1/2.png", "#1"), ("a/1.png", "a")]
    assert not caplog.text
    assert len(gather(tmp_path / clutter)) == 1  # unless it is asked for


def test_what_cannot_be_opened_is_reported_and_the_rest_is_read(tmp_path, monkeypatch, caplog):
    def scandir(path, original=os.scandir):
        if Path(path).name == "locked":  # permissions would not stop root
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return original(path)

    make(tmp_path, "a/1.png", "locked/1.png")
    (tmp_path / "a/moved.png").symlink_to(tmp_path / "nowhere.png")
    monkeypatch.setattr(os, "scandir", scandir)
    assert [photo.source for photo in gather(tmp_path)] == [tmp_path / "a/1.png"]
    assert "locked, which cannot be read: Permission denied" in caplog.text
    assert "moved.png, which cannot be read" in caplog.text
    with pytest.raises(FacesieveError, match=r"Cannot list .*locked"):
        gather(tmp_path / "locked")


def test_any_name_has_a_folder_that_is_read_as_it(tmp_path):
    people = ["Bill Jr.", "Bill Jr", "a/b", "a:b", "..", "#recycle", "nul", "5%", "a%2Fb", "名"]
    make(tmp_path, *(f"{folder_name(person)}/1.png" for person in people))
    assert sorted(photo.person for photo in labelled(tmp_path)) == sorted(people)


def test_subfolders_name_the_people_even_for_a_data_sets_files(tmp_path):
    make(tmp_path, "one/i000qa-fn.jpg", "one/i000ra-fn.jpg", "two/i001qa-mn.jpg")
    assert [person for _, person in found(tmp_path, tmp_path)] == ["one", "one", "two"]


@pytest.mark.parametrize(
    "text",
    [
        "path,person\nx/é.png,007\nx/2.png,b c\n",
        "\ufeffPath;Person;\r\nx\\é.png; 007 ;\r\n;;\r\nx\\2.png;b c;\r\n",
        'sep=,\nMy list,,\n\nnote,person ,path\n"a, b",007,x/é.png\n,"b c","x/2.png"',
        "path\tperson\rx/e\u0301.png\t007\rx/2.png\tb c\rx/2.png\tb c",
        "x/é.png;007\nx/2.png;b c\n",
        "sep=;\nMy list;;\nx/é.png;007;\nx/2.png;b c;\n",
        'path,person,note\nx/é.png,"007" ,5" tall\nx/2.png,b c,"two,\nlines"\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_lists_as_spreadsheets_save_them(text, encoding, tmp_path):
    (make(tmp_path, "x/é.png", "x/2.png") / "list.csv").write_bytes(text.encode(encoding))
    assert found(tmp_path / "list.csv", tmp_path) == [("x/é.png", "007"), ("x/2.png", "b c")]


EYES = b"path;person;left_eye_x;left_eye_y;right_eye_x;right_eye_y\n"


@pytest.mark.parametrize("x", ["1027.5", "1,027.5", "1.027,5", "1\u00a0027,5", "1'027.5"])
def test_eyes_with_marked_thousands_or_missing_as_r_writes_them(x, tmp_path):
    rows = f"a.png;a;{x};2;3.125;4\nb.png;b;NA;NA;NA;NA"
    (path := tmp_path / "list.csv").write_bytes(EYES + rows.encode())
    assert [photo.points for photo in labelled(path)] == [
        {"left_eye": (1027.5, 2), "right_eye": (3.125, 4)},
        {},
    ]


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


def test_eyes_with_decimal_commas_or_left_empty(tmp_path):
    (path := tmp_path / "list.csv").write_bytes(EYES + b"a.png;a;1,5;2;30.5;4\nb.png;b;;;;")
    assert [photo.points for photo in labelled(path)] == [
        {"left_eye": (1.5, 2), "right_eye": (30.5, 4)},
        {},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"file,name\na.png,a", "'path' and 'person'"),
        (b"a.png;\nb.png;b", "line 1: its 'person' is empty"),
        (b"path,person\n", "lists no photos"),
        (b"path,person\na.png,", "line 2: its 'person' is empty"),
        (b"path,person\na.png,Last, First", "line 2: it has more cells"),
        (
            b"path,person,role\na.png,a,test",
            "role 'test' is unknown; use train, gallery, probe or stranger",
        ),
        (b"path,person\na.png,Ren\xe9e", "CSV UTF-8"),
        (b"path,person,eye1_x\na.png,a,3", "left_eye_x"),
        (EYES + b"a.png;a;1,234;2;3;4", "thousands or decimals"),
        (EYES + b"a.png;a;nan;2;3;4", "not a number"),
        (EYES + b"a.png;a;1;2;;", "one eye"),
        (b'path,person\na.png,"Ann\nb.png,Bob\n', "line 2: a quote"),
        (b'path,person\na.png,Ann\nb.png,"Bob', "line 3: a quote"),
        (b'path;person\ra.png;"Ann\rb.png;"Bob"\rc.png;Cy', "line 2: a quote"),
        (b'path,person\na.png,"Ann\nb.png,Bob"\n', "line 2: a quote"),
        (b'path,person,note\n\na.png,Ann,"tall\nb.png,Bob,\n', "line 3: a quote"),
        (b'path,"person\na.png,Ann\n', "line 1: a quote"),
        (b'a.png;1\nb.png;"2\nc.png;3\n', "line 2: a quote"),
        pytest.param(b'path,person\na,"A\n' + b"b,B\n" * 50_000, "line 2: a quote", id="long"),
        ("path,person\na.png,\u200b".encode(), "line 2: its 'person' is empty"),
        (b"PK\x03\x04 and no more", "cannot be read as a workbook"),
    ],
)
def test_bad_lists_name_their_cause(content, message, tmp_path):
    (path := tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(FacesieveError, match=message):
        labelled(path)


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


def test_one_name_does_not_merge_a_folder_of_people(tmp_path):
    make(tmp_path, "a/1.png", "b/1.png")
    with pytest.raises(FacesieveError, match="merged"):
        labelled(tmp_path, "one")
    assert len(labelled([tmp_path / "a", tmp_path / "b"], "one")) == 2
    make(tmp_path, "own.png")
    assert len(labelled(tmp_path, "one")) == 3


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


@pytest.mark.parametrize(
    "inner",
    [
        ("trip/trip_0001.jpg", "party/party_0001.jpg"),
        ("s1/1.jpg", "s2/1.jpg"),
        ("f-1-1.jpg", "f-2-1.jpg"),
    ],
)
def test_a_chance_likeness_to_a_layout_renames_and_drops_nobody(inner, tmp_path, caplog):
    make(tmp_path, *(f"{person}/{name}" for person in "ab" for name in inner), "a/me.jpg")
    (tmp_path / "c").mkdir()
    (tmp_path / "c/clip.mov").write_text("no photo")
    assert [person for _, person in found(tmp_path, tmp_path)] == ["a", "a", "a", "b", "b"]
    assert "c is left with no usable photo" in caplog.text
    assert "Left out 1 video" in caplog.text


def test_one_name_does_not_merge_a_lists_people(tmp_path):
    (path := tmp_path / "at.txt").write_text("a.png;1\nb.png;2\n")
    with pytest.raises(FacesieveError, match="merged"):
        labelled([path], "one")


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes, and no list"])
    sheet = book.create_sheet()
    for row in (["Club"], [], ["Path", "Person"], ["a.png", "Zoë"], ["b.png", "007"], ["c.png", 7]):
        sheet.append(row)
    book.save(path := tmp_path / "list.xlsx")
    assert found(path, tmp_path) == [("a.png", "Zoë"), ("b.png", "007"), ("c.png", "7")]
    sheet.append(["d.png"])
    book.save(path)
    with pytest.raises(FacesieveError, match="line 7: its 'person' is empty"):
        labelled(path)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(FacesieveError, match="several sheets"):
        labelled(path)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ann Lee", " ANN\u00a0\tlee"),
        ("Ann Lee", "\ufeffAn\u200dn\u00ad Lee\u200e\ufe0f\u3164\x7f"),
        ("Zoë", "ZOE\u200b\u0308"),
        ("İpek", "ipek"),
        ("علی", "علی\u200c"),
    ],
)
def test_spellings_of_one_name(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Zoë", "Zoe"), ("Li An", "Lian"), ("علی\u200cرضا", "علیرضا"), ("ന്\u200d", "ന്")],
)
def test_names_that_look_different_stay_apart(one, other):
    assert name_key(one) != name_key(other)


def test_lists_and_folders_use_one_spelling(tmp_path):
    spellings = ["Ann  Lee", "Ann Lee", "ann\u00a0 lee", "Ann\u200b Lee"]
    rows = [f"{name}/1.png,{name}" for name in spellings]
    make(tmp_path, *(f"{name}/1.png" for name in spellings))
    (path := tmp_path / "list.csv").write_text("\n".join(["path,person", *rows]), "utf-8")
    for source in (path, tmp_path):
        assert [photo.person for photo in labelled(source)] == ["Ann Lee"] * 4
    assert len(labelled([path], "Ann")) == 4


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
