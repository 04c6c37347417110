"""Finding names that share a face, as after a misfiled photo. Such people are no strangers to each other."""

import numpy as np

from facesieve.arrays import Array, Bools, Floats, Ints

_FAR = 10  # median absolute deviations, or nearly seven standard ones


class Doubles:
    """The pairs of people found so far, among people numbered from 0."""

    def __init__(self, n_people: int) -> None:
        self._pairs = np.zeros((n_people, n_people), dtype=bool)

    def screen(self, scores: Floats, who: Ints, owners: Ints, cosines: bool) -> Bools:
        """Take in the scores of `who`'s photos against `owners`' templates. Gives the (photos, people) to leave out."""
        rows, columns = np.nonzero(_too_alike(scores, who[:, None] == owners, cosines))
        self._pairs[who[rows], owners[columns]] = self._pairs[owners[columns], who[rows]] = True
        suspect = self._pairs[who]
        if suspect.mean() > 0.5:  # the names are so muddled that no strangers would be left
            suspect[:] = False
            suspect[rows, owners[columns]] = True
        return suspect

    def named(self, names: Array) -> list[tuple[str, str]]:
        """Each pair once, given the people's names in order."""
        return [(a, b) for a, b in names[np.argwhere(np.triu(self._pairs))]]


def _too_alike(scores: Floats, own: Bools, cosines: bool) -> Bools:
    """Which scores (photos, templates) across names are far beyond strangers', and usual for one person."""
    below_one = np.minimum(
        scores, 1 - 1e-6
    )  # on either scale that follows, strangers' scores are about normal
    heights = np.arctanh(np.maximum(below_one, -0.999)) if cosines else -np.log1p(-below_one)
    middle = np.median(heights[~own])
    limit = middle + _FAR * np.median(np.abs(heights[~own] - middle))
    genuine = own.copy()
    genuine[np.arange(len(own)), np.where(own, heights, -np.inf).argmax(axis=1)] = (
        False  # a photo and itself
    )
    if genuine.any():
        limit = max(limit, np.quantile(heights[genuine], 0.25))
    return np.asarray((heights > limit) & ~own)
