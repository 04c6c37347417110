"""Print the tables of docs/papers.md, and draw its pictures. The only faces drawn are ORL's."""

import argparse
import io
from pathlib import Path

import numpy as np
from common import HERE, show
from matplotlib.figure import Figure
from PIL import Image

from facesieve.papers import choi2012, gokberk2003
from facesieve.report.tables import gain_cell
from facesieve.research.papers import data
from facesieve.research.papers.gokberk2003.figures import draw_panels
from facesieve.research.papers.gokberk2003.protocol import FRAME, SETUPS
from facesieve.research.papers.gokberk2003.searches import Search

PICTURES = HERE.parent / "docs/papers"
FOLDERS = {"Yale B": "yaleb", "MUCT": "muct", "ORL": "orl"}
CARRIED = [("Yale B", "MUCT"), ("ORL", "MUCT"), ("MUCT", "Yale B")]  # tested on, mask from


def choi(folder):
    own = {name: choi2012.reproduce(folder / path) for name, path in FOLDERS.items()}
    carried = {
        (tested, source): choi2012.reproduce(
            folder / FOLDERS[tested], mask_from=folder / FOLDERS[source]
        )
        for tested, source in CARRIED
    }
    show_tables(own["Yale B"], "Table 1")
    for study in own.values():
        print(study.title, study.setup, sep="\n", end="\n\n")
        show_tables(study, "Table 2", "Tables 3 to 5")
    show_carried_masks(carried)
    show_covers(own)
    show_grouping(own)
    show_budgets(own)

    for number, name in ((6, "masks"), (8, "toy"), (9, "toy-axes"), (10, "faces"), (11, "kept")):
        save_figure(own["ORL"], number, f"choi-{name}")
    save_figure(own["Yale B"], 12, "choi-budget")


def show_carried_masks(studies):
    rows = []
    for (tested, source), study in studies.items():
        dcv = study.comparisons["DCV"]
        others = ("Full face", "Random half", "FSDD", "Semi-Fisher score", "Laplacian score")
        gains = [gain_cell(*dcv.gain("Proposed", other)) for other in others]
        rows.append([tested, source, f"{dcv.rank1('Proposed'):.1f}", *gains])
    header = ["Tested on", "Masks from", "Proposed", *(f"Over {name}" for name in others)]
    show("A carried mask, with DCV", header, rows)


def show_covers(studies):
    rows = []
    for name, study in studies.items():
        for cover in ("sunglasses", "scarf"):
            covered = study.comparisons[cover]
            rates = [f"{covered.rank1(image):.1f}" for image in ("Full face", "Proposed")]
            rows.append([name, cover.capitalize(), *rates, gain_cell(*covered.gain("Proposed"))])
    show("Painted covers, with DCV", ["Data", "Cover", "Full face", "Proposed", "Gain"], rows)


def show_grouping(studies):
    extractors = ("Fisherface", "DCV", "ERE")
    rows = []
    for name, study in studies.items():
        for box in ("3×3 box", "5×5 box"):
            gains = [study.comparisons[f"grouping, {each}"].gain(box) for each in extractors]
            rows.append([name, box, *(gain_cell(*gain) for gain in gains)])
    show("The gain from grouping", ["Data", "Filter", *extractors], rows)


def show_budgets(studies):
    shares = [f"{percent}%" for percent in range(10, 101, 10)]
    rows = []
    for name, study in studies.items():
        budgets = study.comparisons["budget"]
        rows.append([name, *(f"{budgets.rank1(share):.1f}" for share in shares)])
    show("Fig. 12", ["Kept", *shares], rows)


def tables(folder):
    show_tables(choi2012.reproduce_on_tables(folder / "mat"), "Accuracy")


def gokberk(folder):
    study = gokberk2003.reproduce(folder / "muct")
    show_tables(study, "Table 1", "Gains")
    panels = {
        Search(row["sampling"], row["search"]).name: np.array(row["locations"])
        for row in study.figures["rank1"]
        if row["search"] in ("bif", "sffs", "genetic")
    }
    save_on_orl(folder, panels, "gokberk-locations")


def gokberk_future(folder):
    study = gokberk2003.reproduce(folder / "muct", rounds=3, genetic=False)
    show_tables(study, "Selecting frequencies", "The best locations")
    print(*study.figures["kernels_chosen"], sep="\n")
    panels = {
        name.capitalize(): np.array(locations)
        for name, locations in study.figures["pose_locations"].items()
    }
    save_on_orl(folder, panels, "gokberk-poses")


def show_tables(study, *beginnings):
    for table in study.tables:
        if table.title.startswith(beginnings):
            show(table.title, table.header, table.rows)


def save_figure(study, number, name):
    (picture,) = (each for each in study.pictures if each.caption.startswith(f"Fig. {number}."))
    figure = Figure(figsize=picture.size, layout="constrained")
    picture.draw(figure)
    save(figure, name)


def save_on_orl(folder, panels, name):
    """MUCT's faces may not be published, so its locations go on ORL's mean face, cropped alike."""
    orl = data.recognise(folder / "orl", SETUPS)
    albums = orl.read_albums(lambda conditions: conditions["shot"] == 1, FRAME)
    figure = Figure(figsize=(11, 2.6), layout="constrained")
    draw_panels(data.crops_of(data.joined(albums)).mean(axis=0), panels, figure)
    save(figure, name)


def save(figure, name):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=80, bbox_inches="tight")
    PICTURES.mkdir(exist_ok=True)
    image = Image.open(buffer).convert("RGB").quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2)
    image.save(PICTURES / f"{name}.png", optimize=True)


PARTS = {"choi": choi, "tables": tables, "gokberk": gokberk, "gokberk-future": gokberk_future}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with orl/, muct/, yaleb/ and mat/")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    options = parser.parse_args()
    for part in [options.only] if options.only else PARTS:
        PARTS[part](options.data)
