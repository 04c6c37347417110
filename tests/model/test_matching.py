"""The rule, on vectors whose statistics are known."""

from dataclasses import replace

import numpy as np
import pytest

from facesieve import Face
from facesieve.features.gabor import unit
from facesieve.features.scatter import across
from facesieve.matching.calibration import Calibration
from facesieve.matching.codec import Codec
from facesieve.matching.cohort import Cohort
from facesieve.matching.gallery import Gallery
from facesieve.matching.matcher import Matcher
from facesieve.matching.normaliser import Normaliser, Signs
from facesieve.matching.profiles import ALL_AT_ONCE
from facesieve.training.train import untrained

LENGTH = 800
CODEC = Codec.of(LENGTH, 4)
CONDITIONS = np.linalg.qr(np.random.default_rng(7).standard_normal((LENGTH, 20), np.float32))[0].T
IS_LOWER = np.arange(LENGTH) >= LENGTH // 2
NOBODY = Cohort.of(CONDITIONS[:0], CODEC)
RULE = Normaliser(LENGTH**-0.5, CONDITIONS, NOBODY, n_parts=40)
PLAIN = replace(RULE, conditions=CONDITIONS[:0], sitting_weight=0, gallery_weight=0)
NORMAL_TAILS = {"tail_start": 0.75, "tail_slope": 0.35}


def noise(*shape, seed):
    return unit(np.random.default_rng(seed).standard_normal((*shape, LENGTH), np.float32))


def as_faces(vectors):
    return [Face(embedding=vector) for vector in vectors.reshape(-1, LENGTH)]


def matcher_of(albums, rule=RULE):
    """From vectors (people, photos, length)."""
    names = np.repeat(np.arange(len(albums)), albums.shape[1]).astype(str).tolist()
    gallery = Gallery.empty(CODEC.n_bytes).adding(names, as_faces(albums), CODEC)
    return Matcher(Calibration(rule, 100, **NORMAL_TAILS), CODEC, gallery)


def share_named(matcher, vectors):
    return np.mean([match.person is not None for match in matcher.match(as_faces(vectors))])


@pytest.mark.parametrize("n_people", [1, 30])
def test_with_no_offset_the_threshold_names_some_strangers_but_no_more_than_stated(n_people):
    everyday = unit(0.45 * noise(n_people, 1, seed=2) + noise(n_people, 3, seed=0))
    assert 0.0005 < share_named(matcher_of(everyday, PLAIN), noise(8000, seed=1)) < 0.015


def test_a_shared_condition_lets_no_stranger_in_and_keeps_no_member_out():
    """Only half of it lies along the condition directions, as with an unforeseen cover."""
    cover = 0.3 * CONDITIONS[0] + 0.3 * noise(seed=9)
    members, strangers = noise(3, 1, seed=0), noise(2000, seed=1)
    matcher = matcher_of(unit(members + 0.5 * noise(3, 1, seed=2) + cover))
    assert (
        matcher.profiles.cosines(unit(strangers + cover)).max(axis=1) > matcher.threshold
    ).mean() > 0.8
    assert share_named(matcher, unit(strangers + cover)) < 0.01
    assert share_named(matcher, unit(members[:, 0] + 0.5 * noise(3, seed=3) + cover)) == 1


def test_strangers_near_the_cohort_are_not_named_and_its_members_are():
    childhood = 0.35 * noise(seed=9)
    cohort = Cohort.of(childhood + 0.4 * noise(30, seed=8), CODEC)
    usual = float(cohort.density(noise(200, seed=7)).mean()) / PLAIN.spread
    rule = replace(PLAIN, cohort=cohort, usual_density=usual, cohort_weight=0.7)
    members, strangers = noise(3, 1, seed=0), unit(noise(1000, seed=1) + childhood)
    children = unit(members + childhood)
    assert share_named(matcher_of(children, PLAIN), strangers) > 0.3
    assert share_named(matcher_of(children, rule), strangers) < 0.01
    others = unit(members[:, 0] + noise(3, seed=2) + childhood)
    assert share_named(matcher_of(children, rule), others) == 1


def test_strangers_who_show_the_same_half_of_a_face_score_no_wider_than_whole_ones():
    some, others = noise(200, seed=0), noise(200, seed=1)
    halves = unit(some * ~IS_LOWER), unit(others * ~IS_LOWER)
    assert np.inner(*halves).std() > 1.3 * np.inner(some, others).std()
    assert PLAIN.pair_scores(*halves).std() <= PLAIN.pair_scores(some, others).std()


@pytest.mark.parametrize("shown", [IS_LOWER, ~IS_LOWER], ids=["lower", "upper"])
def test_half_a_face_against_a_whole_one_is_not_marked_down(shown):
    whole = noise(50, seed=0)
    assert RULE.signs(unit(whole * shown), whole).overlap.mean() == pytest.approx(1, abs=0.15)


def test_what_strangers_share_with_all_the_enrolled_gets_them_no_name():
    lamp, rule = 0.3 * noise(seed=9), replace(PLAIN, gallery_weight=1.5)
    members, strangers = noise(5, 1, seed=0), unit(noise(1000, seed=1) + lamp)
    albums = unit(members + lamp)
    assert share_named(matcher_of(albums, PLAIN), strangers) > 0.3
    assert share_named(matcher_of(albums, rule), strangers) < 0.01
    others = unit(members[:, 0] + noise(5, seed=2) + lamp)
    assert share_named(matcher_of(albums, rule), others) == 1


def test_what_both_the_prior_and_the_gallery_foresee_is_taken_off_once():
    cosine, nothing = np.array([0.5]), np.zeros(1)
    plain = Signs(cosine, agreement=nothing, overlap=nothing + 1, density=nothing)
    foreseen, measured = plain._replace(density=nothing + 0.1), plain._replace(to_others=0.05)
    alone = [RULE.score(each) for each in (foreseen, measured)]
    assert max(alone) < RULE.score(plain)
    assert RULE.score(foreseen._replace(to_others=0.05)) == min(alone)


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_most_is_asked_where_nobody_else_shows_what_faces_share(recipe):
    threshold = untrained(recipe).calibration.threshold
    assert threshold(1) > threshold(2) < threshold(100)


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
    assert scores[0] < scores[1] - 0.02


@pytest.mark.parametrize(("variety", "may_be_theirs"), [(0.1, True), (2, False)])
def test_a_faint_likeness_rules_out_only_a_person_whose_photos_vary(variety, may_be_theirs):
    matcher = matcher_of(unit(noise(seed=0) + variety * noise(1, 6, seed=1)))
    centre = matcher.profiles.of([0])[0]
    probe = unit(across(noise(1, seed=2), centre)) + 0.6 * RULE.spread * centre
    assert matcher.may_be_enrolled(as_faces(probe)) == may_be_theirs


def test_a_large_gallery_is_searched_by_signs_and_finds_the_same_people():
    people = noise(3000, 1, seed=0)
    probes = unit(people[::100, 0] + 3 * noise(30, seed=1))
    assert len(people) > ALL_AT_ONCE
    assert matcher_of(people).profiles.closest(probes).tolist() == list(range(0, 3000, 100))
