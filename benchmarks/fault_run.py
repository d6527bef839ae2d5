"""Break a real station in every way that is known, against a real Mosquitto.

python benchmarks/fault_run.py KILLS [SEED]       kill it at random amid other faults, and check that nothing is lost
python benchmarks/fault_run.py damage [WORD...]   each case of damage.py, or those with these words in their names
"""

import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from paho.mqtt.client import CallbackAPIVersion, Client

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import damage
from processes import workers_of

from helpers.broker import Mosquitto
from helpers.processes import running, wait_for
from helpers.stations import stored, write_config
from leafstation.simulation.configured import rig_calibration

FAULTS = ("none", "broker restart", "frozen broker", "denied", "camera hang", "full disk", "empty file", "bad page")
EMPTIED_FILES = ("station.toml", "data/calibration.json", "data/drift.json")
# After a restart, Mosquitto's access rules drop what is meant for an absent subscriber unless it has a user name.
WITNESS_RULES = "user witness\ntopic read #\n"
ALLOW = f"topic readwrite #\n{WITNESS_RULES}"
DENY = f"topic read #\n{WITNESS_RULES}"


class KillRun:
    def __init__(self, folder: Path, seed: int) -> None:
        self._folder = folder
        self._rng = random.Random(seed)
        self._broker = Mosquitto(folder)
        self._acl = folder / "acl"
        # The broker keeps its promises across restarts, so that only the station's are on trial.
        self._broker_settings = f"acl_file {self._acl}", "persistence true", f"persistence_location {folder}/"
        self._config = write_config(
            folder, station={"interval_s": 0.05}, mqtt={"url": self._broker.url}, archive={"budget_mb": 2}
        )
        self._ever_stored: dict[str, dict] = {}
        self._received: list[dict] = []
        (folder / "data").mkdir()
        (folder / "data/calibration.json").write_text(rig_calibration().model_dump_json())

    def run(self, kills: int) -> str:
        self._acl.write_text(ALLOW)
        self._broker.start(*self._broker_settings)
        try:
            with self._witness():
                for number in range(kills):
                    self._kill_amid(FAULTS[number % len(FAULTS)])
                command = [Path(sys.executable).with_name("leafstation"), "run", "--once", "--config", self._config]
                subprocess.run(command, check=True, capture_output=True)
                on_disk = self._stored_now()
                with suppress(AssertionError):
                    wait_for(lambda: on_disk <= {reading["id"] for reading in self._received}, 30)
        finally:
            self._broker.stop()
        copies = Counter(reading["id"] for reading in self._received)
        lost = self._ever_stored.keys() - (copies.keys() & on_disk)
        altered = sum(self._ever_stored.get(reading["id"]) != reading for reading in self._received)
        return (
            f"{kills} kills: {len(self._ever_stored)} stored, {len(lost)} lost, {altered} altered, "
            f"{len(self._received) - len(copies)} repeated under the same id"
        )

    @contextmanager
    def _witness(self) -> Iterator[None]:
        subscriber = Client(CallbackAPIVersion.VERSION2, "witness", clean_session=False)
        subscriber.on_message = lambda _client, _data, message: self._received.append(json.loads(message.payload))
        subscriber.username_pw_set("witness")
        subscriber.reconnect_delay_set(1, 1)
        subscriber.connect("127.0.0.1", self._broker.port)
        subscriber.subscribe("leafstation/+/readings", 1)
        subscriber.loop_start()
        try:
            yield
        finally:
            subscriber.loop_stop()

    def _stored_now(self) -> set[str]:
        readings = {reading["id"]: reading for reading in stored(self._folder)}
        self._ever_stored |= readings
        return set(readings)

    def _kill_amid(self, fault: str) -> None:
        before = self._stored_now()
        with self._damaged_at_rest(fault), running("leafstation", "run", "--config", self._config) as station:
            if fault != "none":  # Those kills may fall while it is starting.
                wait_for(lambda: self._stored_now() - before)
            workers = workers_of(station.pid)
            self._strike(fault, station.pid, workers)
            time.sleep(self._rng.uniform(0, 2 if fault == "none" else 0.8))
        for worker in workers:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
        self._broker.process.send_signal(signal.SIGCONT)
        self._set_rules(ALLOW)

    @contextmanager
    def _damaged_at_rest(self, fault: str) -> Iterator[None]:
        if fault == "bad page":
            with closing(sqlite3.connect(self._folder / "data/readings.sqlite3")) as db:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            damage.destroy_root_page(self._folder, self._rng.choice(["outbox", "newest", "readings_by_time"]))
        if fault != "empty file":
            yield
            return
        path = self._folder / self._rng.choice(EMPTIED_FILES)
        content = path.read_bytes()
        path.write_bytes(b"")
        yield
        path.write_bytes(content)

    def _strike(self, fault: str, station_pid: int, workers: list[int]) -> None:
        if fault == "broker restart":
            self._broker.process.terminate()
            self._broker.process.wait()
            self._broker.start(*self._broker_settings)
        elif fault == "frozen broker":
            self._broker.process.send_signal(signal.SIGSTOP)
        elif fault == "denied":
            self._set_rules(DENY)
        elif fault == "camera hang":
            os.kill(workers[-1], signal.SIGSTOP)
        elif fault == "full disk":
            resource.prlimit(station_pid, resource.RLIMIT_FSIZE, (0, 0))

    def _set_rules(self, rules: str) -> None:
        self._acl.write_text(rules)
        self._broker.process.send_signal(signal.SIGHUP)


if __name__ == "__main__":
    if sys.argv[1] == "damage":
        sys.exit(1 if damage.failures_among(sys.argv[2:]) else 0)
    with tempfile.TemporaryDirectory() as temporary:
        print(KillRun(Path(temporary), seed=int(sys.argv[2]) if sys.argv[2:] else 0).run(kills=int(sys.argv[1])))
