"""A real visible and a real thermal camera, taken together."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timezone
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, cast

from leafstation.cameras.base import CameraError, Cameras, Shot, VisibleDriver
from leafstation.cameras.burst import average_burst
from leafstation.cameras.thermal_stream import ThermalStream
from leafstation.records.frames import Capture, Photo
from leafstation.support.arrays import Array
from leafstation.support.imports import load

if TYPE_CHECKING:
    from leafstation.settings.camera import Camera
    from leafstation.settings.config import StationConfig


class HardwareCameras(Cameras):
    def __init__(self, settings: Camera) -> None:
        self._settings = settings
        self._visible: VisibleDriver = load(settings.visible_driver)(settings)
        self._thermal = ThermalStream(partial(load(settings.thermal_driver), settings), settings.warm_up_s)

    @classmethod
    def opener(cls, config: StationConfig) -> Callable[[], Cameras]:
        camera = config.camera
        values = SimpleNamespace(
            **camera.model_dump(), visible_driver=camera.visible_driver, thermal_driver=camera.thermal_driver
        )
        return partial(cls, cast("Camera", values))

    def capture(self) -> Capture:
        # The shutter can make a burst begin again, and only the last beginning counts.
        beginnings: list[tuple[float, Future[Shot]]] = []
        with self._visible_streaming(), ThreadPoolExecutor(1) as shooter:

            def take_photo() -> None:
                """The photo is taken in a thread, so that thermal frames do not queue up meanwhile."""
                beginnings.append((time.monotonic(), shooter.submit(self._visible.shoot)))

            with self._thermal.video() as video:
                thermal = average_burst(video, self._settings.frames, on_start=take_photo)
            ended_s = time.monotonic()
            taken = datetime.now(timezone.utc)
            began_s, pending_shot = beginnings[-1]
            shot = pending_shot.result()
        skew_s = max(began_s - shot.monotonic_s, shot.monotonic_s - ended_s)
        if skew_s > self._settings.max_skew_s:
            raise CameraError(f"the photo and the thermal frames were {skew_s:.1f} s apart; one camera is lagging")
        mode = f"{shot.mode} with {self._settings.thermal}"
        return Capture(Photo.of(shot.pixels), thermal, taken, exposure_ev100=shot.exposure_ev100, camera_mode=mode)

    def photo(self) -> Array:
        with self._visible_streaming():
            return self._visible.shoot().pixels

    def raw_thermal(self) -> Array:
        return self._thermal.raw_burst()

    @contextmanager
    def _visible_streaming(self) -> Iterator[None]:
        try:
            self._visible.start()
            yield
        finally:
            self._visible.stop()
