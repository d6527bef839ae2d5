"""What a bug report says of the computer: its versions, its devices and its recent log."""

import json
import platform
import re
import subprocess
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timezone
from glob import glob
from importlib import metadata
from itertools import groupby
from pathlib import Path
from typing import Any

BOARD_FILES = ("/proc/device-tree/model", "/etc/rpi-issue", "/etc/nv_tegra_release")
PACKAGES = (
    "leafstation",
    "flirpy",
    "numpy",
    "onnxruntime",
    "opencv-python",
    "opencv-python-headless",
    "paho-mqtt",
    "picamera2",
    "pillow",
    "pydantic",
    "pyserial",
    "simplejpeg",
)
# A USB device's serial number is left out: a modem's can be its IMEI. A PureThermal's product name has its firmware.
DEVICE_FILES = {
    "/sys/bus/usb/devices/*": ("idVendor", "idProduct", "manufacturer", "product", "bcdDevice", "speed"),
    "/sys/class/video4linux/*": ("name",),
    "/sys/class/hwmon/*": ("name", "temp1_input", "humidity1_input", "in0_lcrit_alarm"),
    "/sys/bus/iio/devices/*": ("name", "in_temp_input", "in_humidityrelative_input"),
    "/sys/bus/w1/devices/*": ("temperature",),
}
LOG_DAYS = 14
LOG_ENTRIES = 500
HARDWARE_PATTERN = re.compile(r"usb|uvc|voltage|i2c|w1_|imx\d|ov5647|sht\dx|bm[ep]280|mmc|out of memory", re.IGNORECASE)

JournalEntry = dict[str, Any]


def _first_line(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip("\0\n ").partition("\n")[0]
    except OSError as error:
        return f"({error.strerror})"


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "kernel": f"{platform.release()} {platform.machine()}"}
    with suppress(OSError):
        found["system"] = platform.freedesktop_os_release()["PRETTY_NAME"]
    found |= {name: _first_line(Path(name)) for name in BOARD_FILES if Path(name).exists()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def devices() -> str:
    """A line for each device that the kernel knows."""
    lines = []
    for pattern, names in DEVICE_FILES.items():
        for folder in map(Path, sorted(glob(pattern))):
            facts = [f"{name}={_first_line(folder / name)}" for name in names if (folder / name).exists()]
            if facts:
                lines.append(f"{folder}: {', '.join(facts)}")
    return "\n".join(lines) or "The kernel lists no USB device, camera or sensor."


def station_log() -> str:
    """Readings are left out, since their number in a day tells its length, and so the latitude."""
    return _journal("--unit=leafstation.service", lambda entry: "READING_ID" not in entry)


def kernel_log() -> str:
    return _journal("_TRANSPORT=kernel", lambda entry: bool(HARDWARE_PATTERN.search(_message(entry))))


def _journal(match: str, is_wanted: Callable[[JournalEntry], bool]) -> str:
    """Entries carry their day and no time: the cameras start at sunrise, so its time would tell the longitude."""
    try:
        lines = (f"{_day(entry)} {_message(entry)}" for entry in _entries(match) if is_wanted(entry))
        newest = deque((line for line, _repeats in groupby(lines)), maxlen=LOG_ENTRIES)
    except FileNotFoundError:
        return "This system has no journalctl."
    return "\n".join(newest) or "The journal has nothing, or nothing that this user may read; try with sudo."


def _entries(match: str) -> Iterator[JournalEntry]:
    fields = "--output-fields=MESSAGE,READING_ID"
    command = ["journalctl", "--quiet", "--all", "--output=json", fields, f"--since=-{LOG_DAYS}days", match]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as journal:
        assert journal.stdout
        yield from map(json.loads, journal.stdout)


def _day(entry: JournalEntry) -> str:
    return datetime.fromtimestamp(int(entry["__REALTIME_TIMESTAMP"]) / 1e6, timezone.utc).date().isoformat()


def _message(entry: JournalEntry) -> str:
    """journalctl gives a message that is not printable text, such as libcamera's coloured lines, as a list of bytes."""
    message = entry.get("MESSAGE") or ""
    if isinstance(message, list):
        return re.sub(r"\x1b\[[\d;]*m", "", bytes(message).decode(errors="replace"))
    return str(message)
