import time
from itertools import repeat

import numpy as np
import pytest

from helpers.processes import wait_for
from leafstation.cameras.base import CameraError, VideoFrame
from leafstation.cameras.burst import average_burst
from leafstation.cameras.thermal_stream import ThermalStream


def flat(celsius, shutter=False):
    return VideoFrame(np.full((4, 4), celsius, float), shutter)


def test_a_burst_starts_afresh_after_the_shutter_and_leaves_out_repeats_and_dead_pixels():
    video = [flat(20), flat(21), flat(41, shutter=True), flat(30), flat(30), flat(32)]
    video[-1].celsius[0, 0] = -273.15
    for frame in video:
        frame.celsius[0, 2] = -273.15
    np.testing.assert_array_equal(average_burst(video, 2).celsius[0, :3], [30, 31, np.nan])


def test_frozen_video_is_given_up(monkeypatch):
    monkeypatch.setattr("leafstation.cameras.burst.SPARE_S", 0)
    with pytest.raises(CameraError, match="frozen"):
        average_burst(repeat(flat(20)), 1)


@pytest.mark.parametrize("failing_step", ["open", "skip", "close"])
def test_draining_goes_on_after_any_exception(failing_step, monkeypatch):
    monkeypatch.setattr("leafstation.cameras.thermal_stream.FIRST_REOPEN_S", 0.01)
    drivers = []

    class Driver:
        def __init__(self):
            drivers.append(self)
            self.is_first = len(drivers) == 1
            self.skipped = 0
            if self.is_first and failing_step == "open":
                raise ValueError("Lepton not connected.")

        def skip(self):
            if self.is_first:
                raise IndexError
            self.skipped += 1
            time.sleep(0.01 if self.skipped < 3 else 3600)

        def close(self):
            if failing_step == "close":
                raise OSError

    ThermalStream(Driver, warm_up_s=0)
    wait_for(lambda: drivers and drivers[-1].skipped == 3, timeout_s=20)
    assert len(drivers) == 2
