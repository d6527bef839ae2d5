"""`doctor --bundle`: one archive for a bug report, with no secret and no position."""

import io
import json
import os
import zipfile
from pathlib import Path

import cv2
import numpy as np

from leafstation.cameras.sample import CameraSample
from leafstation.doctor import system_info
from leafstation.doctor.privacy import Redactor
from leafstation.equipment.live_cameras import live_sample
from leafstation.settings.config import StationConfig
from leafstation.support.arrays import Array
from leafstation.support.atomic import write_atomically
from leafstation.support.errors import InputError

JPEG_QUALITY = 92
CONTENTS = """\
A bug report from leafstation doctor.

findings.txt    What doctor printed
versions.json   The computer and the libraries
devices.txt     USB devices, cameras and sensors, as the kernel lists them
config.json     The settings
station.log     The station's recent log, without its readings
kernel.log      What the kernel logged about USB, sensors, the card and the power
thermal.npy     Thermal frames in a row, as the camera sent them. A Lepton's end in their telemetry rows
photo.jpg       What the visible camera sees

A camera that gave nothing has a .txt file in its place, which says why.
Passwords, tokens, addresses, the config's names, the position and times of day are taken out of the text, and the
photo has no EXIF. The photo is not altered: look at it before you send this.
"""


def bundle(config: StationConfig, findings: str) -> bytes:
    """`findings` is the text that doctor printed. A part that cannot be had is replaced by the reason."""
    redactor = Redactor(config)
    parts: dict[str, str | bytes] = {
        "findings.txt": findings,
        "devices.txt": system_info.devices(),
        "station.log": system_info.station_log(),
        "kernel.log": system_info.kernel_log(),
        **_camera_parts(config),
    }
    contents = {name: redactor.clean(part) if isinstance(part, str) else part for name, part in parts.items()}
    contents["config.json"] = json.dumps(redactor.public_config, indent=2)
    contents["versions.json"] = json.dumps(system_info.versions(), indent=2)
    contents["README.txt"] = CONTENTS
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in contents.items():
            # Given only a name, an entry would be stamped with the local time, which tells the time zone.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def write_bundle(config: StationConfig, path: Path, findings: str) -> None:
    """A slip of the hand under sudo must not cost the config or the store, so only a zip is replaced."""
    if os.path.exists(path) and not (path.is_file() and (not path.stat().st_size or zipfile.is_zipfile(path))):
        raise InputError(f"{path}: it exists and is no zip archive; choose another name, such as report.zip")
    content = bundle(config, findings)
    try:
        write_atomically(path, content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; choose a file that can be written") from None


def _camera_parts(config: StationConfig) -> dict[str, str | bytes]:
    try:
        sample = live_sample(config)
    except (InputError, OSError) as error:
        sample = CameraSample(photo=str(error), raw_thermal=str(error))
    parts: dict[str, str | bytes] = {}
    if isinstance(sample.photo, str):
        parts["photo.txt"] = sample.photo
    else:
        parts["photo.jpg"] = cv2.imencode(".jpg", sample.photo, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
    if isinstance(sample.raw_thermal, str):
        parts["thermal.txt"] = sample.raw_thermal
    else:
        parts["thermal.npy"] = _npy(sample.raw_thermal)
    return parts


def _npy(array: Array) -> bytes:
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()
