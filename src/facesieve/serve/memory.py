"""Bounding the memory that decoded photos take. A file of 38 bytes can hold 140 megapixels."""

import asyncio
import ctypes
import platform
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from facesieve.errors import PhotoError
from facesieve.photos.decode import format_and_pixels
from facesieve.serve.forms import Form
from facesieve.serve.replies import RequestError

MAX_DECODED_BYTES = 612_000_000  # of all the large photos in hand: one from a 50-megapixel phone
SMALL_BYTES = 26_000_000  # a 1080p JPEG. The number of threads is bound enough on such photos.

# A request's peak, measured on 12-megapixel photos in each format's dearest form. The dearest were
# a progressive CMYK JPEG, and a TIFF of floats.
_BYTES_A_JPEG_PIXEL, _BYTES_A_PIXEL = 12, 24

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_REUSED_BYTES = 9_000_000  # a 1080p frame in Pillow


def give_back_freed_memory() -> None:
    """Left alone, glibc keeps about 100 MB for each thread that has ever read a large photo."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _REUSED_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _REUSED_BYTES)


def bytes_needed(form: Form) -> int:
    """The memory that the form's photos take, one at a time. One that would not fit is refused."""
    return max(_bytes_to_decode(upload.content) for upload in form.files)


def _bytes_to_decode(content: bytes) -> int:
    try:
        kind, n_pixels = format_and_pixels(content)
    except PhotoError:
        return 0  # it is never decoded, and the endpoint says why
    bytes_a_pixel = _BYTES_A_JPEG_PIXEL if kind in ("JPEG", "MPO") else _BYTES_A_PIXEL
    most = MAX_DECODED_BYTES // bytes_a_pixel
    if n_pixels > most:
        raise RequestError(
            "invalid image",
            reason=f"{n_pixels / 1e6:.1f} megapixels, and the server's limit for {kind} is "
            f"{most / 1e6:g}; send a smaller copy",
        )
    return n_pixels * bytes_a_pixel


class Memory:
    """Large photos wait here in order, on the event loop, so that small ones find a free thread."""

    def __init__(self) -> None:
        self._n_taken = 0
        self._first_in_line = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def holding(self, n_bytes: int) -> AsyncIterator[None]:
        """Wait until so many bytes are free, and keep them until the block ends."""
        if n_bytes <= SMALL_BYTES:
            yield
            return
        async with self._first_in_line:
            while self._n_taken + n_bytes > MAX_DECODED_BYTES:
                self._freed.clear()
                await self._freed.wait()
            self._n_taken += n_bytes
        try:
            yield
        finally:
            self._n_taken -= n_bytes
            self._freed.set()
