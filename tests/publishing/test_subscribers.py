import json
from pathlib import Path

import cv2
import jinja2
import jsonschema
import numpy as np
import pytest

from helpers.processes import running, wait_for
from helpers.stations import stored, write_config
from leafstation.records.message import parse_utc

ROOT = "leafstation/north-1"


def published_schema(name):
    return json.loads(Path(f"docs/schema/{name}.json").read_text())


@pytest.mark.parametrize("name", ["reading", "daily", "health"])
def test_the_published_schemas_are_current(leafstation, name):
    assert json.loads(leafstation.ok("schema", name)) == published_schema(name)


@pytest.mark.parametrize("weather", ["simulated", "none"])
def test_messages_match_their_schemas(leafstation, mosquitto, tmp_path, weather):
    leafstation.ok(
        "run",
        "--once",
        "--config",
        write_config(tmp_path, weather={"source": weather}, mqtt={"url": mosquitto.start().url}),
    )
    for name, subtopic in (("reading", "canopy/latest"), ("daily", "canopy/daily"), ("health", "health")):
        message = json.loads(mosquitto.retained(f"{ROOT}/{subtopic}"))
        jsonschema.validate(message, published_schema(name))
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({**message, "schema": "one"}, published_schema(name))


def test_home_assistant_finds_each_value_and_drops_stale_ones(mosquitto, tmp_path):
    config = write_config(tmp_path, station={"interval_s": 300}, mqtt={"url": mosquitto.start().url})
    with (
        mosquitto.subscribed("homeassistant/device/#") as discoveries,
        running("leafstation", "run", "--config", config),
    ):
        wait_for(lambda: discoveries)
        mosquitto.publish("homeassistant/status", "online")
        wait_for(lambda: len(discoveries) == 2)
        components = json.loads(discoveries[0].payload)["components"]
        messages = {
            topic: json.loads(mosquitto.retained(topic))
            for topic in {one["state_topic"] for one in components.values()}
        }
    reading = messages[f"{ROOT}/canopy/latest"]

    def states(age_s):
        names = {
            "now": lambda: parse_utc(reading["time"]).timestamp() + age_s,
            "as_timestamp": lambda t: parse_utc(t).timestamp() if isinstance(t, str) else t,
        }
        return {
            key: jinja2.Template(one["value_template"], undefined=jinja2.StrictUndefined).render(
                value_json=messages[one["state_topic"]], **names
            )
            for key, one in components.items()
        }

    assert (states(5)["canopy_cwsi"], states(5)["canopy_quality"], states(5)["canopy_alert"]) == (
        str(reading["cwsi"]),
        "good",
        "OFF",
    )
    assert states(3000)["canopy_cwsi"] == "None"


def test_the_thingsboard_envelope(leafstation, mosquitto, tmp_path):
    mqtt = {"url": mosquitto.start().url, "envelope": "thingsboard"}
    config = write_config(tmp_path, mqtt=mqtt, crop={"name": "lemon"})
    with mosquitto.subscribed("#") as messages:
        leafstation.ok("run", "--once", "--config", config)
        wait_for(lambda: len(messages) >= 3)
    (reading,), payloads = stored(tmp_path), [json.loads(message.payload) for message in messages]
    (sent,) = [payload for payload in payloads if "cwsi" in payload["values"]]
    assert {message.topic for message in messages} == {"v1/devices/me/telemetry"}
    assert (sent["ts"], sent["values"]["cwsi"]) == (
        round(1000 * parse_utc(reading["time"]).timestamp()),
        reading["cwsi"],
    )
    assert {"daily.cwsi", "health.backlog"} <= {key for payload in payloads for key in payload["values"]}
    # An untaught lemon has no verdict, and an earlier day's alert must not stay on show.
    assert [payload["values"]["daily.alert"] for payload in payloads if "daily.cwsi" in payload["values"]] == [
        "unknown"
    ]


def test_the_overlay_is_small(leafstation, mosquitto, tmp_path):
    with mosquitto.start().subscribed(f"{ROOT}/overlay") as messages:
        leafstation.ok(
            "run", "--once", "--config", write_config(tmp_path, mqtt={"url": mosquitto.url, "overlay_every_s": 3600})
        )
        jpeg = wait_for(lambda: messages)[0].payload
    assert len(jpeg) < 40_000
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1).shape[1] > 500


@pytest.mark.parametrize("enabled", [True, False])
def test_commands(mosquitto, tmp_path, enabled):
    capture, resend = (
        '{"command": "capture"}',
        '{"command": "resend", "from": "2020-01-01T00:00Z", "to": "2200-01-01T00:00Z"}',
    )
    mosquitto.start().publish(f"{ROOT}/command", capture, "--retain")
    config = write_config(tmp_path, station={"interval_s": 3000}, mqtt={"url": mosquitto.url, "commands": enabled})
    with mosquitto.subscribed("#") as messages, running("leafstation", "run", "--config", config) as daemon:

        def count(ending):
            return sum(message.topic.endswith(ending) for message in messages)

        wait_for(lambda: count("readings") and count("config"))
        mosquitto.publish(f"{ROOT}/command", capture, "--retain", "-V", "5")
        for command in ("{", '{"command": "reboot"}', resend):
            mosquitto.publish(f"{ROOT}/command", command)
        announced = count("config")
        mosquitto.publish("homeassistant/status", "online")  # its answer shows that the commands have been heard
        wait_for(lambda: count("config") > announced and count("readings") == 1 + enabled)
        assert len(stored(tmp_path)) == 1
        if enabled:
            mosquitto.publish(f"{ROOT}/command", capture)
            wait_for(lambda: count("readings") == 3)
        daemon.terminate()
        daemon.wait()
    assert len(stored(tmp_path)) == 1 + enabled
