import json
import os
import pty
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from helpers.hand_turned import HALVES, hand_turned, minutes
from helpers.processes import running, wait_for
from helpers.stations import JULY_NOON, station_config, stored, write_config
from leafstation.doctor.damaged_files import damaged_files
from leafstation.settings.site import CameraOffset
from leafstation.simulation.configured import rig_calibration
from leafstation.storage.store import open_store_to_read
from leafstation.vision.segmenter import shipped_model_path

SOUND = {
    "calibration.json": rig_calibration().model_dump_json(),
    "regions.json": json.dumps({"format": 1, "visible_size": [640, 480], "regions": HALVES}),
    "camera_offset.json": CameraOffset(format=1, offset_k=1, uncertainty_k=1, date=date(2026, 7, 1)).model_dump_json(),
    "baseline.json": '{"format": 1, "baseline": {"lines": [{"intercept_k": 3.11, "slope_k_kpa": -1.97}]}}',
}
DAMAGE = [b"", b"\0" * 4096, b"[" * 100_000, b'{"format": 1']


def calibrated(folder):
    (folder / "data").mkdir()
    for name, content in SOUND.items():
        (folder / "data" / name).write_text(content)
    return folder / "data"


def health_of(mosquitto):
    return json.loads(mosquitto.retained("leafstation/north-1/health"))


def test_each_damaged_file_is_named_while_its_last_good_copy_serves(tmp_path):
    data = calibrated(tmp_path)
    with hand_turned(tmp_path) as station:
        assert station.turn().problems == []
    for name, damage in zip(SOUND, DAMAGE, strict=True):
        (data / name).write_bytes(damage)
    problems = [file.problem for file in damaged_files(station_config(tmp_path))]
    assert len(problems) == len(SOUND) and all(name in " ".join(problems) for name in SOUND)
    with hand_turned(tmp_path) as station:
        assert station.turn().problems == station.night().problems == sorted(SOUND)
        for name, content in SOUND.items():
            (data / name).write_text(content)
        assert station.night().problems == []
    before, _, after, _ = stored(tmp_path)
    assert (after["region"], after["method"], after["cwsi"]) == (
        "left",
        "energy-balance",
        pytest.approx(before["cwsi"]),
    )


@pytest.mark.parametrize("name", SOUND)
def test_without_a_copy_nothing_is_measured_until_the_file_is_mended(tmp_path, name):
    data = calibrated(tmp_path)
    with hand_turned(tmp_path) as station:
        station.turn()
    shutil.rmtree(data / "last_good")
    (data / name).write_text("")
    with hand_turned(tmp_path) as station:
        health = station.turn(JULY_NOON + minutes(5))
        assert (health.problems, health.no_verdict[0]) == (sorted([name, "settings"]), "damaged_settings")
        (data / name).write_text(SOUND[name])
        assert station.turn(JULY_NOON + minutes(10)).problems == []
    readings = stored(tmp_path)
    assert [(one["region"], one["canopy_temp_c"], one["reasons"]) for one in readings[2:4]] == [
        ("left", None, ["damaged_settings"]),
        ("right", None, ["damaged_settings"]),
    ]
    assert readings[4]["cwsi"] == pytest.approx(readings[0]["cwsi"], abs=0.1)
    assert len(list((data / "archive").iterdir())) == 3
    with open_store_to_read(data) as store:
        assert [day.readings for day in store.latest_days()] == [2, 2]


def test_vanished_outlines_are_damage_but_a_deleted_baseline_is_undone(tmp_path):
    data = calibrated(tmp_path)
    with hand_turned(tmp_path) as station:
        station.turn()
        (data / "regions.json").unlink()
        (data / "baseline.json").unlink()
        assert station.turn().problems == ["regions.json"]
    assert (stored(tmp_path)[-1]["region"], stored(tmp_path)[-1]["baseline"]) == ("right", "published")


def test_a_damaged_model_is_never_replaced_by_the_shipped_one(tmp_path):
    (tmp_path / "own.onnx").write_bytes(b"")
    with hand_turned(tmp_path, model={"path": "own.onnx"}) as station:
        assert station.turn().problems == ["own.onnx", "settings"]
        shutil.copy(shipped_model_path(), tmp_path / "own.onnx")
        assert station.turn().model.startswith("own-")
    assert [one["reasons"] for one in stored(tmp_path)] == [["damaged_settings"], []]


def test_a_service_runs_on_the_last_good_config_and_takes_up_the_mended_one(mosquitto, leafstation, tmp_path):
    config = write_config(tmp_path, mqtt={"url": mosquitto.url})
    leafstation.ok("run", "--once", "--config", config)
    sound = config.read_text()
    config.write_text(sound.replace("name =", "nmae ="))
    mosquitto.start()
    with mosquitto.subscribed("leafstation/+/readings") as sent, running("leafstation", "run", "--config", config):
        assert json.loads(wait_for(lambda: sent)[0].payload) == stored(tmp_path)[0]
        assert health_of(mosquitto)["problems"] == ["station.toml"]
        config.write_text(sound.replace("almond", "pistachio"))
        wait_for(lambda: stored(tmp_path)[-1]["crop"] == "pistachio")
        wait_for(lambda: "station.toml" not in health_of(mosquitto)["problems"])


@pytest.mark.parametrize("edit", ["vanished", "empty", "mistyped path"])
def test_other_ways_to_break_a_config(mosquitto, leafstation, tmp_path, edit):
    config = write_config(tmp_path, mqtt={"url": mosquitto.start().url})
    leafstation.ok("run", "--once", "--config", config)
    config.write_text("" if edit == "empty" else config.read_text() + '\npassword_file = "pasword"')
    if edit == "vanished":
        config.unlink()
    leafstation.ok("run", "--once", "--config", config)
    assert health_of(mosquitto)["problems"] == ["station.toml"]
    assert stored(tmp_path)[-1]["quality"] == "good"


def test_at_a_terminal_a_bad_config_is_a_plain_error(leafstation, tmp_path):
    config = write_config(tmp_path)
    leafstation.ok("run", "--once", "--config", config)
    config.write_text(config.read_text().replace("name =", "nmae ="))
    screen, terminal = pty.openpty()
    command = [Path(sys.executable).with_name("leafstation"), "run", "--config", config]
    assert subprocess.run(command, stderr=terminal, timeout=90, check=False).returncode == 1
    assert b"crop.nmae: unknown key" in os.read(screen, 999)
    os.close(screen)
    os.close(terminal)


def test_a_damaged_password_file_stops_only_the_sending(mosquitto, tmp_path):
    (tmp_path / "password").write_bytes(b"\xff\xfe\xff")
    broker = {"url": mosquitto.start().url, "username": "north", "password_file": "password"}
    with hand_turned(tmp_path, mqtt=broker) as station:
        assert station.turn().problems == ["broker login"]
        (tmp_path / "password").write_text("secret")
        station.turn()
        assert health_of(mosquitto)["problems"] == []
    assert len(stored(tmp_path)) == 2


def test_leftovers_of_unfinished_writes_are_removed(tmp_path):
    (tmp_path / "data/archive").mkdir(parents=True)
    for name in (".0f3a.partial", ".drift.json.partial", "archive/.partial", "archive/.77c1.partial"):
        (tmp_path / "data" / name).write_bytes(b"half")
    with hand_turned(tmp_path):
        assert list((tmp_path / "data").rglob(".*")) == []


def test_the_whole_data_folder_may_vanish(tmp_path):
    with hand_turned(tmp_path) as station:
        station.turn()
        shutil.rmtree(tmp_path / "data")
        station.turn()
        assert station.turn().problems == ["stored data"]
        assert (tmp_path / "data/station.sock").is_socket()
    assert len(stored(tmp_path)) == 3
