import os
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from fakes.devices import WARM, lepton_frame
from helpers.stations import station_config
from leafstation.cameras.base import CameraError, Cameras
from leafstation.cameras.worker import CameraWorker
from leafstation.records.frames import Capture
from leafstation.simulation.cameras import SimulatedCameras


class FailsOnce(Cameras):
    """Cameras whose driver fails the first time, in the way that the name of the replay folder says."""

    def __init__(self, marker):
        self.marker = marker

    @classmethod
    def opener(cls, config):
        return partial(cls, config.camera.replay_dir)

    def capture(self):
        if self.marker.exists():
            return Capture(None, None, None, source="recovered")
        self.marker.touch()
        if self.marker.name == "hung":
            time.sleep(600)
        if self.marker.name == "crashed":
            os._exit(1)
        raise KeyError("ExposureTime")


@pytest.mark.parametrize("failure", ["hung", "crashed", "KeyError"])
def test_a_failing_driver_is_a_camera_error_and_the_next_capture_works(tmp_path, monkeypatch, failure):
    def monotonic():
        """The timeout passes as soon as the driver hangs."""
        return time.monotonic() + 30 * (tmp_path / "hung").exists()

    monkeypatch.setattr("leafstation.cameras.worker.time", SimpleNamespace(monotonic=monotonic))
    camera = {"visible": "replay", "thermal": "replay", "replay_dir": failure, "timeout_s": 30}
    with closing(CameraWorker(station_config(tmp_path, camera=camera), FailsOnce)) as worker:
        with pytest.raises(CameraError, match="hung for 30 s" if failure == "hung" else failure):
            worker.capture()
        assert worker.capture().source == "recovered"


def needless_libraries(worker):
    libraries = Path(f"/proc/{worker._running.process.pid}/maps").read_text()
    assert "/cv2/" in libraries
    return [name for name in ("pydantic_core", "onnxruntime", "/PIL/") if name in libraries]


def test_the_simulators_worker_loads_only_what_it_needs(tmp_path):
    with closing(CameraWorker(station_config(tmp_path), SimulatedCameras)) as worker:
        worker.capture()
        assert needless_libraries(worker) == []


def test_the_worker_of_real_cameras_loads_only_what_they_need(bench):
    bench.lepton(lambda number: lepton_frame(WARM, number))
    worker = bench.worker()
    worker.capture()
    assert needless_libraries(worker) == []
