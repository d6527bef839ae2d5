"""The memory of a running station between captures, before and after its page is visited.

python benchmarks/memory.py

The Lepton and the webcam are faked at the wire, under their real drivers, which takes gcc.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import median

import cv2

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from processes import grid_of_trees, memory_mib

from fakes import devices
from fakes.shims import compile_shim
from helpers.broker import Mosquitto
from helpers.processes import direct, running
from helpers.stations import simulated, station_config, where_it_is_noon, write_config
from leafstation.cameras.usb_visible import DEFAULT_SIZE
from leafstation.equipment.control_client import ask_status
from leafstation.settings.calibration import Calibration
from leafstation.simulation.rig import HOMOGRAPHY, THERMAL_SIZE, VISIBLE_SIZE
from leafstation.support.geometry import rescaling

CAPTURES = 15
INTERVAL_S = 2
SETTLING_S = 0.4


def plug_in_cameras(folder: Path, stack: ExitStack) -> tuple[dict, dict]:
    """The config's tables and the environment for a calibrated station on the equator, where it is noon."""
    capture = simulated(station_config()).capture
    webcam = devices.webcam(folder, cv2.resize(capture.photo.pixels, DEFAULT_SIZE)).plug_in(0)
    lepton = devices.lepton(folder, lambda number: devices.lepton_frame(capture.thermal.celsius, number)).plug_in(2)
    stack.callback(webcam.unplug)
    stack.callback(lepton.unplug)
    (folder / "data").mkdir()
    homography = HOMOGRAPHY @ rescaling(DEFAULT_SIZE, VISIBLE_SIZE)
    calibration = Calibration.of(homography, DEFAULT_SIZE, THERMAL_SIZE, error_px=0)
    (folder / "data/calibration.json").write_text(calibration.model_dump_json())
    tables = {
        "station": where_it_is_noon(),
        "camera": {
            "visible": "v4l2",
            "thermal": "lepton",
            "warm_up_s": 0,
            "visible_device": str(webcam.link),
            "thermal_device": str(lepton.link),
        },
        "weather": {"source": "none"},
    }
    return tables, {"LD_PRELOAD": str(compile_shim("v4l2", folder)), "FAKE_VIDEO_DIR": str(folder)}


def between_captures_mib(pid: int, captures: Iterator[str]) -> float:
    figures = []
    for line in islice(captures, CAPTURES):
        assert "camera_fault" not in line
        time.sleep(SETTLING_S)
        figures.append(memory_mib(pid))
    return median(figures)


def measure(cameras: str, trees: int) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = Mosquitto(folder).start()
        stack.callback(broker.stop)
        tables, environment = ({"station": {}}, {}) if cameras == "simulated" else plug_in_cameras(folder, stack)
        tables["station"]["interval_s"] = INTERVAL_S
        regions = grid_of_trees(trees)
        config = write_config(folder, mqtt={"url": broker.url}, regions=regions, **tables)
        station = stack.enter_context(running("leafstation", "run", "--config", config, environment=environment))
        last_tree = regions[-1]["name"] if regions else "canopy"
        captures = (line for line in station.stderr if f" {last_tree}: " in line)
        before_mib = between_captures_mib(station.pid, captures)
        for path in ("", "overlay.jpg"):
            direct.open(ask_status(folder / "data")["page"] + path).read()
        after_mib = between_captures_mib(station.pid, captures)
    print(f"{cameras}, {trees} trees: {before_mib:.0f} MiB, and {after_mib:.0f} MiB after a visit", flush=True)


if __name__ == "__main__":
    for cameras in ("Lepton and webcam", "simulated"):
        for trees in (1, 64):
            measure(cameras, trees)
