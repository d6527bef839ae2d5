import random
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from helpers.hand_turned import hand_turned, minutes
from helpers.stations import JULY_NOON, station_config, stored
from leafstation.doctor.damaged_files import damaged_files
from leafstation.records.frames import Photo
from leafstation.support.errors import InputError
from leafstation.watch.memory import load_memory, save_memory

OF_RELEASE_0_1_0 = Path(__file__).parents[1] / "release/v0_1_0/data/drift.json"


def flipped(content, bit):
    damaged = bytearray(content)
    damaged[bit // 8] ^= 1 << bit % 8
    return bytes(damaged)


def test_no_flipped_bit_changes_what_the_watch_remembers(tmp_path):
    memory = load_memory(OF_RELEASE_0_1_0)
    path = tmp_path / "drift.json"
    save_memory(memory, path)
    content = path.read_bytes()
    for bit in random.Random(0).sample(range(8 * len(content)), 500):
        path.write_bytes(flipped(content, bit))
        with suppress(InputError):
            assert load_memory(path) == memory


def test_a_damaged_file_of_release_0_1_0_is_found_and_made_again(tmp_path):
    (tmp_path / "data").mkdir()
    path = Path(shutil.copy(OF_RELEASE_0_1_0, tmp_path / "data"))
    content = path.read_bytes()
    path.write_bytes(flipped(content, 8 * (content.index(b'"reference":"') + 40) + 7))
    (damaged,) = damaged_files(station_config(tmp_path))
    assert str(path) in damaged.problem
    with hand_turned(tmp_path) as station:
        assert station.turn().problems == []
    assert stored(tmp_path)[0]["quality"] == "good"
    assert damaged_files(station_config(tmp_path)) == []


def test_a_damaged_file_does_not_clear_a_station_that_was_turned_away(tmp_path):
    def turned(capture):
        return replace(capture, photo=Photo.of(np.ascontiguousarray(capture.photo.pixels[::-1, ::-1])))

    with hand_turned(tmp_path) as station:
        station.turn()
        station.turn(spoil=turned)
        assert station.turn(JULY_NOON + minutes(24 * 60), turned).alignment == "moved"
    (tmp_path / "data/drift.json").write_text("")
    with hand_turned(tmp_path) as station:
        assert station.turn(spoil=turned).alignment == "moved"
