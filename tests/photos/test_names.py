import pytest
from on_disk import make

from facesieve.names import name_key
from facesieve.photos.sources import labelled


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
