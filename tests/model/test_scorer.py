"""The rule, on vectors whose statistics are known."""

from dataclasses import replace

import numpy as np
import pytest

from facesieve.features.gabor import unit
from facesieve.model import scorer
from facesieve.model.codec import Codec
from facesieve.model.gallery import Gallery
from facesieve.model.scorer import Calibration, Doubts, Scorer

LENGTH = 800
CODEC = Codec(LENGTH, 4)
CONDITIONS = np.linalg.qr(np.random.default_rng(7).standard_normal((LENGTH, 20), np.float32))[0].T
BALANCE = np.repeat(np.float32([-2, 2]), LENGTH // 2)
CALIBRATION = Calibration(LENGTH**-0.5, CONDITIONS, BALANCE, Doubts(0, 0.085), people=100)


def noise(*shape, seed):
    return unit(np.random.default_rng(seed).standard_normal((*shape, LENGTH), np.float32))


def sighted(vectors):
    """At the visibility of an everyday face."""
    return 0.84**0.5 * vectors


def scorer_of(albums, calibration=CALIBRATION):
    """From vectors (people, photos, length)."""
    names = np.repeat(np.arange(len(albums)), albums.shape[1]).astype(str).tolist()
    templates = CODEC.pack(albums.reshape(-1, LENGTH))
    gallery = Gallery.empty(CODEC.n_bytes).adding(names, templates, names, templates[:, :0])
    return Scorer(calibration, CODEC, gallery)


def share_named(scoring, vectors):
    return np.mean(scoring.scores(vectors, scoring.closest(vectors)) > scoring.threshold)


@pytest.mark.parametrize("n_people", [1, 30])
def test_with_no_doubt_the_threshold_names_about_the_stated_share(n_people):
    plain = Calibration(
        LENGTH**-0.5, CONDITIONS[:0], BALANCE, Doubts(0, 0), 100, false_match_rate=0.1
    )
    named = share_named(scorer_of(noise(n_people, 2, seed=0), plain), sighted(noise(4000, seed=1)))
    assert 0.02 < named < 0.115


def test_a_shared_condition_lets_no_stranger_in_and_keeps_no_member_out():
    """Only half of it lies along the condition directions, as with an unforeseen cover."""
    cover = 0.4 * CONDITIONS[0] + 0.4 * noise(seed=9)
    members, strangers = noise(3, 1, seed=0), noise(2000, seed=1)
    scoring = scorer_of(unit(members + 0.5 * noise(3, 1, seed=2) + cover))
    assert (scoring.cosines(unit(strangers + cover)).max(axis=1) > scoring.threshold).all()
    assert share_named(scoring, unit(strangers + cover)) < 0.01
    assert share_named(scoring, unit(members[:, 0] + 0.5 * noise(3, seed=3) + cover)) == 1


def test_strangers_behind_one_patterned_mask_are_not_named_and_members_are():
    def masked(vectors):
        return unit(np.where(BALANCE > 0, 0.9 * noise(seed=9) + 0.4 * vectors, vectors))

    members = noise(3, 1, seed=0)
    scoring = scorer_of(masked(members))
    assert (scoring.cosines(masked(noise(500, seed=1))) > 2 * scoring.threshold).all()
    assert share_named(scoring, masked(noise(500, seed=1))) < 0.01
    assert share_named(scoring, masked(unit(members[:, 0] + noise(3, seed=2)))) == 1


def test_a_half_hidden_face_scores_half_as_much():
    plain = Calibration(LENGTH**-0.5, CONDITIONS[:0], BALANCE, Doubts(0, 0), 100)
    scoring, probe = scorer_of(noise(1, 1, seed=0), plain), unit(noise(1, seed=0) + noise(seed=1))
    whole, half = scoring.scores(np.concatenate([probe, 0.5**0.5 * probe]), np.zeros(2, int))
    assert half == pytest.approx(whole / 2, abs=0.04)


def test_a_credit_is_shared_among_a_persons_photos():
    templates = CODEC.pack(noise(2, seed=0))
    gallery = Gallery.empty(CODEC.n_bytes).adding("aa", templates, "12", templates[:, :0])
    credited = replace(gallery, credits=np.float32([0.2, 0]))
    before, after = (
        Scorer(CALIBRATION, CODEC, each).scores(noise(1, seed=1), np.zeros(1, int))
        for each in (gallery, credited)
    )
    assert after - before == pytest.approx(0.1, abs=0.01)


def test_more_is_asked_of_a_person_whose_photos_are_alike():
    person = noise(seed=0)
    scorers = [scorer_of(unit(person + spread * noise(1, 3, seed=1))) for spread in (0.3, 2)]
    scores = []
    for each in scorers:
        probe = 0.3 * each.profile(0).centre + 0.91**0.5 * noise(seed=2)
        scores.append(each.scores(unit(probe)[None], np.array([0]))[0])
    assert scores[0] < scores[1] - 0.03


@pytest.mark.parametrize("count", [2, 5])
def test_the_expected_likeness_is_what_another_photo_reaches(count):
    photos = unit(noise(500, 1, seed=0) + noise(500, count + 1, seed=1))
    totals = photos[:, :count].sum(axis=1)
    expected = [scorer.expected_likeness(count, total @ total) for total in totals]
    reached = np.vecdot(unit(totals), photos[:, count])
    assert np.mean(expected) == pytest.approx(reached.mean(), abs=0.02)


def test_a_large_gallery_is_searched_by_signs_and_finds_the_same_people():
    people = noise(3000, 1, seed=0)
    probes = unit(people[::100, 0] + 3 * noise(30, seed=1))
    assert len(people) > scorer._ALL_AT_ONCE
    assert scorer_of(people).closest(probes).tolist() == list(range(0, 3000, 100))
