from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from helpers.stations import JULY_NOON, station_config, stored
from leafstation.measuring.measure import measure
from leafstation.station.capturing import reading_writer
from leafstation.storage.shared_store import SharedStore
from leafstation.verdicts.chain import Chain


@pytest.fixture(scope="module")
def reading(noon, segmenter):
    in_1970 = datetime.fromtimestamp(0, timezone.utc)
    undated = replace(noon.capture, solar_hour=None, time=in_1970, time_is_trusted=False)
    (reading,) = measure(undated, noon.truth.weather, noon.site, segmenter).readings
    return reading


@pytest.fixture
def shared_store(tmp_path):
    with closing(SharedStore(tmp_path / "data")) as shared_store:
        yield shared_store


def test_a_false_date_is_not_used_for_the_solar_check(reading):
    assert (reading.quality, reading.solar_hour, reading.checks_skipped) == ("good", None, ["solar_window"])


def test_held_readings_get_their_true_time_and_solar_check(
    reading, shared_store, noon, segmenter, tmp_path, monkeypatch
):
    clock = SimpleNamespace(trusted=lambda: False, since_boot=lambda: ("this", 3000.0))
    monkeypatch.setattr(
        reading_writer, "datetime", SimpleNamespace(now=lambda _zone: JULY_NOON - timedelta(minutes=50))
    )
    before = reading_writer.ReadingWriter(station_config(), shared_store, clock, Chain(noon.site, segmenter))
    for since_boot in (("earlier", 5.0), ("this", 0.0), ("this", 2700.0)):
        before.hold([reading], since_boot)
    before.flush()
    assert [(one["reasons"], one["quality"]) for one in stored(tmp_path)] == [(["clock_unverified"], "indicative")]

    clock.trusted = lambda: True
    reading_writer.ReadingWriter(station_config(), shared_store, clock, Chain(noon.site, segmenter)).flush()
    _, early, in_window = stored(tmp_path)
    assert (early["time"], early["reasons"], early["cwsi"]) == (
        "2026-07-15T10:30:00.000Z",
        ["outside_solar_window"],
        None,
    )
    assert (in_window["time"], in_window["quality"], in_window["checks_skipped"]) == (
        "2026-07-15T11:15:00.000Z",
        "good",
        [],
    )


def test_a_clock_that_stays_unknown_does_not_hold_readings_for_ever(reading, shared_store, noon, segmenter, tmp_path):
    clock = SimpleNamespace(trusted=lambda: False, since_boot=lambda: ("this", 4000.0))
    late = reading_writer.ReadingWriter(station_config(), shared_store, clock, Chain(noon.site, segmenter))
    late.hold([reading], ("this", 10.0))
    late.flush()
    assert stored(tmp_path)[0]["reasons"] == ["clock_unverified"]
