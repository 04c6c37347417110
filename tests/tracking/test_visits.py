import itertools
from dataclasses import replace
from functools import cache

import cv2
import door
import numpy as np
import pytest

from facesieve import FacesieveError, Recognizer, pipeline
from facesieve.faces import follower
from facesieve.faces.detect import Detection
from facesieve.features.gabor import unit
from facesieve.matching.matcher import Matcher
from facesieve.observations import Observer
from facesieve.photos.decode import read_image
from facesieve.tasks.tracking import verdicts, watcher
from facesieve.tasks.tracking.visits import N_BEST, Visit

SHAPE = (240, 400)


def film(visitors, seconds, rate=10, **scene):
    return door.frames(visitors, seconds, rate, SHAPE, **scene)


def stands(start, end, x=200, size=100):
    return (start, x, 120, size), (end, x, 120, size)


def story(events):
    return [(event.event, event.visit, event.person) for event in events]


def one_visit(person):
    return [("arrived", 1, person), ("left", 1, person)]


@pytest.fixture
def view(household, orl):
    """An observation of a person, always in the same place, with any fields replaced."""

    @cache
    def observed(person):
        return Observer().observe(household.model, 0, orl[person][2])[0]

    place = observed("s2").detection
    return lambda person, **fields: replace(
        observed(person), **{"detection": place, "track": 1, "weakness": None, **fields}
    )


def events_of(household, views):
    """The events of ten frames a second, with one observation in each, or None."""
    watching, notices = watcher.Watcher(household.model), []
    for number, seen in enumerate(views):
        notices += watching.weigh(number / 10, [replace(seen, time=number / 10)] if seen else [])
    return [notice.event for notice in notices + watching.finish()]


def statuses(events):
    return [event.status for event in events if event.event == "left"]


def test_a_member_who_walks_up_is_named_once_with_the_times(household, visitor):
    walker = visitor("s2", (1, 80, 120, 30), (3, 200, 120, 110), (4, 200, 120, 110))
    events = list(household.watch(film([walker], 5)))
    assert story(events) == one_visit("s2")
    assert 1 <= events[0].time < 2
    assert events[1].time == pytest.approx(4)


def test_a_stranger_is_reported_once_and_only_after_a_fair_look(household, visitor):
    frames = film([visitor("s24", *stands(0, 30))], 30, rate=2)
    events = household.watch(frames)
    arrival = next(events)
    assert verdicts.PATIENCE < next(frames)[0] < 3 * verdicts.PATIENCE
    assert story([arrival, *events]) == one_visit(None)
    assert (arrival.time, arrival.status, arrival.reason) == (0, "stranger", None)


@pytest.mark.parametrize(("n_frames", "expected"), [(1, []), (3, ["unsure"]), (5, ["stranger"])])
def test_a_short_caller_is_reported_but_called_no_stranger(view, n_frames, expected):
    assert statuses(events_of(Recognizer(), [view("s9")] * n_frames)) == expected


@pytest.mark.parametrize("cause", ["flaw", "weakness"])
def test_poor_views_make_nobody_a_stranger(household, view, cause):
    arrival, departure = events_of(household, [view("s9", **{cause: "it is masked"})] * 50)
    for event in (arrival, departure):
        assert (event.status, event.person, event.reason) == ("unsure", None, "it is masked")


def test_a_weak_view_may_still_name_a_member(household, view):
    assert statuses(events_of(household, [view("s2", weakness="turned")] * 5)) == ["member"]


def test_a_near_miss_is_no_stranger(household, view):
    household.forget("s5")
    member, other = view("s2"), view("s9")
    found = []
    for share in np.linspace(-0.2, 1, 40):
        mixed = unit(share * member.face.embedding + (1 - share) * other.face.embedding)
        seen = replace(other, face=replace(other.face, embedding=mixed))
        found += statuses(events_of(household, [seen] * 5))
    assert [status for status, _ in itertools.groupby(found)] == ["stranger", "unsure", "member"]


def test_what_a_camera_adds_to_every_face_names_no_stranger(view):
    def filmed(person):
        seen = view(person)
        embedding = unit(seen.face.embedding + 0.6 * view("s30").face.embedding)
        return replace(seen, face=replace(seen.face, embedding=embedding))

    household = Recognizer()
    for person in ("s2", "s5", "s14"):
        household.enroll(filmed(person).face, person, force=True)
    matcher = household.model.matcher
    assert matcher.similarities([filmed("s9").face]).max() > matcher.threshold
    assert story(events_of(household, [filmed("s9")] * 5)) == one_visit(None)
    assert story(events_of(household, [filmed("s2")] * 5)) == one_visit("s2")


def test_a_few_odd_frames_split_no_visit_off_a_members(household, view):
    views = [view("s2")] * 10 + [view("s9")] * 4 + [view("s2")] * 10
    assert story(events_of(household, views)) == one_visit("s2")


def test_a_face_that_the_model_cannot_follow_is_one_visit_and_no_stranger(household, view):
    odd = [view(f"s{number}") for number in (12, 14, 16, 18, 20, 22, 24)]
    assert statuses(events_of(household, [view("s9")] * 5 + odd)) == ["unsure"]


def test_a_masked_face_is_followed(household, data):
    photo = read_image(data / "masks/AdrianDunbar/mask_0001.jpg")
    frames = [np.pad(photo, [(80, 80), (80 + x, 160 - x), (0, 0)]) for x in range(0, 40, 4)]
    arrival, departure = household.watch(frames, frame_rate=10)
    assert (arrival.status, arrival.time, departure.time) == ("unsure", 0, 0.9)


@pytest.mark.parametrize(("place", "n_faces"), [((60, 180), 1), ((300, 180), 2)])
def test_a_doubtful_face_on_a_chest_is_a_print(monkeypatch, place, n_faces):
    points = np.zeros((30, 2))
    wearer = Detection(points, np.array([60.0, 50.0]), 60)
    doubtful = Detection(points, np.array(place, float), 100, is_doubtful=True)
    monkeypatch.setattr(follower, "find_faces", lambda image: [doubtful, wearer])
    monkeypatch.setattr(follower, "_measured", lambda image, guess: follower.Sighting(guess, 5))
    frame = np.zeros(SHAPE, np.uint8)
    assert len(follower.Follower().faces(0, frame, frame)) == n_faces


def test_a_steady_face_is_seldom_embedded_again(household, visitor, monkeypatch):
    embedded, real = [], pipeline.embed
    monkeypatch.setattr(pipeline, "embed", lambda *given: embedded.append(1) or real(*given))
    _, departure = household.watch(film([visitor("s2", *stands(0, 3))], 3))
    assert len(embedded) < 15
    assert departure.time == pytest.approx(2.9)


def test_a_masked_caller_who_follows_a_member_is_reported(household, view):
    views = [view("s2")] * 10 + [None] * 15 + [view("s9", flaw="it is masked", track=2)] * 20
    assert statuses(events_of(household, views)) == ["member", "unsure"]


def test_someone_who_was_unsure_may_leave_with_a_name(household, view):
    events = events_of(household, [view("s2", flaw="it is masked")] * 40 + [view("s2")] * 5)
    assert story(events) == [("arrived", 1, None), ("left", 1, "s2")]


def test_a_face_that_cannot_be_judged_is_no_evidence(household, visitor):
    frames = film([visitor("s2", *stands(0, 4))], 4, rate=3)
    blurred = ((time, cv2.GaussianBlur(frame, (0, 0), 3.2)) for time, frame in frames)
    arrival, _ = household.watch(blurred)
    assert (arrival.status, arrival.score) == ("unsure", None)
    assert "too blurred" in arrival.reason


@pytest.mark.parametrize("other", ["s5", "s9"])
def test_two_who_cross_keep_their_names(household, visitor, other):
    rightwards = visitor("s2", (0, 60, 120, 90), (3, 340, 120, 90))
    leftwards = visitor(other, (0, 340, 120, 100), (3, 60, 120, 100), (4, 60, 120, 100))
    events = list(household.watch(film([rightwards, leftwards], 4)))
    departures = {event.person: event.time for event in events if event.event == "left"}
    assert len(events) == 4
    assert departures == pytest.approx({"s2": 3, "s5" if other == "s5" else None: 3.9})


@pytest.mark.parametrize(("person", "name"), [("s2", "s2"), ("s9", None)])
def test_a_pillar_does_not_split_a_visit(household, visitor, person, name):
    walker = visitor(
        person, (0, 60, 120, 90), (1, 80, 120, 90), (3, 320, 120, 90), (4, 340, 120, 90)
    )
    assert story(household.watch(film([walker], 4, pillar=(140, 260)))) == one_visit(name)


def test_a_half_hidden_member_is_no_stranger(household, visitor):
    rough = cv2.resize(np.random.default_rng(0).integers(40, 220, (40, 9, 3), np.uint8), (60, 240))

    def frames():
        for time, frame in film([visitor("s5", *stands(0, 4))], 3.5, rate=6):
            if 1 <= time < 2.5:
                frame[:, 203:263] = rough
            yield time, frame

    assert story(household.watch(frames())) == one_visit("s5")


@pytest.mark.parametrize(("weakness", "names"), [("hidden", ["s2"]), (None, [None, "s2"])])
def test_a_clear_face_replaces_only_an_unclear_one(household, view, weakness, names):
    events = events_of(household, [view("s9", weakness=weakness)] * 12 + [view("s2")] * 6)
    assert [event.person for event in events if event.event == "left"] == names


def test_one_spoilt_view_does_not_start_a_second_visit(household, view):
    own, odd = view("s9"), view("s12")
    shares = [0] * 6 + [1] + [0.6] * 6
    mixed = [unit(each * odd.face.embedding + (1 - each) * own.face.embedding) for each in shares]
    views = [replace(own, face=replace(own.face, embedding=each)) for each in mixed]
    assert len(events_of(household, views)) == 2


def test_a_pause_of_the_callers_is_no_absence(household, orl):
    frames = [(time, orl["s2"][2]) for time in (0, 1, 2, 20, 21, 22)]
    assert story(household.watch(frames)) == one_visit("s2")


def test_a_stranger_who_takes_a_members_place_does_not_take_the_name(household, visitor):
    visitors = [visitor("s2", *stands(0, 0.95)), visitor("s9", *stands(1, 2))]
    arrivals = [event for event in household.watch(film(visitors, 2)) if event.event == "arrived"]
    assert [event.person for event in arrivals] == ["s2", None]
    assert 1 <= arrivals[1].time < 1.5


@pytest.mark.parametrize(("absence", "n_visits"), [(3, 2), (10, 1)])
def test_a_long_absence_ends_a_visit(household, visitor, absence, n_visits):
    visitors = [visitor("s2", *stands(0, 1)), visitor("s2", *stands(6, 7))]
    assert len(list(household.watch(film(visitors, 7, 5), absence=absence))) == 2 * n_visits


@pytest.mark.parametrize("limit", [{"region": (200, 20, 300, 300)}, {"min_face": 100}])
def test_a_region_or_a_least_size_leaves_a_face_out(household, visitor, limit):
    visitors = [visitor("s2", *stands(0, 1, 80, 75)), visitor("s5", *stands(0, 1, 300, 125))]
    assert len(list(household.watch(film(visitors, 0.5)))) == 4
    assert story(household.watch(film(visitors, 0.5), **limit)) == one_visit("s5")


def test_a_still_scene_runs_no_network(household, visitor, monkeypatch):
    _, frame = next(film([visitor("s2", *stands(0, 1))], 1))
    rng = np.random.default_rng(0)

    def frames():
        yield frame
        monkeypatch.delattr(pipeline, "embed")
        monkeypatch.delattr(follower, "measure")
        monkeypatch.delattr(follower, "find_faces")
        yield from (frame + rng.integers(0, 3, frame.shape, np.uint8) for _ in range(50))

    assert story(household.watch(frames())) == one_visit("s2")


def test_a_visit_has_few_tries_whose_rates_sum_to_the_models(household, visitor, monkeypatch):
    shares, real = [], Matcher.match_track
    monkeypatch.setattr(
        Matcher, "match_track", lambda *given: shares.append(given[-1]) or real(*given)
    )
    _, frame = next(film([visitor("s9", *stands(0, 1))], 1))
    assert story(household.watch([frame] * 300, frame_rate=10)) == one_visit(None)
    assert len(shares) == 5
    assert sum(shares) == pytest.approx(1)


def test_a_visit_keeps_few_looks_and_scores_their_mean(household, visitor):
    model, observer = household.model, Observer()
    frames = list(film([visitor("s9", *stands(0, 2))], 2))
    looks = [observer.observe(model, *timed)[0] for timed in frames]
    visit = Visit(looks[0])
    for look in looks:
        visit.add(look)
    assert len(visit.best) == N_BEST
    qualities = sorted((look.quality for look in looks if look.is_fresh), reverse=True)
    assert [look.quality for look in visit.best] == qualities[:N_BEST] != qualities
    household.forget("s5")
    singly = household.identify([look.face for look in visit.best])
    arrival, _ = household.watch(frames)
    assert arrival.score == pytest.approx(np.mean([each.score for each in singly]), abs=1e-5)


def test_a_stranger_who_is_enrolled_meanwhile_leaves_with_a_name(household_file, visitor, orl):
    retrained = Recognizer.train(orl["s9"][:2], "s9", recipe="spots")
    frames = film([visitor("s9", *stands(0, 9))], 9, rate=2)
    events = Recognizer.load(household_file).watch(frames, follow=household_file)
    assert next(events).person is None
    retrained.save(household_file, overwrite=True)
    assert story(events) == [("left", 1, "s9")]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda household: household.forget("s2"), None),
        (lambda household: household.rename("s2", "new"), "new"),
        (lambda household: [household.forget("s2"), household.rename("s5", "s2")], None),
        (lambda household: household.forget("s5"), "s2"),
    ],
)
def test_a_visitor_leaves_under_the_name_that_they_have_then(household, orl, change, name):
    events = household.watch([orl["s2"][2]] * 20)
    assert next(events).person == "s2"
    change(household)
    assert story(events) == [("left", 1, name)]


def test_frames_may_be_grey_and_change_size(household, orl):
    photo = orl["s2"][2]
    frames = [photo] * 10 + [np.dstack([np.pad(photo, 30)] * 3)] * 10
    assert story(household.watch(frames)) == one_visit("s2")


@pytest.mark.parametrize(
    ("frames", "options", "message"),
    [
        (np.zeros((50, 50, 3)), {}, "not a sequence of frames"),
        ([(1, np.zeros((9, 9))), (0, np.zeros((9, 9)))], {}, "never go back"),
        ([None], {}, "is None"),
        ([], {"frame_rate": 0}, "frame rate"),
        ([], {"absence": float("nan")}, "absence"),
        ([], {"region": (0, 0, 0, 5)}, "no rectangle"),
        ([np.zeros((9, 9))], {"region": (20, 0, 5, 5)}, "outside the frame"),
        ("missing.mp4", {}, "does not exist"),
    ],
)
def test_bad_input_is_refused(household, frames, options, message):
    with pytest.raises(FacesieveError, match=message):
        list(household.watch(frames, **options))


def test_a_model_of_ready_made_crops_is_refused(orl):
    with pytest.raises(FacesieveError, match="--align detect"):
        Recognizer.train(orl["s2"][0], "s2", align="none").watch([])
