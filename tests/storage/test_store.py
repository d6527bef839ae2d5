import sqlite3
from contextlib import closing

import pytest

from helpers.stations import stored, write_config


@pytest.mark.parametrize("damaged", ["header", "readings_by_time", "outbox"])
def test_a_corrupt_store_is_set_aside(leafstation, tmp_path, damaged):
    config, store = write_config(tmp_path), tmp_path / "data/readings.sqlite3"
    leafstation.ok("run", "--config", config, "--once")
    (first,) = stored(tmp_path)
    with closing(sqlite3.connect(store)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (damaged,)).fetchone() or (1,)
    with store.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
    leafstation.ok("run", "--config", config, "--once")
    assert len(list((tmp_path / "data").glob("corrupt-*/readings.sqlite3"))) == 1
    assert stored(tmp_path)[:-1] == [first]


def test_a_store_from_a_later_release_is_left_alone(leafstation, tmp_path):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data/readings.sqlite3")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer leafstation" in leafstation.error("run", "--config", write_config(tmp_path))
