import errno
import os
import unicodedata
from pathlib import Path

import pytest
from on_disk import found, make

from facesieve import FacesieveError
from facesieve.photos.folders import folder_name
from facesieve.photos.sources import gather, labelled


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


def test_one_name_does_not_merge_a_folder_of_people(tmp_path):
    make(tmp_path, "a/1.png", "b/1.png")
    with pytest.raises(FacesieveError, match="merged"):
        labelled(tmp_path, "one")
    assert len(labelled([tmp_path / "a", tmp_path / "b"], "one")) == 2
    make(tmp_path, "own.png")
    assert len(labelled(tmp_path, "one")) == 3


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
