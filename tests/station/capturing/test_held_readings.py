"""A station whose clock is not set, through the real daemon."""

import sqlite3
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from helpers.hand_turned import hand_turned, minutes
from helpers.stations import JULY_NOON, stored
from leafstation.equipment.clock import Clock
from leafstation.measuring.measure import measure
from leafstation.station.capturing import held_readings, reading_writer
from leafstation.storage.store import Store, open_store_to_read

IN_1970 = datetime.fromtimestamp(0, timezone.utc)
NOW = JULY_NOON - minutes(50)
AT_NOON = {"solar_hour": 12}


@pytest.fixture
def clock(monkeypatch):
    """The station's clock, which is not set until the test says so. It is then NOW."""
    clock = SimpleNamespace(is_set=False, boot_id="this", uptime_s=0.0)
    monkeypatch.setattr(Clock, "trusted", lambda _: clock.is_set)
    monkeypatch.setattr(Clock, "since_boot", lambda _: (clock.boot_id, clock.uptime_s))
    monkeypatch.setattr(held_readings, "datetime", SimpleNamespace(now=lambda _zone: NOW))
    return clock


def undated(capture):
    return replace(capture, solar_hour=None, time=IN_1970)


def capture_at(station, clock, uptime_s):
    clock.uptime_s = uptime_s
    station.turn(JULY_NOON + timedelta(seconds=uptime_s), undated)


def held_ids(folder):
    with open_store_to_read(folder / "data") as store:
        return [held.reading.id for held in store.held()]


def refuse(*_):
    raise sqlite3.OperationalError("database or disk is full")


def test_a_false_date_is_not_used_for_the_solar_check(noon, segmenter):
    capture = replace(undated(noon.capture), time_is_trusted=False)
    (reading,) = measure(capture, noon.truth.weather, noon.site, segmenter).readings
    assert (reading.quality, reading.solar_hour, reading.checks_skipped) == ("good", None, ["solar_window"])


def test_held_readings_get_their_true_time_and_solar_check(clock, tmp_path):
    clock.boot_id = "earlier"
    with hand_turned(tmp_path, simulator=AT_NOON) as station:
        capture_at(station, clock, 5)
    clock.boot_id = "this"
    with hand_turned(tmp_path, simulator=AT_NOON) as station:
        capture_at(station, clock, 0)
        capture_at(station, clock, 2700)
    assert [(one["reasons"], one["quality"]) for one in stored(tmp_path)] == [(["clock_unverified"], "indicative")]

    clock.is_set, clock.uptime_s = True, 3000
    with hand_turned(tmp_path, simulator=AT_NOON) as station:
        station.night()
    _, early, midday = stored(tmp_path)
    assert (early["time"], early["cwsi"]) == ("2026-07-15T10:30:00.000Z", None)
    assert early["reasons"] == ["outside_solar_window"]
    assert (midday["time"], midday["quality"], midday["checks_skipped"]) == ("2026-07-15T11:15:00.000Z", "good", [])


def test_a_clock_that_stays_unknown_does_not_hold_readings_for_ever(clock, tmp_path):
    with hand_turned(tmp_path, simulator=AT_NOON) as station:
        capture_at(station, clock, 10)
        assert stored(tmp_path) == []
        capture_at(station, clock, 4000)
    assert [one["reasons"] for one in stored(tmp_path)] == [["clock_unverified"]] * 2


@pytest.mark.parametrize("max_in_memory", [20_000, 3])
def test_held_readings_are_released_once_however_long_the_disk_refuses_them(
    clock, tmp_path, monkeypatch, max_in_memory
):
    monkeypatch.setattr(reading_writer, "MAX_IN_MEMORY", max_in_memory)
    with hand_turned(tmp_path, simulator=AT_NOON) as station:
        capture_at(station, clock, 0)
        capture_at(station, clock, 300)
        held = held_ids(tmp_path)
        clock.is_set = True
        with monkeypatch.context() as full_disk:
            full_disk.setattr(Store, "add", refuse)
            for step in range(3):
                health = station.turn(NOW + timedelta(seconds=step + 1))
        assert health.readings_in_memory == min(5, max_in_memory)
        station.night()
        station.night()
    ids = [one["id"] for one in stored(tmp_path)]
    assert (ids[:2], len(ids), len(set(ids))) == (held, health.readings_in_memory, health.readings_in_memory)
    assert held_ids(tmp_path) == []


def test_the_cameras_stay_on_until_a_trusted_clock_says_that_it_is_night(clock, tmp_path):
    with hand_turned(tmp_path, simulator=AT_NOON) as station:
        assert station.turn(JULY_NOON, undated, is_day=False).cameras == "ok"
        assert len(held_ids(tmp_path)) == 1
        clock.is_set = True
        assert station.turn(JULY_NOON, is_day=False).cameras == "off"
    assert len(stored(tmp_path)) == 1
