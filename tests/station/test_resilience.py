import json
import resource
import signal
import socket
import subprocess
import sys

import pytest

from helpers.processes import running, wait_for
from helpers.stations import stored, write_config


def test_at_night_only_health_is_sent(mosquitto, leafstation, tmp_path):
    leafstation.ok(
        "run",
        "--once",
        "--config",
        write_config(tmp_path, simulator={"solar_hour": 1}, mqtt={"url": mosquitto.start().url}),
    )
    assert json.loads(mosquitto.retained("leafstation/north-1/health"))["cameras"] == "off"
    assert stored(tmp_path) == []


def test_a_disk_that_takes_no_writes_is_reported_and_ridden_out(mosquitto, tmp_path):
    def health():
        return json.loads(mosquitto.retained("leafstation/north-1/health"))

    with running(
        "leafstation", "run", "--config", write_config(tmp_path, mqtt={"url": mosquitto.start().url})
    ) as daemon:
        wait_for(lambda: stored(tmp_path))
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        wait_for(lambda: health()["readings_in_memory"] >= 3)
        assert "store" in health()["problems"]
        before = len(stored(tmp_path))
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        wait_for(lambda: health()["problems"] == [])
        assert len(stored(tmp_path)) >= before + 3


def test_systemd_hears_of_readiness_progress_and_stopping(tmp_path):
    pytest.importorskip("systemd.daemon")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")
        manager.settimeout(90)
        environment = {"NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode(), "WATCHDOG_USEC": "400000"}
        with running("leafstation", "run", "--config", write_config(tmp_path), environment=environment) as daemon:
            assert manager.recv(999) == b"READY=1"
            wait_for(lambda: manager.recv(999).startswith(b"STATUS=canopy"))
            wait_for(lambda: manager.recv(999) == b"WATCHDOG=1")
            daemon.send_signal(signal.SIGTERM)
            wait_for(lambda: manager.recv(999) == b"STOPPING=1")


def test_a_short_fault_run_loses_nothing():
    report = subprocess.run(
        [sys.executable, "benchmarks/fault_run.py", "8"], check=True, capture_output=True, text=True
    ).stdout
    assert ", 0 lost, 0 altered" in report
