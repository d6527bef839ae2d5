import math
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from importlib.metadata import version

import numpy as np
import pytest

from helpers.hand_turned import hand_turned, minutes
from helpers.stations import JULY_NOON, stored
from leafstation.equipment.clock import Clock
from leafstation.records.frames import Photo
from leafstation.records.reasons import Reason
from leafstation.storage.disk_space import disk_warning
from leafstation.storage.store import Store, open_store_to_read
from leafstation.storage.stored_record import StoredRecord
from leafstation.verdicts import chain

DUSK = JULY_NOON + timedelta(hours=7, minutes=30)
LOGGER = {"source": "file", "path": "weather.csv"}


def covered(capture):
    thermal = replace(capture.thermal, celsius=np.random.default_rng(0).normal(30, 0.05, (120, 160)).astype("f4"))
    return replace(capture, photo=Photo.of(np.full((480, 640, 3), 120, np.uint8)), thermal=thermal)


def write_logger(folder, time, *more_rows, plate=""):
    rows = [f"{(time - minutes(back)).isoformat()},31,30,2,900,{plate}" for back in range(60, -1, -1)]
    header = "time,air_temp_c,humidity_pct,wind_m_s,irradiance_w_m2,plate_temp_c"
    (folder / "weather.csv").write_text("\n".join([header, *rows[:30], *more_rows, *rows[30:], ""]))


def test_health_says_what_measures_and_why_there_is_no_verdict(tmp_path, segmenter):
    now = datetime.now(timezone.utc)
    with hand_turned(tmp_path, simulator={"solar_hour": 12}) as station:
        health = station.turn(now)
        assert (health.version, health.model, health.method) == (
            version("leafstation"),
            segmenter.name,
            "energy-balance",
        )
        assert (health.problems, health.no_verdict) == ([], [])
        health = station.turn(now + timedelta(1), lambda capture: replace(capture, thermal=None))
        assert (health.problems, health.no_verdict) == (["camera"], ["camera_fault"])


def test_needs_and_misnamed_trees_are_told_before_any_reading(tmp_path):
    period = {"from": "07-01", "to": "07-31", "on_above": 0.8, "off_below": 0.6, "regions": ["canpy"]}
    with hand_turned(tmp_path, crop={"name": None}, alerts={"periods": [period]}) as station:
        health = station.night()
    assert (health.problems, health.no_verdict) == (["alert periods"], ["no_crop"])


def test_a_fault_is_named_through_dusk_night_and_restarts_until_it_is_mended(tmp_path):
    with hand_turned(tmp_path) as station:
        station.turn()
        assert station.turn(JULY_NOON + minutes(240), covered).problems == ["lens"]
        assert station.turn(DUSK).problems == ["lens"]
        assert stored(tmp_path)[-1]["reasons"][0] == "dark"
    with hand_turned(tmp_path) as station:
        assert station.night().problems == ["lens"]
        assert station.turn(JULY_NOON + timedelta(hours=20)).problems == []


def test_a_fault_that_shows_only_at_midday_is_named_by_the_summary(tmp_path):
    def hot_plate(capture):
        return replace(capture, plate_temp_c=capture.plate_temp_c + 14)

    with hand_turned(tmp_path) as station:
        for step in range(3):
            health = station.turn(JULY_NOON + minutes(5 * step), hot_plate)
        assert any("plate" in part for part in health.problems)
    with hand_turned(tmp_path) as station:
        assert station.night().problems == health.problems


def test_a_logger_that_runs_ahead_is_blamed(tmp_path):
    now = datetime.now(timezone.utc)
    write_logger(tmp_path, now + timedelta(hours=3))
    with hand_turned(tmp_path, weather=LOGGER, simulator={"solar_hour": 12}) as station:
        assert station.turn(now).problems == ["weather", Reason.LOGGER_CLOCK.part]
        assert stored(tmp_path)[0]["reasons"] == ["no_weather", "logger_clock"]
        write_logger(tmp_path, now, "2026-07-15T12:0\0\0\0")
        assert station.turn(now).problems == ["weather data"]


def test_the_plate_s_temperature_may_come_with_the_weather(tmp_path, noon):
    def without_thermometer(capture):
        return replace(capture, plate_temp_c=None)

    now = datetime.now(timezone.utc)
    with hand_turned(tmp_path, weather=LOGGER, simulator={"solar_hour": 12}) as station:
        write_logger(tmp_path, now)
        assert station.turn(now, without_thermometer).problems == ["plate"]
        write_logger(tmp_path, now, plate=round(noon.truth.plate_temp_c, 1))
        assert station.turn(now, without_thermometer).problems == []


def not_a_number(*arguments, measure=chain.measure):
    measurement = measure(*arguments)
    return replace(measurement, readings=[replace(one, cwsi=math.nan) for one in measurement.readings])


@pytest.mark.parametrize(
    ("owner", "name", "bug"), [(chain, "measure", None), (chain, "measure", not_a_number), (chain, "summarise", None)]
)
def test_a_software_error_has_its_own_reason_and_costs_no_history(tmp_path, monkeypatch, owner, name, bug):
    with hand_turned(tmp_path) as station:
        station.turn()
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, bug)
            health = station.turn(JULY_NOON + minutes(5))
        assert ("software" in health.problems, health.cameras) == (True, "ok")
        assert station.turn(JULY_NOON + minutes(10)).problems == []
    assert [one["reasons"] for one in stored(tmp_path)] == [[], ["software_error"], []]
    with open_store_to_read(tmp_path / "data") as store:
        assert store.latest_days()[0].readings >= 2


def test_a_clock_that_is_never_set_still_gives_daily_summaries(tmp_path, monkeypatch):
    monkeypatch.setattr(Clock, "trusted", lambda _: False)
    with hand_turned(tmp_path, station={"clock_wait_s": 0}, simulator={"solar_hour": 12, "cwsi": 0.9}) as station:
        for step in (0, 5, 10, 24 * 60):
            health = station.turn(JULY_NOON + minutes(step), lambda capture: replace(capture, solar_hour=None))
    assert (health.clock, health.problems) == ("unverified", ["clock"])
    with open_store_to_read(tmp_path / "data") as store:
        first, second = store.days("canopy")
    assert (first.final, first.readings, first.state) == (False, 3, "stressed")
    assert "clock_unverified" in first.reasons
    assert not second.final


def test_health_warns_months_before_the_card_fills():
    assert disk_warning(free_mb=1000, archive_bytes=0, trees=1, interval_s=300) is None
    assert "about 50 days" in disk_warning(free_mb=1000, archive_bytes=0, trees=64, interval_s=300)
    assert disk_warning(free_mb=1000, archive_bytes=2 * 10**9, trees=64, interval_s=300) is None
    assert "nearly full" in disk_warning(free_mb=150, archive_bytes=0, trees=1, interval_s=300)


def test_while_the_past_cannot_be_read_no_tree_is_cleared_and_no_day_becomes_final(tmp_path, monkeypatch):
    def refuse(*_):
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(StoredRecord, "events", refuse)
    with hand_turned(tmp_path, simulator={"solar_hour": "clock", "cwsi": 0.05}) as station:
        station.turn()
        station.night()
    assert len(stored(tmp_path)) == 1
    with closing(Store(tmp_path / "data")) as store:
        assert store.latest_days() == []
