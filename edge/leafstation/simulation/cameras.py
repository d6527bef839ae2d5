"""Cameras that look at the simulated orchard.

The station and its camera worker both load this module, so each method imports what only its own side needs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime, timezone
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from leafstation.cameras.base import Cameras, VideoFrame
from leafstation.cameras.burst import average_burst
from leafstation.physics.radiometry import ZERO_C_IN_K
from leafstation.records.frames import Capture, Photo
from leafstation.simulation.climate import daylight
from leafstation.simulation.planting import Planting

if TYPE_CHECKING:
    from leafstation.settings.config import StationConfig
    from leafstation.settings.site import Site
    from leafstation.simulation.orchard import Truth

SHUTTER_EVERY_FRAMES = 40
SHUTTER_FRAMES = 4
HOUSING_C = 41


class SimulatedCameras(Cameras):
    is_simulated = True

    def __init__(self, planting: Planting) -> None:
        from leafstation.simulation.orchard import SimulatedOrchard

        self._frames_per_capture = planting.frames_per_capture
        self._frame_numbers = count()
        self.orchard = SimulatedOrchard(planting)

    @classmethod
    def opener(cls, config: StationConfig) -> Callable[[], SimulatedCameras]:
        from leafstation.simulation.configured import planting_of

        return partial(cls, planting_of(config))

    @staticmethod
    def complete_site(site: Site) -> Site:
        from leafstation.simulation.configured import with_rig

        return with_rig(site)

    @staticmethod
    def is_day(config: StationConfig, now: datetime) -> bool:
        from leafstation.simulation.configured import sun_of

        return daylight(sun_of(config).hour_at(now)) > 0

    def capture(self) -> Capture:
        now = datetime.now(timezone.utc)
        return self.capture_of(self.orchard.truth(now), now)

    def capture_of(self, truth: Truth, time: datetime) -> Capture:
        return Capture(
            Photo.of(self.orchard.photo(truth)),
            average_burst(self._video(truth), self._frames_per_capture),
            time,
            simulated=True,
            camera_mode="simulated",
            solar_hour=truth.solar_hour,
            plate_temp_c=truth.plate_temp_c + self.orchard.errors.plate_k,
        )

    def _video(self, truth: Truth) -> Iterator[VideoFrame]:
        for number in self._frame_numbers:
            celsius = self.orchard.thermal_centikelvin(truth) / 100 - ZERO_C_IN_K
            shutter = number % SHUTTER_EVERY_FRAMES < SHUTTER_FRAMES
            yield VideoFrame(np.full_like(celsius, HOUSING_C) if shutter else celsius, shutter)
