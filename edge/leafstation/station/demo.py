"""A whole station in one process: simulator, daemon, broker and subscriber, all on loopback."""

import asyncio
import json
import logging
import socket
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from leafstation.equipment.site import station_site
from leafstation.physics.sun import solar_hour
from leafstation.publishing import topics
from leafstation.publishing.probe import log_in, subscribe
from leafstation.settings.choices import save_choices
from leafstation.settings.config import Region, StationConfig
from leafstation.settings.config_file import load_config
from leafstation.settings.mqtt import Mqtt
from leafstation.settings.site import REGIONS_FILE, Drawing
from leafstation.simulation.fortnight import store_fortnight
from leafstation.simulation.rig import VISIBLE_SIZE
from leafstation.simulation.row import strips
from leafstation.station.schedule import StopFlag
from leafstation.station.startup import run_station
from leafstation.support.documents import save_json
from leafstation.support.errors import InputError
from leafstation.vision.segmenter import OnnxSegmenter
from leafstation.web.listener import page_urls
from leafstation.web.tokens import KEEPER_TOKEN_FILE, kept_token

STATION_ID = "demo"
WAIT_S = 20
SOLAR_HOUR_AT_START = 12.6
LATITUDE_DEG = 30
ROW_CWSI = {"west": 0.17, "middle": 0.5, "east": 0.8}
REGION_INSET_PX = 6
CROWN_ROWS_PX = (12, 340)
LOOPBACK = "127.0.0.1"
MQTT_5_MARK = b"MQTT\x05"
MAX_GREETING_BYTES = 4096
CONFIG = """\
station = {{ data_dir = ".", interval_s = {interval_s} }}
camera = {{ visible = "simulated", thermal = "simulated" }}
weather = {{ source = "simulated" }}
simulator = {{ row_cwsi = {row} }}
page = {{ port = {port} }}
"""


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def embedded_broker() -> Iterator[str]:
    """Yields the broker's URL."""
    try:
        from amqtt.broker import Broker
    except ImportError:
        raise InputError("the demo needs its broker; install it with: pip install amqtt") from None
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    address = f"{LOOPBACK}:{_free_port()}"
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": address}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }

    class PromptBroker(Broker):  # type: ignore[misc]
        """amqtt never answers an MQTT 5 greeting, and the station would wait 20 s before it tried 3.1.1."""

        async def stream_connected(self, reader: Any, writer: Any, listener_name: str) -> None:
            greeting = await reader.read(MAX_GREETING_BYTES)
            if MQTT_5_MARK in greeting or reader.at_eof():
                writer.close()
            else:
                reader.feed_data(greeting)
                await super().stream_connected(reader, writer, listener_name)

    async def start() -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            broker = PromptBroker(settings)
        await broker.start()
        return broker

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    broker = asyncio.run_coroutine_threadsafe(start(), loop).result(WAIT_S)
    try:
        yield f"mqtt://{address}"
    finally:
        asyncio.run_coroutine_threadsafe(broker.shutdown(), loop).result(WAIT_S)
        loop.call_soon_threadsafe(loop.stop)


def place_at_midday(now: datetime) -> dict[str, object]:
    """Somewhere that has summer and midday at this moment, so that the demo can keep the true time."""
    ahead_h = (SOLAR_HOUR_AT_START - solar_hour(now, 0) + 12) % 24 - 12
    is_northern_summer = 4 <= now.month <= 9
    return {
        "latitude": LATITUDE_DEG if is_northern_summer else -LATITUDE_DEG,
        "longitude": round(15 * ahead_h, 2),
        "timezone": f"{round(ahead_h):+03}:00",
    }


def _row_drawing() -> Drawing:
    regions = []
    for name, strip in zip(ROW_CWSI, strips(VISIBLE_SIZE[0], len(ROW_CWSI)), strict=True):
        left = strip.start + REGION_INSET_PX
        right = strip.stop - REGION_INSET_PX
        top, bottom = CROWN_ROWS_PX
        regions.append(Region(name=name, polygon=[(left, top), (right, top), (right, bottom), (left, bottom)]))
    return Drawing(format=1, visible_size=VISIBLE_SIZE, regions=regions)


def _write_config(folder: Path, interval_s: float, has_row: bool) -> tuple[Path, str]:
    """A simulated station that is left to its pages. Returns the file, and the keeper's link."""
    port = _free_port()
    path = folder / "demo.toml"
    path.write_text(CONFIG.format(interval_s=interval_s, port=port, row=list(ROW_CWSI.values()) if has_row else []))
    return path, page_urls(LOOPBACK, port, kept_token(folder / KEEPER_TOKEN_FILE))[0]


def _set_up(folder: Path, broker_url: str, has_row: bool) -> None:
    """As a keeper would have, at a place where it is midday."""
    choices = {
        "format": 1,
        "station": {"id": STATION_ID, **place_at_midday(datetime.now(timezone.utc))},
        "simulator": {"solar_hour": "clock"},
        "crop": {"name": "almond"},
        "mqtt": {"url": broker_url},
    }
    save_choices(choices, folder)
    if has_row:
        save_json(_row_drawing(), folder / REGIONS_FILE)


def run_empty_demo(interval_s: float, stop: StopFlag, announce: Callable[[str], None]) -> None:
    """A station as the installer leaves it, in an orchard where it is always midday."""
    with tempfile.TemporaryDirectory(prefix="leafstation-demo-") as folder:
        path, keepers_link = _write_config(Path(folder), interval_s, has_row=True)
        announce(keepers_link)
        run_station(path, stop, cycles=None, at_terminal=True)


@contextmanager
def _subscriber(broker: Mqtt, topic: str, receive: Callable[[str], None]) -> Iterator[None]:
    client = log_in(broker)
    client.on_message = lambda _client, _userdata, message: receive(message.payload.decode())
    subscribe(client, topic)
    client.loop_start()
    try:
        yield
    finally:
        client.disconnect()
        client.loop_stop()


def run_demo(
    cycles: int | None,
    interval_s: float,
    stop: StopFlag,
    announce: Callable[[StationConfig, str, str], None],
    show: Callable[[str], None],
) -> None:
    """`show` gets each reading's JSON as a subscriber receives it."""
    seen: set[str] = set()
    all_arrived = threading.Event()

    def receive(payload: str) -> None:
        reading_id = json.loads(payload)["id"]
        if reading_id not in seen:  # A station may send a reading twice.
            seen.add(reading_id)
            try:
                show(payload)
            except BrokenPipeError:
                stop.request()
        if len(seen) == cycles:
            all_arrived.set()

    with tempfile.TemporaryDirectory(prefix="leafstation-demo-") as folder, embedded_broker() as url:
        # A counted run is over before anyone could look at its page, so it has one tree and no history.
        is_for_the_page = cycles is None
        path, keepers_link = _write_config(Path(folder), interval_s, has_row=is_for_the_page)
        _set_up(Path(folder), url, has_row=is_for_the_page)
        config = load_config(path)
        topic = topics.station_topic(STATION_ID, topics.READINGS)
        announce(config, topic, keepers_link)
        if is_for_the_page:
            store_fortnight(config, station_site(config), OnnxSegmenter())
        with _subscriber(Mqtt(url=url), topic, receive):
            run_station(path, stop, cycles, at_terminal=True)
            if not stop.requested and not all_arrived.wait(WAIT_S):
                raise InputError(
                    f"only {len(seen)} of {cycles} readings came through {url}; check for a firewall on loopback"
                )
