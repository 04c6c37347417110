"""Files of format 1, as the release that wrote them decides and as this one does."""

import json
import logging
import shutil

import numpy as np
from common import arguments, show
from face_sets import children, encoded, held_out
from releases import home_of, listing, released
from strangers import worst

from facesieve import Recognizer

HOME = home_of(1)
NEWCOMERS = [f"s{n}" for n in range(31, 36)]
MODELS = [  # recipe, alignment, people of ORL
    ("jets", "detect", 3),
    ("jets", "detect", 30),
    ("jets", "none", 30),
    ("spots", "detect", 30),
    ("choi2012", "detect", 30),
    ("gokberk2003", "detect", 30),
]


def to_enrol(orl, people):
    return list(np.array(orl.photos)[orl.can_enrol & np.isin(orl.names, people)])


def old_model(orl, recipe, align, n_people):
    """The file, and the names that its release gives ORL's probes, without and with newcomers."""
    released(1, "--version")
    path = HOME / f"{recipe}-{align}-{n_people}.sieve"
    answers = path.with_suffix(".json")
    if not answers.exists():
        taught = listing(to_enrol(orl, [f"s{n + 1}" for n in range(n_people)]), HOME / "train.csv")
        probes = listing(np.array(orl.photos)[orl.can_probe], HOME / "probes.csv")
        path.unlink(missing_ok=True)
        released(1, "train", taught, "-o", path, "--recipe", recipe, "--align", align)
        grown = shutil.copy(path, HOME / "grown.sieve")
        released(1, "enroll", grown, listing(to_enrol(orl, NEWCOMERS), HOME / "newcomers.csv"))
        outputs = [released(1, "identify", model, probes, "--json") for model in (path, grown)]
        names = [[json.loads(line)["person"] for line in each.splitlines()] for each in outputs]
        answers.write_text(json.dumps(names))
    return path, *json.loads(answers.read_text())


def rates(given, truth, people):
    is_member, given = np.isin(truth, people), np.array([name or "" for name in given])
    members, strangers = (given == truth)[is_member], (given != "")[~is_member]
    return f"{100 * members.mean():.1f} / {100 * strangers.mean():.1f}"


def of_newcomers(given, truth):
    return f"{100 * np.mean((np.array(given) == truth)[np.isin(truth, NEWCOMERS)]):.1f}"


def main(data):
    orl, rows = held_out(data, "ORL"), []
    probes, truth = list(np.array(orl.photos)[orl.can_probe]), orl.names[orl.can_probe]
    for recipe, align, n_people in MODELS:
        path, before, grown_before = old_model(orl, recipe, align, n_people)
        recognizer = Recognizer.load(path)
        now = [faces[0].person for faces in recognizer.identify_each(probes)]
        model = recognizer.model.emptied
        others = [held_out(data, "MUCT"), children(data)] if align == "detect" else []
        cells = [rates(given, truth, recognizer.people) for given in (before, now)]
        intruders = recognizer.model.matcher.match(encoded(held_out(data, "MUCT"), model).faces)
        cells.append(sum(match.person is not None for match in intruders))
        recognizer.enroll(to_enrol(orl, NEWCOMERS))
        grown = [faces[0].person for faces in recognizer.identify_each(probes)]
        cells += [of_newcomers(given, truth) for given in (grown_before, grown)]
        label = f"{recipe}, {n_people} people, --align {align}"
        rows.append(
            (label, *cells, *([f"{worst(faces, model):.1f}" for faces in others] or ["", ""]))
        )
    header = ("Trained on ORL", "Then", "Now", "MUCT's photos named", "Newcomers then", "Now")
    header += ("MUCT's strangers", "Children")
    show("Members named / strangers named, in percent", header, rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(arguments(__doc__).data)
