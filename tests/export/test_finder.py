"""The exported face finder against where faces were put, Google's network, and MUCT's points."""

import re
import subprocess

import cv2
import numpy as np
import pytest
from device import RGB565_BE, RGB888, YUYV
from finder import eye_error, frame_of, marked_eyes, replies, request, write_finder
from harness import SANITIZED, STRICT, CortexM4, Host
from sklearn.datasets import load_sample_images

from facesieve import assets, datasets
from facesieve.export import finder
from facesieve.export.arena import plan_arena
from facesieve.export.joining import core_file
from facesieve.photos.decode import to_grey
from facesieve.photos.sources import labelled


@pytest.fixture(scope="module")
def sources(downloads, tmp_path_factory):
    return write_finder(tmp_path_factory.mktemp("finder"))


@pytest.fixture(scope="module")
def find(program, sources):
    """The faces of one frame, from a build that stops at any bad access or overflow."""
    program("cc")
    host = Host(sources, sources[0].parent, SANITIZED)
    return lambda frame, **options: replies(host.run(request(frame, **options)))[0]


@pytest.fixture(scope="module")
def scene(downloads):
    """A frame of (width, height), with ORL's people at (person, x, y, scale, roll)."""
    orl = datasets.fetch_orl().images

    def draw(size, *placed):
        frame = np.full(size[::-1], 70, np.uint8)
        for person, x, y, scale, roll in placed:
            matrix = cv2.getRotationMatrix2D((46, 56), roll, scale)
            matrix[:, 2] += x - 46, y - 56
            cv2.warpAffine(orl[10 * person], matrix, size, frame, borderMode=cv2.BORDER_TRANSPARENT)
        return frame

    return draw


THREE = (320, 240), (2, 165, 130, 1.3, 10), (0, 55, 70, 0.9, 0), (4, 270, 150, 0.8, -10)
SCENES = {
    "three faces": THREE,
    "rolled, at the edge": ((240, 320), (1, 185, 90, 1.4, 25)),
    "filling the frame": ((72, 84), (6, 36, 36, 1, 0)),
    "small, in tiles": ((640, 480), (4, 500, 120, 0.7, 0)),
}


def googles_mesh(frame, face):
    """What the unconverted Face Mesh makes of an upright window around a face."""
    left, right = face.mesh[[33, 263]]
    roll = np.degrees(np.arctan2(*(right - left)[::-1]))
    to_window = cv2.getRotationMatrix2D(face.centre.tolist(), roll, 192 / (1.5 * face.size))
    to_window[:, 2] += 95.5 - face.centre
    window = np.dstack([cv2.warpAffine(frame, to_window, (192, 192))] * 3)
    network = cv2.dnn.readNetFromTFLite(np.frombuffer(assets.fetch(assets.FACE_MESH), np.uint8))
    network.setInput(cv2.dnn.blobFromImage(window, 1 / 255))
    points = network.forward("conv2d_21").reshape(1, -1, 3)[..., :2] - 0.5
    return cv2.transform(points, cv2.invertAffineTransform(to_window))[0]


@pytest.mark.parametrize("layout", SCENES.values(), ids=SCENES)
def test_faces_are_found_where_they_were_put_with_googles_mesh(find, scene, layout):
    frame = scene(*layout)
    for face, (_, x, y, scale, _) in zip(find(frame), layout[1:], strict=True):
        assert face.centre == pytest.approx((x, y), abs=15 * scale)
        assert 70 < face.size / scale < 100
        distances = np.linalg.norm(face.mesh - googles_mesh(frame, face), axis=1)
        assert distances.mean() < 0.015 * face.size


def test_a_short_list_keeps_the_most_prominent(find, scene):
    sizes = [face.size for face in find(scene(*THREE))]
    for capacity in (0, 1, 2):
        assert [face.size for face in find(scene(*THREE), capacity=capacity)] == sizes[:capacity]


def test_a_crowd_is_found_up_to_the_limit(program, sources, tmp_path):
    program("cc")
    host = Host(sources, tmp_path, ["-O3", "-DMAX_CAPACITY=40", f"-I{sources[0].parent}"])
    people = datasets.fetch_orl().images[::10]
    crowds = [np.vstack([np.hstack(row) for row in np.split(people[:n], 5)]) for n in (15, 40)]
    run = host.run(b"".join(request(crowd, capacity=40) for crowd in crowds))
    few, many = map(len, replies(run))
    assert 13 <= few <= 15
    assert many == 32


def test_every_format_gives_the_same_mesh(find, scene):
    grey = scene((161, 120), (3, 80, 60, 1, 0))
    rgb = np.dstack([grey] * 3)
    rgb565 = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR565)[..., ::-1]
    yuyv = np.dstack([grey, np.full_like(grey, 128)])
    padded = np.pad(grey, [(0, 0), (0, 6)], constant_values=255)
    [expected] = find(grey)
    assert np.array_equal(find(rgb, pixel_format=RGB888)[0].mesh, expected.mesh)
    assert np.array_equal(find(yuyv, pixel_format=YUYV)[0].mesh, expected.mesh)
    assert np.array_equal(find(padded, width=161)[0].mesh, expected.mesh)
    assert np.abs(find(rgb565, pixel_format=RGB565_BE)[0].mesh - expected.mesh).mean() < 0.3


def test_frames_without_a_face_give_none(find):
    noise = np.random.default_rng(0).integers(0, 2, (120, 160), np.uint8) * 255
    scenery = cv2.resize(to_grey(load_sample_images().images[0]), (320, 240))
    for frame in (noise, scenery, noise[:1, :1], noise[:1]):
        assert find(frame) == []


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((4, 4), {"width": 0}),
        ((4, 4), {"width": 5}),
        ((4, 4), {"pixel_format": RGB888}),
        ((4, 4), {"pixel_format": 6}),
        ((4001, 1), {}),
        ((1, 4001), {}),
    ],
)
def test_a_wrong_description_of_a_frame_is_refused(find, shape, options):
    assert find(np.zeros(shape, np.uint8), **options) is None


def test_the_cortex_m4_gives_the_hosts_mesh_in_little_memory(program, sources, find, scene):
    program("arm-none-eabi-gcc"), program("qemu-system-arm")
    frame = scene((240, 320), (5, 120, 150, 1.6, 5))
    board = CortexM4(sources, sources[0].parent)
    run = board.run(request(frame))
    [[face]] = replies(run)
    assert np.abs(face.mesh - find(frame)[0].mesh).mean() < 0.1
    assert board.flash < 450 * 1024
    assert board.ram + run.stack < 116 * 1024


def test_the_tables_compile_as_cpp_and_carry_their_licence(program, sources):
    command = [program("c++"), "-xc++", *STRICT[1:], "-fsyntax-only", sources[0]]
    subprocess.run(command, check=True)
    assert finder.NOTICE in sources[0].read_text()
    assert "END OF TERMS AND CONDITIONS" in finder.licence_text()


def test_the_arena_is_just_what_the_networks_need(downloads):
    length = re.search(r"FS_ARENA_LENGTH (\d+)", core_file("finder.h"))[1]
    networks = finder.blazeface(), finder.face_mesh()
    assert int(length) == max(plan_arena(network.layers).length for network in networks)


def test_mucts_eyes_are_found_at_a_small_cameras_size(data, find):
    errors = []
    for photo in labelled(data / "muct")[::170]:
        [face] = find(frame_of(photo.source))
        errors.append(eye_error(face, marked_eyes(photo)))
    assert np.median(errors) < 0.04
