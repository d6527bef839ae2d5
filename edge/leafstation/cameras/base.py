"""What cameras offer, and how they fail."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from leafstation.physics.radiometry import Radiometry
from leafstation.records.frames import Capture
from leafstation.support.arrays import Array

if TYPE_CHECKING:
    from leafstation.settings.config import StationConfig
    from leafstation.settings.site import Site


class CameraError(RuntimeError):
    """The cameras gave no usable frames this time."""


class BadFrameError(CameraError):
    """One frame is unusable. The next may be sound."""


class WarmingUpError(CameraError):
    def __init__(self, seconds_left: float) -> None:
        super().__init__(f"the thermal camera needs {seconds_left:.0f} s more to warm up")
        self.seconds_left = seconds_left


class Cameras(ABC):
    """A visible and a thermal camera together.

    The static and class methods are called in the station's own process. An instance lives in the camera worker.
    """

    is_simulated: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def opener(cls, config: StationConfig) -> Callable[[], Cameras]:
        """A function that is pickled, and called in the worker to make an instance.

        It should hold plain values: any table of the config would make the worker load pydantic, which takes 8 MiB.
        """

    @abstractmethod
    def capture(self) -> Capture: ...

    def photo(self) -> Array:
        """A photo alone, in BGR, for a bug report."""
        photo = self.capture().photo
        if not photo:
            raise CameraError("there is no photo")
        return photo.pixels

    def raw_thermal(self) -> Array:
        """A stack of thermal frames alone, for a bug report. Real cameras give them unchecked, as they were sent."""
        thermal = self.capture().thermal
        if not thermal:
            raise CameraError("there is no thermal frame")
        return thermal.celsius[np.newaxis]

    @staticmethod  # noqa: B027
    def check(config: StationConfig) -> None:
        """Raise InputError at the start for a mistake in the config that no retry could mend."""

    @staticmethod
    def complete_site(site: Site) -> Site:
        """Add what these cameras know of their own mounting. Real ones know nothing, and need a calibration file."""
        return site

    @staticmethod
    def is_day(config: StationConfig, now: datetime) -> bool:
        """Whether there is light to capture by."""
        from leafstation.physics.sun import clear_sky_w_m2, solar_hour

        place = config.station
        return clear_sky_w_m2(now.date(), solar_hour(now, place.longitude), place.latitude) > 0


@dataclass(frozen=True)
class VideoFrame:
    celsius: Array
    shutter: bool = False
    """The camera is correcting itself, or has only just done so."""
    radiometry: Radiometry = field(default_factory=Radiometry)


class ThermalDriver(Protocol):
    def skip(self) -> None:
        """Wait for the next frame and throw it away."""

    def read(self) -> VideoFrame:
        """The next frame as temperatures, or BadFrameError."""

    def read_raw(self) -> Array:
        """The next frame as the camera sent it, with any telemetry rows."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Shot:
    pixels: Array
    """BGR."""
    monotonic_s: float
    mode: str
    exposure_ev100: float | None = None


class VisibleDriver(Protocol):
    def start(self) -> None:
        """Stream, and return once the exposure has settled."""

    def shoot(self) -> Shot:
        """A frame exposed after this call began."""

    def stop(self) -> None: ...
