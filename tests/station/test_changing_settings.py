"""A running station takes up its settings without a restart."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from helpers.keeper import STARTER
from helpers.processes import running, wait_for
from helpers.stations import station_config, stored, write_config
from leafstation.equipment.control_client import ask_status, borrow_capture
from leafstation.settings.choices import save_choices
from leafstation.station.capturing.sensors import Sensors
from leafstation.station.daemon import Daemon
from leafstation.station.lasting import Lasting
from leafstation.station.schedule import StopFlag

HARDWARE = {"camera": {"visible": "v4l2", "thermal": "lepton"}, "weather": {"source": "none"}}


def status_of(folder):
    return ask_status(folder / "data") or {}


def station_ids(folder):
    return list(dict.fromkeys(reading["station"] for reading in stored(folder)))


def test_an_edit_is_taken_up_at_once_a_broken_one_is_named_and_the_page_stays(tmp_path):
    slow = {"interval_s": 3600}
    with running("leafstation", "run", "--config", write_config(tmp_path, station=slow)) as station:
        page = wait_for(lambda: stored(tmp_path) and status_of(tmp_path).get("page"))
        config = write_config(tmp_path, station=slow | {"id": "south"})
        wait_for(lambda: station_ids(tmp_path) == ["north-1", "south"])

        config.write_text("[station")
        wait_for(lambda: "station.toml" in status_of(tmp_path).get("problems", {}))
        save_choices({"format": 1, "thermal": {"uncertainty_k": 1}}, tmp_path / "data")
        write_config(tmp_path, station=slow | {"id": "west"})
        wait_for(lambda: station_ids(tmp_path) == ["north-1", "south", "west"])
        assert wait_for(lambda: status_of(tmp_path).get("page")) == page
        assert (tmp_path / ".station.toml.last-good").stat().st_mode & 0o777 == 0o600
        station.terminate()
        assert station.wait(60) == 0


def test_a_new_station_waits_for_its_set_up_and_then_runs(leafstation, tmp_path):
    config = tmp_path / "station.toml"
    config.write_text(STARTER)
    assert "not set up yet" in leafstation.error("run", "--once", "--config", config)
    with running("leafstation", "run", "--config", config):
        wait_for((tmp_path / "data/keeper_token").exists)
        place = {"id": "new", "latitude": 38, "longitude": -1}
        save_choices(
            {"format": 1, "station": place, "camera": dict.fromkeys(["visible", "thermal"], "simulated")},
            tmp_path / "data",
        )
        wait_for(lambda: station_ids(tmp_path) == ["new"])
    assert (
        json.loads(leafstation.ok("export", "--config", config, "--format", "jsonl").splitlines()[0])["station"]
        == "new"
    )


def test_real_cameras_stay_warm_unless_their_own_settings_change():
    with closing(Lasting()) as lasting:
        worker = lasting.cameras_for(station_config(**HARDWARE))
        assert lasting.cameras_for(station_config(**HARDWARE, crop={"name": "olive"})) is worker
        assert (
            lasting.cameras_for(station_config(**HARDWARE | {"camera": HARDWARE["camera"] | {"frames": 4}}))
            is not worker
        )


def test_status_is_answered_while_frames_are_lent(tmp_path, monkeypatch):
    asked, may_answer = threading.Event(), threading.Event()
    monkeypatch.setattr(Sensors, "capture_on_request", lambda _: asked.set() or (may_answer.wait() and None))
    with closing(Daemon(station_config(tmp_path), StopFlag())), ThreadPoolExecutor() as pool:
        pool.submit(borrow_capture, tmp_path / "data", 60)
        asked.wait()
        try:
            assert "problems" in status_of(tmp_path)
        finally:
            may_answer.set()


def test_lent_frames_carry_the_plate_s_temperature(tmp_path):
    (tmp_path / "temperature").write_text("12345")
    with closing(Daemon(station_config(tmp_path, plate={"sensor": "temperature"}), StopFlag())):
        assert borrow_capture(tmp_path / "data", 90).plate_temp_c == 12.345
