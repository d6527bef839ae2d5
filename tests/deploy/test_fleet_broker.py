"""The fleet's mosquitto.conf and access rules, under a real broker that is set up as Debian's is."""

import getpass
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5

from helpers.mqtt import ROOT, a_health, a_reading, a_summary, mqtt_station, self_signed
from helpers.processes import wait_for
from helpers.stations import simulated
from leafstation.storage.store import Store

FLEET = Path("deploy/fleet")
USERS = ("north-1", "south-1", "fleet", "operator", "admin", "telegraf", "homeassistant")


@pytest.fixture
def broker(mosquitto, tmp_path):
    for folder in ("certs", "conf.d"):
        (tmp_path / folder).mkdir()
    self_signed(tmp_path / "certs")
    (tmp_path / "password").write_text("secret")
    (tmp_path / "passwords").write_text("".join(f"{user}:secret\n" for user in USERS))
    subprocess.run(["mosquitto_passwd", "-U", tmp_path / "passwords"], check=True)
    (tmp_path / "leafstation.acl").write_text((FLEET / "leafstation.acl").read_text())
    ours = (FLEET / "mosquitto.conf").read_text().replace("/etc/mosquitto", str(tmp_path))
    (tmp_path / "conf.d/fleet.conf").write_text(ours.replace("listener 8883", f"listener {mosquitto.port} 127.0.0.1"))
    debian = ["persistence true", f"persistence_location {tmp_path}/", f"include_dir {tmp_path}/conf.d"]
    (tmp_path / "debian.conf").write_text("\n".join([f"user {getpass.getuser()}", *debian, ""]))
    mosquitto.process = subprocess.Popen(["mosquitto", "-c", tmp_path / "debian.conf"], stderr=subprocess.DEVNULL)

    def listening():
        assert mosquitto.process.poll() is None, "the broker did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", mosquitto.port)) == 0

    wait_for(listening)
    mosquitto.url = mosquitto.url.replace("mqtt", "mqtts")
    return mosquitto


def station_as(user, broker, folder, **mqtt):
    login = {"username": user, "password_file": broker.folder / "password", "commands": True, **mqtt}
    return mqtt_station(folder, broker.url, mqtt={**login, "ca_file": broker.folder / "certs/server.crt"})


@contextmanager
def client_as(user, broker, **options):
    client = Client(CallbackAPIVersion.VERSION2, **options)
    client.username_pw_set(user, "secret")
    client.tls_set(broker.folder / "certs/server.crt")
    client.connect("127.0.0.1", broker.port)
    client.loop_start()
    yield client
    client.disconnect()
    client.loop_stop()


def test_a_station_reaches_only_its_own_topics_and_hears_its_twin(broker, tmp_path):
    with station_as("south-1", broker, tmp_path / "a") as impostor:
        impostor.turn(readings=[a_reading()])
        impostor.service.publisher.flush(60)
        assert impostor.store.use(Store.backlog) == 1
    with station_as("north-1", broker, tmp_path / "a") as one, station_as("north-1", broker, tmp_path / "b") as twin:
        assert one.store.use(Store.backlog) == 0
        twin.turn(a_health())
        wait_for(lambda: one.service.problems()["station id"])
    with client_as("homeassistant", broker) as client:
        messages = []
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.subscribe("homeassistant/#")
        assert b"components" in wait_for(lambda: messages)[0].payload


def test_the_fleet_user_only_reads_and_the_operator_commands(broker, leafstation, tmp_path):
    login = ["fleet", "--broker", broker.url, "--ca-file", tmp_path / "certs/server.crt"]
    login += ["--password-file", tmp_path / "password", "--username"]
    with station_as("north-1", broker, tmp_path) as station:
        station.turn(finals=[a_summary("mild")])
        station.service.publisher.flush(60)
        assert [row["state"] for row in leafstation.json(*login, "fleet", "--once")] == ["mild"]
        assert "Recorded" in leafstation.ok(*login, "operator", "--station", "north-1", "--send", "irrigated")
    with client_as("fleet", broker, protocol=MQTTv5) as client:
        answers = []
        client.on_publish = lambda _client, _data, _id, reason, _properties: answers.append(str(reason))
        for topic in (f"{ROOT}/command", "leafstation/fleet/status", "homeassistant/device/leafstation/fleet/config"):
            client.publish(topic, "x", qos=1)
        wait_for(lambda: len(answers) == 3)
    assert set(answers) == {"Not authorized"}


def test_the_admin_clears_all_that_a_station_left(broker, tmp_path):
    with station_as("north-1", broker, tmp_path) as station:
        station.turn(finals=[a_summary("mild")])
        station.service.publisher.flush(60)
    login = ["-h", "127.0.0.1", "-p", str(broker.port), "--cafile", tmp_path / "certs/server.crt", "-P", "secret"]

    def topics_heard(user, *options):
        command = ["mosquitto_sub", *login, "-u", user, "-t", "#", "-F", "%t", "-W", "1", *options]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()

    removed = topics_heard("admin", "--remove-retained")
    assert {f"{ROOT}/canopy/daily", "homeassistant/device/leafstation/north-1/config"} <= set(removed)
    assert topics_heard("homeassistant") == []


def test_a_valve_that_the_rules_withhold_is_a_note_and_then_a_fault_once_its_tree_needs_water(
    broker, leafstation, tmp_path
):
    valves = [{"topic": "valves/east"}]
    login = ["--ca-file", tmp_path / "certs/server.crt", "--password-file", tmp_path / "password"]
    doctor = ["fleet", "--broker", broker.url, *login, "--username", "operator", "--station", "north-1", "--send"]
    with station_as("north-1", broker, tmp_path, valves=valves) as station:
        station.sensors.capture_on_request = lambda: simulated(station.config).capture
        station.turn(finals=[a_summary("mild", days_ago=1), a_summary("stressed", region="felled")])
        assert not any(station.service.problems().values())
        assert re.search("note +broker +nothing has ever come on 'valves/east'", leafstation.ok(*doctor, "doctor"))
        station.turn(a_health(problems=["archive"]), finals=[a_summary("stressed")])
        assert "nothing has ever come on 'valves/east'" in station.service.problems()["valves"]
        reply = leafstation.ok(*doctor, "doctor")
        assert "Failing: archive, valves." in reply and "access rules" in reply

    rules = tmp_path / "leafstation.acl"
    rules.write_text(rules.read_text().replace("# pattern read valves/#", "pattern readwrite valves/#"))
    broker.process.send_signal(signal.SIGHUP)
    with client_as("south-1", broker) as valve:
        valve.publish("valves/east", "ON", qos=0)
        valve.publish("valves/none", "", qos=1).wait_for_publish(60)
    for _ in range(2):
        with station_as("north-1", broker, tmp_path, valves=valves) as station:
            assert station.service.problems()["valves"] is None
            assert len(station.store.use(Store.irrigations)) == 1


def test_a_subscriber_that_acknowledges_late_is_not_held_to_twenty_messages(broker, tmp_path):
    messages, ready = [], []
    with client_as("telegraf", broker, manual_ack=True) as telegraf:
        telegraf.on_message = lambda _client, _data, message: messages.append(message)
        telegraf.on_subscribe = lambda *_: ready.append(True)
        telegraf.subscribe("leafstation/+/readings", qos=1)
        wait_for(lambda: ready)
        with station_as("north-1", broker, tmp_path) as station:
            station.turn(readings=[a_reading() for _ in range(200)])
            wait_for(lambda: len(messages) == 200)
