"""Learning, from covers that are drawn on faces, what each location shows when it is hidden.

This takes hundreds of people and cameras: from one studio's, any other's faces would seem covered.
"""

from dataclasses import replace

import numpy as np

from facesieve.embedders.occlusion import Occlusion, zones_of
from facesieve.features.augment import COVER_SHAPES, Augmentation, covered
from facesieve.features.weights import compact
from facesieve.training.metric import local_scatter

# Set on the development photos.
SHRINKAGE = 0.05  # of the mean variance
BORDER = 0.4  # of the way from the mean bare face to the mean covered one
MISHAPS = Augmentation(jitter=0.015, blur=0.3, side_light=0.3, shadow=0.1)


def learned_occlusion(sampler, crops):
    """Fisher's discriminant between bare and covered, at each of the sampler's locations."""
    rng = np.random.default_rng(0)
    zones = zones_of(sampler.locations, crops.shape[1])
    bare = sampler(half_augmented(crops, rng))
    hidden = np.empty_like(bare)
    for zone, shape in enumerate(COVER_SHAPES):
        is_in_zone = zones[:, 0] == zone
        drawn = np.array([covered(crop, rng, shape) for crop in crops], np.uint8)
        of_zone = replace(sampler, locations=sampler.locations[is_in_zone])
        hidden[:, is_in_zone] = of_zone(half_augmented(drawn, rng))

    change = hidden.mean(axis=0) - bare.mean(axis=0)
    covariance = (local_covariance(bare) + local_covariance(hidden)) / 2
    mean_variance = np.diagonal(covariance, axis1=1, axis2=2).mean()
    shrunk = covariance + SHRINKAGE * mean_variance * np.eye(sampler.depth)
    weights = compact(np.linalg.solve(shrunk, change[..., None])[..., 0])
    border = bare.mean(axis=0) + BORDER * change
    return Occlusion(zones, weights, np.vecdot(weights, border))


def half_augmented(crops, rng):
    return np.concatenate([crops[::2], MISHAPS.each(crops[1::2], rng)])


def local_covariance(features):
    return local_scatter(features - features.mean(axis=0)) / len(features)
