"""`fs_watch` reports each visit once, and spends nothing on what has not changed."""

import numpy as np
import pytest
from device import LEFT, NAMED, UNKNOWN, WATCH, Device, request

from facesieve import Recognizer, datasets
from facesieve.faces.align import resize
from facesieve.training.train import untrained

ADA, BEN, STRANGER = 2, 4, 6  # ORL's people


@pytest.fixture(scope="module")
def orl(downloads):
    return datasets.fetch_orl().images.reshape(40, 10, 112, 92)


@pytest.fixture(scope="module")
def watch(orl, program, tmp_path_factory):
    """The (frame's number, news, name) of frames that each hold (photo, x) pairs."""
    program("cc")
    recognizer = Recognizer(untrained("jets", budget=32))
    recognizer.enroll(orl[ADA, :5], "Ada")
    recognizer.enroll(orl[BEN, :5], "Ben")
    flags = ("-O3", "-fsanitize=bounds", "-fno-sanitize-recover")
    device = Device(recognizer, tmp_path_factory.mktemp("watch"), flags=flags, finder=True)

    def news(*frames, start=0, period=1000, noise=2):
        rng, asked = np.random.default_rng(0), []
        for number, placed in enumerate(frames):
            frame = np.full((240, 320), 70.0)
            for photo, x in placed:
                height, width = photo.shape
                frame[116 - height // 2 :, x:][:height, :width] = photo
            frame = rng.normal(frame, noise).clip(0, 255).astype(np.uint8)
            time = (start + number * period + 2**31) % 2**32 - 2**31
            asked.append(request(WATCH, frame, person=time))
        replies = device.ask(asked)
        names = [recognizer.people[each.closest] if each.known else None for each in replies]
        return list(zip(replies.number, replies.status, names, strict=True))

    news.device = device
    return news


def walking(person, count, first_x=20):
    return [[(person[shot % 5], first_x + 25 * shot)] for shot in range(count)]


@pytest.mark.parametrize("start", [0, 2**32 - 6500])
def test_a_member_is_named_once_and_then_leaves(watch, orl, start):
    frames = [[], *walking(orl[ADA], 4), *[[]] * 5]
    assert watch(*frames, start=start) == [(1, NAMED, "Ada"), (8, LEFT, "Ada")]


def test_a_stranger_is_reported_once_even_if_seen_once(watch, orl):
    assert watch(*walking(orl[STRANGER], 4)) == [(2, UNKNOWN, None)]
    glimpse = [*walking(orl[STRANGER], 1), [], [], []]
    assert watch(*glimpse, period=9000) == [(1, UNKNOWN, None), (2, LEFT, None)]


def test_a_moment_out_of_sight_is_the_same_visit_however_slow_the_chip(watch, orl):
    here, there = [(orl[ADA, 0], 10)], [(orl[ADA, 1], 220)]
    assert watch(here, [], there, there, period=9000) == [(0, NAMED, "Ada")]


def test_whoever_takes_a_members_place_does_not_take_the_name(watch, orl):
    frames = [[(orl[person, 0], 100)] for person in (ADA, BEN, *[STRANGER] * 4)]
    assert watch(*frames) == [
        (0, NAMED, "Ada"),
        (1, NAMED, "Ben"),
        (4, LEFT, "Ada"),
        (4, UNKNOWN, None),
        (5, LEFT, "Ben"),
    ]


def test_one_look_unlike_a_member_in_their_place_is_no_visit(watch, orl):
    frames = [[(orl[person, 0], 100)] for person in (ADA, STRANGER, *[ADA] * 4)]
    assert watch(*frames) == [(0, NAMED, "Ada")]


def test_a_stranger_beside_a_member_is_reported(watch, orl):
    frames = [[(orl[ADA, shot], 100), (orl[STRANGER, shot], 192)] for shot in range(4)]
    assert watch(*frames) == [(0, NAMED, "Ada"), (2, UNKNOWN, None)]


def test_a_face_that_backs_away_beyond_the_search_is_followed(watch, orl):
    heights = (112, 90, 75, 62, 52, 44, 40, 38, 40, 38, 40)
    photos = [resize(orl[ADA, 0], (height, height * 92 // 112)) for height in heights]
    frames = [[(photo, 160 - photo.shape[1] // 2)] for photo in photos]
    assert watch(*frames) == [(0, NAMED, "Ada")]
    assert watch(*frames[-4:]) == []


def test_one_who_keeps_still_stays_while_another_passes(watch, orl):
    frames = [[(orl[BEN, 0], 0), *passing] for passing in [[], *walking(orl[ADA], 4, 130)]]
    assert watch(*frames) == [(0, NAMED, "Ben"), (1, NAMED, "Ada")]


def test_a_frame_that_differs_by_noise_is_not_searched(watch, orl):
    assert watch(*[[(orl[ADA, 0], 100)]] * 6, noise=4) == [(0, NAMED, "Ada")]
    searched, *unchanged = watch.device.laps
    assert max(unchanged) < searched / 10
