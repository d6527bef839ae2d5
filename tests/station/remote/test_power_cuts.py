"""Power fails at each step from a message's arrival to its record."""

import json
import sqlite3
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from helpers.mqtt import ROOT, ago, mqtt_station, parsed
from helpers.processes import running, wait_for
from helpers.stations import stored, write_config
from helpers.wires import MobileLink
from leafstation.publishing.link_memory import MEMORY_FILE
from leafstation.records.message import utc_text
from leafstation.station.remote import command_runner
from leafstation.storage.layout import STORE_FILE
from leafstation.storage.store import Store

LISTENING = {"commands": True, "valves": [{"topic": "valve"}]}
COMMAND = f"{ROOT}/command"
IRRIGATED = '{"command": "irrigated", "id": "watered"}'
MESSAGES = [(COMMAND, IRRIGATED), ("valve", "ON")]
UNSET_CLOCK = SimpleNamespace(trusted=lambda: False)


def irrigations_in_next_run(folder, url):
    with mqtt_station(folder, url, mqtt=LISTENING) as station:
        wait_for(lambda: not station.service.has_work_pending)
        return station.store.use(Store.irrigations)


@contextmanager
def until_power_cut(folder, url, clock=None):
    """A station whose memory is left as it was on disk at the end of the block."""
    path = folder / "data" / MEMORY_FILE
    with mqtt_station(folder, url, clock, LISTENING) as station:
        yield station
        with station.service.publisher.memory.lock:
            on_disk = path.read_bytes()
    path.write_bytes(on_disk)


def test_a_killed_station_carries_out_what_it_had_received(mosquitto, tmp_path):
    config = write_config(tmp_path, station={"interval_s": 3600}, mqtt={"url": mosquitto.start().url, **LISTENING})
    with (
        mosquitto.subscribed(f"{ROOT}/reply") as replies,
        mosquitto.subscribed(f"{ROOT}/readings") as readings,
        running("leafstation", "run", "--config", config) as station,
    ):
        wait_for(lambda: readings and stored(tmp_path))
        with closing(sqlite3.connect(tmp_path / "data" / STORE_FILE)) as slow_card:
            wait_for(lambda: not slow_card.execute("SELECT * FROM outbox").fetchall())
            slow_card.execute("BEGIN IMMEDIATE")
            mosquitto.publish(COMMAND, IRRIGATED)
            wait_for(lambda: "watered" in (tmp_path / "data" / MEMORY_FILE).read_text(), 10)
            killed_at = utc_text(ago())
            station.kill()
            station.wait()
        (irrigation,) = irrigations_in_next_run(tmp_path, mosquitto.url)
        assert irrigation.time <= killed_at and not irrigation.time_unknown
        assert [(reply["id"], reply["ok"]) for reply in parsed(wait_for(lambda: replies))] == [("watered", True)]


@pytest.mark.parametrize(("topic", "payload"), MESSAGES)
def test_what_was_stored_just_before_the_cut_is_not_stored_twice(mosquitto, tmp_path, monkeypatch, topic, payload):
    path = tmp_path / "data" / MEMORY_FILE
    on_disk = []
    add = Store.add_irrigations

    def add_and_look(*arguments):
        add(*arguments)
        on_disk.append(path.read_bytes())

    monkeypatch.setattr(Store, "add_irrigations", add_and_look)
    with mqtt_station(tmp_path, mosquitto.start().url, mqtt=LISTENING) as station:
        mosquitto.publish(topic, payload)
        before = wait_for(lambda: station.store.use(Store.irrigations))
    path.write_bytes(on_disk[0])
    assert irrigations_in_next_run(tmp_path, mosquitto.url) == before
    assert len(on_disk) == 2


def test_what_the_broker_sends_again_after_the_cut_is_done_once(mosquitto, tmp_path, either_protocol):
    with closing(MobileLink(mosquitto.start().port)) as link:
        with until_power_cut(tmp_path, link.url) as station:
            link.passes_uplink = False
            for topic, payload in [("valve", "ON"), ("valve", "OFF"), (COMMAND, IRRIGATED)]:
                mosquitto.publish(topic, payload)
            wait_for(lambda: station.service.publisher.memory.replies)
        assert len(irrigations_in_next_run(tmp_path, link.url)) == 2


def test_an_opening_that_waits_for_the_clock_outlasts_the_cut(mosquitto, tmp_path):
    with until_power_cut(tmp_path, mosquitto.start().url, UNSET_CLOCK) as station:
        mosquitto.publish("valve", "ON")
        wait_for(lambda: station.service.publisher.memory.switchings)
    assert [one.time_unknown for one in irrigations_in_next_run(tmp_path, mosquitto.url)] == [True]


def test_a_command_waits_for_the_clock_as_long_as_the_link_is_down(mosquitto, tmp_path, monkeypatch):
    monkeypatch.setattr(command_runner, "WAIT_FOR_CLOCK_S", 1)
    arrived = utc_text(ago(days=3))
    (tmp_path / "data").mkdir()
    left = {"commands": [{"payload": IRRIGATED, "waited_since": None, "arrived": arrived}]}
    (tmp_path / "data" / MEMORY_FILE).write_text(json.dumps(left))
    answers = iter([False] * 3)  # The command asks each second.
    clock = SimpleNamespace(trusted=lambda: next(answers, True))
    with mqtt_station(tmp_path, mosquitto.url, clock, {"commands": True}) as station:
        wait_for(lambda: not station.service.publisher.memory.commands)
        assert [one.time for one in station.store.use(Store.irrigations)] == [arrived]
