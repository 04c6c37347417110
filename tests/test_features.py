import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import pdist
from sklearn.metrics import roc_curve
from synthetic import face, faces

from facesieve import FacesieveError, GaborBank, dense_jets, jets_at, metrics
from facesieve.faces.align import Frame, align
from facesieve.features import spots
from facesieve.features.graph import FIDUCIALS, lattice, uniform_subset
from facesieve.features.lighting import LocalContrast


def test_kernels_follow_the_formula_and_have_no_dc():
    y, x = np.indices((15, 15)) - 7
    k, angle, sigma = np.pi / 2 * 2 ** (-3 / 2), 2 * np.pi / 8, 2 * np.pi
    g = k**2 / sigma**2 * np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2))
    wave = np.exp(1j * k * (x * np.cos(angle) + y * np.sin(angle)))
    np.testing.assert_allclose(
        GaborBank().kernels[3 * 8 + 2], g * (wave - np.sum(g * wave) / g.sum()), atol=1e-12
    )
    np.testing.assert_allclose(GaborBank().kernels.sum(axis=(1, 2)), 0, atol=1e-12)


@pytest.mark.parametrize("bank", [GaborBank(), GaborBank(2, 3, 9, k_max=2, step=2, sigma=3)])
def test_dense_and_sparse_jets_equal_a_plain_correlation(bank):
    images = faces(2, 1)[0][:, :31, :26]
    expected = np.stack(
        [
            np.abs(ndimage.correlate(images.astype(float), kernel[None], mode="nearest"))
            for kernel in bank.kernels
        ],
        -1,
    )
    np.testing.assert_allclose(dense_jets(images, bank), expected, atol=2e-3)
    np.testing.assert_allclose(dense_jets(images[:1], bank), expected[:1], atol=2e-3)
    places = np.array([[[0, 0], [30, 25]], [[12, 3], [7, 20]]])
    own = expected[np.arange(2)[:, None], places[..., 0], places[..., 1]]
    np.testing.assert_allclose(jets_at(images, places, bank), own, atol=2e-3)
    np.testing.assert_allclose(
        jets_at(images, places[0], bank), expected[:, [0, 30], [0, 25]], atol=2e-3
    )


@pytest.mark.parametrize("place", [[-1, 0], [0, 70], [1.5, 2]])
def test_a_location_outside_the_image_is_refused(place):
    with pytest.raises(FacesieveError, match="inside"):
        jets_at(faces(1, 1)[0], [place])


def test_local_contrast_is_the_same_in_shadow():
    image = face(0, 0)
    bright, dark = LocalContrast()(
        np.array([image, np.where(np.arange(70) < 35, image // 4, image)])
    )
    assert np.corrcoef(bright[:, :24].ravel(), dark[:, :24].ravel())[0, 1] > 0.97
    assert dark[:, :24].std() == pytest.approx(bright[:, :24].std(), rel=0.1)


def test_spots_depend_on_exactly_their_footprint():
    image, place = face(0, 0)[None, :13, :13], np.array([[6, 5]])
    poked = image ^ (np.eye(169, dtype=np.uint8).reshape(-1, 13, 13) * 64)
    changed = (
        spots.edge_moments(poked, place, 0.08) != spots.edge_moments(image, place, 0.08)
    ).any(axis=(1, 2))
    np.testing.assert_array_equal(changed.reshape(13, 13), spots.footprint((13, 13), place))


@given(count=st.integers(1, 288))
def test_a_uniform_subset_has_the_size_asked(count):
    assert len(set(uniform_subset(lattice((80, 70), 18, 16), count))) == count


def test_grids_are_even():
    pixels = np.indices((40, 40)).reshape(2, -1).T
    assert pdist(pixels[uniform_subset(pixels, 16)]).min() == 10
    assert lattice((140, 70))[[0, -1]].tolist() == [[10, 5], [130, 65]]
    assert len(FIDUCIALS) == 30


def test_alignment_puts_the_eyes_at_the_frames_points():
    image, eyes, frame = np.zeros((400, 400)), np.array([[140, 200], [260, 150]]), Frame((120, 100))
    image[eyes[:, 1], eyes[:, 0]] = 50_000
    crop = align(ndimage.gaussian_filter(image, 6).astype(np.uint8), eyes.astype(float), frame)
    found = ndimage.center_of_mass(crop, np.indices(crop.shape)[1] // 50 + 1, [1, 2])
    np.testing.assert_allclose(np.array(found)[:, ::-1], frame.eyes, atol=0.1)


def test_alignment_does_not_alias():
    stripes = np.tile(np.array([0, 255], dtype=np.uint8), (1200, 600))
    assert align(stripes, np.array([[400.0, 500], [770, 520]]), Frame((80, 70))).std() < 8


def test_ranks_count_ties_and_missing_faces_against_the_probe():
    scores = np.array([[3, 2, 1], [3, 2, 1], [1, 1, 1], [-np.inf] * 3, [3, 2, 1]])
    places = metrics.ranks(scores, np.array([0, 1, 0, 0, -1]))
    assert places.tolist() == [1, 2, 3, np.inf, np.inf]
    assert metrics.cmc(places, 3).tolist() == [0.2, 0.4, 0.6]


def test_error_rates_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.normal(2, 1, 2000), rng.normal(0, 1, 5000)
    fpr, tpr, _ = roc_curve([1] * 2000 + [0] * 5000, np.concatenate([genuine, impostor]))
    assert metrics.equal_error_rate(genuine, impostor) == pytest.approx(
        np.interp(0, fpr + tpr - 1, fpr), abs=1e-3
    )
    assert metrics.equal_error_rate(genuine + 99, impostor) == 0
    assert metrics.error_rates(np.array([1.0, 2, 3, 4]), np.array([0.0, 3]), 1.0) == (0.5, 0.25)


def test_the_interval_resamples_people_not_probes():
    differences = np.repeat([1.0, 0, 0, 0], 100)
    assert metrics.paired_interval(differences, np.arange(400) // 100).low == 0
    assert metrics.paired_interval(differences, np.arange(400)).low > 0.2
