"""Gabor jets at every pixel. Kept apart from `gabor`, since recognition must not import Numba."""

import itertools
import math

import numpy as np
from numba import njit

from facesieve.arrays import Array, Floats
from facesieve.features.gabor import GaborBank, check_images
from facesieve.features.threads import in_threads, n_threads


def dense_jets(images: Array, bank: GaborBank | None = None) -> Floats:
    """Compute the Gabor magnitudes at every pixel, with the images' edges replicated.

    A kernel is a separable wave less a separable envelope, and each factor is even or odd. So a
    pixel costs about 3·size products a kernel, where the full window costs 2·size².

    Parameters
    ----------
    images : ndarray of shape (n, height, width)
        Grey images.
    bank : GaborBank, optional
        The kernels. The default is `GaborBank()`.

    Returns
    -------
    jets : float32 ndarray of shape (n, height, width, len(bank))
        Each pixel's magnitudes.

    Examples
    --------
    >>> import numpy as np
    >>> from facesieve import dense_jets
    >>> dense_jets(np.random.default_rng(0).random((2, 30, 20))).shape
    (2, 30, 20, 40)
    """
    bank = bank or GaborBank()
    check_images(images)
    half = bank.size // 2
    reach = tuple(range(half + 1))
    taps = _folded_taps(bank)
    jets = np.empty((*images.shape, len(bank)), dtype=np.float32)

    n_bands = math.ceil(n_threads() / len(images))  # so that even one image uses every thread
    edges = np.linspace(0, images.shape[1], n_bands + 1).astype(int)
    jobs = list(itertools.product(range(len(images)), itertools.pairwise(edges)))

    def fill(job: tuple[int, tuple[int, int]]) -> None:
        number, (top, bottom) = job
        centred = images[number] - images[number].mean()
        padded = np.pad(centred.astype(np.float32), half, mode="edge")
        _filter(padded[top:], jets[number, top:bottom], reach, *taps)

    in_threads(fill, jobs)
    return jets


def _folded_taps(bank: GaborBank) -> list[Floats]:
    """The bank's factors from the centre outwards: down, across, envelopes and DC terms.

    The first two are (kernel, cosine or sine, tap), and the envelopes are (frequency, tap).
    """
    half = bank.size // 2
    down, across, dc = bank.factors
    once = np.where(np.arange(half + 1), 1, 0.5)  # folding counts the centre twice
    down, across = down[:, half:] * once, across[:, half:] * once
    waves = [np.stack([factor.real, factor.imag], axis=1) for factor in (down, across)]
    envelopes = np.abs(down[:: bank.n_orientations])
    return [part.astype(np.float32) for part in (*waves, envelopes, dc)]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _filter(
    padded: Floats,
    out: Floats,
    reach: tuple[int, ...],
    down: Floats,
    across: Floats,
    envelopes: Floats,
    dc: Floats,
) -> None:
    """Fill `out` (height, width, kernel) a row at a time: filter down the columns, then across.

    Only the length of `reach` is used. Being a constant, it lets the loops over taps unroll, and
    those over columns vectorise. Unsigned indices spare the check for negative ones.
    """
    n_taps = len(reach)
    half = n_taps - 1
    height, width, n_kernels = out.shape
    padded_width = padded.shape[1]
    n_orientations = n_kernels // len(envelopes)
    even = np.empty((n_taps, padded_width), np.float32)
    odd = np.empty((n_taps, padded_width), np.float32)
    cosine_part = np.empty(padded_width, np.float32)
    sine_part = np.empty(padded_width, np.float32)
    level = np.empty(width, np.float32)  # the image under this frequency's envelope
    line = np.empty((n_kernels, width), np.float32)

    for y in range(height):
        for tap in range(n_taps):
            for x in range(padded_width):
                below, above = padded[y + half + tap, x], padded[y + half - tap, x]
                even[tap, x] = below + above
                odd[tap, x] = below - above

        for kernel in range(n_kernels):
            frequency = kernel // n_orientations
            if kernel % n_orientations == 0:
                _filter_down(even, envelopes[frequency], cosine_part, reach)
                for x in range(width):
                    total = np.float32(0)
                    for tap in range(n_taps):
                        right, left = np.uint64(x + half + tap), np.uint64(x + half - tap)
                        pair = cosine_part[right] + cosine_part[left]
                        total += envelopes[frequency, tap] * pair
                    level[x] = total

            _filter_down(even, down[kernel, 0], cosine_part, reach)
            _filter_down(odd, down[kernel, 1], sine_part, reach)
            for x in range(width):
                real = -dc[kernel] * level[x]
                imag = np.float32(0)
                for tap in range(n_taps):
                    right, left = np.uint64(x + half + tap), np.uint64(x + half - tap)
                    cosine, sine = across[kernel, 0, tap], across[kernel, 1, tap]
                    real += cosine * (cosine_part[right] + cosine_part[left])
                    real -= sine * (sine_part[right] - sine_part[left])
                    imag += cosine * (sine_part[right] + sine_part[left])
                    imag += sine * (cosine_part[right] - cosine_part[left])
                line[kernel, x] = np.sqrt(real * real + imag * imag)

        for x in range(width):
            for kernel in range(n_kernels):
                out[y, x, kernel] = line[kernel, x]


@njit(cache=True, fastmath=True)
def _filter_down(folded_rows: Floats, taps: Floats, out: Floats, reach: tuple[int, ...]) -> None:
    for x in range(len(out)):
        total = np.float32(0)
        for tap in range(len(reach)):
            total += taps[tap] * folded_rows[tap, x]
        out[x] = total
