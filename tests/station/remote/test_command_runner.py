import json
from contextlib import contextmanager
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.mqtt import ROOT, mqtt_station, parsed, trees
from helpers.processes import wait_for
from helpers.stations import station_config, write_config
from leafstation.equipment.site import load_site_or_copies
from leafstation.publishing.commands import COMMANDS, parse_request
from leafstation.settings.remote_changes import CHANGES_FILE, describe_changes
from leafstation.settings.site import load_site
from leafstation.storage.store import Store

JUNE = {"from": "2026-06-01", "to": "2026-06-14"}
JULY = {"from": "07-01", "to": "07-31", "on_above": 0.9, "off_below": 0.7}


@pytest.fixture
def commanded(mosquitto, tmp_path):
    """Starts a station, and yields it with a function that returns its reply to a command."""
    mosquitto.start()

    @contextmanager
    def start(**tables):
        with (
            mosquitto.subscribed(f"{ROOT}/reply") as replies,
            mqtt_station(tmp_path, mosquitto.url, mqtt={"commands": True}, **tables) as station,
        ):

            def ask(command, *options, **arguments):
                count = len(replies)
                payload = json.dumps({"command": command, "id": count, **arguments})
                mosquitto.publish(f"{ROOT}/command", payload, *options)
                (reply,) = wait_for(lambda: parsed(replies[count:]), 30)
                assert (reply["id"], reply["command"]) == (count, command)
                return reply

            yield station, ask

    return start


def in_force(folder, **tables):
    return load_site(station_config(folder, **tables)).settings


def test_each_refusal_is_answered_with_its_cause_and_changes_nothing(commanded, tmp_path):
    refusals = [
        ("reboot", {}, "unknown command"),
        ("doctor", {"path": "/etc"}, "path: unknown key"),
        ("alerts", {"on_above": 0.3}, "off_below must be less"),
        ("alerts", {"on_above": "NaN"}, "on_above"),
        ("alerts", {"on_above": 60}, "on_above"),
        ("alerts", {"periods": [{**JULY, "on_above": 90}]}, "on_above"),
        ("alerts", {}, "give any of"),
        ("alerts", {"periods": [JULY, JULY]}, "overlap"),
        ("alerts", {"periods": [{**JULY, "region": "canpy"}]}, "did you mean 'canopy'"),
        ("well_watered", {"from": "2026-06-14", "to": "2026-06-01"}, "swap them"),
        ("well_watered", {"from": "01/06/2026", "to": "14/06/2026"}, "year-month-day"),
        ("well_watered", {"from": "2026-06-14"}, "give 'from' and 'to'"),
        ("pruned", {"region": "south"}, "no tree 'south'"),
        ("mended", {"part": "roof"}, "choose from"),
        ("irrigated", {"region": "south"}, "no tree 'south'"),
        ("irrigated", {"time": "2150-01-01T06:00Z"}, "in the future"),
        ("irrigated", {"regions": []}, "name the trees"),
        ("alerts", {"on_above": True}, "is no number"),
        ("irrigated", {"time": "yesterday"}, "no date and time"),
    ]
    with commanded() as (station, ask):
        for command, arguments, cause in refusals:
            reply = ask(command, **arguments)
            assert not reply["ok"] and cause in reply["text"], reply
        assert "retained" in ask("irrigated", "--retain", "-V", "5")["text"]
        assert station.store.use(Store.irrigations) == []
    assert not (tmp_path / "data" / CHANGES_FILE).exists()


def test_an_irrigation_s_time_is_on_the_station_s_clock(commanded):
    with commanded(regions=trees("east", "west"), station={"timezone": "Europe/Madrid"}) as (station, ask):
        assert ask("irrigated", region="east", time="2026-07-15T06:30")["ok"]
        assert ask("irrigated")["ok"]
        first, second = station.store.use(Store.irrigations)
    assert (first.time, first.region, second.region) == ("2026-07-15T04:30:00.000Z", "east", None)


def test_a_pruning_and_a_mending_are_recorded(commanded):
    with commanded() as (station, ask):
        assert ask("pruned", region="canopy")["ok"] and ask("mended", part="dry leaf")["ok"]
        events = {(event.kind, event.subject) for event in station.store.use(Store.events)}
    assert events >= {("pruned", "canopy"), ("mended", "dry-leaf")}


def test_changes_outlast_a_restart_and_add_up(commanded, tmp_path):
    crop = {"well_watered": [["2026-05-01", "2026-05-03"]]}
    with commanded(crop=crop) as (_, ask):
        assert ask("alerts", on_above=0.7, periods=[{**JULY, "region": "canopy"}])["ok"]
        assert ask("well_watered", **JUNE)["ok"]
    with commanded(crop=crop) as (_, ask):
        assert "on above 0.7 and off below 0.5" in ask("alerts", off_below=0.5)["text"]
        assert ask("well_watered", **JUNE)["text"].count("2026-06-01") == 1
        settings = in_force(tmp_path, crop=crop)
        assert settings.alerts.levels_for("canopy", date(2026, 7, 9)).on_above == 0.9
        assert [first.month for first, _ in settings.crop.well_watered] == [5, 6]
        assert ask("alerts", reset=True)["ok"]
        assert ask("well_watered", days=[])["ok"]
    settings = in_force(tmp_path, crop=crop)
    assert (settings.alerts.on_above, settings.crop.well_watered) == (0.6, [])


def test_a_later_edit_of_the_config_wins_for_good(commanded, leafstation, tmp_path):
    with commanded() as (station, ask):
        ask("alerts", on_above=0.7)
        ask("well_watered", **JUNE)
        assert len(describe_changes(station.config)) == 2
    with commanded(alerts={"on_above": 0.9}) as (station, _):
        assert load_site(station.config).settings.alerts.on_above == 0.9
        (line,) = describe_changes(station.config)
        assert "2026-06-01" in line
    leafstation.ok("run", "--once", "--config", write_config(tmp_path, alerts={"on_above": 0.9}))
    assert in_force(tmp_path).alerts.on_above == 0.6


@pytest.mark.parametrize("content", [b"", b"\0\xff" * 50, b"[" * 100_000, b'{"alerts": {"value": {"on_above": 0}}}'])
def test_a_damaged_file_of_changes_is_named_and_stops_nothing(commanded, tmp_path, content):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / CHANGES_FILE).write_bytes(content)
    with commanded() as (station, ask):
        assert CHANGES_FILE in load_site_or_copies(station.config).problems[CHANGES_FILE]
        assert in_force(tmp_path).alerts.on_above == 0.6
        assert ask("alerts", on_above=0.7)["ok"]
        assert load_site_or_copies(station.config).problems[CHANGES_FILE] is None


def test_a_change_builds_on_the_last_good_copy(commanded, tmp_path):
    with commanded() as (station, ask):
        ask("well_watered", **JUNE)
        load_site_or_copies(station.config)
        (tmp_path / "data" / CHANGES_FILE).write_text("")
        ask("alerts", on_above=0.7)
        assert len(describe_changes(station.config)) == 2


def test_the_days_that_a_method_needs_cannot_be_taken_away(commanded):
    crop = {"name": "fig", "method": "idso", "well_watered": [["2026-05-01", "2026-05-03"]]}
    with commanded(crop=crop) as (_, ask):
        assert "needs at least one day" in ask("well_watered", days=[])["text"]


def test_a_picture_is_refused_when_the_cameras_give_none(mosquitto, tmp_path):
    with (
        mosquitto.start().subscribed(f"{ROOT}/reply") as replies,
        mqtt_station(tmp_path, mosquitto.url, mqtt={"commands": True}) as station,
    ):
        mosquitto.publish(f"{ROOT}/command", '{"command": "picture"}')
        assert station.capture_requested.wait(60)
        station.capture_requested.clear()
        wait_for(lambda: station.turn(seen=None) or replies)
    assert "gave no picture" in parsed(replies)[0]["text"]


KEYS = st.sampled_from(["id", "from", "to", "days", "reset", "time", "region", "on_above", "periods", "x"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text() | st.sampled_from(["2026-06-01", "07-01"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)


@given(st.sampled_from(list(COMMANDS)) | VALUES, st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_json_is_a_command_or_a_refusal(name, arguments):
    request = parse_request(json.dumps({"command": name, **arguments}).encode())
    assert (request.command is None) != (request.refusal is None)
    assert json.loads(request.reply(False, request.refusal or ""))["ok"] is False
