"""Fitting a network's gallery offset and threshold, to the cells that serve the other recipes."""

from dataclasses import dataclass, field, replace

import numpy as np
import prior_rule
from prior_groups import Group
from prior_trials import cells_of, read_groups
from scipy.optimize import minimize

from facesieve.matching.calibration import Calibration
from facesieve.matching.cosine import PlainCosine
from facesieve.matching.normaliser import Normaliser, Signs
from facesieve.training.deep import Memo

# More photos raise no mean cosine, and a network finds the few people whom a set holds twice.
CELLS = {"albums": (1,), "rates": (0.01,)}
TAUGHT = ("Children of one origin", "Infants")  # these children shaped the whitening


@dataclass(frozen=True, eq=False)
class AsNormaliser(Normaliser):
    """A network's rule is the normaliser's, with no sign but the cosine."""

    plain: PlainCosine = field(kw_only=True)

    def signs(self, faces, others, dot):
        return Signs.of_cosines(self.plain.pair_scores(faces, others))


def fitted(model, children, data):
    """The model's calibration, held in each development group and among `children`'s vectors."""
    calibration, plain = model.calibration, model.calibration.rule
    empty = Calibration.naming_nobody(model.codec).rule
    rule = AsNormaliser(plain.spread, empty.conditions, empty.cohort, plain=plain)
    names, circles = np.arange(len(children)), np.zeros(len(children))
    groups = [
        *read_groups(replace(model, embedder=Memo(model.embedder)), data),
        ("Children", Group(None), (children, names, circles)),
    ]
    groups = [
        (label, replace(group, **CELLS), faces)
        for label, group, faces in groups
        if label not in TAUGHT
    ]
    cells = cells_of(replace(model, calibration=replace(calibration, rule=rule)), groups)

    numbers = _best(cells, calibration.tail_slope)
    prior_rule.report(numbers, cells)
    tail = {name: numbers[name] for name in prior_rule.TAIL}
    plain = replace(plain, gallery_weight=numbers["gallery_weight"])
    return replace(calibration, rule=plain, **tail)


def _best(cells, slope):
    """A network names nearly every member, which leaves `prior_rule.fitted` no slope."""

    def held(point):
        weight, margin = point.tolist()
        tried = {"gallery_weight": weight, "lone_margin": margin, "tail_slope": slope}
        return prior_rule.just_held(prior_rule.START | tried, cells)

    best = minimize(
        lambda point: -prior_rule.goals_named(held(point), cells),
        [0, 0],
        method="Nelder-Mead",
        bounds=[(0, 20)] * 2,
        options={"initial_simplex": [[0, 0], [1, 0], [1, 2]], "xatol": 0.05},
    )
    return held(best.x)
