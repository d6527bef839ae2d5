"""The station, `reprocess` and `analyze --daily` share one chain, so they agree."""

import json
from dataclasses import replace
from datetime import date, timedelta

import cv2
import numpy as np
import pytest
from pytest import approx

from helpers.replayed_station import replay_pairs, write_pairs
from helpers.stations import JULY_NOON, stored, write_config
from leafstation.records.frames import Photo, ThermalFrame

DAYS = [(0.1, None), (0.9, None), (0.9, "dirty"), (0.1, None), (0.9, "moved")]
HOURS = (0, 0.2, 0.4, 0.6, 4)


def spoilt(capture):
    _, how = DAYS[(capture.time - JULY_NOON).days]
    photo, celsius = capture.photo.pixels.copy(), capture.thermal.celsius
    if how == "dirty":
        photo[:320, 320:] = cv2.GaussianBlur(photo[:320, 320:], (0, 0), 12)
    if how == "moved":
        photo, celsius = np.roll(photo, 52, axis=1), np.roll(celsius, 15, axis=1)
    return replace(capture, photo=Photo.of(photo), thermal=ThermalFrame(celsius))


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    folder = tmp_path_factory.mktemp("station")
    stresses = {
        JULY_NOON + timedelta(days=day, hours=hour): cwsi for day, (cwsi, _) in enumerate(DAYS) for hour in HOURS
    }
    write_pairs(folder, stresses, jpeg_quality=92, spoil=spoilt)
    return replay_pairs(folder)


def stored_days(leafstation, station):
    lines = leafstation.ok("export", "--config", station, "--daily", "--format", "jsonl").splitlines()
    return [json.loads(line) for line in lines]


def test_the_station_judged_each_day(leafstation, station):
    days = stored_days(leafstation, station)
    assert [day["alert"] for day in days] == [False, True, True, False, True]
    assert [day["cwsi"] for day in days] == approx([cwsi for cwsi, _ in DAYS], abs=0.1)
    assert all(day["final"] for day in days)


def test_with_unchanged_settings_it_gives_the_stored_readings_and_summaries(leafstation, station):
    before = stored(station.parent)
    originals = {reading["id"]: reading for reading in before}
    again = leafstation.json("reprocess", "--config", station)
    for reading in again:
        original = originals[reading["original_id"]]
        assert {**reading, "id": original["id"], "source": original["source"], "original_id": None} == original
    assert "lens_dirty" in {code for reading in again for code in reading["reasons"]}
    assert leafstation.json("reprocess", "--config", station, "--daily") == stored_days(leafstation, station)
    assert stored(station.parent) == before


def test_a_span_of_days_keeps_what_the_earlier_ones_taught(leafstation, station):
    span = "--from", date(2026, 7, 17), "--to", date(2026, 7, 18)
    assert (
        leafstation.json("reprocess", "--config", station, "--daily", *span) == stored_days(leafstation, station)[2:4]
    )
    assert leafstation.json("reprocess", "--config", station, "--to", date(2020, 1, 1)) == []


def test_other_settings_give_other_readings(leafstation, station, tmp_path):
    baseline = tmp_path / "b.json"
    baseline.write_text('{"format": 1, "baseline": {"lines": [{"intercept_k": 3.11, "slope_k_kpa": -1.97}]}}')
    first, *_ = leafstation.json("reprocess", "--config", station, "--baseline", baseline, "--to", date(2026, 7, 15))
    assert first["method"] == "energy-balance"
    assert first["cwsi"] > stored(station.parent)[0]["cwsi"] + 0.1


def test_analyze_daily_agrees_whatever_the_order_of_its_files(leafstation, station):
    photos = sorted((station.parent / "pairs").glob("*.jpg"), reverse=True)
    days = leafstation.json("analyze", *photos, "--config", station, "--daily")
    for day, original in zip(days, stored_days(leafstation, station), strict=True):
        assert (day["date"], day["state"]) == (original["date"], original["state"])
        assert day["cwsi"] == (original["cwsi"] and approx(original["cwsi"], abs=0.03))


def test_an_irrigation_is_recorded_and_checked(leafstation, tmp_path):
    config = write_config(tmp_path, station={"timezone": "Europe/Madrid"})
    assert "every tree" in leafstation.ok("irrigated", "--config", config, "--time", "2026-07-15T06:30")
    leafstation.ok("run", "--config", config, "--once")
    assert stored_days(leafstation, config)[0]["irrigated"] == "2026-07-15T04:30:00.000Z"
    assert "did you mean 'canopy'" in leafstation.error("irrigated", "--config", config, "--region", "canopi")
    assert "in the future" in leafstation.error("irrigated", "--config", config, "--time", "2150-01-01T00:00")
    assert "is no date and time" in leafstation.error("irrigated", "--config", config, "--time", "yesterday")
