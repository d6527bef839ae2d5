import json
import os
import zipfile
from contextlib import closing
from types import SimpleNamespace

import numpy as np
from pytest import approx

from helpers.hand_turned import DAWN, hand_turned, minutes
from helpers.stations import station_config, stored, write_config
from leafstation.station.daemon import Daemon
from leafstation.station.schedule import StopFlag
from leafstation.storage.archive import Archive


def test_the_archive_keeps_the_newest_within_its_budget(tmp_path, leafstation):
    with closing(Daemon(station_config(tmp_path, archive={"budget_mb": 0.5}), StopFlag())) as daemon:
        daemon.run(6)
    bundles, readings = sorted((tmp_path / "data/archive").iterdir()), stored(tmp_path)
    assert len(readings) == 6
    assert 0 < sum(path.stat().st_size for path in bundles) <= 500_000
    with zipfile.ZipFile(bundles[-1]) as bundle:
        bundle.extractall(tmp_path / "unpacked")
    facts = json.loads((tmp_path / "unpacked/capture.json").read_text())
    assert (facts["format"], facts["readings"]) == (1, {"canopy": readings[-1]["id"]})
    (again,) = leafstation.json("analyze", tmp_path / "unpacked")
    assert again["canopy_temp_c"] == approx(readings[-1]["canopy_temp_c"], abs=0.4)


def test_pictures_give_way_on_a_nearly_full_disk(tmp_path, monkeypatch):
    (tmp_path / "archive").mkdir()
    for number in (1, 2, 3):
        (tmp_path / f"archive/{number:08}.zip").write_bytes(b"x")
    monkeypatch.setattr(
        "shutil.disk_usage", lambda _: SimpleNamespace(free=10**9 if len(os.listdir(tmp_path / "archive")) < 2 else 0)
    )
    assert Archive(tmp_path, 10**9).make_room()
    assert os.listdir(tmp_path / "archive") == ["00000003.zip"]


def test_a_thinned_day_keeps_every_midday_picture_and_reprocesses_exactly(tmp_path, leafstation):
    for times in np.array_split([DAWN + minutes(20 * step) for step in range(39)], 3):
        with hand_turned(tmp_path) as station:
            for time in times:
                station.turn(time)
    config = write_config(tmp_path, station={"interval_s": 300}, simulator={"solar_hour": "clock"})
    readings = {reading["id"]: reading for reading in stored(tmp_path)}
    again = leafstation.json("reprocess", "--config", config)
    for reading in again:
        original = readings[reading["original_id"]]
        assert {**reading, "id": original["id"], "original_id": None, "source": None} == original

    hours = [reading["solar_hour"] for reading in readings.values()]
    kept = [reading["solar_hour"] for reading in again]
    assert [hour for hour in kept if 11 <= hour <= 15] == [hour for hour in hours if 11 <= hour <= 15]
    assert (kept[0], len(kept)) == (hours[0], 24)
    assert max(np.diff(kept)) < 1.01
    exported = leafstation.ok("export", "--config", config, "--daily")
    assert leafstation.ok("reprocess", "--config", config, "--daily") == exported


def test_an_archive_that_was_emptied_by_hand_counts_as_empty(tmp_path):
    (tmp_path / "archive").mkdir()
    (tmp_path / "archive/00000001.zip").write_bytes(b"x" * 900)
    archive = Archive(tmp_path, 1000)
    (tmp_path / "archive/00000001.zip").unlink()
    assert (archive.make_room(500), archive.used_bytes) == (True, 0)
