"""Searching a large gallery by the signs of its templates' values alone."""

from functools import cached_property

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery

ALL_AT_ONCE = 2048  # templates; a larger gallery is first searched by signs

_N_NEAREST = 32  # templates


class Shortlist:
    def __init__(self, codec: Codec, gallery: Gallery) -> None:
        self._codec = codec
        self._gallery = gallery

    def people(self, vector: Floats) -> Ints:
        """The few people who are worth scoring in full."""
        bits = self._codec.signs(self._codec.pack(vector[None]))
        _, nearest = cv2.batchDistance(
            bits, self._sign_bits, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=_N_NEAREST
        )
        return np.unique(self._gallery.owners[np.ravel(nearest)])

    @cached_property
    def _sign_bits(self) -> Bytes:
        return self._codec.signs(self._gallery.templates)
