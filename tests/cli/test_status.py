import json
from datetime import datetime, timedelta, timezone

import pytest

from helpers.processes import running, wait_for
from helpers.stations import stored, write_config
from helpers.stored_days import SQUARE, TODAY, make_station, summary
from leafstation.report.language import ENGLISH


def test_status_shows_the_running_station_and_no_secret(leafstation, mosquitto, tmp_path):
    (tmp_path / "password").write_text("hunter2")
    config = write_config(
        tmp_path, simulator={"plate": False}, mqtt={"url": mosquitto.url, "username": "me", "password_file": "password"}
    )
    assert leafstation("status", "--config", config).exit_code == 3
    with running("leafstation", "run", "--config", config) as daemon:
        wait_for(lambda: len(stored(tmp_path)) > 2)
        text, (live,) = leafstation.ok("status", "--config", config), leafstation.json("status", "--config", config)
        daemon.terminate()
        log = daemon.stderr.read()
    assert live["health"]["backlog"] >= 1
    assert all(part in text for part in ("north-1 is running", "CWSI", "Connection refused", "alerts are off"))
    assert "hunter2" not in text + json.dumps(live) + log


def test_status_leads_with_the_verdict_and_lets_it_expire(leafstation, tmp_path):
    today = datetime.now(timezone.utc).date()
    ages = {"fresh": 1, "stale": 9}
    regions = [{"name": name, "polygon": SQUARE} for name in ages]
    days = [summary(0.8, (TODAY - today).days + age, name) for name, age in ages.items()]
    make_station(tmp_path, days, trees=ages)
    config = write_config(tmp_path, station={"timezone": "UTC"}, regions=regions)
    text = leafstation("status", "--config", config).stdout
    assert "fresh: Stressed, 0.80 ± 0.10, yesterday" in text
    assert "stale: No verdict, 9 days ago" in text
    verdicts = json.loads(leafstation("status", "--config", config, "--json").stdout)["verdicts"]
    assert [(day["state"], day["alert"]) for day in verdicts] == [("stressed", True), ("unknown", None)]


@pytest.mark.parametrize("broken", ["station.toml", "data/calibration.json", "data/readings.sqlite3"])
def test_status_names_a_broken_file_and_shows_the_rest(leafstation, tmp_path, broken):
    config = write_config(tmp_path)
    leafstation.ok("run", "--once", "--config", config)
    (tmp_path / broken).write_text("{ torn" * 50)
    result = leafstation("status", "--config", config)
    assert result.exit_code == 3
    assert "north-1 is not running" in result.stdout
    assert broken in result.stdout
    assert ("Last reading" in result.stdout) == ("readings" not in broken)


@pytest.mark.parametrize("place", [{"timezone": "-08:00"}, {}], ids=["named zone", "zone by longitude"])
def test_an_irrigation_is_typed_and_shown_on_the_station_s_clock(leafstation, tmp_path, place):
    measured = datetime.now(timezone.utc).date() - timedelta(2)
    typed = measured + timedelta(1)
    make_station(tmp_path, [summary(0.8, (TODAY - measured).days)])
    config = write_config(tmp_path, station={"longitude": -120, **place})
    recorded = leafstation.ok("irrigated", "--config", config, "--time", f"{typed}T06:30")
    assert f"{typed} 06:30" in recorded
    assert f"Irrigated since: {ENGLISH.day(typed)}, 06:30." in leafstation("status", "--config", config).stdout
    assert leafstation.ok("irrigated", "--config", config).split()[-1] == recorded.split()[-1]
