from contextlib import closing, suppress
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.mqtt import a_summary, mqtt_station, trees
from helpers.processes import wait_for
from leafstation.publishing.link_memory import LinkMemory
from leafstation.publishing.subscription import Incoming
from leafstation.records.message import utc_text
from leafstation.settings.mqtt import Mqtt, Valve
from leafstation.station.remote import valves
from leafstation.station.remote.valve_payloads import is_open
from leafstation.storage.recording import Recording, recent_recordings, record
from leafstation.storage.shared_store import SharedStore
from leafstation.storage.store import Store

EAST = {"topic": "valves/east", "regions": ["east"]}
MARKER = {"topic": "valves/marker", "region": "west"}


@pytest.mark.parametrize(
    ("payload", "field", "expected"),
    [
        *((text, None, True) for text in ("ON", "open\r\n", "1", "true", '"On"', "\ufeffON", "75 %", "12,5")),
        *((text, None, False) for text in ("OFF", "closed", "0", "false", "0.0")),
        ('{"state": "ON", "battery": 80}', None, True),
        ('{"POWER": "OFF"}', None, False),
        ('{"POWER1": "ON"}', None, True),
        ('{"POWER": "1"}', None, True),
        ('{"state_l1": "OFF", "state_l2": "OFF", "power": 0.4}', None, False),
        ('{"power": 3.5, "output": false}', None, False),
        ('{"state_l1": "OFF", "state_l2": "ON"}', "state_l2", True),
        ('{"power": 3.5}', "power", True),
        ('{"zones": [{"on": false}, {"on": true}]}', "zones.1.on", True),
        ("unavailable", None, None),
        ("", None, None),
    ],
)
def test_the_usual_payloads(payload, field, expected):
    assert is_open(payload.encode(), field) is expected


@pytest.mark.parametrize("payload", ["ajar", "NaN", "-1", '{"battery": 80}', "[1]", "[" * 20_000, "1" * 60_000])
def test_other_payloads_open_no_valve(payload):
    with pytest.raises(ValueError):
        is_open(payload.encode(), None)


@pytest.mark.parametrize(
    "payload",
    ['{"power": 0.4}', '{"Power": "12"}', '{"power_l1": 1}', '{"POWER2": "ON"}', '{"POWER1": "ON", "POWER2": "OFF"}'],
)
def test_a_meter_or_one_relay_of_several_is_not_taken_for_the_valve(payload):
    with pytest.raises(ValueError):
        is_open(payload.encode(), None)


@given(st.binary() | st.text().map(str.encode), st.none() | st.sampled_from(["a", "a.0", "0"]))
def test_any_payload_gives_a_state_or_a_value_error(payload, field):
    with suppress(ValueError):
        assert is_open(payload, field) in (True, False, None)


def watered(station):
    return [irrigation.region for irrigation in station.store.use(Store.irrigations)]


def tell(mosquitto, station, *payloads):
    """Then the other valve opens, which shows that the station has heard them all."""
    before = watered(station).count("west")
    for payload in payloads:
        mosquitto.publish("valves/east", payload)
    for payload in ("OFF", "ON"):
        mosquitto.publish("valves/marker", payload)
    wait_for(lambda: watered(station).count("west") > before)
    return watered(station).count("east")


def test_only_an_opening_is_an_irrigation(mosquitto, tmp_path, monkeypatch):
    settings = {"mqtt": {"valves": [EAST, MARKER]}, "regions": trees("east", "west")}
    mosquitto.start().publish("valves/east", "ON", "--retain")
    with mqtt_station(tmp_path, mosquitto.url, **settings) as station:
        assert tell(mosquitto, station) == 0
        assert tell(mosquitto, station, "ON", "ON", "unavailable", "ON") == 1
        assert tell(mosquitto, station, "OFF", "OFF", "ON") == 2
    with mqtt_station(tmp_path, mosquitto.url, **settings) as restarted:
        assert tell(mosquitto, restarted, "ON") == 2
        monkeypatch.setattr(valves, "SAME_IRRIGATION", timedelta())
        monkeypatch.setattr(valves, "NOTE_REPEAT_EVERY_S", 0)
        assert tell(mosquitto, restarted, "ON") == 3


class HeardValve:
    """The valves' listener, with a clock that a test moves on."""

    def __init__(self, store, folder, monkeypatch):
        self.store = store
        self.folder = folder
        self.hour = 0
        start = datetime.now(timezone.utc) - timedelta(30)
        calendar = SimpleNamespace(now=lambda _zone: start + timedelta(hours=self.hour))
        monkeypatch.setattr(valves, "time", SimpleNamespace(monotonic=lambda: 3600 * self.hour))
        monkeypatch.setattr(valves, "datetime", calendar)
        self.restart()

    def restart(self):
        """As after a power cut, so nothing is closed first."""
        memory = LinkMemory.load(Mqtt(url="mqtt://127.0.0.1"), self.folder)
        listener = valves.Valves([Valve(topic="valve")], self.store, SimpleNamespace(trusted=lambda: True), memory)
        (self._subscription,) = listener.subscriptions()

    def hear(self, script):
        """Such as "0=ON 2=retained:OFF", by the hour."""
        for step in script.split():
            hour, payload = step.split("=")
            self.hour = float(hour)
            if payload == "restart":
                self.restart()
            elif payload == "back":
                self._subscription.on_long_absence()
            else:
                state = payload.removeprefix("retained:")
                self._subscription.on_message(Incoming(state.encode(), is_retained=state != payload))


@pytest.mark.parametrize(
    ("script", "hours"),
    [
        ("0=ON", [None]),
        ("0=ON 1=ON 2.5=OFF 3=OFF 4=ON 16=OFF", [2.5, 12]),
        ("0=ON 1=restart 1.5=ON 3=OFF", [3]),
        ("0=ON 1=OFF 2=restart 3=ON 5=OFF", [1, 2]),
        ("0=ON 1=restart 9=OFF", [9]),
        ("0=ON 5=ON 10=ON 11=restart 12=ON 13=OFF", [13]),
        ("0=ON 1=OFF 2=restart 9=OFF", [1]),
        ("0=ON 8=back 9=OFF 10=restart 11=OFF", [None]),
        ("0=ON 3=back 4=ON 5=OFF", [5]),
        ("0=ON 1=unavailable 9=OFF", [None]),
        ("0=ON 1=unavailable 2=ON 3=OFF", [3]),
        ("0=ON 8=retained:OFF 9=OFF", [None]),
        ("0=ON 2=retained:ON 3=OFF", [3]),
        ("0=ON 24=ON 26=OFF", [None, 2]),
        ("0=ON 500=OFF", [None]),
    ],
)
def test_an_irrigation_has_hours_only_if_its_closing_was_heard_in_time(tmp_path, monkeypatch, script, hours):
    with closing(SharedStore(tmp_path)) as store:
        HeardValve(store, tmp_path, monkeypatch).hear(script)
        assert [one.hours for one in store.use(Store.irrigations)] == hours


def test_a_valve_leaves_what_a_person_recorded_as_it_is(tmp_path, monkeypatch):
    with closing(SharedStore(tmp_path)) as store:
        valve = HeardValve(store, tmp_path, monkeypatch)
        by_hand = Recording("irrigated", utc_text(valves.datetime.now(None)), (), hours=8)
        store.use(lambda opened: record(opened, by_hand))
        valve.hear("0=ON 2=OFF")
        assert store.use(recent_recordings) == [by_hand]
        assert store.use(Store.irrigations) == by_hand.irrigations


def test_an_opening_waits_for_the_clock(mosquitto, tmp_path):
    is_set = []
    clock = SimpleNamespace(trusted=lambda: bool(is_set))
    with mqtt_station(tmp_path, mosquitto.start().url, clock, {"valves": [{"topic": "valve"}]}) as station:
        mosquitto.publish("valve", "open")
        wait_for(lambda: station.service.publisher.memory.switchings)
        assert watered(station) == []
        is_set.append(True)
        station.turn()
        assert watered(station) == [None]


def test_a_valve_that_cannot_be_used_is_a_problem(mosquitto, tmp_path):
    with mqtt_station(tmp_path, mosquitto.start().url, mqtt={"valves": [EAST]}, regions=trees("easy")) as station:
        assert "did you mean 'easy'" in station.service.problems()["valves"]
        mosquitto.publish("valves/east", "ajar")
        wait_for(lambda: "'ajar'" in station.service.problems()["valves"])


def test_a_valve_that_has_never_spoken_is_no_problem_until_its_own_tree_needs_water(mosquitto, tmp_path):
    settings = {"mqtt": {"valves": [EAST]}, "regions": trees("east", "west")}
    with mqtt_station(tmp_path, mosquitto.start().url, **settings) as station:
        station.turn(finals=[a_summary("stressed", region="west")])
        assert station.service.problems()["valves"] is None
        station.turn(finals=[a_summary("stressed", region="east")])
        assert "nothing has ever come" in station.service.problems()["valves"]
        mosquitto.publish("valves/east", "OFF")
        wait_for(lambda: station.service.problems()["valves"] is None)
