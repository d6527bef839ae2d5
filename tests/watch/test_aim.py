"""Following the view, on made-up moves and on real fixed cameras."""

from dataclasses import replace
from datetime import date

import cv2
import numpy as np
import pytest
from pytest import approx

from helpers.hand_turned import hand_turned, minutes
from helpers.stations import JULY_NOON
from leafstation.records.frames import Photo
from leafstation.support.arrays import size_of
from leafstation.watch.aim import Aim

HOUR_S = 3600
TREE = [(200, 100), (400, 100), (400, 300), (200, 300)]


@pytest.fixture(scope="module")
def views(noon):
    """The station's own view, and an unrelated one."""
    own = noon.capture.photo.pixels
    return own, np.ascontiguousarray(own[::-1, ::-1])


def watched(aim, pixels, hours, outline=TREE):
    for hour in hours:
        turn = aim.observe(pixels, size_of(pixels), [outline], hour * HOUR_S)
        if turn is not None and aim.needs_reframing(turn, size_of(pixels)):
            aim.reframe(turn, size_of(pixels))
    return aim


def tree_shift_px(aim):
    (carried,) = aim.carried.values()
    return np.mean(carried, axis=0) - np.mean(TREE, axis=0)


@pytest.fixture
def aim(views):
    return watched(Aim(), views[0], [9])


@pytest.mark.parametrize("shift_px", [(0, 0), (13, 0), (-25, 9), (50, -30)])
def test_outlines_follow_the_view_even_after_months_without_a_photo(aim, views, shift_px):
    watched(aim, np.roll(views[0], shift_px, axis=(1, 0)), [2000, 2001])
    assert tree_shift_px(aim) == approx(shift_px, abs=2)


def test_a_creep_too_slow_to_see_in_a_day_adds_up(aim, views):
    for day in range(1, 41):
        watched(aim, np.roll(views[0], day, axis=1), [24 * day])
    assert tree_shift_px(aim) == approx((40, 0), abs=4)


def test_another_steady_view_for_a_day_is_lost_until_the_old_one_returns(aim, views):
    own, other = views
    assert (watched(aim, other, [10, 20]).is_hidden, aim.is_lost) == (True, False)
    assert watched(aim, other, [34]).is_lost
    assert not watched(aim, own, [500]).is_lost


def test_drawing_again_accepts_the_new_view(aim, views):
    assert watched(aim, views[1], [10, 34]).is_lost
    assert not watched(aim, views[1], [35], outline=TREE[:3]).is_lost


def test_weeds_that_differ_each_day_and_snow_hide_the_view_but_are_no_move(aim, views):
    rng = np.random.default_rng(0)
    for day in range(1, 6):
        weeds = cv2.resize(rng.integers(0, 180, (60, 80, 3), np.uint8), size_of(views[0]))
        assert (watched(aim, weeds, [24 * day]).is_hidden, aim.is_lost) == (True, False)
    snowy = views[1].copy()
    snowy[200:] = 235
    assert not watched(aim, snowy, range(200, 300, 12)).is_lost
    assert not watched(aim, views[0], [400]).is_hidden


def test_the_station_counts_by_capture_time_across_restarts(tmp_path, views):
    def turned(capture):
        return replace(capture, photo=Photo.of(views[1]))

    with hand_turned(tmp_path) as station:
        station.turn()
    states = []
    for hours in (2, 20, 26):
        with hand_turned(tmp_path) as station:
            states.append(station.turn(JULY_NOON + minutes(60 * hours), turned).alignment)
            station.daemon.run(cycles=0)  # It saves as it stops.
    assert [state == "moved" for state in states] == [False, False, True]


def real_shifts(folder, first_date):
    """By date: how far the tree's outline has been carried, as a share of the width."""
    aim = Aim()
    shifts = {}
    for path in sorted(folder.glob("*.jpg")):
        if path.stem >= first_date:
            pixels = cv2.imread(str(path))
            watched(aim, pixels, [24 * date.fromisoformat(path.stem).toordinal()]).end_day()
            assert not aim.is_lost, path.stem
            shifts[path.stem] = tree_shift_px(aim) / pixels.shape[1]
    return shifts


def test_a_real_camera_that_stays_put_carries_nothing_away(data):
    shifts = real_shifts(data / "time-lapse/steady", "2024")
    assert len(shifts) > 100
    assert max(map(np.linalg.norm, shifts.values())) < 0.025


def test_a_real_cameras_moves_are_followed_and_its_weeds_are_not(data):
    shifts = real_shifts(data / "time-lapse/re-aimed", "2024-04-19")
    for before, after in (("2024-06-28", "2024-06-29"), ("2024-07-15", "2024-07-16")):
        assert np.linalg.norm(shifts[after] - shifts[before]) == approx(0.08, abs=0.02)
    assert np.linalg.norm(shifts["2024-06-04"] - shifts["2024-05-14"]) < 0.02
