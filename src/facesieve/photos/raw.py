"""Camera RAW files. Many are TIFF files on the outside, whose first picture is only a thumbnail."""

import re
from contextlib import suppress
from typing import IO, Any, BinaryIO, cast

from PIL import ExifTags, Image

from facesieve.errors import PhotoError

SUFFIX_PATTERN = (
    "3fr|arw|cr2|cr3|crw|dcr|dng|erf|fff|iiq|kdc|mef|mos|mrw|nef|nrw|orf|pef|raf|rw2|rwl|sr2|srf"
    "|srw|x3f"
)

_SIGNATURE = re.compile(
    rb"II\*\0.{4}CR|.{4}ftypcrx |II.{4}HEAPCCDR"  # Canon
    rb"|FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb"  # Fujifilm, Olympus, Panasonic, Minolta and Sigma
    rb"|II\*\0.{4}IIII",  # Phase One
    re.DOTALL,
)
_ORIENTATION_FOR_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's
_SENSOR_VALUES = (32803, 34892)  # as a TIFF's PhotometricInterpretation: a mosaic, or linear


def is_raw(stream: IO[bytes]) -> bool:
    """Whether the file is a camera's RAW file. The stream is left at its start."""
    stream.seek(0)
    start = stream.read(16)
    is_tiff = start.startswith((b"II*\0", b"MM\0*"))
    found = bool(_SIGNATURE.match(start)) or (is_tiff and _has_raw_tags(stream))
    stream.seek(0)
    return found


class RawImage(Image.Image):
    """A RAW file, which LibRaw develops at full size and upright when it is loaded."""

    format = "RAW"

    def __init__(self, stream: IO[bytes]) -> None:
        try:
            import rawpy
        except ModuleNotFoundError:
            raise PhotoError(
                "a camera RAW file; install facesieve with its 'raw' extra, or export a JPEG"
            ) from None
        super().__init__()
        try:
            self._undeveloped: Any = rawpy.imread(cast(BinaryIO, stream))
            sizes = self._undeveloped.sizes
        except rawpy.LibRawError:
            raise PhotoError(
                "a camera RAW file that is damaged, or of a kind unknown to LibRaw"
            ) from None
        self._mode, self._size = "RGB", (sizes.width, sizes.height)
        self.orientation = _ORIENTATION_FOR_FLIP[sizes.flip % 8]  # which loading applies

    def load(self) -> Any:
        if self._undeveloped is not None:
            with self._undeveloped as raw:
                pixels = raw.postprocess(use_camera_wb=True)
            developed = Image.fromarray(pixels.squeeze())  # a monochrome sensor gives one channel
            self.im, self._mode, self._size = developed.im, developed.mode, developed.size
            self._undeveloped = None
        return super().load()


def _has_raw_tags(tiff: IO[bytes]) -> bool:
    """Whether the first picture is the sensor's values, or a preview that stands before them."""
    tags = Image.Exif()
    with suppress(Exception):  # the tag parser raises many kinds
        tiff.seek(0)
        tags.load_from_fp(tiff)
        is_preview = tags.get(ExifTags.Base.NewSubfileType) == 1
        is_full_picture = ExifTags.Base.ImageWidth in tags and not is_preview
        if ExifTags.Base.SubIFDs in tags and not is_full_picture:
            return True
        return tags.get(ExifTags.Base.PhotometricInterpretation) in _SENSOR_VALUES
    return False
