"""The Pi camera's driver on a stand-in, for what libcamera's virtual camera lacks: modes, focus, colour, exposure."""

import sys
import time

import numpy as np
import pytest
from pytest import approx

from fakes import picamera2
from fakes.devices import WARM
from helpers.stations import station_config
from leafstation.cameras.base import CameraError, VideoFrame
from leafstation.cameras.hardware import HardwareCameras
from leafstation.cameras.pi_camera import PiCamera

TABLES = {
    "camera": {"visible": "picamera2", "thermal": "lepton", "warm_up_s": 0, "max_skew_s": 20},
    "weather": {"source": "none"},
}


@pytest.fixture
def pi(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", picamera2)
    monkeypatch.setattr(picamera2.Picamera2, "opened", [])
    return picamera2.Picamera2


def test_the_pi_camera_is_fixed_settled_and_blue_first(pi):
    camera = PiCamera(station_config(**TABLES).camera)
    camera.start()
    shot = camera.shoot()
    (device,) = pi.opened
    assert device.config["sensor"] == {"output_size": (2304, 1296)}
    assert device.config["controls"] == {"AfMode": 0, "LensPosition": 1 / 3}
    assert device.frames > 20
    assert shot.pixels[0, 0].tolist() == [200, 120, 40]
    assert shot.pixels[..., 0].size <= 2.1e6
    assert shot.mode == "imx708 sensor (2304, 1296) focus 3 m crop (0, 0, 4608, 2592)"
    assert shot.exposure_ev100 == approx(14, abs=0.01)


def test_frames_taken_apart_are_refused(pi, monkeypatch):
    class Thermal:
        def __init__(self, _settings):
            self._noise = np.random.default_rng(0)

        def skip(self):
            time.sleep(0.2)

        def read(self):
            return VideoFrame(WARM + self._noise.random())

    monkeypatch.setattr("leafstation.cameras.lepton.LeptonDriver", Thermal)
    cameras = HardwareCameras(station_config(**TABLES).camera)
    assert cameras.capture().camera_mode.endswith("with lepton")
    monkeypatch.setattr(pi, "lag_s", 60)
    with pytest.raises(CameraError, match="apart"):
        cameras.capture()
