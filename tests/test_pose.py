from dataclasses import replace

import numpy as np
import pytest
from synthetic import face, listed

from facesieve import pipeline
from facesieve.faces.align import align
from facesieve.faces.pose import MeanFace, in_photo, read_through
from facesieve.features.graph import FIDUCIALS, FIDUCIALS_FROM_MESH
from facesieve.store.priors import packaged

FRAMING = packaged("spots", "detect").framing
FACE, SHAPE = FRAMING.mean_face, FRAMING.frame.shape
FIVE = ["left_eye", "right_eye", "nose_tip", "left_mouth_corner", "right_mouth_corner"]


def posed(yaw, roll=0.0):
    """The mean mesh, turned, enlarged three times and moved."""
    turn = np.array([[np.cos(yaw), 0, np.sin(yaw)], [0, 1, 0], [-np.sin(yaw), 0, np.cos(yaw)]])
    tilt = np.array([[np.cos(roll), -np.sin(roll), 0], [np.sin(roll), np.cos(roll), 0], [0, 0, 1]])
    return 3 * FACE.mesh @ (tilt @ turn).T + (150, 100, 0)


def only(names, mesh):
    points = FIDUCIALS_FROM_MESH @ mesh[:, :2]
    return np.where(np.isin(list(FIDUCIALS), names)[:, None], points, np.nan)


def error(nodes, mesh):
    """How far, in crop pixels, the locations at the inner landmarks fall from those landmarks."""
    inner = [number for number, name in enumerate(FIDUCIALS) if "nose" in name or "lip" in name]
    locations = np.rint(FACE.fiducials[inner, 1::-1]).astype(int)
    wanted = FIDUCIALS_FROM_MESH[inner] @ mesh[:, :2]
    return np.linalg.norm(in_photo(locations, nodes, SHAPE) - wanted, axis=1).mean() / 3


def test_locations_follow_a_turned_face_from_the_mesh_or_five_points_but_not_from_two():
    mesh = posed(yaw=0.5, roll=0.3)
    assert error(FACE.nodes_from_mesh(mesh[:, :2]), mesh) < 0.8
    assert error(FACE.nodes_from_landmarks(only(FIVE, mesh)), mesh) < 1.8
    assert error(FACE.nodes_from_landmarks(only(FIVE[:2], mesh)), mesh) > 3


def test_locations_follow_a_dropped_jaw():
    mesh = posed(yaw=0)
    below_the_mouth = FACE.mesh[:, 1] > FACE.fiducials[list(FIDUCIALS).index("upper_lip"), 1] + 4
    mesh[below_the_mouth, 1] += 15
    camera_alone = FACE.nodes_from_landmarks(only(list(FIDUCIALS), mesh))
    assert error(FACE.nodes_from_mesh(mesh[:, :2]), mesh) < 0.8 * error(camera_alone, mesh)


def test_two_eyes_give_the_crop_with_level_eyes():
    down, across = np.indices((400, 400))
    image = (128 + 60 * np.sin(down / 9) + 60 * np.cos(across / 7)).astype(np.uint8)
    points = only(FIVE[:2], posed(yaw=0, roll=0.2))
    crop = read_through(image, FACE.nodes_from_landmarks(points), SHAPE)
    assert np.abs(crop.astype(int) - align(image, points[:2], FRAMING.frame)).max() <= 2


def test_the_mean_of_turned_copies_is_the_face_itself():
    meshes = [posed(yaw, roll) for yaw in (-0.4, 0.4) for roll in (-0.2, 0.5)]
    assert MeanFace.of(meshes, FRAMING.frame).mesh == pytest.approx(FACE.mesh, abs=0.5)


def test_listed_landmarks_give_one_crop_whichever_side_is_called_left():
    def crop(points):
        return pipeline.crop(replace(photo, points=points), FRAMING)

    (photo,) = listed([face(0, 0)])
    five = {name: photo.points[name] for name in FIVE}
    swapped = dict(zip([FIVE[i] for i in (1, 0, 2, 4, 3)], five.values(), strict=True))
    for points in (swapped, five | {"chin": (0, 0)}):
        np.testing.assert_array_equal(crop(points).face.crop.pixels, crop(five).face.crop.pixels)
    assert "far from its listed eyes" in str(crop(five | {"nose_tip": (400, 40)}).problem)
