"""Rebuild the priors of `jets` and `spots`, and the mean faces.

They learn from `lfw-prior` and `fairface/train`. The rule's few weights and its threshold are then
fitted to the development photos.
"""

import argparse
import logging
import sys
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))

import cv2
import face_sets
import numpy as np
import prior_rule
from prior_cohort import mean_faces
from prior_groups import is_taught, other_groups
from prior_lamps import Lamps
from prior_occlusion import learned_occlusion
from prior_trials import cells_of, read_groups

import facesieve
from facesieve.embedders.conditions import ANY_CAMERA, MAX_DIRECTIONS, condition_shifts
from facesieve.faces.face import pixels_of
from facesieve.faces.framing import Framing
from facesieve.faces.quality import LIMITS
from facesieve.features.augment import Augmentation, reframe
from facesieve.features.gabor import unit
from facesieve.matching.calibration import Calibration
from facesieve.model import Provenance, Settings
from facesieve.photos.sources import labelled
from facesieve.store.format import to_bytes
from facesieve.store.mean_faces import FRAME, SHEET
from facesieve.training.recipe import LabelledCrops
from facesieve.training.sieve import CANDIDATES
from facesieve.training.spread import measured_spread
from facesieve.training.train import recipe_for

FOLDER = Path(facesieve.__file__).parent / "priors"
CONDITIONS = (600, 8)  # how many are drawn, and on how many faces each
LAMPS = (300, 8)
# In people: few, since those priors cannot know how a user's crops are framed.
UNALIGNED_WEIGHTS = {"jets": 30, "spots": 2}
LOOSELY = Augmentation(jitter=0.012)  # set on the development photos
WIDE = Framing(replace(FRAME, shape=(120, 110), eye_row=0.4, eye_gap=0.48 * 70 / 110))
UNALIGNED = Framing(FRAME, "none", limits=LIMITS["none"])


def photos_in(data):
    """Those of `lfw-prior`, and of FairFace half of the young and a sixth of the adults."""
    fairface = face_sets.fairface_photos(data, "train")
    photos = labelled(data / "lfw-prior") + list(filter(is_taught, fairface))
    return face_sets.FaceSet.of("Taught", photos, True, True)


def crops_of(photos, framing):
    """The crops that can be judged, and which of them show children."""
    faces = np.array(face_sets.cropped(photos, framing))
    rows = np.array([not face.flaw for face in faces])
    ages = np.array([photo.conditions.get("age", "") for photo in photos.photos])
    is_child = np.isin(ages[rows], face_sets.CHILDREN)
    return LabelledCrops(pixels_of(faces[rows]), photos.names[rows]), is_child


def framed_by_others(wide):
    """The middle of wide crops. Each person's are framed in another way, and none exactly."""
    crops = [
        reframe(crop, np.random.default_rng(label))
        for crop, label in zip(wide.crops, wide.labels, strict=True)
    ]
    loose = LOOSELY.each(np.array(crops), np.random.default_rng(0))
    return LabelledCrops(loose[:, 20:100, 20:90], wide.names)


def learned(name, faces, framing):
    """A model of every candidate, in the order of their worth. It cannot yet decide."""
    study = recipe_for(Settings(name, len(CANDIDATES)), framing.align, None).study(faces, framing)
    model = study.draft(study.choose(len(CANDIDATES)))
    embedder, weight = model.embedder, UNALIGNED_WEIGHTS[name]
    undamped, width, some = replace(embedder, nuisance=None), embedder.width, faces.crops[::4]
    shifts = condition_shifts(undamped, width, some, ANY_CAMERA[framing.align].alike, CONDITIONS)
    if framing.align == "detect":  # otherwise the eyes and the mouth may lie anywhere
        lit = condition_shifts(undamped, width, some, Lamps(framing).alike, LAMPS)
        shifts = np.concatenate([shifts, lit])
        occlusion = learned_occlusion(embedder.sampler, faces.crops[::2])
        embedder = replace(embedder, occlusion=occlusion)
        weight = int(np.sum(np.bincount(faces.labels) > 1))
    return replace(model, embedder=embedder, provenance=Provenance(0, weight, shifts))


def at_default_budget(prior, spread=1.0):
    rule = replace(prior.calibration.rule, spread=spread)
    prior = replace(prior, calibration=replace(prior.calibration, rule=rule))
    recipe = recipe_for(Settings(prior.settings.recipe), prior.framing.align, prior)
    return recipe.fit(LabelledCrops(np.zeros(0), np.zeros(0)), prior.framing)


def with_strongest_shifts(prior):
    """Only the mixtures of conditions that move the default budget's vector most."""
    embedder, shifts = at_default_budget(prior).embedder, prior.provenance.shifts
    mixtures, _, _ = np.linalg.svd(embedder.join(shifts[:, : embedder.length]), full_matrices=False)
    strongest = mixtures[:, :MAX_DIRECTIONS].T @ shifts
    return replace(prior, provenance=replace(prior.provenance, shifts=strongest))


def measured(model, data):
    """The model with the spread of `lfw-dev`."""
    crops, names, _ = other_groups(data)["lfw-dev"].read(replace(model.framing, align="detect"))
    spread = measured_spread(unit(model.embedder(crops)), names)
    rule = replace(model.calibration.rule, spread=spread)
    return replace(model, calibration=Calibration(rule, len(set(names))))


def landmark_widening(model, numbers, data):
    """What holds the rate in level crops, which two landmarks set."""
    level = replace(model, framing=replace(model.framing, mean_face=None))
    factor = prior_rule.least_widening(numbers, cells_of(level, read_groups(level, data)))
    print(f"Level crops need {factor:.2f} times the spread")
    return 2 * max(factor - 1, 0)


def with_rule(prior, calibration):
    """A prior keeps the numbers of its default budget. Each model makes its own tables."""
    empty = prior.calibration.rule
    rule = replace(calibration.rule, conditions=empty.conditions, cohort=empty.cohort, n_parts=1)
    return replace(prior, calibration=replace(calibration, rule=rule))


def learned_priors(data):
    """All four, which cannot yet decide. The mean faces are written on the way."""
    photos = photos_in(data)
    framing, _ = recipe_for(Settings(), "detect", None).framing(labelled(data / "lfw-prior"))
    faces, is_child = crops_of(photos, framing)
    sources = [(faces, framing), (framed_by_others(crops_of(photos, WIDE)[0]), UNALIGNED)]
    priors = [learned(name, *source) for name in ("jets", "spots") for source in sources]

    crops = faces.crops[is_child]
    sheet = np.vstack(mean_faces(crops, unit(at_default_budget(priors[0]).embedder(crops))))
    cv2.imwrite(str(FOLDER / SHEET), sheet, [cv2.IMWRITE_PNG_COMPRESSION, 9])
    facesieve.store.mean_faces.mean_faces.cache_clear()
    return [with_strongest_shifts(prior) for prior in priors]


def save_fitted(prior, data):
    path = FOLDER / f"{prior.settings.recipe}-{prior.framing.align}.prior"
    print(path.name)
    model = measured(at_default_budget(prior), data)
    cells = cells_of(model, read_groups(model, data))
    numbers = prior_rule.fitted(cells)
    prior_rule.report(numbers, cells)
    calibration = prior_rule.with_numbers(model.calibration, numbers)
    if prior.framing.mean_face:
        rule = replace(calibration.rule, landmark_widening=landmark_widening(model, numbers, data))
        calibration = replace(calibration, rule=rule)
    path.write_bytes(to_bytes(with_rule(prior, calibration)))
    prior_rule.report_terms(cells)


def main(data):
    for prior in learned_priors(data):
        save_fitted(prior, data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of docs/results.md")
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(parser.parse_args().data)
