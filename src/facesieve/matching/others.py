"""The other enrolled people, who show what a camera or a lamp adds to every face."""

import math

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.matching.gallery import Gallery
from facesieve.matching.shortlist import ALL_AT_ONCE

_SAMPLE = 256  # people


class Others:
    """`sample` lists those who stand for the gallery, which in a small one is everyone."""

    def __init__(self, gallery: Gallery) -> None:
        self._n_people = len(gallery.people)
        self._step = 1 if len(gallery) <= ALL_AT_ONCE else math.ceil(self._n_people / _SAMPLE)
        self.sample = np.arange(0, self._n_people, self._step)

    def shared(self, to_sample: Floats, to_person: Floats, people: Ints) -> Floats:
        """Each face's cosines to all but one person, summed, and over the number of all.

        `to_sample` is the sum of its cosines to the sample, and `to_person` that to the one.
        """
        is_sampled = people % self._step == 0
        n_others = np.maximum(len(self.sample) - is_sampled, 1)
        mean = (to_sample - is_sampled * to_person) / n_others
        return np.asarray(mean * (self._n_people - 1) / self._n_people)
