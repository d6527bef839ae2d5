"""The cases of `fault_run.py damage`. In each, a real station must stay up, send what it has, and say what is wrong."""

import json
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from processes import grid_of_trees
from trial_station import TrialStation

from helpers.processes import direct, wait_for
from helpers.stations import stored
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import utc_text
from leafstation.simulation.configured import rig_calibration
from leafstation.storage.layout import STORE_FILE
from leafstation.storage.store import Store
from leafstation.verdicts.chain import Outcome
from leafstation.vision.segmenter import shipped_model_path

PAGE_BYTES = 4096
SOUND_FILES = {
    "calibration.json": rig_calibration().model_dump_json(),
    "regions.json": json.dumps({"format": 1, "visible_size": [640, 480], "regions": grid_of_trees(64)[27:29]}),
    "camera_offset.json": '{"format": 1, "offset_k": 1, "uncertainty_k": 1, "date": "2026-07-01"}',
    "baseline.json": '{"format": 1, "baseline": {"lines": [{"intercept_k": 3.11, "slope_k_kpa": -1.97}]}}',
}
BAD_CALIBRATIONS = {
    "nested JSON": "[" * 100_000,
    "error_px of 1e5": json.dumps(rig_calibration().model_dump() | {"error_px": 1e5}),
}
BAD_LOGGER_ROWS = {"cut": b"2026-07-15T12:0", "NULs": bytes(512), "stray byte": b"\xff", "stray quote": b'"'}
TOPICS = {quantity: {"topic": f"weather/{quantity}"} for quantity in ("air_temp", "humidity", "irradiance")}

Case = Callable[[TrialStation], str | None]
"""Raises AssertionError, or may return a figure to print."""


# Settings.


def with_a_past(station: TrialStation) -> None:
    for name, content in SOUND_FILES.items():
        (station.data / name).write_text(content)
    station.run_once()


def file_with_copy(name: str, content: str | None, station: TrialStation) -> None:
    with_a_past(station)
    if content is None:
        (station.data / name).unlink()
    else:
        (station.data / name).write_text(content)
    station.start()
    station.names(name)
    assert station.measures()["baseline"].startswith("file-")
    station.has_no_traceback()


def file_without_copy(name: str, station: TrialStation) -> None:
    (station.data / name).write_text("")
    station.start()
    station.names(name)
    station.gives_only("damaged_settings")
    (station.data / name).write_text(SOUND_FILES[name])
    station.measures()


def typo_in_config(station: TrialStation) -> None:
    station.run_once()
    station.config.write_text(station.config.read_text().replace("interval_s", "intervall_s"))
    station.start()
    station.names("station.toml")
    station.measures()


def cut_model(station: TrialStation) -> None:
    model = Path(shutil.copy(shipped_model_path(), station.folder / "own.onnx"))
    station.configure(model={"path": model})
    station.run_once()
    model.write_bytes(model.read_bytes()[:100_000])
    station.start()
    station.names("own.onnx")
    station.gives_only("damaged_settings")


def vanished_password(station: TrialStation) -> None:
    password = station.folder / "password"
    password.write_text("secret")
    station.configure(mqtt={"username": "north", "password_file": password})
    station.run_once()
    password.unlink()
    sent_count = len(stored(station.folder))
    station.start()
    unsent = wait_for(lambda: stored(station.folder)[sent_count:])[0]
    password.write_text("secret")
    station.hear("readings", lambda reading: reading == unsent)


# What the station keeps for itself.


def flip_bit(path: Path, after: bytes) -> None:
    content = bytearray(path.read_bytes())
    content[content.index(after) + len(after)] ^= 0x80
    path.write_bytes(content)


def destroy_root_page(folder: Path, table: str) -> None:
    path = folder / "data" / STORE_FILE
    with closing(sqlite3.connect(path)) as db:
        pages = dict(db.execute("SELECT name, rootpage FROM sqlite_master")) | {"header": 1}
    with path.open("r+b") as file:
        file.seek(PAGE_BYTES * (pages[table] - 1))
        file.write(b"\xff" * PAGE_BYTES)


def flipped_drift_file(station: TrialStation) -> None:
    station.run_once()
    flip_bit(station.data / "drift.json", after=b'"recent":"')
    station.start()
    assert station.measures()["quality"] == "good"


def flipped_day_row(station: TrialStation) -> None:
    station.run_once()
    station.configure(simulator={"solar_hour": 16})
    station.run_once()
    flip_bit(station.data / STORE_FILE, after=b'"hours":[[')
    station.configure()
    station.start()
    station.measures()


def flipped_unsent_row(station: TrialStation) -> None:
    station.run_once()
    with closing(Store(station.data)) as store:
        store.add(Outcome(readings=[replace(store.latest()[0], id=name) for name in ("damaged", "sound")]))
    flip_bit(station.data / STORE_FILE, after=b'Z{"schema":1,"id":"damaged"')
    station.start()
    station.hear("readings", lambda reading: reading["id"] == "sound")
    station.names("stored data")


def corrupt_store(table: str, station: TrialStation) -> None:
    station.run_once()
    irrigation = Irrigation("2026-07-01T06:00:00.000Z")
    with closing(Store(station.data)) as store:
        # Enough of them that the first page of their table only points to the others.
        store.add(Outcome(readings=[replace(store.latest()[0], id=name) for name in [*"abcdefgh", "unsent"]]))
        store.add_irrigations([irrigation])
    before = stored(station.folder)
    destroy_root_page(station.folder, table)
    station.start()
    station.hear("readings", lambda reading: reading["id"] == "unsent")
    station.names("stored data")
    assert stored(station.folder)[: len(before)] == before
    with closing(Store(station.data)) as store:
        assert store.irrigations() == [irrigation]


def vanished_data_folder(station: TrialStation) -> None:
    station.start()
    first = station.measures()
    station.data.rename(station.folder / "moved")
    station.names("stored data")
    station.measures()
    assert first in stored(station.folder)


def nearly_full_card(station: TrialStation) -> None:
    station.start("import shutil, types; shutil.disk_usage = lambda _: types.SimpleNamespace(free=300_000_000)")
    station.names("disk")


# The station itself.


def software_error(station: TrialStation) -> None:
    station.start("import leafstation.verdicts.chain as chain; chain.measure = None")
    station.gives_only("software_error")
    station.hear("health", lambda health: "software" in health["problems"] and health["cameras"] == "ok")


def clock_never_set(station: TrialStation) -> None:
    station.configure(station={"clock_wait_s": 0})
    station.start("from leafstation.equipment.clock import Clock; Clock.trusted = lambda _: False")
    station.names("clock")
    station.measures()
    assert "clock_unverified" in json.loads(station.broker.retained("leafstation/north-1/canopy/daily"))["reasons"]


# Weather and commands.


def write_logger(station: TrialStation, minutes: int, damage: bytes = b"") -> None:
    """One row a minute up to now, with `damage` at the start of a recent one."""
    now = datetime.now(timezone.utc)
    with (station.folder / "weather.csv").open("wb") as file:
        file.write(b"time,air_temp_c,humidity_pct,wind_m_s,irradiance_w_m2\n")
        for back in reversed(range(minutes)):
            row = f"{now - timedelta(minutes=back):%Y-%m-%dT%H:%M:%SZ},31.{back % 10},30,2.1,900\n"
            file.write((damage if back == 5 else b"") + row.encode())
    station.configure(weather={"source": "file", "path": "weather.csv"})


def damaged_logger_row(damage: bytes, station: TrialStation) -> None:
    write_logger(station, 600, damage)
    station.start()
    station.measures()
    station.has_no_traceback()


def two_years_of_logger_rows(station: TrialStation) -> str:
    write_logger(station, 2 * 365 * 24 * 60)
    station.start()
    station.measures()
    return station.stays_small()


def silent_topics(station: TrialStation) -> None:
    station.configure(weather={"source": "mqtt", "topics": TOPICS})
    station.start()
    station.names("weather")


def with_weather_topics(station: TrialStation, irradiance: str) -> None:
    station.configure(weather={"source": "mqtt", "topics": TOPICS}, mqtt={"commands": True})
    station.start()
    done = threading.Event()

    def publish() -> None:
        while not done.wait(0.5):
            for topic, payload in zip(TOPICS.values(), ("31", "30", irradiance), strict=True):
                station.broker.publish(topic["topic"], payload)

    publisher = threading.Thread(target=publish)
    publisher.start()
    station.stack.callback(publisher.join)
    station.stack.callback(done.set)


def thousands_separator(station: TrialStation) -> None:
    with_weather_topics(station, "1,020")
    assert station.hear("readings", lambda reading: reading["irradiance_w_m2"])["irradiance_w_m2"] == 1020


def huge_payloads(station: TrialStation) -> str:
    with_weather_topics(station, "900")
    station.measures()
    for topic in ("weather/air_temp", "leafstation/north-1/command", "homeassistant/status"):
        command = ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(station.broker.port), "-q", "1", "-t", topic, "-s"]
        subprocess.run(command, input=b"[" * 20_000_000, check=True)
    station.measures()
    return station.stays_small()


def remote_doctor(station: TrialStation) -> str:
    station.configure(mqtt={"commands": True}, station={"interval_s": 300})
    station.start()
    station.page_url()
    station.broker.publish("leafstation/north-1/command", '{"command": "doctor"}')
    assert "FAIL" not in {finding["mark"] for finding in station.hear("reply", bool)["findings"]}
    return station.stays_small()


# The page.


def ten_years_of_64_trees(station: TrialStation) -> str:
    station.configure(regions=grid_of_trees(64), station={"interval_s": 3})
    station.run_once()
    with closing(Store(station.data)) as store:
        today = store.latest_days()
        for back in range(3650, 0, -1):
            day = (datetime.now(timezone.utc) - timedelta(back)).date().isoformat()
            store.add(Outcome(summaries=[replace(summary, date=day) for summary in today]))
    station.start()
    for path in ("", "?tree=tree-30", "overlay.jpg"):
        direct.open(station.page_url() + path, timeout=60).read()
    station.measures()
    return station.stays_small(is_visited=True)


def stalled_downloads(station: TrialStation) -> None:
    station.run_once()
    with closing(Store(station.data)) as store:
        old = replace(store.latest()[0], time=utc_text(datetime.now(timezone.utc) - timedelta(400)))
        store.add(Outcome(readings=[old] * 60_000))
        store.mark_sent(range(store.last_number() + 1))
    station.start()
    url = station.page_url()
    for _ in range(3):
        reader = station.stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
        reader.sendall(b"GET /readings.csv HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
    time.sleep(5)
    assert direct.open(url, timeout=20).status == 200
    station.measures()
    with closing(Store(station.data)) as store:
        is_blocked, _, _ = store.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    assert not is_blocked, "a download holds the write-ahead log"


def cases() -> Iterator[tuple[str, Case]]:
    for name in SOUND_FILES:
        yield f"empty {name}", partial(file_with_copy, name, "")
        yield f"empty {name} without a copy", partial(file_without_copy, name)
    for fault, content in BAD_CALIBRATIONS.items():
        yield f"calibration with {fault}", partial(file_with_copy, "calibration.json", content)
    yield "vanished regions.json", partial(file_with_copy, "regions.json", None)
    for table in ("header", "readings", "outbox"):
        yield f"store without its {table} page", partial(corrupt_store, table)
    for fault, damage in BAD_LOGGER_ROWS.items():
        yield f"logger row: {fault}", partial(damaged_logger_row, damage)
    for case in (
        typo_in_config,
        cut_model,
        vanished_password,
        flipped_drift_file,
        flipped_day_row,
        flipped_unsent_row,
        vanished_data_folder,
        nearly_full_card,
        software_error,
        clock_never_set,
        two_years_of_logger_rows,
        silent_topics,
        thousands_separator,
        huge_payloads,
        remote_doctor,
        ten_years_of_64_trees,
        stalled_downloads,
    ):
        yield case.__name__.replace("_", " "), case


def failures_among(words: Sequence[str]) -> int:
    """Run the cases whose names hold one of `words`, or all of them."""
    chosen = [(name, case) for name, case in cases() if not words or any(word in name for word in words)]
    failures = 0
    for name, case in chosen:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            try:
                result = f"ok  {case(TrialStation(Path(folder), stack)) or ''}"
            except AssertionError as error:
                failures += 1
                result = f"FAILED: {error}\n{Path(folder, 'log').read_text()[-1500:]}"
        print(f"{name:<45}{result}", flush=True)
    print(f"{len(chosen) - failures} of {len(chosen)} cases passed")
    return failures
