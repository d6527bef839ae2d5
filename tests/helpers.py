"""Stations, files and servers for the tests."""

import getpass
import io
import json
import os
import re
import socket
import struct
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import cv2
import numpy as np
from paho.mqtt.client import CallbackAPIVersion, Client
from PIL import Image

from leafstation.records.frames import Capture
from leafstation.service.equipment import station_site
from leafstation.settings.config import StationConfig
from leafstation.settings.site import Site
from leafstation.simulation.cameras import SimulatedCameras
from leafstation.simulation.orchard import Truth
from leafstation.storage.store import reading_store
from leafstation.support.documents import validate
from leafstation.support.errors import InputError

JULY_NOON = datetime(2026, 7, 15, 12, 10, tzinfo=timezone.utc)
MASK_SETS = ("ecsd-vineyard", "s3cav-vineyard", "pleaf-poplar")
PLANCK = {"r1": 21106.77, "b": 1501, "f": 1, "o": -7340, "r2": 0.012545258}
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
"""Opens a local page without any proxy that the environment names."""


def where_it_is_noon():
    """The [station] keys for real cameras, which capture only by day."""
    now = time.gmtime()
    return {"latitude": 0, "longitude": 15 * (12 - now.tm_hour - now.tm_min / 60), "trust_clock": True}


def config_tables(**changes):
    tables = {
        "station": {"id": "north-1", "latitude": 37.99, "longitude": -1.13, "interval_s": 0.2, "data_dir": "data"},
        "crop": {"name": "almond"},
        "camera": {"visible": "simulated", "thermal": "simulated"},
        "weather": {"source": "simulated"},
        "page": {"port": 0},
    }
    for name, table in changes.items():
        tables[name] = {**tables.get(name, {}), **table} if isinstance(table, dict) else table
    return tables


def station_config(folder=Path("/nonexistent"), **changes):
    return validate(StationConfig, config_tables(**changes), folder / "station.toml")


def write_config(folder, **changes):
    def value(item):
        if isinstance(item, dict):
            return "{" + ", ".join(f"{key} = {value(inner)}" for key, inner in item.items()) + "}"
        if isinstance(item, list):
            return "[" + ", ".join(map(value, item)) + "]"
        return json.dumps(str(item) if isinstance(item, Path) else item)

    lines = []
    for name, tables in config_tables(**changes).items():
        for table in tables if isinstance(tables, list) else [tables]:
            lines.append(f"[[{name}]]" if isinstance(tables, list) else f"[{name}]")
            lines += [f"{key} = {value(item)}" for key, item in table.items()]
    path = folder / "station.toml"
    path.write_text("\n".join(lines))
    return path


@dataclass
class Simulated:
    cameras: SimulatedCameras
    capture: Capture
    truth: Truth
    site: Site


def simulated(config, moment=JULY_NOON):
    cameras = SimulatedCameras(config)
    truth = cameras.orchard.truth(moment)
    return Simulated(cameras, cameras.capture_of(truth, moment), truth, station_site(config))


def centikelvin(celsius):
    return np.nan_to_num((celsius + 273.15) * 100).round().astype(np.uint16)


def save_pair(capture, folder, stem):
    folder.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / f"{stem}.jpg"), capture.photo.pixels)
    cv2.imwrite(str(folder / f"{stem}.tiff"), centikelvin(capture.thermal.celsius))
    return folder / f"{stem}.jpg"


def write_flir(path, celsius, photo=None, inset=(1.0, 0, 0), orientation=1, emissivity=1.0, reflected_c=20.0):
    """A radiometric JPEG in FLIR's layout, of surfaces at `celsius` seen from no distance."""

    def signal(temp_c):
        return PLANCK["r1"] / (PLANCK["r2"] * (np.exp(PLANCK["b"] / (temp_c + 273.15)) - PLANCK["f"])) - PLANCK["o"]

    def image_record(shape, body):
        return struct.pack("<3H26x", 2, shape[1], shape[0]) + body

    counts = emissivity * signal(np.nan_to_num(celsius, nan=30)) + (1 - emissivity) * signal(reflected_c)
    info = bytearray(900)
    struct.pack_into("<6f4xf", info, 32, emissivity, 0, reflected_c + 273.15, 293.15, 293.15, 1, 0.5)
    struct.pack_into("<3f", info, 88, PLANCK["r1"], PLANCK["b"], PLANCK["f"])
    struct.pack_into("<5f", info, 112, 0.006569, 0.01262, -0.002276, -0.00667, 1.9)
    struct.pack_into("<if", info, 776, PLANCK["o"], PLANCK["r2"])
    records = {1: image_record(counts.shape, counts.round().astype("<u2").tobytes()), 32: bytes(info)}
    if photo is not None:
        records[14] = image_record(photo.shape, cv2.imencode(".jpg", photo)[1].tobytes())
        records[42] = struct.pack("<f2h8x", *inset)
    block, bodies = b"FFF\0" + struct.pack(">16x3I32x", 100, 64, len(records)), b""
    for kind, body in records.items():
        block += struct.pack(">H10xII12x", kind, 64 + 32 * len(records) + len(bodies), len(body))
        bodies += body
    block += bodies
    chunks = [block[start : start + 60000] for start in range(0, len(block), 60000)]
    segments = b"".join(
        b"\xff\xe1" + struct.pack(">H", len(chunk) + 10) + b"FLIR\0\1" + bytes([number, len(chunks) - 1]) + chunk
        for number, chunk in enumerate(chunks)
    )
    exif, preview = Image.Exif(), io.BytesIO()
    exif[274] = orientation
    exif.get_ifd(0x8769)[36867] = "2026:07:15 14:10:00"
    Image.effect_noise((320, 240), 50).save(preview, "JPEG", exif=exif)
    path.write_bytes(preview.getvalue()[:2] + segments + preview.getvalue()[2:])
    return path


def stored(folder):
    """The readings of the station whose config is in `folder`."""
    try:
        with reading_store(folder / "data") as store:
            return [json.loads(payload) for payload in store.payloads()]
    except InputError:
        return []


def wait_for(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


@contextmanager
def running(program, *arguments, environment=None):
    """One of the installed commands, in a process of its own."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env={**os.environ, **(environment or {})}
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def page_url(process):
    line = process.stdout.readline()
    assert line, process.stderr.read()
    return re.search(r"http://\S+", line)[0]


class Mosquitto:
    """A real broker on a free loopback port, with persistent sessions. It is not running until started."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.folder, self.process = f"mqtt://127.0.0.1:{self.port}", folder, None

    def start(self, *settings):
        path = self.folder / "mosquitto.conf"
        lines = [
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
            f"user {getpass.getuser()}",
            "max_queued_messages 0",
        ]
        path.write_text("\n".join([*lines, *settings]) + "\n")
        self.process = subprocess.Popen(["mosquitto", "-c", path], stderr=subprocess.DEVNULL)

        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_for(listening)
        return self

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def publish(self, topic, payload, *options):
        subprocess.run(
            ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "-t", topic, "-m", payload, *options],
            check=True,
        )

    @contextmanager
    def subscribed(self, topic, session=""):
        """Yields the growing list of messages."""
        messages, ready, client = [], [], Client(CallbackAPIVersion.VERSION2, session, not session)
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.on_subscribe = lambda *_: ready.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe(topic, 1)
        client.loop_start()
        try:
            wait_for(lambda: ready)
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()

    def retained(self, topic):
        with self.subscribed(topic) as messages:
            return wait_for(lambda: messages)[0].payload.decode()
