"""The backup that a phone downloads, also when it is needed most."""

import shutil
import subprocess
import sys
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from helpers.keeper import KEEPING, STARTER, Keeper
from helpers.stations import stored, write_config
from helpers.stored_days import at, make_station, reading
from leafstation.backup.gathering import gather
from leafstation.backup.writing import backup_chunks
from leafstation.settings.config_file import ConfigFile
from leafstation.storage.store import Store
from leafstation.verdicts.chain import Outcome

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def download(config):
    keeper = Keeper(config)
    assert "Download a backup" in keeper.reads("/settings")
    response = keeper.client.get("/backup", query_string={"token": KEEPING})
    assert response.status_code == 200
    return response.data


def bulky_readings(count):
    return [reading(at(number / 60), source="x" * 2000) for number in range(count)]


@pytest.fixture
def restored(leafstation, tmp_path):
    """Puts a backup on a new card, and returns its readings."""

    def restored(content):
        (tmp_path / "downloaded").write_bytes(content)
        leafstation.ok("restore", tmp_path / "downloaded", "--config", tmp_path / "new/station.toml")
        with closing(Store(tmp_path / "new/data")) as store:
            assert store.connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return stored(tmp_path / "new")

    return restored


@pytest.mark.parametrize("state", ["running", "stopped"])
@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_card_that_takes_no_writes_gives_every_reading(restored, tmp_path, fault, state):
    probe = [*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "card", tmp_path]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("private disks cannot be made here")
    script = Path(__file__).with_name("on_a_failing_card.py")
    subprocess.run([*PRIVATE_MOUNTS, sys.executable, script, tmp_path, fault, state], check=True)
    assert len(restored((tmp_path / "station.backup").read_bytes())) == 500


@pytest.mark.parametrize(("sound", "broken"), [("[station]", "[station"), ("data_dir", "data_dri")])
def test_a_broken_config_gives_way_to_the_one_that_the_station_runs_on(restored, tmp_path, sound, broken):
    make_station(tmp_path, readings=[reading(at(12))])
    (tmp_path / "data").rename(tmp_path / "disk")
    config_file = ConfigFile(write_config(tmp_path, station={"data_dir": "disk"}))
    config_file.load()
    config_file.keep_copy()
    config_file.path.write_text(config_file.path.read_text().replace(sound, broken))
    assert len(restored(download(config_file.path))) == 1
    assert ConfigFile(tmp_path / "new/station.toml").load().station.id == "north-1"
    assert "its last good copy was taken" in gather(config_file.path).warnings[0]


def test_a_station_that_has_lost_its_settings_still_gives_its_readings(restored, tmp_path):
    make_station(tmp_path, readings=[reading(at(12))])
    (tmp_path / "station.toml").write_text(STARTER)
    assert len(restored(download(tmp_path / "station.toml"))) == 1


@pytest.mark.parametrize("is_log_held_back", [False, True])
def test_a_slow_download_is_whole_while_the_station_writes_on(restored, tmp_path, is_log_held_back):
    make_station(tmp_path, readings=bulky_readings(1000))
    with closing(Store(tmp_path / "data", create=True)) as station, closing(Store(tmp_path / "data")) as reader:
        if is_log_held_back:
            reader.connection.executescript("BEGIN; SELECT count(*) FROM days")
        station.add(Outcome(readings=bulky_readings(200)))
        chunks = []
        for chunk in backup_chunks(gather(write_config(tmp_path))):
            chunks.append(chunk)
            reader.connection.rollback()
            station.add(Outcome(readings=bulky_readings(20)))
            station.connection.execute("PRAGMA wal_checkpoint")
    readings = restored(b"".join(chunks))
    assert len(readings) >= 1200
    assert readings == stored(tmp_path)[: len(readings)]


def test_a_large_store_takes_little_memory(tmp_path):
    make_station(tmp_path, readings=bulky_readings(5000))
    found = gather(write_config(tmp_path))
    tracemalloc.start()
    assert sum(map(len, backup_chunks(found)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < (tmp_path / "data/readings.sqlite3").stat().st_size / 10
