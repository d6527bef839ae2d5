import json
import subprocess
from contextlib import closing

from pytest import approx

from helpers.files import save_pair
from helpers.processes import running
from helpers.stations import station_config, stored, write_config
from leafstation.station.daemon import Daemon
from leafstation.station.schedule import StopFlag

READINGS = "leafstation/north-1/readings"

REPLAY = {"visible": "replay", "thermal": "replay", "replay_dir": "pairs"}


def test_replay_turns_a_bad_file_into_a_reading_and_goes_on(noon, tmp_path):
    save_pair(noon.capture, tmp_path / "pairs", "b")
    (tmp_path / "pairs/a.jpg").write_bytes(b"broken")
    with closing(Daemon(station_config(tmp_path, camera=REPLAY, weather={"source": "none"}), StopFlag())) as daemon:
        daemon.run(3)
    bad, good, again = stored(tmp_path)
    assert bad["reasons"][0] == again["reasons"][0] == "camera_fault"
    assert good["canopy_temp_c"] == approx(noon.truth.canopy_temp_c, abs=0.6)
    assert (good["simulated"], good["air_temp_c"], good["source"]) == (False, None, str(tmp_path / "pairs/b.jpg"))


def test_real_pairs_reach_mosquitto_sub(data, mosquitto, tmp_path):
    config = write_config(
        tmp_path, camera={**REPLAY, "replay_dir": data / "pairs/bok-choy"}, mqtt={"url": mosquitto.start().url}
    )
    with running("leafstation", "run", "--config", config):
        command = f"mosquitto_sub -h 127.0.0.1 -p {mosquitto.port} -t {READINGS} -C 2 -W 90"
        readings = [json.loads(line) for line in subprocess.check_output(command.split()).splitlines()]
    assert sorted(reading["canopy_temp_c"] for reading in readings) == approx([31.1, 32.2], abs=0.4)


def test_a_second_station_on_one_folder_is_refused(tmp_path, leafstation):
    with closing(Daemon(station_config(tmp_path), StopFlag())):
        assert "another leafstation is running" in leafstation.error("run", "--config", write_config(tmp_path))
