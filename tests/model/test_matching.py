"""The rule, on vectors whose statistics are known."""

from dataclasses import replace

import numpy as np
import pytest

from facesieve import Face
from facesieve.features.gabor import unit
from facesieve.matching.calibration import Calibration
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery
from facesieve.matching.matcher import Matcher
from facesieve.matching.normaliser import Normaliser
from facesieve.matching.profiles import ALL_AT_ONCE

LENGTH = 800
CODEC = Codec.of(LENGTH, 4)
CONDITIONS = np.linalg.qr(np.random.default_rng(7).standard_normal((LENGTH, 20), np.float32))[0].T
BALANCE = np.repeat(np.float32([-2, 2]), 20)
IS_LOWER = np.arange(LENGTH) >= LENGTH // 2
RULE = Normaliser(LENGTH**-0.5, CONDITIONS, BALANCE, studio_offset=0.1)
PLAIN = Normaliser(LENGTH**-0.5, CONDITIONS[:0], BALANCE)


def noise(*shape, seed):
    return unit(np.random.default_rng(seed).standard_normal((*shape, LENGTH), np.float32))


def as_faces(vectors):
    return [Face(embedding=vector) for vector in vectors.reshape(-1, LENGTH)]


def matcher_of(albums, rule=RULE):
    """From vectors (people, photos, length)."""
    names = np.repeat(np.arange(len(albums)), albums.shape[1]).astype(str).tolist()
    gallery = Gallery.empty(CODEC.n_bytes).adding(names, as_faces(albums), CODEC)
    return Matcher(Calibration(rule, people=100), CODEC, gallery)


def share_named(matcher, vectors):
    return np.mean([match.person is not None for match in matcher.match(as_faces(vectors))])


@pytest.mark.parametrize("n_people", [1, 30])
def test_with_no_offset_the_threshold_names_some_strangers_but_no_more_than_stated(n_people):
    everyday = unit(0.45 * noise(n_people, 1, seed=2) + noise(n_people, 3, seed=0))
    assert 0.0005 < share_named(matcher_of(everyday, PLAIN), noise(8000, seed=1)) < 0.015


def test_a_shared_condition_lets_no_stranger_in_and_keeps_no_member_out():
    """Only half of it lies along the condition directions, as with an unforeseen cover."""
    cover = 0.4 * CONDITIONS[0] + 0.4 * noise(seed=9)
    members, strangers = noise(3, 1, seed=0), noise(2000, seed=1)
    matcher = matcher_of(unit(members + 0.5 * noise(3, 1, seed=2) + cover))
    assert (matcher.profiles.cosines(unit(strangers + cover)).max(axis=1) > matcher.threshold).all()
    assert share_named(matcher, unit(strangers + cover)) < 0.01
    assert share_named(matcher, unit(members[:, 0] + 0.5 * noise(3, seed=3) + cover)) == 1


def test_strangers_behind_one_patterned_mask_are_not_named_and_members_are():
    def masked(vectors):
        return unit(np.where(IS_LOWER, 0.9 * noise(seed=9) + 0.4 * vectors, vectors))

    members = noise(3, 1, seed=0)
    matcher = matcher_of(masked(members))
    assert (matcher.profiles.cosines(masked(noise(500, seed=1))) > 2 * matcher.threshold).all()
    assert share_named(matcher, masked(noise(500, seed=1))) < 0.01
    assert share_named(matcher, masked(unit(members[:, 0] + noise(3, seed=2)))) == 1


def test_strangers_who_show_the_same_half_of_a_face_score_no_wider_than_whole_ones():
    some, others = noise(200, seed=0), noise(200, seed=1)
    halves = unit(some * ~IS_LOWER), unit(others * ~IS_LOWER)
    usual = PLAIN.pair_scores(some, others).std()
    assert np.inner(*halves).std() == pytest.approx(2**0.5 * np.inner(some, others).std(), rel=0.05)
    assert PLAIN.pair_scores(*halves).std() == pytest.approx(usual, rel=0.05)


@pytest.mark.parametrize("shown", [IS_LOWER, ~IS_LOWER], ids=["lower", "upper"])
def test_half_a_face_against_a_whole_one_is_not_marked_down(shown):
    whole = noise(50, seed=0)
    half = unit(whole * shown)
    for signs in (RULE.signs(half, whole), RULE.signs(whole, half)):
        assert signs.imbalance == pytest.approx(0, abs=1e-3)
        assert signs.overlap.mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("n_people", [30, 3000])
def test_what_a_face_shares_with_all_the_others_does_not_count(n_people):
    """A studio that no condition direction foresees. The large gallery is judged by a sample."""
    studio = 0.6 * noise(seed=9)
    members, strangers = noise(n_people, 1, seed=0), unit(noise(300, seed=1) + studio)
    matcher = matcher_of(unit(members + studio))
    assert np.inner(strangers, unit(members[:30, 0] + studio)).mean() > 2 * matcher.threshold
    assert share_named(matcher, strangers) <= 0.01
    assert share_named(matcher, unit(members[:30, 0] + noise(30, seed=2) + studio)) == 1


def test_less_is_assumed_of_strangers_once_other_people_show_what_they_share():
    people = noise(10, 1, seed=0)
    probes = unit(people[0] + 3 * noise(200, seed=1))
    alone, among_others = (
        matcher_of(each).profiles.scores(probes, np.zeros(200, int)).mean()
        for each in (people[:1], people)
    )
    assert among_others > alone + 0.015


def test_a_templates_offset_is_shared_among_its_persons_photos():
    gallery = Gallery.empty(CODEC.n_bytes).adding("aa", as_faces(noise(2, seed=0)), CODEC)
    before, after, expected = (
        Matcher(Calibration(RULE, 100), CODEC, replace(gallery, offsets=np.float32(offsets)))
        .match(as_faces(noise(1, seed=1)))[0]
        .score
        for offsets in ([0, 0], [0.2, 0], [0.1, 0.1])
    )
    assert before - 0.05 > after == pytest.approx(expected)


def test_more_is_asked_of_a_person_whose_photos_are_alike():
    person = noise(seed=0)
    matchers = [matcher_of(unit(person + spread * noise(1, 3, seed=1))) for spread in (0.3, 2)]
    scores = []
    for each in matchers:
        probe = 0.3 * each.profiles.of([0])[0][0] + 0.91**0.5 * noise(seed=2)
        scores.append(each.profiles.scores(unit(probe)[None], np.array([0]))[0])
    assert scores[0] < scores[1] - 0.03


@pytest.mark.parametrize("count", [2, 5])
def test_the_expected_likeness_is_what_another_photo_reaches(count):
    photos = unit(noise(500, 1, seed=0) + noise(500, count + 1, seed=1))
    totals = photos[:, :count].sum(axis=1)
    expected = [RULE.expected_likeness(count, total @ total) for total in totals]
    reached = np.vecdot(unit(totals), photos[:, count])
    assert np.mean(expected) == pytest.approx(reached.mean(), abs=0.02)


def test_a_large_gallery_is_searched_by_signs_and_finds_the_same_people():
    people = noise(3000, 1, seed=0)
    probes = unit(people[::100, 0] + 3 * noise(30, seed=1))
    assert len(people) > ALL_AT_ONCE
    assert matcher_of(people).profiles.closest(probes).tolist() == list(range(0, 3000, 100))
