import json
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from helpers.message_servers import SECRET, Ntfy
from helpers.mqtt import a_reading, a_summary, ago, publish_all, retained_by
from helpers.processes import direct, page_url, running, wait_for
from leafstation.fleet.stations import record_message
from leafstation.fleet.telling.messenger import FleetMessenger
from leafstation.fleet.view import FleetView
from leafstation.notifying import outbox
from leafstation.notifying.answers import Answer
from leafstation.physics.sun import solar_time
from leafstation.records.message import utc_text
from leafstation.settings.notify import Target

MIDNIGHT = datetime(2026, 7, 15, tzinfo=timezone.utc)


class Farm:
    """Stations at Greenwich, on a clock that the test moves. The messenger is made anew at each turn."""

    def __init__(self, folder, monkeypatch):
        self.stations = {}
        self.target = Target(url="json://127.0.0.1/unused")
        self.listener = SimpleNamespace(lost_at=None, stations=contextmanager(lambda: (yield self.stations)))
        self._folder = folder
        self._sent = []
        self._said = {}
        monkeypatch.setattr(outbox, "send", lambda _to, one, _wait: self._sent.append(one) or Answer("test", "sent"))
        monkeypatch.setattr(outbox, "POLL_S", 0.001)

    def says(self, name, state="unstressed", longitude=0, reasons=(), **more):
        self._said[name] = (state, longitude, list(reasons), more)

    def remove(self, name):
        del self._said[name], self.stations[name]

    def at(self, *hours):
        """The messages of these turns, each as its subject and its fullest body."""
        self._sent.clear()
        for hour in hours:
            now = MIDNIGHT + timedelta(hours=hour)
            for name, said in self._said.items():
                self._hear(name, now, *said)
            with closing(FleetMessenger(FleetView(self.listener), [self.target], self._folder)) as fleet:
                fleet.send_once(now)
        return [f"{message.subject}\n{message.bodies[0]}" for message in self._sent]

    def _hear(self, name, now, state, longitude, reasons, more):
        day, time, solar = now.date().isoformat(), utc_text(now), solar_time(now, longitude)
        summary = replace(a_summary(state, reasons=reasons), date=day, alert_date=day, valid_until=day, time=time)
        messages = retained_by(name, replace(summary, region="a"), time=time, timezone="UTC", **more)
        messages[f"leafstation/{name}/a/latest"] = a_reading(
            time=time, solar_hour=solar.hour + solar.minute / 60
        ).to_json()
        for topic, payload in messages.items():
            record_message(self.stations, topic, payload.encode(), None)


@pytest.fixture
def farm(tmp_path, monkeypatch):
    farm = Farm(tmp_path, monkeypatch)
    farm.says("north")
    farm.says("south")
    return farm


def test_the_farm_gets_one_message_after_its_last_midday(farm):
    farm.says("west", "stressed", longitude=-30)
    farm.says("south", problems=["weather"])
    assert farm.at(9, 12, 16, 17.2) == []
    (message,) = farm.at(17.6, 18, 23, 30)
    assert message.splitlines()[:2] == ["All stations: 1 tree needs water", "Stressed: west / a (0.80)."]
    assert "No stress: north / a." in message and "Check the station: south / a." in message
    assert "Failing: south / weather." in message
    farm.says("west", "mild", longitude=-30)
    (message,) = farm.at(42)
    assert "west / a: Mild stress (before: Stressed)." in message and message.count("before") == 1


@pytest.mark.parametrize("when", ["daily", "changes"])
def test_a_station_that_is_lost_and_returns_is_told_of_once_each(farm, when):
    farm.target = farm.target.model_copy(update={"when": when})
    farm.at(6)
    farm.says("north", status="offline")
    assert farm.at(7) == [], "it may only be restarting"
    (lost,) = farm.at(7.01, 7.02, 8)
    assert "check the station" in lost and "Failing: north. Offline. Last heard: 15 Jul 2026, 07:00." in lost
    farm.says("north")
    (back,) = farm.at(9, 9.01, 9.02)
    assert "Working again: north." in back and "Failing" not in back


def test_a_sleep_is_no_news_and_a_missed_wake_is(farm):
    farm.says("north", status="asleep", wakes_at=utc_text(MIDNIGHT + timedelta(hours=10)))
    assert farm.at(1, 2, 10.1, 10.2) == []
    (message,) = farm.at(10.6, 10.7)
    assert message.startswith("north: check the station") and "Missed its wake of 15 Jul 2026, 10:00" in message


def test_a_flapping_link_is_no_flood(farm):
    messages = []
    for step in range(2, 14):
        farm.says("north", status=("offline", "online")[step % 2])
        messages += farm.at(step, step + 0.01, step + 0.02)
    assert len(messages) == 3
    assert "Failing: north. It comes and goes." in farm.at(16)[0]


def test_a_lost_broker_is_one_fault_and_vouches_for_no_tree(farm):
    farm.at(6)
    farm.listener.lost_at = MIDNIGHT + timedelta(hours=6)
    farm._said.clear()
    lost, daily = farm.at(6.1, 6.2, 12, 12.1, 16)
    assert "broker" in lost and "broker" in daily
    assert "north" not in lost + daily


def test_a_lost_station_that_is_removed_has_not_returned(farm):
    farm.says("north", status="offline")
    assert len(farm.at(7, 7.01)) == 1
    farm.remove("north")
    assert farm.at(8, 8.01, 8.02) == []


def test_a_dormant_farm_sends_only_faults(farm):
    for name in ("north", "south"):
        farm.says(name, "unknown", reasons=["dormant"])
    assert farm.at(16, 40) == []
    farm.says("north", "unknown", reasons=["dormant"], problems=["disk"])
    assert "Failing: north / disk" in farm.at(64)[0]


def test_two_fleets_that_tell_other_readers_keep_their_own_notes(farm):
    readers = [farm.target, Target(url="json://127.0.0.1/other", language="es")]
    messages = []
    for farm.target in readers * 2:
        messages += farm.at(16)
    assert len(messages) == 2


def test_a_real_ntfy_is_told_once_over_several_runs(leafstation, mosquitto, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    morning = a_reading(time=utc_text(ago()), solar_hour=8.0).to_json()
    messages = retained_by("norte", a_summary(), status="offline") | {"leafstation/norte/canopy/latest": morning}
    publish_all(mosquitto.start().port, messages)
    with closing(Ntfy(tmp_path).start()) as ntfy:
        (tmp_path / "address").write_text(ntfy.address + "\r\n")
        run = ["fleet", "--broker", mosquitto.url, "--once", "--notify", tmp_path / "address", "--language", "es"]
        printed = [leafstation(*run).output for _ in range(3)]
        (message,) = ntfy.received
    assert message["title"].startswith("norte: ") and "Sin conexión" in message["message"]
    kept = [path.read_text() for path in (tmp_path / "leafstation").rglob("*.json")]
    assert kept and SECRET not in json.dumps([printed, kept])


def test_a_running_fleet_sends_by_itself(mosquitto, webhook, tmp_path):
    evening = a_reading(time=utc_text(ago()), solar_hour=18.0).to_json()
    messages = retained_by("north", a_summary("stressed")) | {"leafstation/north/canopy/latest": evening}
    publish_all(mosquitto.start().port, messages)
    fleet = ["fleet", "--broker", mosquitto.url, "--port", 0, "--notify"]
    with running("leafstation", *fleet, webhook.address, environment={"XDG_CONFIG_HOME": str(tmp_path)}) as process:
        assert "1 tree needs water" in wait_for(lambda: webhook.titles)[0]
        assert SECRET.encode() not in direct.open(page_url(process)).read()


def test_a_service_that_keeps_refusing_is_named_on_the_page(farm, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "send", lambda *_: Answer("ntfy", "unreachable"))
    view = FleetView(farm.listener)
    farm.at(16)
    with closing(FleetMessenger(view, [farm.target], tmp_path)) as fleet:
        for _ in range(2):
            fleet.send_once(MIDNIGHT + timedelta(hours=16))
    assert "Failing: messages by ntfy" in view.app().test_client().get("/").text


@pytest.mark.parametrize("typed", [f"ntfy:/{SECRET}", f"nosuch://{SECRET}", f"://{SECRET}", SECRET * 99])
def test_a_bad_address_is_refused_without_being_repeated(leafstation, mosquitto, typed):
    error = leafstation.error("fleet", "--broker", mosquitto.url, "--once", "--notify", typed)
    assert "--notify" in error and SECRET not in error
