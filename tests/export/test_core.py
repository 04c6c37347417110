"""The C core as C: its form, and its pixel readers."""

import ctypes
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from device import BGR888, GREY, RGB565_BE, RGB565_LE, RGB888, YUYV
from harness import STRICT, Host

import facesieve.export
from facesieve.export import finder
from facesieve.export.joining import join_core
from facesieve.faces.align import warp
from facesieve.photos.decode import to_grey

ROOT = Path(__file__).parents[2]
CORE = Path(facesieve.export.__file__).with_name("core")
SOURCES = sorted(CORE.glob("*.c"))
HEADERS = sorted(CORE.glob("*.h"))
MACROS_ONLY = {CORE / "sizes.h", CORE / "hints.h"}
FUSSY = ("-Wconversion", "-Wdouble-promotion", "-Wshadow", "-Wvla", "-fsyntax-only")
BLACK, REPLICATE = range(2)


def test_the_c_files_are_formatted(program):
    helpers = [*ROOT.glob("benchmarks/harness/*.[ch]"), *ROOT.glob("benchmarks/*.c")]
    helpers.append(CORE.with_name("packaging") / "example.c")
    style = f"--style=file:{ROOT / '.clang-format'}"
    command = [program("clang-format"), style, "--dry-run", "--Werror"]
    subprocess.run([*command, *SOURCES, *HEADERS, *helpers], check=True)


@pytest.mark.parametrize("language", [("-xc", "-std=c99"), ("-xc++", "-std=c++11")], ids=str)
def test_each_file_compiles_alone(program, language):
    compiler = program("c++" if "-xc++" in language else "cc")
    headers = set(HEADERS) - MACROS_ONLY
    subprocess.run([compiler, *language, *STRICT[1:], *FUSSY, *SOURCES, *headers], check=True)


def test_the_joined_core_has_no_variables_and_calls_only_libm_and_string_h(program, tmp_path):
    header, source = join_core(["watch.h"], [path.name for path in SOURCES])
    (tmp_path / "facesieve.h").write_text(header)
    (tmp_path / "facesieve.c").write_text(source)
    compile_only = ["-mcpu=cortex-m4", "-O2", "-c", "facesieve.c"]
    subprocess.run([program("arm-none-eabi-gcc"), *STRICT, *compile_only], cwd=tmp_path, check=True)
    listing = subprocess.check_output(
        ["arm-none-eabi-nm", "-P", tmp_path / "facesieve.o"], text=True
    )
    kinds = dict(line.split()[:2] for line in listing.splitlines())

    assert set(kinds.values()) <= set("TtRrU")  # code, constants, and calls out
    assert all(name.startswith("fs_") for name, kind in kinds.items() if kind in "TR")
    called = {name for name, kind in kinds.items() if kind == "U"}
    maths = {"atan2", "ceil", "cos", "exp", "fmax", "fmin", "hypot", "log", "lrint", "sin", "sqrt"}
    allowed = {f"{name}f" for name in maths} | {"memcmp", "memcpy", "memmove", "memset"}
    assert {name for name in called if not name.startswith(("__aeabi_", "fs_builtin_"))} <= allowed


def test_a_16_bit_int_is_refused(program):
    command = [program("avr-gcc"), "-mmcu=atmega2560", "-fsyntax-only", CORE / "pixels.c"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode != 0
    assert "at least 32 bits" in result.stderr


OVERLAP_PROGRAM = """
#include "facesieve.c"
#include "harness.h"
int harness_main(const uint8_t *input, size_t size) {
    fs_detection face = {{{0, 0}, 0}, 0, {{0, 0}, {1, 0}}, {{0}}};
    fs_outline outlines[2];
    for (size_t i = 0; i < 2; i++) {
        memcpy(face.mesh, input + i * size / 2, size / 2);
        fs_trace_outline(&face, &outlines[i]);
    }
    const float overlap = fs_overlap(&outlines[0], &outlines[1]);
    harness_write(&overlap, sizeof overlap);
    return 0;
}
"""


def test_the_overlap_of_two_faces_is_that_of_their_convex_hulls(program, tmp_path):
    program("cc")
    header, source = join_core(finder.HEADERS, finder.SOURCES)
    files = {"facesieve.h": header, "facesieve.c": source, "overlap.c": OVERLAP_PROGRAM}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    host = Host([tmp_path / "overlap.c"], tmp_path, ["-O0"])

    angles = np.linspace(0, 2 * np.pi, 468)
    oval = 64 * (40 * np.cos(angles) + 50j * np.sin(angles))
    for shift, turn in [(0, 0.5), (30, 1), (50j, 0.6j), (45 + 35j, np.exp(0.5j)), (90, 1)]:
        meshes = np.array([oval, turn * oval + 64 * shift]).view(float).astype("<i2")
        hulls = [cv2.convexHull(mesh.reshape(-1, 2).astype(np.float32)) for mesh in meshes]
        expected = cv2.intersectConvexConvex(*hulls)[0] / min(map(cv2.contourArea, hulls))
        [overlap] = np.frombuffer(host.run(meshes.tobytes()).output, np.float32)
        assert overlap == pytest.approx(expected, abs=0.02)


class Image(ctypes.Structure):
    _fields_ = (
        ("pixels", ctypes.c_void_p),
        *((name, ctypes.c_int) for name in ("width", "height", "stride", "format")),
    )


@pytest.fixture(scope="module")
def read(program, tmp_path_factory):
    """Read a window of a frame with `fs_warp_row`. By default the window is the frame."""
    path = tmp_path_factory.mktemp("pixels") / "pixels.so"
    command = [program("cc"), "-O2", "-shared", "-fPIC", CORE / "pixels.c", "-lm", "-o", path]
    subprocess.run(command, check=True)
    warp_row = ctypes.CDLL(path).fs_warp_row

    def read_window(frame, pixel_format, window=(0, 0, 1, 0), shape=None, border=BLACK, channels=1):
        height, width = frame.shape[:2]
        image = ctypes.byref(
            Image(frame.ctypes.data, width, height, frame.strides[0], pixel_format)
        )
        levels = np.empty((*(shape or (height, width)), channels), np.uint8)
        for y, row in enumerate(levels):
            warp_row(
                image, (ctypes.c_float * 4)(*window), border, y, len(row), channels, row.ctypes
            )
        return levels.squeeze()

    return read_window


def test_every_colour_has_pythons_grey(read):
    colours = np.ascontiguousarray(np.indices((256, 256, 256), np.uint8).T)
    for frame in colours.reshape(4, 2048, 2048, 3):
        assert np.array_equal(read(frame, RGB888), to_grey(frame))
    assert np.array_equal(read(frame[..., ::-1].copy(), BGR888), to_grey(frame))


@pytest.mark.parametrize(("pixel_format", "dtype"), [(RGB565_LE, "<u2"), (RGB565_BE, ">u2")])
def test_every_rgb565_colour_has_the_grey_of_its_rgb(read, pixel_format, dtype):
    words = np.arange(65536).reshape(256, 256)
    shares = np.dstack([(words >> 11) / 31, (words >> 5 & 63) / 63, (words & 31) / 31])
    expected = to_grey(np.rint(255 * shares).astype(np.uint8))
    levels = read(words.astype(dtype), pixel_format)
    assert np.abs(levels - expected.astype(int)).max() <= 1
    assert (levels[0, 0], levels[-1, -1]) == (0, 255)


def test_yuyv_gives_its_luma_and_rows_may_lie_apart(read):
    frame = np.random.default_rng(0).integers(0, 256, (9, 20, 2), np.uint8)[:, :14]
    assert np.array_equal(read(frame, YUYV), frame[..., 0])


def test_every_format_gives_its_colours(read):
    rgb = np.random.default_rng(0).integers(0, 256, (9, 7, 3), np.uint8).repeat(2, axis=1)
    luma, red, blue = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    yuyv = np.dstack([luma, np.where(np.arange(14) % 2, red, blue)])
    rgb565 = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR565)
    frames = {
        RGB888: (rgb, 0),
        BGR888: (rgb[..., ::-1], 0),
        YUYV: (yuyv, 2),
        RGB565_LE: (rgb565, 7),
    }
    for pixel_format, (frame, error) in frames.items():
        levels = read(frame.copy(), pixel_format, channels=3)
        assert np.abs(levels - rgb.astype(int)).max() <= error
    assert np.array_equal(read(luma, GREY, channels=3), np.dstack([luma] * 3))


@pytest.mark.parametrize("across", [(0.4, 0.1), (1.1, -0.5), (-1.5, 1.2)])
@pytest.mark.parametrize(
    ("border", "opencv_border"), [(BLACK, cv2.BORDER_CONSTANT), (REPLICATE, cv2.BORDER_REPLICATE)]
)
def test_a_window_over_the_edge_equals_pythons_warp(read, across, border, opencv_border):
    noise = np.random.default_rng(1).integers(0, 256, (60, 50), np.uint8)
    frame = cv2.GaussianBlur(noise, (0, 0), 0.7)
    (dx, dy), (x, y) = across, (41.3, -3.6)
    expected = warp(frame, np.array([[dx, -dy, x], [dy, dx, y]]), (30, 40), opencv_border)
    levels = read(frame, GREY, (x, y, dx, dy), (30, 40), border)
    errors = np.abs(levels - expected.astype(int))
    assert expected.std() > 10
    assert errors.max() <= 4  # OpenCV 4 rounds positions to a 32nd of a pixel
    assert errors.mean() < 0.5


def test_a_window_that_shrinks_much_averages_the_pixels(read):
    frame = np.random.default_rng(1).integers(0, 256, (60, 40), np.uint8)
    means = frame.reshape(15, 4, 10, 4).mean(axis=(1, 3))
    assert np.abs(read(frame, GREY, (1.5, 1.5, 4, 0), means.shape) - means).max() <= 0.5


@pytest.mark.parametrize("far", [1e30, -np.inf, np.nan])
def test_a_window_that_is_nowhere_is_black(read, far):
    assert not read(np.full((8, 8), 200, np.uint8), GREY, (far, far, 1, 0)).any()
