"""A fake USB bus for the camera worker."""

import tempfile
from contextlib import closing
from pathlib import Path

from fakes import devices
from helpers.stations import station_config
from leafstation.cameras.hardware import HardwareCameras
from leafstation.cameras.worker import CameraWorker


class Bench:
    """A USB bus with a webcam on it, which worker processes see in place of the kernel's."""

    def __init__(self, stack, photo):
        self._stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.webcam = self.attach(devices.webcam(self.folder, photo), 0)

    def attach(self, device, number=2):
        self._stack.callback(device.unplug)
        return device.plug_in(number)

    def lepton(self, frame, **options):
        return self.attach(devices.lepton(self.folder, frame, **options))

    def tables(self, **changes):
        camera = {
            "visible": "v4l2",
            "thermal": "lepton",
            "size": [640, 480],
            "warm_up_s": 0,
            "max_skew_s": 20,
            "visible_device": f"{self.folder}/*-index0",
            "thermal_device": f"{self.folder}/*PureThermal*",
        }
        return {"camera": camera | changes, "weather": {"source": "none"}}

    def worker(self, **changes):
        config = station_config(**self.tables(**changes))
        return self._stack.enter_context(closing(CameraWorker(config, HardwareCameras)))
