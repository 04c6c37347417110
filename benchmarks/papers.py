"""Print the tables of docs/papers.md, and draw its pictures. The only faces drawn are ORL's."""

import argparse
import io
import time
from pathlib import Path

import numpy as np
from common import HERE, show
from matplotlib.figure import Figure
from PIL import Image

from facesieve import DCV, DiscriminantPixelSelector, datasets, metrics
from facesieve.features.lighting import equalize
from facesieve.papers import choi2012, gokberk2003
from facesieve.research.papers import claims, data
from facesieve.research.papers.choi2012.claims import face_claims
from facesieve.research.papers.choi2012.protocols import SHAPE
from facesieve.research.papers.choi2012.scoring import EXTRACTORS
from facesieve.research.papers.gokberk2003.figures import draw_panels
from facesieve.research.papers.gokberk2003.protocol import FRAME, SETUPS
from facesieve.research.papers.gokberk2003.searches import Search

PICTURES = HERE.parent / "docs/papers"
FOLDERS = {"Yale B": "yaleb", "MUCT": "muct", "ORL": "orl"}
CARRIED = [("Yale B", "MUCT"), ("ORL", "MUCT"), ("MUCT", "Yale B")]  # tested on, mask from
TIMINGS = 15


def choi(folder):
    own = {name: choi2012.reproduce(folder / path) for name, path in FOLDERS.items()}
    carried = {
        f"{tested}, mask from {source}": choi2012.reproduce(
            folder / FOLDERS[tested], mask_from=folder / FOLDERS[source]
        )
        for tested, source in CARRIED
    }
    show_tables(own["Yale B"], "Table 1", "The toy's claims")
    for study in own.values():
        print(study.title, study.setup, sep="\n", end="\n\n")
        show_tables(study, "Table 2", "Tables 3 to 5")
        print(f"The mask keeps {study.figures['percent_of_local_kept']}% of the local image.\n")
    for title, studies in (("Masks from the same set", own), ("Carried masks", carried)):
        show_claims(title, {name: face_claims(each.comparisons) for name, each in studies.items()})
    show_claims("Across sets", {"Gain": across_sets(own, carried["Yale B, mask from MUCT"])})

    save_figure(own["ORL"], 6, "choi-masks")
    save_figure(own["ORL"], 10, "choi-faces")
    save_figure(own["Yale B"], 12, "choi-budget")


def across_sets(own, carried_to_yale):
    def gains(study):
        comparisons = [study.comparisons[name] for name in EXTRACTORS]
        differences = claims.differences(comparisons, ["Proposed"], ["Full face"])
        return differences, np.concatenate(comparisons[0].people)

    (yale, people), muct = gains(own["Yale B"]), gains(own["MUCT"])
    resampled = metrics.resampled_means(yale, people) - metrics.resampled_means(*muct, seed=1)
    more = metrics.Interval(yale.mean() - muct[0].mean(), *np.quantile(resampled, [0.025, 0.975]))
    better = metrics.paired_interval(yale - gains(carried_to_yale)[0], people)
    return {
        "Selection gains more on Yale B than on MUCT": claims.Evidence(more),
        "On Yale B, its own mask beats MUCT's": claims.Evidence(better),
    }


def savings(folder):
    """What DCV costs with the proposed half of the pixels, against all, on ORL's 400 photos."""
    orl = datasets.load_orl(folder / "orl", SHAPE)
    X = equalize(orl.images).reshape(len(orl.images), -1).astype(float)
    kept = DiscriminantPixelSelector(image_shape=SHAPE).fit(X, orl.target).get_support(indices=True)

    def costs(columns):
        table = np.ascontiguousarray(X[:, columns])
        start = time.process_time()
        directions = DCV().fit(table, orl.target).components_
        trained = time.process_time()
        for row in table:
            directions @ row
        projected = time.process_time()
        for crop in orl.images:
            directions @ equalize(crop[None]).ravel()[columns].astype(float)
        times = np.diff([start, trained, projected, time.process_time()])
        return np.array([directions.nbytes, *times])

    saved = np.array([100 - 100 * costs(kept) / costs(slice(None)) for _ in range(TIMINGS)])
    names = ("the directions' memory", "training time", "projection time", "time from the crop on")
    evidence = {
        f"Selection saves {name} (%)": claims.Evidence(
            metrics.paired_interval(each, np.arange(TIMINGS))
        )
        for name, each in zip(names, saved.T, strict=True)
    }
    show_claims("Savings", {"Saved": evidence})


def tables(folder):
    show_tables(choi2012.reproduce_on_tables(folder / "mat"), "Accuracy", "The claims")


def gokberk(folder):
    study = gokberk2003.reproduce(folder / "muct")
    show_tables(study, "")
    panels = {
        Search(row["sampling"], row["search"]).name: np.array(row["locations"])
        for row in study.figures["rank1"]
        if row["search"] in ("bif", "sffs", "genetic")
    }
    save_on_orl(folder, panels, "gokberk-locations")
    panels = {
        name.capitalize(): np.array(locations)
        for name, locations in study.figures["pose_locations"].items()
    }
    save_on_orl(folder, panels, "gokberk-poses")


def show_claims(title, columns):
    table = claims.claims_table(title, columns)
    show(table.title, table.header, table.rows)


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


PARTS = {"choi": choi, "tables": tables, "savings": savings, "gokberk": gokberk}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with orl/, muct/, yaleb/ and mat/")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    options = parser.parse_args()
    for part in [options.only] if options.only else PARTS:
        PARTS[part](options.data)
