"""A Raspberry Pi camera, through picamera2."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from leafstation.cameras.base import CameraError, Shot
from leafstation.cameras.exposure import wait_until_settled
from leafstation.settings.camera_limits import MAX_CAPTURE_PIXELS
from leafstation.support.arrays import Array, Size

if TYPE_CHECKING:
    from leafstation.settings.camera import Camera

FRAME_WITHIN_S = 10
MANUAL_FOCUS = 0
DEFAULT_FOCUS_M = 3.0
LUX_AT_EV0 = 2.5
"""An incident-light meter's constant at ISO 100."""


def _open_ribbon_camera() -> Any:
    """libcamera lists USB cameras too, the thermal one among them. With a loose ribbon, that one comes first."""
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # a module that was built for numpy 1 raises ValueError
        raise CameraError(f"picamera2 cannot be loaded ({error}); run deploy/install.sh") from None
    # Picamera2 takes a place in this list, which is not the entry's "Num".
    for place, camera in enumerate(Picamera2.global_camera_info()):
        if "/usb" not in camera["Id"]:
            return Picamera2(place)
    raise CameraError("no Pi camera found; check its ribbon, then switch the station off and on")


def _widest_mode(modes: list[dict[str, Any]]) -> Size:
    """Of the modes that see the whole sensor, the one nearest to the photo's size. picamera2's own choice may crop."""

    def seen_pixels(mode: dict[str, Any]) -> int:
        _left, _top, width, height = mode["crop_limits"]
        return width * height

    most_seen = max(map(seen_pixels, modes))
    sizes = [mode["size"] for mode in modes if seen_pixels(mode) == most_seen]
    width, height = min(sizes, key=lambda size: abs(math.prod(size) - MAX_CAPTURE_PIXELS))
    return width, height


def _photo_size(sensor_size: Size) -> Size:
    """The sensor's shape within the limit on pixels, with even sides."""
    shrink = min(1, math.sqrt(MAX_CAPTURE_PIXELS / math.prod(sensor_size)))
    width, height = (int(side * shrink) // 2 * 2 for side in sensor_size)
    return width, height


class PiCamera:
    """Configured once, since switching modes leaks memory, and streaming only around a capture."""

    def __init__(self, settings: Camera) -> None:
        self._settings = settings
        self._camera: Any = None
        self._mode = ""

    def start(self) -> None:
        with self._close_on_error():
            if not self._camera:
                self._camera = _open_ribbon_camera()
                self._configure()
            self._camera.start()
            wait_until_settled(self._exposure)

    def shoot(self) -> Shot:
        with self._close_on_error():
            request = self._camera.capture_request(wait=FRAME_WITHIN_S, flush=True)
            try:
                pixels = request.make_array("main")
                facts = request.get_metadata()
            finally:
                request.release()
        lux = facts.get("Lux", 0)
        return Shot(
            pixels,
            monotonic_s=facts["SensorTimestamp"] / 1e9,
            mode=f"{self._mode} crop {tuple(facts.get('ScalerCrop', ()))}",
            exposure_ev100=math.log2(lux / LUX_AT_EV0) if lux > 0 else None,
        )

    def stop(self) -> None:
        if self._camera:
            with self._close_on_error():
                self._camera.stop()

    def _configure(self) -> None:
        camera = self._camera
        sensor_size = self._settings.sensor_size or _widest_mode(camera.sensor_modes)
        self._mode = f"{camera.camera_properties['Model']} sensor {sensor_size}"
        controls = {}
        if "AfMode" in camera.camera_controls:
            focus_m = self._settings.focus_m or DEFAULT_FOCUS_M
            controls = {"AfMode": MANUAL_FOCUS, "LensPosition": 1 / focus_m}
            self._mode += f" focus {focus_m:g} m"
        # RGB888 is blue, green, red in memory.
        main = {"size": self._settings.size or _photo_size(sensor_size), "format": "RGB888"}
        camera.configure(
            camera.create_still_configuration(
                main, raw=None, sensor={"output_size": sensor_size}, controls=controls, buffer_count=2
            )
        )

    def _exposure(self) -> Array:
        facts = self._camera.capture_metadata(wait=FRAME_WITHIN_S)
        return np.array([facts["ExposureTime"] * facts["AnalogueGain"], *facts.get("ColourGains", ())])

    @contextmanager
    def _close_on_error(self) -> Iterator[None]:
        """After any failure the camera is closed, so that the next capture opens it afresh."""
        try:
            yield
        except CameraError:
            raise
        except Exception as error:
            camera = self._camera
            self._camera = None
            if camera:
                camera.cancel_all_and_flush()  # or closing waits for ever on the frame that never came
                camera.close()
            raise CameraError(f"the Pi camera failed ({str(error) or 'no frame came'}); check its ribbon") from None
