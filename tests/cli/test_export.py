import csv
import io
import json
import subprocess
import sys
from datetime import date

import pytest

from helpers.stations import write_config
from helpers.stored_days import at, make_station, reading, summary

TREES = ["<i>añejo", "right"]


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    """Three days of two trees, with readings at the start, the middle and the end of each local day."""
    folder = tmp_path_factory.mktemp("station")
    days = [summary(0.5, days_ago, tree) for days_ago in (2, 1, 0) for tree in TREES]
    readings = [
        reading(at(hour, date.fromisoformat(day.date)), day.region, cwsi=0.125)
        for day in days
        for hour in (0, 12, 23.9)
    ]
    make_station(folder, days, readings)
    return write_config(folder, station={"timezone": "Europe/Madrid"})


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_export_by_days_and_region(leafstation, station):
    day = "2026-07-14"
    chosen = "export", "--config", station, "--from", day, "--to", day, "--region", "right", "--format", "jsonl"
    assert [(one["time"][:16], one["region"]) for one in lines(leafstation.ok(*chosen))] == [
        (time, "right") for time in ("2026-07-13T22:00", "2026-07-14T10:00", "2026-07-14T21:54")
    ]
    assert [one["date"] for one in lines(leafstation.ok(*chosen, "--daily"))] == [day]
    assert "did you mean 'right'" in leafstation.error("export", "--config", station, "--region", "rigth")
    assert "--from: '03/04/2026' is no date" in leafstation.error("export", "--config", station, "--from", "03/04/2026")


def test_export_for_a_spreadsheet_with_decimal_commas(leafstation, station):
    text = leafstation.ok("export", "--config", station, "--format", "excel-comma")
    row = next(csv.DictReader(io.StringIO(text), delimiter=";"))
    assert text.startswith("\ufeff")
    assert (row["region"], row["cwsi"], row["time_utc"]) == ("<i>añejo", "0,125", "2026-07-12 22:00:00")


def test_a_reader_that_has_gone_ends_the_export_quietly(leafstation, tmp_path, monkeypatch):
    """As `head` does. So little is written that it all waits in the buffer until the end."""
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    config = write_config(tmp_path)
    leafstation.ok("run", "--config", config, "--once")
    command = [sys.executable, "-m", "leafstation", "export", "--config", config, "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as export:
        export.stdout.close()
        assert export.stderr.read() == ""
