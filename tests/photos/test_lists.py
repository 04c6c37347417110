import openpyxl
import pytest
from on_disk import found, make

from facesieve import FacesieveError
from facesieve.photos.sources import labelled

EYES = b"path;person;left_eye_x;left_eye_y;right_eye_x;right_eye_y\n"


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


@pytest.mark.parametrize("x", ["1027.5", "1,027.5", "1.027,5", "1\u00a0027,5", "1'027.5"])
def test_eyes_with_marked_thousands_or_missing_as_r_writes_them(x, tmp_path):
    rows = f"a.png;a;{x};2;3.125;4\nb.png;b;NA;NA;NA;NA"
    (path := tmp_path / "list.csv").write_bytes(EYES + rows.encode())
    assert [photo.points for photo in labelled(path)] == [
        {"left_eye": (1027.5, 2), "right_eye": (3.125, 4)},
        {},
    ]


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
