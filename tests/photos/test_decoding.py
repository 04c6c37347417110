import bz2
import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageFile, TiffImagePlugin
from synthetic import face, save

from facesieve.errors import FacesieveError, PhotoError
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.metadata import declared_pixels
from facesieve.photos.sources import gather, labelled, one_photo

GREY = face(0, 0)
RGB = np.dstack([GREY] * 3)
HEIC = Path(__file__).parent / "heic"  # of synthetic faces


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
    + [("BMP", "RGB"), ("WEBP", "RGBA"), ("GIF", "P")],
)
@pytest.mark.parametrize("name", ["no extension", "Ünï 名前.JPG"])
def test_content_decides_the_format(format, mode, name, tmp_path):
    Image.fromarray(GREY).convert(mode).save(tmp_path / name, format)
    assert_reads_as_the_face(tmp_path / name, 4 if format in ("JPEG", "WEBP") else 0)


@pytest.mark.parametrize("suffix", ["png", "tiff", "pgm"])
def test_sixteen_bits(suffix, tmp_path):
    assert_reads_as_the_face(save(GREY.astype(np.uint16) * 257, tmp_path / f"deep.{suffix}"))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation(orientation, suffix, tmp_path):
    T = RGB.transpose(1, 0, 2)
    forms = [RGB, RGB[:, ::-1], RGB[::-1, ::-1], RGB[::-1], T, T[::-1], T[::-1, ::-1], T[:, ::-1]]
    stored = forms[orientation - 1]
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


@pytest.mark.parametrize("suffix", ["jpg", "png", "pgm", "bmp", "webp", "gif", "tiff"])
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


def encoded(pixels, format, **options):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("orientation", [1, 3, 5, 6])
def test_heic(orientation):
    content = (HEIC / f"orientation-{orientation}.heic").read_bytes()
    assert_reads_as_the_face(content, 4)
    with pytest.raises(PhotoError):
        read_image(content[:-200])


@pytest.mark.parametrize("mode", ["RGB", "RGB;16"])
def test_a_phones_heic_is_a_turned_grid_of_tiles(mode):
    stored = np.rot90(RGB).astype(np.uint16) * 257 if mode == "RGB;16" else np.rot90(RGB)
    heic = pillow_heif.from_bytes(mode, stored.shape[1::-1], stored.tobytes())
    turn = exif((274, 3, 1, b"\6\0\0\0"))
    heic.save(buffer := io.BytesIO(), quality=90, tile_size=64, exif=turn)
    assert b"grid" in buffer.getvalue()
    assert_reads_as_the_face(buffer.getvalue(), 4)


def test_a_heic_without_its_reader_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(PhotoError, match="install pillow-heif"):
        read_image(HEIC / "orientation-1.heic")


def exif(*tags):
    """An EXIF block of (tag, type, count, four bytes)."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "bad_tag",
    [(282, 2, 3, b"72"), (296, 7, 4, b"inch"), (34665, 2, 2, b"x"), (271, 2, 99, b"\xff\xff")],
)
def test_a_bad_tag_loses_neither_the_photo_nor_its_orientation(format, bad_tag):
    tags = exif(*sorted([(274, 3, 1, b"\x06"), bad_tag]))
    assert_reads_as_the_face(encoded(np.rot90(RGB).copy(), format, exif=tags), 4)


@pytest.mark.parametrize(
    ("kind", "data", "checksum_error"),
    [
        (b"tEXt", b"Comment\0x", 1),
        (b"zTXt", b"Comment\0\0" + zlib.compress(bytes(2**21)), 0),
        (b"iCCP", b"profile\0\x07x", 0),
        (b"pHYs", b"x", 0),
        (b"eXIf", b"nonsense", 0),
    ],
    ids=lambda value: str(value)[:7],
)
@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after them"])
def test_a_bad_png_chunk_loses_no_photo(kind, data, checksum_error, place):
    checksum = zlib.crc32(kind + data) ^ checksum_error
    chunk = struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)
    content = encoded(GREY, "PNG")
    assert_reads_as_the_face(content[:place] + chunk + content[place:])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("marker", "data"),
    [(0xE2, b"ICC_PROFILE\0"), (0xE2, b"MPF\0xx"), (0xED, b"Photoshop 3.0\x008BIM\x04\x04")],
)
def test_a_bad_jpeg_segment_loses_no_photo(marker, data):
    content = encoded(np.rot90(RGB).copy(), "JPEG", exif=exif((274, 3, 1, b"\x06")))
    segment = struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data
    assert_reads_as_the_face(content[:2] + segment + content[2:], 4)


@pytest.mark.parametrize("format", ["TIFF", "GIF", "PNG", "WEBP", "HEIF"])
def test_every_page_counts(format, tmp_path):
    second = Image.fromarray(face(1, 0))
    if format == "HEIF":
        content = (HEIC / "two-pictures.heic").read_bytes()
    else:
        content = encoded(GREY, format, save_all=True, append_images=[second])
    (path := tmp_path / "pages").write_bytes(content)
    for photos in (gather(content), gather(tmp_path), labelled([path], ["one"])):
        assert [photo.page for photo in photos] == [0, 1]
        pages = [to_grey(read_image(photo.source)).astype(int) for photo in photos]
        assert np.abs(np.subtract(pages, [GREY, second])).mean() < 4
    with pytest.raises(FacesieveError, match="several pictures"):
        one_photo(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("bad_tag", [(270, 2, 99, 2**30), (700, 3, 1, 1)])
def test_a_bad_tiff_tag_loses_no_page(bad_tag):
    pages = {"save_all": True, "append_images": [Image.fromarray(GREY)] * 2}
    content = encoded(GREY, "TIFF", description="abc", **pages)
    good_tag = struct.pack("<HHI4s", 270, 2, 4, b"abc")
    assert content.count(good_tag) == 3
    photos = gather(content.replace(good_tag, struct.pack("<HHII", *bad_tag)))
    assert len(photos) == 3
    for photo in photos:
        assert_reads_as_the_face(photo.source)


@pytest.mark.parametrize("options", [{}, {"lossless": True}, {"exif": exif((274, 3, 1, b"\x01"))}])
def test_a_webp_header_gives_its_size(options):
    assert declared_pixels(encoded(RGB, "WEBP", **options)) == GREY.size


@pytest.mark.parametrize(
    ("good", "bad"), [(b"\x01\x31\0\2", b"\x01\x1a\0\2"), (b"MM\0*", b"XX\0*")]
)
def test_bad_tags_in_an_avif(good, bad):
    tags = Image.Exif()
    tags.update({274: 6, 305: "abc"})
    content = encoded(np.rot90(RGB).copy(), "AVIF", exif=tags.tobytes())
    assert good in content
    assert_reads_as_the_face(content.replace(good, bad), 4)


def test_previews_are_no_pages():
    preview = Image.fromarray(RGB[::2, ::2].copy())
    assert len(gather(encoded(RGB, "MPO", save_all=True, append_images=[preview]))) == 1
    with TiffImagePlugin.AppendingTiffWriter(buffer := io.BytesIO()) as file:
        for image, is_preview in ((preview, 1), (Image.fromarray(RGB), 0)):
            image.save(file, "TIFF", tiffinfo={254: is_preview})
            file.newFrame()
    (photo,) = gather(buffer.getvalue())
    assert_reads_as_the_face(photo.source)


def test_transparent_pixels_are_white():
    hidden = GREY[0, 0] == GREY
    opacity = np.where(hidden, 0, 255).astype(np.uint8)
    rgba, deep = np.dstack([RGB, opacity]), GREY.astype(np.uint16) * 257
    sources = [
        rgba,
        rgba / 255,
        Image.fromarray(rgba),
        encoded(rgba, "PNG"),
        encoded(rgba, "TIFF"),
        encoded(np.dstack([GREY, opacity]), "PNG"),
        encoded(GREY, "PNG", transparency=int(GREY[0, 0])),
        encoded(deep, "PNG", transparency=int(deep[0, 0])),
    ]
    for photo in gather(sources):
        np.testing.assert_array_equal(
            to_grey(read_image(photo.source)), np.where(hidden, 255, GREY)
        )


def test_a_want_of_memory_is_not_called_damage(tmp_path, monkeypatch):
    def no_memory(*arguments):
        raise MemoryError

    path = save(GREY, tmp_path / "good.jpg")
    monkeypatch.setattr(ImageFile.ImageFile, "load_prepare", no_memory)
    with pytest.raises(MemoryError, match=r"good\.jpg"):
        read_image(path)


def test_reading_changes_nothing_for_the_host_program():
    script = f"""
import warnings, cv2, numpy, PIL.Image
PIL.Image.init()
state = lambda: (list(warnings.filters), list(PIL.Image.ID), PIL.Image.MAX_IMAGE_PIXELS)
before = state()
from facesieve import Recognizer
from facesieve.photos.decode import read_image
read_image({(HEIC / "orientation-1.heic").read_bytes()})
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_spatial_photo_is_its_primary_picture():
    content = bytearray((HEIC / "two-pictures.heic").read_bytes())
    groups = struct.pack(">I4sI4s5I", 36, b"grpl", 28, b"ster", 0, 3, 2, 1, 2)
    meta, locations, primary = (content.index(name) for name in (b"meta", b"iloc", b"pitm"))
    content[primary + 9] = 2
    for place in (meta - 4, locations + 16, locations + 34):  # the box's size, and both offsets
        (value,) = struct.unpack_from(">I", content, place)
        struct.pack_into(">I", content, place, value + len(groups))
    end_of_meta = content.index(b"mdat") - 4
    content[end_of_meta:end_of_meta] = groups
    pixels = to_grey(read_image(one_photo(content).source))
    assert np.abs(pixels.astype(int) - face(1, 0)).mean() < 4


def dng(orientation=1):
    """The face as a sensor's values, behind a black thumbnail of 8 by 8 pixels."""

    def directory(tags):
        entries = (
            struct.pack("<HHI4s", tag, 1, 4, value)
            if isinstance(value, bytes)
            else struct.pack("<HHII", tag, 4, 1, value)
            for tag, value in sorted(tags.items())
        )
        return (struct.pack("<H", len(tags)) + b"".join(entries)).ljust(200, b"\0")

    light = ((GREY / 255) ** 2.2 * 65535).astype("<u2").tobytes()
    height, width = GREY.shape
    thumbnail = {254: 1, 256: 8, 257: 8, 258: 8, 259: 1, 262: 1, 273: 408, 279: 64}
    sensor = {254: 0, 256: width, 257: height, 258: 16, 259: 1, 262: 32803, 273: 472}
    first = directory(thumbnail | {274: orientation, 330: 208, 50706: b"\1\4\0\0"})
    second = directory(sensor | {277: 1, 279: len(light), 33422: b"\0\1\1\2"})
    return b"II*\0\x08\0\0\0" + first + second + bytes(64) + light


@pytest.mark.parametrize(("orientation", "n_turns"), [(1, 0), (8, 1)])
def test_a_raw_file_is_read_at_full_size_and_upright(orientation, n_turns):
    pixels = np.rot90(to_grey(read_image(one_photo(dng(orientation)).source)), -n_turns)
    assert pixels.shape == GREY.shape
    assert np.corrcoef(pixels.ravel(), GREY.ravel())[0, 1] > 0.9
    with pytest.raises(PhotoError, match="damaged"):
        read_image(dng()[:2000])


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("dng", dng(), "'raw' extra"),
        ("CR3", b"\0\0\0\x18ftypcrx \0\0\0\1crx isom", "'raw' extra"),
        ("raf", b"FUJIFILMCCD-RAW 0201", "'raw' extra"),
        ("jxl", b"\xff\x0a\xfa\x7f", "JPEG XL"),
        ("jxl", b"\0\0\0\x0cJXL \r\n\x87\n", "JPEG XL"),
        ("psd", b"8BPS\0\1", "Photoshop"),
    ],
    ids=lambda value: str(value)[:11],
)
def test_a_picture_that_cannot_be_read_is_counted_and_says_why(
    suffix, content, cause, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "rawpy", None)
    (tmp_path / f"a.{suffix}").write_bytes(content)
    (tmp_path / "b").write_bytes(content)
    (tmp_path / f"empty.{suffix}").touch()
    named, unnamed, _ = gather(tmp_path)
    for photo in (named, unnamed):
        with pytest.raises(PhotoError, match=cause):
            read_image(photo.source)


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA"])
def test_a_large_image_is_converted_whole(mode):
    noise = np.random.default_rng(0).integers(0, 256, (1001, 700, 3), np.uint8)
    image = Image.fromarray(noise).convert(mode)
    expected = image if mode == "L" else image.convert("RGB")
    np.testing.assert_array_equal(one_photo(image).source, expected)
