"""A station that sleeps, is offline or is rebuilt, and what waits for it."""

import json
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from helpers.mqtt import ROOT, a_health, ago, mqtt_station, parsed, publish_each, trees
from helpers.processes import wait_for
from helpers.wires import MobileLink
from leafstation.publishing.link_memory import MEMORY_FILE
from leafstation.records.message import utc_text
from leafstation.station.remote import command_runner
from leafstation.storage.store import Store

LISTENING = {"commands": True, "valves": [{"topic": "valve"}]}
COMMAND = f"{ROOT}/command"


def leave(folder, url, hours_ago, **options):
    """A station runs and stops. Its memory then says that this was some hours ago."""
    with mqtt_station(folder, url, mqtt=LISTENING, **options):
        pass
    path = folder / "data" / MEMORY_FILE
    path.write_text(json.dumps(json.loads(path.read_text()) | {"last_contact": utc_text(ago(hours=hours_ago))}))


def replies_on_return(mosquitto, folder, *commands, clock=None):
    """By id. Also the irrigations that the station then has."""
    publish_each(mosquitto.port, COMMAND, [json.dumps({**one, "id": number}) for number, one in enumerate(commands)])
    with (
        mosquitto.subscribed(f"{ROOT}/reply") as replies,
        mqtt_station(folder, mosquitto.url, clock, LISTENING) as station,
    ):
        wait_for(lambda: not station.service.has_work_pending)
        irrigations = station.store.use(Store.irrigations)
        wait_for(lambda: len(replies) == len(commands))
    return sorted(parsed(replies), key=lambda reply: reply["id"]), irrigations


def test_asleep_follows_the_health_that_says_until_when(mosquitto, tmp_path, either_protocol):
    wakes_at = ago(hours=-19)
    with mosquitto.start().subscribed(f"{ROOT}/+") as messages:
        with mqtt_station(tmp_path, mosquitto.url, station={"interval_s": 300}) as station:
            station.turn()
            station.service.fall_asleep(wakes_at)
        wait_for(lambda: messages[-1].payload == b"asleep")
    assert json.loads(messages[-2].payload)["wakes_at"] == utc_text(wakes_at)
    assert mosquitto.retained(f"{ROOT}/status") == "asleep"


def test_a_station_that_stays_on_after_all_takes_its_sleep_back(mosquitto, tmp_path):
    with mqtt_station(tmp_path, mosquitto.start().url, station={"interval_s": 300}) as station:
        station.turn()
        station.service.fall_asleep(ago(hours=-19))
        station.turn(a_health())
        wait_for(lambda: json.loads(mosquitto.retained(f"{ROOT}/health"))["wakes_at"] is None, 20)
    assert mosquitto.retained(f"{ROOT}/status") == "offline"


def test_commands_outlast_a_sleep_and_an_irrigation_keeps_what_is_known_of_its_time(
    mosquitto, tmp_path, either_protocol
):
    leave(tmp_path, mosquitto.start().url, hours_ago=20)
    sent = utc_text(ago(hours=9))
    captures = [{"command": "capture"}] * 45  # More than the broker has in flight at once.
    replies, irrigations = replies_on_return(
        mosquitto, tmp_path, *captures, {"command": "irrigated", "sent": sent}, {"command": "irrigated", "hours": 2}
    )
    assert all(reply["ok"] for reply in replies)
    assert "at an unknown time before" in replies[-1]["text"]
    assert [(one.time == sent, one.time_unknown) for one in irrigations] == [(True, False), (False, True)]


def test_a_command_that_may_be_stale_is_refused_and_a_dated_record_is_not(mosquitto, tmp_path):
    leave(tmp_path, mosquitto.start().url, hours_ago=100)
    replies, irrigations = replies_on_return(
        mosquitto,
        tmp_path,
        {"command": "alerts", "on_above": 0.9},
        {"command": "alerts", "on_above": 0.9, "sent": utc_text(ago(hours=37))},
        {"command": "irrigated"},
        {"command": "capture", "sent": "2026-07-15T06:30"},
        {"command": "alerts", "on_above": 0.8, "sent": utc_text(ago(hours=35))},
        {"command": "irrigated", "sent": utc_text(ago(hours=90))},
        {"command": "irrigated", "time": utc_text(ago(hours=80))},
    )
    assert [reply["ok"] for reply in replies] == [False] * 4 + [True] * 3
    assert ["stale" in reply["text"] for reply in replies[:4]] == [True, True, True, False]
    assert [one.time_unknown for one in irrigations] == [False, False]


def test_after_a_brief_absence_a_sender_s_wrong_clock_does_no_harm(mosquitto, tmp_path):
    leave(tmp_path, mosquitto.start().url, hours_ago=0.01)
    commands = [{"command": "irrigated", "sent": utc_text(ago(days=days))} for days in (400, -400)]
    replies, irrigations = replies_on_return(mosquitto, tmp_path, *commands, {"command": "capture"})
    assert all(reply["ok"] for reply in replies)
    assert [utc_text(ago(minutes=5)) < one.time <= utc_text(ago()) for one in irrigations] == [True, True]


def test_without_the_time_a_command_that_waited_is_refused(mosquitto, tmp_path, monkeypatch):
    monkeypatch.setattr(command_runner, "WAIT_FOR_CLOCK_S", 0)
    leave(tmp_path, mosquitto.start().url, hours_ago=0)
    unset = SimpleNamespace(trusted=lambda: False)
    (reply,), _ = replies_on_return(mosquitto, tmp_path, {"command": "capture"}, clock=unset)
    assert "cannot tell when" in reply["text"]


@pytest.mark.parametrize("content", [b"", b"\xff{", b'{"last_contact": 7, "commands": [1]}'])
def test_a_damaged_memory_makes_the_wait_unknown_and_stops_nothing(mosquitto, tmp_path, content):
    leave(tmp_path, mosquitto.start().url, hours_ago=0)
    (tmp_path / "data" / MEMORY_FILE).write_bytes(content)
    (reply,), _ = replies_on_return(mosquitto, tmp_path, {"command": "capture"})
    assert "stale" in reply["text"]


@pytest.mark.parametrize(("hours_ago", "is_unknown"), [(20, True), (0.1, False)])
def test_openings_wait_at_the_broker_and_have_no_hours(mosquitto, tmp_path, either_protocol, hours_ago, is_unknown):
    leave(tmp_path, mosquitto.start().url, hours_ago)
    publish_each(mosquitto.port, "valve", ["ON", "ON", "OFF", "ON"])
    with mqtt_station(tmp_path, mosquitto.url, mqtt=LISTENING) as station:
        publish_each(mosquitto.port, "valve", ["OFF", "ON"])
        wait_for(lambda: len(station.store.use(Store.irrigations)) == 3)
        recorded = [(one.time_unknown, one.hours) for one in station.store.use(Store.irrigations)]
    assert recorded == [(is_unknown, None), (is_unknown, None), (False, None)]


@pytest.mark.parametrize(
    ("hours_away", "closes_meanwhile", "has_hours"), [(0, False, True), (0, True, True), (4, False, False)]
)
def test_a_valve_that_is_open_through_a_brief_absence_gets_its_hours(
    mosquitto, tmp_path, hours_away, closes_meanwhile, has_hours
):
    """After a long one, "closed" may be a repeat of a message that the broker did not keep."""
    with mqtt_station(tmp_path, mosquitto.start().url, mqtt=LISTENING) as station:
        mosquitto.publish("valve", "ON")
        wait_for(lambda: station.store.use(Store.irrigations))
        time.sleep(0.2)  # Hours are kept to a third of a second.
    leave(tmp_path, mosquitto.url, hours_away)
    if closes_meanwhile:
        mosquitto.publish("valve", "OFF")
    with mqtt_station(tmp_path, mosquitto.url, mqtt=LISTENING) as station:
        publish_each(mosquitto.port, "valve", ["ON"] if closes_meanwhile else ["OFF", "ON"])
        wait_for(lambda: len(station.store.use(Store.irrigations)) == 2)
        assert bool(station.store.use(Store.irrigations)[0].hours) == has_hours


def test_an_opening_in_each_sleep_is_another_irrigation(mosquitto, tmp_path):
    leave(tmp_path, mosquitto.start().url, hours_ago=4)
    for _ in range(2):
        publish_each(mosquitto.port, "valve", ["ON", "OFF"])
        leave(tmp_path, mosquitto.url, hours_ago=4)
    assert len(replies_on_return(mosquitto, tmp_path)[1]) == 2


def test_an_opening_heard_before_the_clock_was_set_is_left_for_the_next_run(mosquitto, tmp_path):
    leave(tmp_path, mosquitto.start().url, hours_ago=0)
    publish_each(mosquitto.port, "valve", ["ON", "OFF"])
    for _ in range(2):
        leave(tmp_path, mosquitto.url, hours_ago=0, clock=SimpleNamespace(trusted=lambda: False))
    for _ in range(2):
        assert [one.time_unknown for one in replies_on_return(mosquitto, tmp_path)[1]] == [True]


def test_a_valve_that_was_taken_out_of_the_settings_is_dropped_at_the_broker(mosquitto, tmp_path):
    leave(tmp_path, mosquitto.start().url, hours_ago=0)
    mosquitto.publish("valve", "ON")
    with mqtt_station(tmp_path, mosquitto.url, mqtt={"commands": True}):
        pass
    mosquitto.publish("valve", "ON")
    assert replies_on_return(mosquitto, tmp_path)[1] == []


def test_each_of_a_thousand_commands_at_once_is_answered(mosquitto, tmp_path, either_protocol):
    commands = [
        json.dumps({"command": "irrigated", "time": utc_text(ago(minutes=number)), "id": number})
        for number in range(1000)
    ]
    with (
        mosquitto.start().subscribed(f"{ROOT}/reply") as replies,
        mqtt_station(tmp_path, mosquitto.url, mqtt={"commands": True}) as station,
    ):
        publish_each(mosquitto.port, COMMAND, commands)
        wait_for(lambda: len(replies) == 1000, 30)
        carried_out = len(station.store.use(lambda store: store.irrigations(2000)))
    assert sorted(reply["id"] for reply in parsed(replies)) == list(range(1000))
    assert sum(reply["ok"] for reply in parsed(replies)) == carried_out >= command_runner.MAX_UNANSWERED


def test_a_reply_that_could_not_be_sent_goes_out_in_the_next_run(mosquitto, tmp_path):
    with mosquitto.start().subscribed(f"{ROOT}/reply") as replies, closing(MobileLink(mosquitto.port)) as link:
        with mqtt_station(tmp_path, link.url) as station:
            link.passes_uplink = False
            station.service.publisher.reply('{"id": "late"}')
            assert station.service.has_work_pending
        for marker in ("first", "second"):
            with mqtt_station(tmp_path, mosquitto.url) as station:
                station.service.publisher.reply(json.dumps({"id": marker}))
        wait_for(lambda: len(replies) >= 3)
    assert [reply["id"] for reply in parsed(replies)] == ["late", "first", "second"]


def test_commands_that_a_rebuild_interrupts_are_carried_out_once_afterwards(mosquitto, tmp_path, monkeypatch):
    examining, may_end = threading.Event(), threading.Event()

    def examined(*_):
        examining.set()
        may_end.wait(60)
        return "Examined.", []

    monkeypatch.setattr(command_runner, "examined", examined)
    settings = {"mqtt": {"commands": True}, "regions": trees("añejo")}
    commands = ['{"command": "doctor", "id": 1}', '{"command": "irrigated", "region": "añejo", "id": 2}']
    with mosquitto.start().subscribed(f"{ROOT}/reply") as replies:
        with mqtt_station(tmp_path, mosquitto.url, **settings) as station:
            publish_each(mosquitto.port, COMMAND, commands)
            wait_for(lambda: examining.is_set() and len(station.service.publisher.memory.commands) == 2)
        may_end.set()
        for _ in range(2):
            with mqtt_station(tmp_path, mosquitto.url, **settings) as station:
                wait_for(lambda: not station.service.has_work_pending)
                assert len(station.store.use(Store.irrigations)) == 1
    assert [(reply["id"], reply["ok"]) for reply in parsed(replies)] == [(1, True), (2, True)]
