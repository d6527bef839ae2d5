from dataclasses import replace
from datetime import date
from itertools import pairwise

import cv2
import numpy as np
import pytest

from helpers.hand_turned import hand_turned, minutes
from helpers.stations import JULY_NOON
from leafstation.records.frames import Photo
from leafstation.watch.aim import Aim

HOUR_S = 3600


@pytest.fixture(scope="module")
def views(noon):
    """The station's own view, and an unrelated one."""
    own = noon.capture.photo.pixels
    return own, np.ascontiguousarray(own[::-1, ::-1])


def watched(aim, pixels, hours, has_polygons=True, shows_leaves=True):
    for hour in hours:
        if 5 <= hour % 24 <= 19:
            aim.observe(pixels, hour * HOUR_S, has_polygons, shows_leaves)
    return aim.moved


@pytest.fixture
def aim(views):
    aim = Aim()
    watched(aim, views[0], [9])
    return aim


def test_a_view_that_stays_strange_for_over_a_day_has_moved_until_the_old_one_returns(aim, views):
    own, other = views
    assert not watched(aim, other, range(10, 35))
    assert watched(aim, other, range(35, 37))
    assert watched(aim, other, range(500, 510))
    assert not watched(aim, own, [512])


def test_a_light_that_comes_back_each_day_is_enough(aim, views):
    own, other = views
    for day in range(5):
        assert not watched(aim, other, range(24 * day + 10, 24 * day + 33))
        watched(aim, own, [24 * day + 33])


def test_snow_and_bare_trees_do_not_count_and_the_view_after_them_is_adopted(aim, views):
    _, other = views
    snowy = other.copy()
    snowy[200:] = 235
    assert not watched(aim, snowy, range(10, 100))
    assert not watched(aim, other, range(100, 200), shows_leaves=False)
    assert not watched(aim, other, range(200, 300))


def test_without_polygons_any_view_will_do(aim, views):
    assert not watched(aim, views[1], range(10, 100), has_polygons=False)


def test_the_station_counts_by_capture_time_across_restarts(tmp_path, views):
    def turned(capture):
        return replace(capture, photo=Photo.of(views[1]))

    with hand_turned(tmp_path) as station:
        station.turn()
    states = []
    for hours in (2, 20, 26, 30):
        with hand_turned(tmp_path) as station:
            states.append(station.turn(JULY_NOON + minutes(60 * hours), turned).alignment)
            station.daemon.run(cycles=0)  # It saves as it stops.
    assert [state == "moved" for state in states] == [False, False, False, True]


def is_recognised(before, after):
    aim = Aim()
    watched(aim, before, [12])
    watched(aim, after, [36])
    return not aim.captures_unrecognised


def test_real_fixed_cameras_are_recognised_days_later_and_their_next_vines_are_not(data):
    paths = sorted((data / "train").glob("agrocam-vineyard*/**/*.jpg"), key=lambda path: path.name)
    photos = [(*path.name.split("_")[:2], cv2.imread(str(path))) for path in paths]
    days_later = [
        is_recognised(before, after)
        for (camera, day, before), (next_camera, next_day, after) in pairwise(photos)
        if camera == next_camera and (date.fromisoformat(next_day) - date.fromisoformat(day)).days <= 4
    ]
    along_the_row = [is_recognised(*np.array_split(pixels, 2, axis=1)) for _, _, pixels in photos]
    assert np.mean(days_later) > 0.9
    assert np.mean(along_the_row) < 0.05
