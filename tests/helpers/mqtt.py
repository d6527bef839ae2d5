"""Messages, and the station's MQTT side without its cameras, for the tests and benchmarks."""

import json
import subprocess
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from paho.mqtt.client import CallbackAPIVersion, Client

from helpers.processes import wait_for
from helpers.stations import station_config
from leafstation.equipment.clock import Clock
from leafstation.records.health import Health
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.summary import RIDE_OUT, DailySummary
from leafstation.settings.config import StationConfig
from leafstation.station.capturing.sensors import Sensors
from leafstation.station.capturing.setup import Setup
from leafstation.station.lasting import Lasting
from leafstation.station.parts import Parts
from leafstation.station.problems import Problems
from leafstation.station.remote.mqtt_service import MqttService
from leafstation.station.schedule import StopFlag
from leafstation.storage.shared_store import SharedStore
from leafstation.verdicts.chain import Outcome

ROOT = "leafstation/north-1"
TRIANGLE = [[0, 0], [100, 0], [0, 100]]


def ago(**span):
    return datetime.now(timezone.utc) - timedelta(**span)


def trees(*names):
    return [{"name": name, "polygon": TRIANGLE} for name in names]


def a_reading(region="canopy", **changes):
    fields = {"station": "north-1", "time": utc_text(ago()), "canopy_temp_c": 28.0, "simulated": False}
    fields |= {"quality": "invalid", "valid": 0, "reasons": ["outside_solar_window"], "checks_skipped": []}
    return Reading(region=region, **fields | changes)


def a_summary(state="unstressed", days_ago=0, region="canopy", **changes):
    moment = ago(days=days_ago)
    is_known = state != "unknown"
    fields = {
        "station": "north-1",
        "date": moment.date().isoformat(),
        "time": utc_text(moment),
        "readings": 40,
        "quality": "good",
        "cwsi": {"unstressed": 0.1, "mild": 0.5, "stressed": 0.8}.get(state),
        "cwsi_uncertainty": 0.08 if is_known else None,
        "canopy_temp_c": 30.0,
        "vpd_kpa": 3.0,
        "method": "idso",
        "trend_per_day": 0.05,
        "alert": state == "stressed" if is_known else None,
        "alert_date": moment.date().isoformat() if is_known else None,
        "valid_until": (moment.date() + RIDE_OUT).isoformat() if is_known else None,
        "simulated": False,
        "final": True,
    }
    return DailySummary(region=region, state=state, **fields | changes)


def a_health(**changes):
    fields = {"station": "north-1", "time": utc_text(ago()), "clock": "trusted", "cameras": "ok", "lens": "clear"}
    fields |= {"alignment": "holding", "alignment_correction_px": 0.0, "backlog": 0, "readings_in_memory": 0}
    fields |= {"disk_free_mb": 9000, "archive_mb": 10, "cpu_temp_c": 50.0, "problems": []}
    return Health(**fields | changes)


def retained_by(name, *summaries, status="online", **health):
    """A station's retained messages, by topic."""
    messages = {"status": status, "health": a_health(station=name, **health).to_json()}
    messages |= {f"{summary.region}/daily": summary.to_json() for summary in summaries}
    return {f"leafstation/{name}/{subtopic}": payload for subtopic, payload in messages.items()}


def parsed(messages):
    return [json.loads(message.payload) for message in messages]


def publish_all(port, payloads_by_topic, retain=True):
    """In one connection, and of any size."""
    _publish(port, payloads_by_topic.items(), retain)


def publish_each(port, topic, payloads):
    _publish(port, [(topic, payload) for payload in payloads], retain=False)


def _publish(port, messages, retain):
    client = Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", port)
    client.loop_start()
    sent = [client.publish(topic, payload, qos=1, retain=retain) for topic, payload in messages]
    for message in sent:
        message.wait_for_publish(60)
    client.disconnect()
    client.loop_stop()


def sizes_received(monkeypatch):
    """The growing list of the sizes of the packets that any client has held.

    A trace of all memory would also count Python's own tables, which grow by megabytes at any moment.
    """
    sizes = []
    handle = Client._packet_handle

    def measure_and_handle(client):
        sizes.append(len(client._in_packet["packet"]))
        return handle(client)

    monkeypatch.setattr(Client, "_packet_handle", measure_and_handle)
    return sizes


def retained_under(mosquitto, topic):
    """By topic. A message of the test's own, which the broker sends last, marks the end."""
    with mosquitto.subscribed("#") as messages:
        mosquitto.publish("end", "end")
        wait_for(lambda: any(message.topic == "end" for message in messages))
    return {one.topic: one.payload.decode() for one in messages if one.retain and one.topic.startswith(topic)}


def self_signed(folder):
    """The key and the certificate of a broker on loopback."""
    key, certificate = folder / "server.key", folder / "server.crt"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 999 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return key, certificate


@dataclass
class MqttStation:
    config: StationConfig
    store: SharedStore
    capture_requested: threading.Event
    service: MqttService
    sensors: Sensors

    def turn(self, health=None, seen=None, was_requested=False, **outcome):
        """What the daemon does at the end of a cycle."""
        self.store.use(lambda store: store.add(Outcome(**outcome)))
        self.service.announce(health or a_health(), seen, was_requested)


@contextmanager
def mqtt_station(folder, url, clock=None, mqtt=None, **tables):
    config = station_config(folder, mqtt={"url": url, **(mqtt or {})}, **tables)
    config.station.data_dir.mkdir(parents=True, exist_ok=True)
    problems = Problems()
    with (
        closing(SharedStore(config.station.data_dir)) as store,
        closing(Lasting()) as lasting,
        closing(Sensors(config, problems, StopFlag(), lasting.cameras_for(config))) as sensors,
    ):
        parts = Parts(config, store, clock or Clock(config), Setup(config, store, problems), sensors)
        with closing(MqttService(parts)) as service:
            service.publisher.flush(60)
            yield MqttStation(config, store, parts.capture_requested, service, sensors)
