import bz2
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from synthetic import face, save

from facesieve.errors import FacesieveError, PhotoError
from facesieve.photos.decode import read_image, to_grey

GREY = face(0, 0)
RGB = np.dstack([GREY] * 3)


def assert_reads_as_the_face(source, tolerance=0):
    assert np.abs(to_grey(read_image(source)).astype(int) - GREY).mean() <= tolerance


@pytest.mark.parametrize(
    ("format", "mode"),
    [("PNG", mode) for mode in ("L", "LA", "P", "RGB", "RGBA")]
    + [
        ("JPEG", "L"),
        ("JPEG", "CMYK"),
        ("TIFF", "CMYK"),
        ("TIFF", "F"),
        ("PPM", "L"),
        ("PPM", "RGB"),
    ]
    + [("BMP", "RGB"), ("WEBP", "RGBA"), ("GIF", "P"), ("HEIF", "RGB")],
)
@pytest.mark.parametrize("name", ["no extension", "Ünï 名前.JPG"])
def test_content_decides_the_format(format, mode, name, tmp_path):
    Image.fromarray(GREY).convert(mode).save(tmp_path / name, format)
    assert_reads_as_the_face(tmp_path / name, 4 if format in ("JPEG", "WEBP", "HEIF") else 0)


@pytest.mark.parametrize("suffix", ["png", "tiff", "pgm"])
def test_sixteen_bits(suffix, tmp_path):
    assert_reads_as_the_face(save(GREY.astype(np.uint16) * 257, tmp_path / f"deep.{suffix}"))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation(orientation, suffix, tmp_path):
    T = RGB.transpose(1, 0, 2)
    stored = [RGB, RGB[:, ::-1], RGB[::-1, ::-1], RGB[::-1], T, T[::-1], T[::-1, ::-1], T[:, ::-1]][
        orientation - 1
    ]
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert_reads_as_the_face(
        save(stored.copy(), tmp_path / f"turned.{suffix}", exif=exif.tobytes()), 4
    )


def test_colour_ferets_bzip2(tmp_path):
    (packed := tmp_path / "a.ppm.bz2").write_bytes(
        bz2.compress(save(RGB, tmp_path / "a.ppm").read_bytes())
    )
    assert_reads_as_the_face(packed)


@pytest.mark.parametrize(
    "array",
    [
        RGB,
        GREY[..., None],
        GREY / 255,
        RGB.astype(np.float32),
        GREY.astype(int),
        GREY.astype(np.uint16) * 257,
    ],
)
def test_arrays(array):
    assert_reads_as_the_face(array)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.full((9, 9), np.nan), "NaN"),
        (GREY / 127.5 - 1, "scale them"),
        (np.zeros(9), "shape"),
        (np.zeros((0, 9)), "shape"),
    ],
)
def test_bad_arrays(array, message):
    with pytest.raises(FacesieveError, match=message):
        read_image(array)


@pytest.mark.parametrize("suffix", ["jpg", "png", "pgm", "bmp", "webp", "gif", "tiff", "heic"])
def test_truncated_files(suffix, tmp_path):
    path = save(GREY, tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(PhotoError):
        read_image(path)


@pytest.mark.parametrize(
    ("side", "message"), [(11_000, "truncated"), (12_500, "limit of 150"), (60_000, "limit of 150")]
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_huge_images_are_refused_from_their_header(side, message, tmp_path):
    content = bytearray(save(GREY, path := tmp_path / "huge.png").read_bytes()[:200])
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(PhotoError, match=message):
        read_image(path)
