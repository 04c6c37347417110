"""Results as data frames, CSV, LaTeX, PDF and SVG."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from synthetic import faces

import facesieve as fs
from facesieve.evaluation import evaluate
from facesieve.report.pages import write_evaluation, write_study
from facesieve.report.tables import Picture, Study, comparison_table
from facesieve.research.evaluation.methods import MethodComparison

ODD_NAME = r"=50% of a_b & \input{x}"


@pytest.fixture
def study():
    hits = {"all": [np.array([1, 0, 1, 0])], ODD_NAME: [np.array([1, 0, 0, 0])]}
    comparison = MethodComparison([np.arange(4)], hits, "all")
    picture = Picture("A line, for $5 or $6.", lambda figure: figure.subplots().plot([1, 2]))
    tables = [comparison_table("Rank-1", {"DCV": comparison})]
    return Study("Mine", "One round.", {}, tables, [picture] * 2, {"DCV": comparison})


def test_a_study_as_a_frame_and_as_csv(study, tmp_path):
    frame = fs.to_frame(study)
    assert frame[["experiment", "method", "rank1", "gain"]].to_numpy().tolist() == [
        ["DCV", "all", 50, 0],
        ["DCV", ODD_NAME, 25, -25],
    ]
    write_study(study, tmp_path / "a.csv")
    saved = pd.read_csv(tmp_path / "a.csv")
    assert saved["gain"].tolist() == [0, -25]
    assert saved["method"][1] == f"'{ODD_NAME}"  # or a spreadsheet would run it


def test_names_stay_text_in_latex(study, tmp_path):
    write_study(study, tmp_path / "a.tex")
    row = r"=50\% of a\_b \& \textbackslash{}input\{x\} & 25.0 & $-$25.0 ($-$75.0 to +0.0) \\"
    assert row in (tmp_path / "a.tex").read_text(encoding="utf-8").splitlines()


def test_the_suffix_picks_the_format(study, tmp_path):
    (pdf,) = write_study(study, tmp_path / "a.PDF")
    assert pdf.read_bytes().startswith(b"%PDF")
    assert b"/Count 3" in pdf.read_bytes()  # pages
    images = write_study(study, tmp_path / "a.svg")
    assert [image.name for image in images] == ["a-1.svg", "a-2.svg"]
    assert ElementTree.parse(images[1]).getroot().tag.endswith("svg")


def test_an_evaluation(tmp_path):
    evaluation = evaluate(*faces(4, 4), recipe="spots", align="none", splits=1)
    rates = fs.to_frame(evaluation).query("measure == 'rank1'").set_index("method")["value"]
    assert rates["spots"] == evaluation.summary()["rank1"]
    assert rates["random"] == evaluation.summary()["baselines"]["random"]["rank1"]
    (pdf,) = write_evaluation(evaluation, tmp_path / "a.pdf")
    assert pdf.read_bytes().startswith(b"%PDF")


def test_a_search(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "b", "c"])
    search = fs.SequentialSelector(2).fit(X, 3 * X["c"] + X["a"])
    frame = fs.to_frame(search)
    assert frame["columns"].tolist() == [["c"], ["c", "a"]]
    assert frame["score"].tolist() == list(search.scores_.values())
    fs.write_search(search, tmp_path / "a.tex")
    assert "2 (kept) &" in (tmp_path / "a.tex").read_text(encoding="utf-8")
    with pytest.raises(fs.FacesieveError, match="holds no results"):
        fs.to_frame(fs.SequentialSelector())
