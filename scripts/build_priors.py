"""Rebuild the package's priors from the `lfw-prior` photos, and from nothing else."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from prior_occlusion import learned_occlusion

import facesieve
from facesieve import pipeline
from facesieve.embedders.conditions import MAX_DIRECTIONS, condition_shifts
from facesieve.faces.align import resize
from facesieve.faces.framing import Framing
from facesieve.faces.quality import LIMITS
from facesieve.features.augment import Augmentation, reframe
from facesieve.features.gabor import unit
from facesieve.features.scatter import principal_axes
from facesieve.model import Provenance, Settings
from facesieve.photos.sources import labelled
from facesieve.store.format import to_bytes
from facesieve.tasks.screening import usable
from facesieve.training.recipe import LabelledCrops
from facesieve.training.sieve import CANDIDATES, FRAME
from facesieve.training.spread import measured_spread
from facesieve.training.train import recipe_for

FOLDER = Path(facesieve.__file__).parent / "priors"
HELD_OUT = 600  # people with one photo, who teach nothing and on whom the spread is measured
CONDITIONS = (800, 12)  # how many are drawn, and on how many faces each
N_EIGENFACES = 32
OFFSETS = {  # the least and the studio one, set on the development photos of docs/results.md
    ("jets", "detect"): (0, 0.1),
    ("jets", "none"): (0.088, 0.08),
    ("spots", "detect"): (0, 0.28),
    ("spots", "none"): (0.157, 0.3),
}
# In people: few, since those priors cannot know how a user's crops are framed.
UNALIGNED_WEIGHTS = {"jets": 30, "spots": 2}
LOOSELY = Augmentation(jitter=0.012)  # set on the development photos
WIDE = Framing(replace(FRAME, shape=(120, 110), eye_row=0.4, eye_gap=0.48 * 70 / 110))


def cropped(photos, framing):
    return LabelledCrops.of(usable(pipeline.crop_all(photos, framing)))


def framed_by_others(wide):
    """The middle of wide crops. Each person's are framed in another way, and none exactly."""
    crops = [
        reframe(crop, np.random.default_rng(label))
        for crop, label in zip(wide.crops, wide.labels, strict=True)
    ]
    loose = LOOSELY.each(np.array(crops), np.random.default_rng(0))
    return LabelledCrops(loose[:, 20:100, 20:90], wide.names)


def prior(name, faces, framing):
    """A model of every candidate, in the order of their worth."""
    counts = np.bincount(faces.labels)
    singles = np.random.default_rng(0).permutation(np.flatnonzero(counts == 1))
    is_held_out = np.isin(faces.labels, singles[:HELD_OUT])
    settings = Settings(name, len(CANDIDATES))
    model = recipe_for(settings, framing.align, None).fit(faces[~is_held_out], framing)
    weight = int((counts > 1).sum()) if framing.align == "detect" else UNALIGNED_WEIGHTS[name]
    model = replace(model, provenance=Provenance(prior_weight=weight))
    if framing.align == "detect":  # otherwise the eyes and the mouth may lie anywhere
        occlusion = learned_occlusion(model.embedder.sampler, faces.crops[~is_held_out])
        model = replace(model, embedder=replace(model.embedder, occlusion=occlusion))

    # The calibration is that of the default budget.
    strangers = faces[is_held_out]
    default = recipe_for(Settings(name), framing.align, model).fit(strangers[:1], framing)
    spread = measured_spread(unit(default.embedder(strangers.crops)), strangers.labels)
    rule, (least, studio) = model.calibration.normaliser, OFFSETS[name, framing.align]
    rule = replace(rule, spread=spread, conditions=rule.conditions[:0])
    rule = replace(rule, least_offset=least, studio_offset=studio)
    calibration = replace(model.calibration, rule=rule, people=HELD_OUT)
    shifts = strongest_shifts(model, default.embedder, faces)
    return replace(model, calibration=calibration, provenance=Provenance(0, weight, shifts))


def strongest_shifts(model, default, faces):
    """The mixtures of conditions that move the default budget's vector most, at all locations."""
    undamped = replace(model.embedder, nuisance=None, occlusion=None)  # a cover may go unnoticed
    align = model.framing.align
    shifts = condition_shifts(undamped, undamped.width, faces.crops, align, CONDITIONS)
    at_default = default.join(shifts[:, : default.length])
    mixtures, _, _ = np.linalg.svd(at_default, full_matrices=False)
    return mixtures[:, :MAX_DIRECTIONS].T @ shifts


def eigenfaces(crops):
    """The mean picture at half size, and then its main variations, each of its usual strength."""
    small = np.array([resize(crop, (40, 35)) for crop in crops])
    mean = small.mean(axis=0)
    squares, axes = principal_axes((small - mean).reshape(len(small), -1))
    variations = (axes * np.sqrt(squares / len(small))[:, None])[:N_EIGENFACES]
    return np.array([mean, *variations.reshape(-1, *mean.shape)], np.float16)


def build(framing, posed, unaligned):
    for name in ("jets", "spots"):
        for faces, each in (
            (posed, framing),
            (unaligned, Framing(FRAME, "none", limits=LIMITS["none"])),
        ):
            path = FOLDER / f"{name}-{each.align}.prior"
            path.write_bytes(to_bytes(prior(name, faces, each)))
            print(f"{path.name}: {path.stat().st_size:,} bytes", flush=True)
    np.save(FOLDER / "eigenfaces.npy", eigenfaces(posed.crops))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="the lfw-prior folder")
    photos = labelled(parser.parse_args().photos)
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    framing, _ = recipe_for(Settings(), "detect", None).framing(photos)
    build(framing, cropped(photos, framing), framed_by_others(cropped(photos, WIDE)))


if __name__ == "__main__":
    main()
