"""`facesieve select`, and the tables that it reads."""

import numpy as np
import pandas as pd
import pytest

from facesieve import FacesieveError
from facesieve.selection.table_file import read_data

QUICK = ("--model", "ridge", "--json")


def patients(n_rows=60):
    """The diagnosis follows from the dose and the ward."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(2), columns=["age", "dose", "pulse"])
    frame["ward"] = np.take(["north", "south", "east"], np.arange(n_rows) % 3)
    is_ill = frame["dose"] + 2 * (frame["ward"] == "south") > 0.7
    frame.loc[5, "age"] = np.nan
    ids = [f"p{row}" for row in range(n_rows)]
    return frame.assign(id=ids, Diagnosis=np.where(is_ill, "ill", "well"))


def test_a_csv_and_a_workbook_give_the_planted_columns(run, tmp_path):
    frame = patients()
    frame.to_csv(tmp_path / "a.csv", sep=";", decimal=",", encoding="utf-8-sig")
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    first, second = (
        run("select", tmp_path / name, "--target", "diagnosis", "-n", 2, *QUICK)
        for name in ("a.csv", "a.xlsx")
    )
    assert first.lines == second.lines
    assert set(first.lines[0]["selected"]) == {"dose", "ward"}
    assert first.lines[0]["held_out"] > 0.85
    assert "Left out 'id'" in first.stderr


def test_on_noise_only_the_searchs_own_score_is_high(run, tmp_path):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(60, 300))).assign(y=np.arange(60) % 2)
    noise.to_csv(tmp_path / "noise.csv", index=False)
    (found,) = run("select", tmp_path / "noise.csv", "--target", "y", "-n", 5, *QUICK).lines
    assert found["score"] > 0.75
    assert found["held_out"] < 0.6


def test_a_groups_rows_stay_on_one_side(run, tmp_path):
    rng, people = np.random.default_rng(0), np.arange(120) // 10
    frame = pd.DataFrame({"who": people, "y": rng.normal(size=12)[people]})
    frame["height"] = rng.normal(size=12)[people] + 1e-3 * rng.normal(size=120)
    frame.to_csv(tmp_path / "a.csv", index=False)
    line = ("select", tmp_path / "a.csv", "--target", "y", "--model", "knn", "--json")
    assert run(*line, "--ignore", "who").lines[0]["held_out"] > 0.8
    assert run(*line, "--group-by", "who").lines[0]["held_out"] < 0.2


def test_the_results_are_printed_and_written(run, tmp_path):
    patients().to_csv(table := tmp_path / "a.csv", index=False)
    line = ("select", table, "--target", "Diagnosis", "--model", "lda")
    said = run(*line, "--plot", tmp_path / "plot.svg", "--report", tmp_path / "sizes.csv").stdout
    assert "Held out" in said
    assert "+ ward" in said
    assert "Held out" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "sizes.csv")["size"].tolist() == [1, 2, 3, 4]
    assert "is the input" in run(*line, "--report", table, status=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "outcome"], "no column named 'outcome'"),
        (["--target", "id"], "a class needs three"),
        (["--target", "dose", "--model", "lda"], "predicts classes"),
        (["--target", "ward", "--task", "regression"], "holds text"),
        (["--target", "ward", "-n", 9], "more than the 4 columns"),
        (["--target", "ward", "--ignore", "weight"], "No column is named 'weight'"),
    ],
)
def test_refusals(run, tmp_path, options, cause):
    patients().to_csv(tmp_path / "a.csv", index=False)
    assert cause in run("select", tmp_path / "a.csv", *options, status=2).stderr


def read(tmp_path, text, **options):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    return read_data(tmp_path / "a.csv", "y", **options).columns


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1234.5,a\n-0.25,b\n,c",
        "Prices\n\nx;y\n1.234,5;a\n−0,25;b\nN/A;c\n;\n",
        'x,y\n"$1,234.50",a\n(0.25),b\nx,y\n?,c',
        "x\ty\n1 234,5 €\ta\n-25%\tb\n-\tc",
    ],
)
def test_numbers_as_people_write_them(tmp_path, text):
    np.testing.assert_array_equal(read(tmp_path, text)["x"], [1234.5, -0.25, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x;y\n1,234;a\n5;b", "--decimal"),
        ("x;y\n1.234;a\n999;b", "--decimal"),
        ("x,y\n1.5,a\n2.5,b\n<0.1,c", "line 4: 'x' holds numbers"),
        ("x,y\n1,5,a", "line 2 has more cells"),
        ("x,x,y\n1,2,a", "2 columns named 'x'"),
        ("name,y\nAnn,1\nTotal,1", "line 3 sums up"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, cause):
    with pytest.raises(FacesieveError, match=cause):
        read(tmp_path, text)


def test_categories_are_read_as_they_look(tmp_path):
    columns = read(
        tmp_path, "grade,y\naverage,+\ntr\u00e8s bon,-\ntre\u0300s\u00a0bon,?\naverage,-"
    )
    assert columns["grade"].tolist() == ["average", "très bon", "très bon", "average"]
    assert columns["y"].tolist() == ["+", "-", "", "-"]


def test_two_spellings_of_a_class_are_pointed_out(run, tmp_path):
    frame = patients()
    frame.loc[:3, "Diagnosis"] = "Ill"
    frame.to_csv(tmp_path / "a.csv", index=False)
    done = run("select", tmp_path / "a.csv", "--target", "diagnosis", "-n", 1, *QUICK)
    assert "both 'Ill' and 'ill'" in done.stderr


def test_the_decimal_mark_can_be_given(tmp_path):
    values = [read(tmp_path, "x;y\n1,234;a", decimal=mark)["x"][0] for mark in ",."]
    assert values == [1.234, 1234]
