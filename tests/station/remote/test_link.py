"""Links that drop, and servers that limit or refuse."""

import math
import time
from contextlib import closing

import pytest

from helpers.mqtt import ROOT, a_health, a_reading, mqtt_station, parsed
from helpers.processes import wait_for
from helpers.wires import MobileLink, StrictServer, hang_up
from leafstation.publishing import link_memory, publisher, session, thingsboard
from leafstation.storage.store import Store

THINGSBOARD = {"envelope": "thingsboard"}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(publisher, "SHORTEST_RECONNECT_S", 0.05)
    monkeypatch.setattr(publisher, "IDLE_WAIT_S", 0.05)


@pytest.fixture
def short_greeting(monkeypatch):
    monkeypatch.setattr(session, "UNKNOWN_BROKER_GREETS_WITHIN_S", 0.1)


@pytest.mark.parametrize("commands", [False, True])
def test_a_dead_connection_s_will_never_covers_a_working_station(mosquitto, tmp_path, either_protocol, commands):
    with (
        mosquitto.start().subscribed(f"{ROOT}/status") as statuses,
        closing(MobileLink(mosquitto.port)) as link,
        mqtt_station(tmp_path, link.url, mqtt={"commands": commands}),
    ):
        wait_for(lambda: statuses)
        orphan = link.drop()
        wait_for(lambda: len(statuses) > 1 and statuses[-1].payload == b"online")
        heard = len(statuses)
        hang_up(orphan)  # As the broker does when the keep-alive runs out.
        assert mosquitto.retained(f"{ROOT}/status") == "online"
        assert b"offline" not in [status.payload for status in statuses[heard:]]


def test_a_status_that_another_connection_leaves_is_corrected(mosquitto, tmp_path, either_protocol):
    with mqtt_station(tmp_path, mosquitto.start().url):
        mosquitto.publish(f"{ROOT}/status", "offline", "--retain")
        wait_for(lambda: mosquitto.retained(f"{ROOT}/status") == "online", 20)
    assert mosquitto.retained(f"{ROOT}/status") == "offline"


def test_a_cloned_card_in_another_board_has_another_client_id(tmp_path, monkeypatch):
    monkeypatch.setattr(link_memory, "BOARD_IDENTITY_FILES", [tmp_path / "serial", tmp_path / "missing"])
    ids = []
    for serial in ("1", "1", "2"):
        (tmp_path / "serial").write_text(serial)
        ids.append(link_memory.client_id_of("añejo 1", tmp_path))
    assert ids[0] == ids[1] != ids[2]
    assert ids[0].isascii() and ids[0].isalnum() and len(ids[0]) <= 23


def test_a_command_whose_acknowledgement_was_lost_is_carried_out_once(mosquitto, tmp_path, either_protocol):
    with (
        mosquitto.start().subscribed(f"{ROOT}/reply") as replies,
        closing(MobileLink(mosquitto.port)) as link,
        mqtt_station(tmp_path, link.url, mqtt={"commands": True}) as station,
    ):
        link.passes_uplink = False
        mosquitto.publish(f"{ROOT}/command", '{"command": "irrigated", "id": 1}')
        wait_for(lambda: station.store.use(Store.irrigations))
        link.drop()
        wait_for(lambda: replies and not station.service.has_work_pending)
        assert len(station.store.use(Store.irrigations)) == 1
    assert [reply["id"] for reply in parsed(replies)] == [1]


def test_a_backlog_stays_within_thingsboard_s_limits_beside_fresh_health(tmp_path, monkeypatch, short_greeting):
    """Its minute passes in a second here."""
    monkeypatch.setattr(thingsboard, "VALUES_PER_S", 60 * thingsboard.VALUES_PER_S)
    backlog = [a_reading(id=str(number), cwsi=0.3, air_temp_c=30, vpd_kpa=3) for number in range(300)]
    with closing(StrictServer([(1, 2000)])) as server, mqtt_station(tmp_path, server.url, mqtt=THINGSBOARD) as station:
        greetings = len(server.connections)
        station.turn(readings=backlog)
        wait_for(lambda: station.turn(a_health()) or station.store.use(Store.backlog) == 0)
        assert len(server.connections) == greetings
    assert sum(len(values) for _, values in server.taken) > 3000
    assert [values["id"] for _, values in server.taken if "id" in values] == [one.id for one in backlog]


def test_a_server_that_hangs_up_on_everything_is_tried_ever_less_often(tmp_path, monkeypatch, short_greeting):
    monkeypatch.setattr(thingsboard, "VALUES_PER_S", 10_000)
    monkeypatch.setattr(session, "UNKNOWN_BROKER_GREETS_WITHIN_S", 0.02)
    with closing(StrictServer([(1, 0)])) as server, mqtt_station(tmp_path, server.url, mqtt=THINGSBOARD) as station:
        waits_s = []
        monkeypatch.setattr(publisher.random, "uniform", lambda *_: 1)
        monkeypatch.setattr(station.service.publisher._stopping, "wait", waits_s.append)
        station.turn(readings=[a_reading() for _ in range(5)])
        wait_for(lambda: len(waits_s) >= 8)
    assert waits_s[:8] == sorted(set(waits_s[:8]))


def test_refused_subscriptions_are_named(tmp_path, short_greeting):
    valves = {"valves": [{"topic": "valve"}]}
    with closing(StrictServer()) as server:
        with mqtt_station(tmp_path, server.url, mqtt={**valves, "commands": True}) as station:
            problems = station.service.problems()
        assert "refuses 'valve'" in problems["valves"]
        assert f"refuses '{ROOT}/command'" in problems["broker rules"]
        with mqtt_station(tmp_path, server.url, mqtt=valves | THINGSBOARD) as station:
            assert "thingsboard server does not carry" in station.service.problems()["valves"]


@pytest.mark.parametrize("may_read", [False, True])
def test_a_command_topic_that_is_accepted_and_withheld_is_named(mosquitto, tmp_path, monkeypatch, may_read):
    monkeypatch.setattr(session, "ECHO_WITHIN_S", 0.3)
    (tmp_path / "acl").write_text("topic write #\n" + "topic read leafstation/+/command\n" * may_read)
    with mqtt_station(
        tmp_path, mosquitto.start(f"acl_file {tmp_path / 'acl'}").url, mqtt={"commands": True}
    ) as station:
        wait_for(lambda: time.monotonic() > (station.service.publisher.shared.echo_due_s or math.inf))
        assert ("withholds" in str(station.service.problems()["broker rules"])) != may_read
