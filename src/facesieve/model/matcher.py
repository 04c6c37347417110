"""Scoring faces against each enrolled person."""

import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.model.encoder import Encoder
from facesieve.model.gallery import Gallery

NO_LIKENESS = -1.0  # the score of a blank or noise crop, below every threshold
_BATCH = 512


class Matcher:
    """A gallery, unpacked once for scoring."""

    def __init__(self, encoder: Encoder, gallery: Gallery) -> None:
        self._encoder, self._starts = encoder, np.cumsum(gallery.counts) - gallery.counts
        self.stored = np.empty((len(gallery), encoder.codec.length), dtype=np.float32)
        for start in range(0, len(gallery), _BATCH):
            self.stored[start : start + _BATCH] = encoder.codec.unpack(
                gallery.templates[start : start + _BATCH]
            )
        self.sum_lengths = np.array(
            [np.linalg.norm(own.sum(axis=0)) for own in np.split(self.stored, self._starts)[1:]],
            dtype=np.float32,
        )

        self._untaught = ~gallery.is_taught
        self.shared = np.zeros(len(gallery.people), dtype=np.float32)
        if encoder.drift and len(gallery):
            sums = np.add.reduceat(self.stored @ encoder.drift.directions.T, self._starts)
            self.shared[:] = encoder.drift.shared(sums / gallery.counts[:, None], gallery.is_taught)

    def __call__(self, crops: Bytes, graphs: Ints | None = None) -> Floats:
        """Scores (crops, people)."""
        codec, batches = self._encoder.codec, self._encoder.batches(crops, graphs)
        scores = np.concatenate(
            [self.by_person(codec.scores(vectors, self.stored)) for vectors in batches]
        )
        scores[self._encoder.sampler.featureless(crops)] = NO_LIKENESS
        return scores

    def by_person(self, scores: Floats) -> Floats:
        """From scores for each template to scores for each person.

        With float templates, as in both papers, a person scores as their nearest one. Otherwise that is
        averaged with the cosine to the person's mean direction, in which single photos' accidents cancel.
        """
        nearest = np.maximum.reduceat(scores, self._starts, axis=1)
        if self._encoder.codec.bits == 32:
            return nearest
        central = np.add.reduceat(scores, self._starts, axis=1) / np.maximum(self.sum_lengths, 1e-6)
        both = (nearest + central) / 2
        shared = self._shared_with_closest(both)[
            :, None
        ]  # one for all people, so that the ranking stands
        return np.asarray((both - shared) / (1 - shared))

    def _shared_with_closest(self, scores: Floats) -> Floats:
        closest, drift = scores.argmax(axis=1), self._encoder.drift
        shared, untaught = self.shared[closest], self._untaught[closest]
        if drift and untaught.any():
            others = np.minimum(scores, drift.ceiling(self.shared))
            others[np.arange(len(others)), closest] = (
                0  # and still counted, which steadies the mean of a few
            )
            crowd = others @ self._untaught / int(self._untaught.sum())
            shared = np.where(untaught, drift.raised(shared, crowd), shared)
        return np.asarray(shared)
