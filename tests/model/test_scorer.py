"""The rule, on vectors whose statistics are known."""

from dataclasses import replace

import numpy as np
import pytest

from facesieve.features.gabor import unit
from facesieve.matching import matcher as scorer
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery
from facesieve.matching.matcher import Calibration, Doubts, Scorer

LENGTH = 800
CODEC = Codec(LENGTH, 4)
CONDITIONS = np.linalg.qr(np.random.default_rng(7).standard_normal((LENGTH, 20), np.float32))[0].T
BALANCE = np.repeat(np.float32([-2, 2]), 20)
IS_LOWER = np.arange(LENGTH) >= LENGTH // 2
CALIBRATION = Calibration(LENGTH**-0.5, CONDITIONS, BALANCE, Doubts(0, 0.1), people=100)


def noise(*shape, seed):
    return unit(np.random.default_rng(seed).standard_normal((*shape, LENGTH), np.float32))


def scorer_of(albums, calibration=CALIBRATION):
    """From vectors (people, photos, length)."""
    names = np.repeat(np.arange(len(albums)), albums.shape[1]).astype(str).tolist()
    templates = CODEC.pack(albums.reshape(-1, LENGTH))
    gallery = Gallery.empty(CODEC.n_bytes).adding(names, templates, names, templates[:, :0])
    return Scorer(calibration, CODEC, gallery)


def share_named(scoring, vectors):
    return np.mean(scoring.scores(vectors, scoring.closest(vectors)) > scoring.threshold)


@pytest.mark.parametrize("n_people", [1, 30])
def test_with_no_doubt_the_threshold_names_some_strangers_but_no_more_than_stated(n_people):
    plain = Calibration(LENGTH**-0.5, CONDITIONS[:0], BALANCE, Doubts(0, 0), 100)
    everyday = unit(0.45 * noise(n_people, 1, seed=2) + noise(n_people, 3, seed=0))
    assert 0.0005 < share_named(scorer_of(everyday, plain), noise(8000, seed=1)) < 0.015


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
        return unit(np.where(IS_LOWER, 0.9 * noise(seed=9) + 0.4 * vectors, vectors))

    members = noise(3, 1, seed=0)
    scoring = scorer_of(masked(members))
    assert (scoring.cosines(masked(noise(500, seed=1))) > 2 * scoring.threshold).all()
    assert share_named(scoring, masked(noise(500, seed=1))) < 0.01
    assert share_named(scoring, masked(unit(members[:, 0] + noise(3, seed=2)))) == 1


def test_strangers_who_show_the_same_half_of_a_face_score_no_wider_than_whole_ones():
    plain = Calibration(LENGTH**-0.5, CONDITIONS[:0], BALANCE, Doubts(0, 0), 100)
    some, others = noise(200, seed=0), noise(200, seed=1)
    halves = unit(some * ~IS_LOWER), unit(others * ~IS_LOWER)
    usual = plain.pair_scores(some, others).std()
    assert np.inner(*halves).std() == pytest.approx(2**0.5 * np.inner(some, others).std(), rel=0.05)
    assert plain.pair_scores(*halves).std() == pytest.approx(usual, rel=0.05)


@pytest.mark.parametrize("shown", [IS_LOWER, ~IS_LOWER], ids=["lower", "upper"])
def test_half_a_face_against_a_whole_one_is_not_doubted(shown):
    whole = noise(50, seed=0)
    half = unit(whole * shown)
    for signs in (CALIBRATION.signs(half, whole), CALIBRATION.signs(whole, half)):
        assert signs.imbalance == pytest.approx(0, abs=1e-3)
        assert signs.overlap.mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("n_people", [30, 3000])
def test_what_a_face_shares_with_all_the_others_does_not_count(n_people):
    """A studio that no condition direction foresees. The large gallery is judged by a sample."""
    studio = 0.6 * noise(seed=9)
    members, strangers = noise(n_people, 1, seed=0), unit(noise(300, seed=1) + studio)
    scoring = scorer_of(unit(members + studio))
    assert np.inner(strangers, unit(members[:30, 0] + studio)).mean() > 2 * scoring.threshold
    assert share_named(scoring, strangers) <= 0.01
    assert share_named(scoring, unit(members[:30, 0] + noise(30, seed=2) + studio)) == 1


def test_less_is_assumed_of_strangers_once_other_people_show_what_they_share():
    people = noise(10, 1, seed=0)
    probes = unit(people[0] + 3 * noise(200, seed=1))
    alone, among_others = (
        scorer_of(each).scores(probes, np.zeros(200, int)).mean() for each in (people[:1], people)
    )
    assert among_others > alone + 0.015


def test_a_credit_is_shared_among_a_persons_photos():
    templates = CODEC.pack(noise(2, seed=0))
    gallery = Gallery.empty(CODEC.n_bytes).adding("aa", templates, "12", templates[:, :0])
    credited = replace(gallery, credits=np.float32([0.2, 0]))
    evenly = replace(gallery, credits=np.float32([0.1, 0.1]))
    before, after, expected = (
        Scorer(CALIBRATION, CODEC, each).scores(noise(1, seed=1), np.zeros(1, int))
        for each in (gallery, credited, evenly)
    )
    assert before + 0.05 < after == pytest.approx(expected)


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
