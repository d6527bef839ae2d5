"""Find a camera's device file by its name."""

from glob import glob
from pathlib import Path

from leafstation.cameras.base import CameraError

LEPTON_PATTERN = "/dev/v4l/by-id/*PureThermal*-index0"
BOSON_PATTERN = "/dev/v4l/by-id/*Boson*-index0"
USB_CAMERA_PATTERN = "/dev/v4l/by-id/*-index0"
THERMAL_NAMES = ("PureThermal", "Boson")


def find_device(pattern: str, what: str, key: str, but_not: tuple[str, ...] = ()) -> Path:
    """The one device that matches. Call it at every opening, because a device gets a new number when USB reconnects.

    `what` and `key`, its setting under [camera], are for the error. Names with a word of `but_not` are passed over.
    """
    links = [Path(name) for name in sorted(glob(pattern))]
    found = [link for link in links if link.exists() and not any(word in link.name for word in but_not)]
    if not found:
        raise CameraError(f"no {what} at {pattern}; check its cable, then switch the station off and on")
    if len(found) > 1:
        raise CameraError(f"more than one {what}; set camera.{key} to one of {', '.join(map(str, found))}")
    return found[0].resolve()
