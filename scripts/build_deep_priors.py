"""Rebuild the priors of `deep` from `lfw-prior` and `fairface/train`, and fit their rule.

They hold a network's mean lattice, a whitening, the order of the cells, a test for masks and the
strangers' spread. They hold none of its weights. The rule's three numbers are then fitted to the
development photos.
"""

import argparse
import logging
import math
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))

import cv2
import face_sets
import numpy as np
import prior_deep_rule

import facesieve
from facesieve import pipeline
from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.layers import CROP_SIDE, N_CELLS
from facesieve.embedders.trunks import NETWORKS, trunk_of
from facesieve.faces.align import Frame
from facesieve.faces.face import pixels_of
from facesieve.faces.framing import Framing
from facesieve.faces.quality import N_CELLS as CELLS_A_LINE
from facesieve.faces.quality import QualityLimits
from facesieve.features.augment import Augmentation
from facesieve.features.gabor import unit
from facesieve.features.weights import compact
from facesieve.matching.calibration import Calibration
from facesieve.matching.codec import Codec
from facesieve.matching.cosine import PlainCosine
from facesieve.matching.gallery import Gallery
from facesieve.model import Model, Provenance, Settings
from facesieve.photos.decode import to_grey
from facesieve.photos.sources import labelled
from facesieve.selection.searches import plus_minus_search
from facesieve.store.format import to_bytes
from facesieve.training.deep import TEMPLATE_BYTES

FOLDER = Path(facesieve.__file__).parent / "priors"
N_ADULTS, N_PAIRS, N_MASKED = 2000, 600, 800
VIEW_LENGTH = 256  # so that two views fill a template at 4 bits a value
# Between which the strangers' tail is fitted. Rarer pairs in FairFace often show one child twice.
RARITIES = (30, 300)
HOUSEHOLD_RARITY = 300  # three people at 1%, where each budget's spread is measured

# The standard crop of ArcFace's networks: the eyes, the nose's tip and the mouth's corners.
ANCHORS = np.array(
    [
        (38.2946, 51.6963),
        (73.5318, 51.5014),
        (56.0252, 71.7366),
        (41.5493, 92.3655),
        (70.7299, 92.2041),
    ]
)

# Set on lfw-dev and fairface/dev, and on masked, shrunk and blurred copies of them.
SHRINKAGE = 0.3  # of the mean variance, in the whitening and in the test for masks
UPPER_ROWS = 5
MASK_BORDER = 0.4  # of the way from the mean bare face to the mean masked one
MISHAPS = Augmentation(0, cut_off=0.15, blur=0.3, side_light=0.3, shadow=0.1, overexpose=0.2)
LIMITS = QualityLimits(min_height=20, min_sharpness=0.17, hidden_eye_cells=CELLS_A_LINE + 1)

FRAME = Frame((CROP_SIDE, CROP_SIDE), eye_row=0.465, eye_gap=0.315)
FRAMING = Framing(FRAME, limits=LIMITS, anchors=ANCHORS, colour=True)


class Separation:
    """The criterion of the search: how far apart one person's cosines and strangers' lie (d′)."""

    def __init__(self, genuine, impostor):
        """Each is a pair of terms (pairs, cells, length)."""
        self._kinds = [
            [(a @ b.transpose(0, 2, 1)).reshape(len(a), -1) for a, b in ((x, y), (x, x), (y, y))]
            for x, y in (genuine, impostor)
        ]

    def added(self, subset, candidates):
        return self.scores([(*subset, candidate) for candidate in candidates])

    def scores(self, subsets):
        is_in = np.array([np.isin(range(N_CELLS), subset) for subset in subsets], np.float32)
        are_both_in = (is_in[:, :, None] * is_in[:, None]).reshape(len(subsets), -1).T
        genuine, impostor = (
            across @ are_both_in / np.sqrt((one @ are_both_in) * (other @ are_both_in))
            for across, one, other in self._kinds
        )
        gap = genuine.mean(axis=0) - impostor.mean(axis=0)
        return gap / np.sqrt(genuine.var(axis=0) + impostor.var(axis=0))


def whitening(groups, everyone):
    """(VIEW_LENGTH, length): evens out what each group's faces share. The groups weigh alike."""
    variances, axes = np.linalg.eigh(
        np.mean([sums.T @ sums / len(sums) for sums in groups], axis=0)
    )
    whiten = axes / np.sqrt(variances / variances.mean() + SHRINKAGE)
    _, widest = np.linalg.eigh(np.cov((everyone @ whiten).T))
    return compact((whiten @ widest[:, -VIEW_LENGTH:]).T.astype(np.float32))


def mask_test(bare, masked):
    """Fisher's discriminant between the centred lattices of bare and of masked faces."""
    from sklearn.linear_model import Ridge

    rows = np.concatenate([bare, masked]).reshape(len(bare) + len(masked), -1)
    is_masked = np.arange(len(rows)) >= len(bare)
    ridge = Ridge(SHRINKAGE * len(rows) * rows.var(axis=0).mean()).fit(rows, is_masked)
    weights = compact(ridge.coef_.reshape(bare.shape[1:]).astype(np.float32))
    low, high = (np.tensordot(each, weights).mean() for each in (bare, masked))
    return weights, float(low + MASK_BORDER * (high - low))


def strangers_reach(sums, rarity):
    """The Fisher z of the cosine that one pair of strangers in so many beats."""
    cosines = (unit(sums) @ unit(sums).T)[np.triu_indices(len(sums), 1)]
    return np.arctanh(np.quantile(cosines, 1 - 1 / np.asarray(rarity)))


def calibrated(embedder, terms):
    """The tail's shape and each budget's spreads, from children's terms (n, cells, length)."""
    common, rare = strangers_reach(terms.sum(axis=1), RARITIES)
    slope = (rare - common) / math.log(RARITIES[1] / RARITIES[0])  # the spread is this slope
    start = common / slope - math.log(RARITIES[0])
    reaches = []
    for budget in range(1, N_CELLS + 1):
        cut = replace(embedder, cells=embedder.cells[:budget])
        views = (cut.views @ terms[:, cut.cells]).transpose(1, 0, 2)
        reaches.append([strangers_reach(sums, HOUSEHOLD_RARITY) for sums in views])
    spreads = np.array(reaches, np.float32) / np.float32(start + math.log(HOUSEHOLD_RARITY))
    rule = PlainCosine(float(spreads[-1, 0]), spreads[-1, 0] / spreads[-1])
    return Calibration(rule, len(terms), tail_start=start, tail_slope=1.0), spreads


def prior(name, crops, data):
    checksum = NETWORKS[name].sha256
    trunk = trunk_of(checksum)
    lattices = {kind: trunk.lattices(each) for kind, each in crops.items()}
    bare = np.concatenate([lattices[kind] for kind in ("children", "adults", "pairs")])
    means = compact(bare.mean(axis=0))
    children, adults, pairs, poor = (
        trunk.table.head.terms(lattices[kind] - means)
        for kind in ("children", "adults", "pairs", "poor")
    )
    of_children, *of_adults = (terms.sum(axis=1) for terms in (children, adults, poor))
    clear = np.concatenate([children, adults, pairs]).sum(axis=1)
    projection = whitening([of_children, *of_adults], clear)

    genuine = pairs[::2] @ projection.T, pairs[1::2] @ projection.T
    strangers = np.concatenate([children, adults]) @ projection.T
    criterion = Separation(genuine, (strangers[:-1], strangers[1:]))
    *_, last = plus_minus_search(criterion, N_CELLS, N_CELLS - 1, plus=1, minus=0)
    cells = np.array([*last.subset, *(set(range(N_CELLS)) - set(last.subset))])

    test = mask_test(bare - means, lattices["masked"] - means)
    embedder = LatticeEmbedder(checksum, cells, UPPER_ROWS, means, projection, *test)
    # Users' faces are of groups that the whitening never saw. So are children, to one of adults.
    unseen = replace(embedder, projection=whitening(of_adults, clear[len(children) :]))
    calibration, spreads = calibrated(embedder, children @ unseen.projection.T)
    codec = Codec.within(embedder.length, TEMPLATE_BYTES)
    nobody, provenance = Gallery.empty(codec.n_bytes), Provenance(spreads=spreads)
    model = Model(Settings("deep"), FRAMING, embedder, codec, calibration, nobody, provenance)
    vectors = unit(unseen.join(lattices["children"]))
    return replace(model, calibration=prior_deep_rule.fitted(model, vectors, data))


def with_mask(crop, rng):
    """A standard crop with a plain or patterned mask drawn from the nose down."""
    y, x = np.indices(crop.shape[:2], np.float32)
    sideways = np.abs(x - CROP_SIDE / 2)
    top = rng.uniform(56, 70) + rng.uniform(0, 14) * (sideways / 40) ** rng.uniform(0.7, 2)
    outline = (sideways / rng.uniform(38, 50)) ** 2.5
    outline += (np.maximum(y - 68, 0) / rng.uniform(42, 60)) ** 2.5
    opacity = cv2.GaussianBlur(((y > top) & (outline < 1)).astype(np.float32), (0, 0), 0.7)
    noise = rng.standard_normal(crop.shape[:2], np.float32)
    folds = cv2.GaussianBlur(noise, (0, 0), sigmaX=rng.uniform(1, 12), sigmaY=rng.uniform(1, 4))
    shading = rng.choice([0.03, 0.08, 0.3]) * folds / folds.std()
    shading -= rng.uniform(0, 0.4) * (sideways / 40) ** 2
    cloth = (
        np.clip(rng.uniform(10, 245) + rng.normal(0, 25, 3), 0, 255) * np.exp(shading)[..., None]
    )
    return np.clip(crop + opacity[..., None] * (cloth - crop), 0, 255).astype(np.uint8)


def by_a_poor_camera(crop, rng):
    """A standard crop that may be grey, badly lit, small, dim and noisy."""
    planes = to_grey(crop)[None] if rng.random() < 0.6 else crop.transpose(2, 0, 1)
    spoilt = np.broadcast_to(MISHAPS.alike(planes, rng).transpose(1, 2, 0), crop.shape)
    side, exposure = round(CROP_SIDE * rng.uniform(0.2, 1)), min(10 ** rng.uniform(-1.3, 1.3), 1)
    small = cv2.resize(spoilt, (side, side), interpolation=cv2.INTER_AREA)
    noisy = exposure * small + rng.normal(0, rng.uniform(0, 3), (side, side, 1))
    return cv2.resize(np.clip(noisy, 0, 255).astype(np.uint8), crop.shape[:2])


def clear_faces(photos):
    readings = pipeline.crop_all(photos, FRAMING)
    return [reading for reading in readings if not (reading.problem or reading.face.flaw)]


def training_crops(data):
    """Children, adults, two photos each of other people, some of all in masks, and poor copies."""
    by_age = defaultdict(list)
    for photo in face_sets.fairface_photos(data, "train"):
        by_age[photo.conditions["age"] in face_sets.CHILDREN].append(photo)
    crops = {
        kind: pixels_of([reading.face for reading in clear_faces(photos)])
        for kind, photos in (("children", by_age[True]), ("adults", by_age[False][:N_ADULTS]))
    }
    albums, found = defaultdict(list), defaultdict(list)
    for photo in labelled(data / "lfw-prior"):
        albums[photo.person].append(photo)
    wanted = [album[:2] for album in albums.values() if len(album) > 1][:N_PAIRS]
    for reading in clear_faces([photo for pair in wanted for photo in pair]):
        found[reading.photo.person].append(reading.face)
    crops["pairs"] = pixels_of([face for pair in found.values() if len(pair) == 2 for face in pair])
    rng = np.random.default_rng(0)
    bare = rng.permutation(np.concatenate(list(crops.values())))[:N_MASKED]
    crops["masked"] = np.array([with_mask(crop, rng) for crop in bare])
    return crops | {"poor": np.array([by_a_poor_camera(crop, rng) for crop in crops["adults"]])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of docs/results.md")
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    data = parser.parse_args().data
    crops = training_crops(data)
    for name in NETWORKS:
        path = FOLDER / f"deep-{name}.prior"
        path.write_bytes(to_bytes(prior(name, crops, data)))
        print(f"{path.name}: {path.stat().st_size:,} bytes", flush=True)


if __name__ == "__main__":
    main()
