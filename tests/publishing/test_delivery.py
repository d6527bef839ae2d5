import json
import signal
import subprocess
from contextlib import closing

from helpers.processes import running, wait_for
from helpers.stations import stored, write_config
from leafstation.storage.store import Store

READINGS = "leafstation/north-1/readings"


def ids(messages):
    return list(dict.fromkeys(json.loads(message.payload)["id"] for message in messages))


def test_it_measures_with_the_broker_down_and_sends_everything_later(mosquitto, tmp_path, leafstation):
    config = write_config(tmp_path, mqtt={"url": mosquitto.url})
    with running("leafstation", "run", "--config", config) as daemon:
        wait_for(lambda: len(stored(tmp_path)) >= 3)
        daemon.send_signal(signal.SIGSTOP)
        with mosquitto.start().subscribed(READINGS) as messages:
            daemon.send_signal(signal.SIGCONT)
            wait_for(lambda: len(messages) >= 6)
            assert mosquitto.retained("leafstation/north-1/status") == "online"
            daemon.terminate()
            assert daemon.wait(60) == 0
            exported = [
                json.loads(line)
                for line in leafstation.ok("export", "--config", config, "--format", "jsonl").splitlines()
            ]
            wait_for(lambda: len(ids(messages)) == len(exported))
        assert "Traceback" not in daemon.stderr.read()
    assert ids(messages) == [reading["id"] for reading in exported]
    assert {(message.qos, message.retain) for message in messages} == {(1, False)}
    assert json.loads(mosquitto.retained("leafstation/north-1/canopy/latest")) == exported[-1]
    assert json.loads(mosquitto.retained("leafstation/north-1/canopy/daily"))["alert"] is False
    assert json.loads(mosquitto.retained("leafstation/north-1/health"))["alignment"] == "holding"
    assert mosquitto.retained("leafstation/north-1/status") == "offline"
    assert all(reading["simulated"] and reading["quality"] == "good" for reading in exported)


def test_a_killed_station_leaves_its_will_and_loses_nothing(mosquitto, tmp_path):
    config = write_config(tmp_path, mqtt={"url": mosquitto.start().url})
    with mosquitto.subscribed(READINGS) as messages:
        with running("leafstation", "run", "--config", config):
            wait_for(lambda: messages)
            mosquitto.process.send_signal(signal.SIGSTOP)
            before = len(stored(tmp_path))
            wait_for(lambda: len(stored(tmp_path)) >= before + 2)
        mosquitto.process.send_signal(signal.SIGCONT)
        wait_for(lambda: mosquitto.retained("leafstation/north-1/status") == "offline")
        with running("leafstation", "run", "--config", config, "--once") as again:
            assert again.wait(90) == 0
        wait_for(lambda: set(ids(messages)) == {reading["id"] for reading in stored(tmp_path)})


def test_readings_that_the_broker_denies_are_kept(mosquitto, tmp_path, leafstation):
    (tmp_path / "acl").write_text("topic read #\n")
    config = write_config(tmp_path, mqtt={"url": mosquitto.start(f"acl_file {tmp_path / 'acl'}").url})
    leafstation.ok("run", "--config", config, "--once")
    with closing(Store(tmp_path / "data")) as store:
        assert store.backlog() == 1
        mosquitto.stop()
        with mosquitto.start().subscribed(READINGS) as messages:
            leafstation.ok("run", "--config", config, "--once")
            wait_for(lambda: len(messages) == 2)
        assert store.backlog() == 0


def test_tls_is_verified_and_the_password_comes_from_a_file(mosquitto, tmp_path, leafstation):
    key, certificate, passwords = (tmp_path / name for name in ("key.pem", "ca.pem", "passwords"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "north", "secret"], check=True)
    (tmp_path / "password").write_text("secret\n")
    mosquitto.start(f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}")
    mqtt = {"url": mosquitto.url.replace("mqtt", "mqtts"), "username": "north", "password_file": "password"}
    for extra, backlog in (({}, 1), ({"ca_file": "ca.pem", "username": "south"}, 2), ({"ca_file": "ca.pem"}, 0)):
        leafstation.ok("run", "--once", "--config", write_config(tmp_path, mqtt={**mqtt, **extra}))
        with closing(Store(tmp_path / "data")) as store:
            assert store.backlog() == backlog
