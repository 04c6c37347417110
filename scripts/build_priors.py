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
import spoil
from prior_cohort import mean_faces
from prior_occlusion import learned_occlusion
from prior_rule import Group

import facesieve
from facesieve import pipeline
from facesieve.embedders.conditions import MAX_DIRECTIONS, condition_shifts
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
from facesieve.tasks.screening import usable
from facesieve.training.recipe import LabelledCrops
from facesieve.training.sieve import CANDIDATES
from facesieve.training.spread import measured_spread
from facesieve.training.train import recipe_for

FOLDER = Path(facesieve.__file__).parent / "priors"
CONDITIONS = (600, 8)  # how many are drawn, and on how many faces each
# In people: few, since those priors cannot know how a user's crops are framed.
UNALIGNED_WEIGHTS = {"jets": 30, "spots": 2}
LOOSELY = Augmentation(jitter=0.012)  # set on the development photos
WIDE = Framing(replace(FRAME, shape=(120, 110), eye_row=0.4, eye_gap=0.48 * 70 / 110))
UNALIGNED = Framing(FRAME, "none", limits=LIMITS["none"])


def photos_in(data):
    """All of `lfw-prior`, and of FairFace everyone under 20 and a third of the adults."""
    young = [
        photo
        for photo in face_sets.fairface_photos(data, "train")
        if photo.conditions["age"] in face_sets.UNDER_20 or int(photo.source.stem) % 3 == 0
    ]
    return labelled(data / "lfw-prior") + young


def are_taught(faces):
    """Everyone with several photos, and half of the others. The rest's children help the fit."""
    return (np.bincount(faces.labels)[faces.labels] > 1) | (np.arange(len(faces)) % 2 == 0)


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
    undamped = replace(embedder, nuisance=None)
    shifts = condition_shifts(undamped, embedder.width, faces.crops[::4], framing.align, CONDITIONS)
    if framing.align == "detect":  # otherwise the eyes and the mouth may lie anywhere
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


def measured(model, everyday):
    """The model with an everyday group's spread, and the lower quartile of its densities."""
    vectors, rule = unit(model.embedder(everyday.crops)), model.calibration.rule
    spread = measured_spread(vectors, everyday.names)
    rule = replace(
        rule, spread=spread, usual_density=float(np.quantile(rule.cohort.density(vectors), 0.25))
    )
    return replace(model, calibration=Calibration(rule, len(set(everyday.names))))


def with_rule(prior, calibration):
    """A prior keeps the numbers of its default budget. Each model makes its own tables."""
    empty = prior.calibration.rule
    rule = replace(calibration.rule, conditions=empty.conditions, cohort=empty.cohort, n_parts=1)
    return replace(prior, calibration=replace(calibration, rule=rule))


def development_groups(data, framing, children):
    """Crops that follow the pose also stand for well-made ones under `--align none`."""

    def group(faces, framing=framing, **kind):
        cropped = face_sets.cropped(faces, framing)
        rows = [row for row, face in enumerate(cropped) if not face.flaw]
        names = [face_sets.LOOK_ALIKES.get(name, name) for name in faces.names[rows]]
        return Group(pixels_of([cropped[row] for row in rows]), np.array(names), **kind)

    orl, muct, yale, lfw = (face_sets.development(data, name) for name in face_sets.ALIGNMENTS)
    clear = {label: group(faces) for label, faces in face_sets.fairface_groups(data).items()}
    clear |= {
        "Untaught children": Group(children.crops, children.names, prior_rule.ALLOWED_IF_CHILDREN),
        "lfw-dev": group(face_sets.whole(data, "lfw-dev"), is_goal=True),
        "LFW": group(lfw, is_goal=True),
        "ORL": group(orl),
        "MUCT": group(muct),
        "MUCT, frontal": group(spoil.spoilt(data, of=muct)),
    }
    poor = {
        kind: group(spoil.spoilt(data, kind, muct), allowed=prior_rule.ALLOWED_IF_POOR)
        for kind in spoil.KINDS
    }
    whole = {
        "ORL, whole": group(orl, UNALIGNED, is_goal=True),
        "Yale B": group(yale, UNALIGNED, is_goal=True),
    }
    return {"detect": clear | poor | {"Yale B": group(yale)}, "none": clear | poor | whole}


def main(data):
    photos = photos_in(data)
    framing, _ = recipe_for(Settings(), "detect", None).framing(labelled(data / "lfw-prior"))
    readings = usable(pipeline.crop_all(photos, framing))
    faces = LabelledCrops.of(readings)
    ages = [each.photo.conditions.get("age", "") for each in readings]
    is_taught, is_child = are_taught(faces), np.isin(ages, face_sets.CHILDREN)
    wide = LabelledCrops.of(usable(pipeline.crop_all(photos, WIDE)))
    sources = [(faces[is_taught], framing), (framed_by_others(wide[are_taught(wide)]), UNALIGNED)]
    priors = [learned(name, *source) for name in ("jets", "spots") for source in sources]

    crops = faces.crops[is_taught & is_child]
    sheet = np.vstack(mean_faces(crops, unit(at_default_budget(priors[0]).embedder(crops))))
    cv2.imwrite(str(FOLDER / SHEET), sheet, [cv2.IMWRITE_PNG_COMPRESSION, 9])
    facesieve.store.mean_faces.mean_faces.cache_clear()

    groups = development_groups(data, framing, faces[is_child & ~is_taught])
    for prior in priors:
        save_fitted(with_strongest_shifts(prior), groups[prior.framing.align])


def save_fitted(prior, groups):
    model = measured(at_default_budget(prior), groups["lfw-dev"])
    cells = prior_rule.cells_of(model, groups)
    calibration = prior_rule.fitted(model, cells)
    path = FOLDER / f"{prior.settings.recipe}-{prior.framing.align}.prior"
    path.write_bytes(to_bytes(with_rule(prior, calibration)))
    print(f"{path.name}: {path.stat().st_size:,} bytes")
    prior_rule.report(calibration, cells)
    return calibration, cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of docs/results.md")
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(parser.parse_args().data)
