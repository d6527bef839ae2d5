"""Time `leafstation fleet` on the retained messages of many stations, with a Mosquitto on loopback.

python benchmarks/fleet_view.py STATIONS TREES_OF_A_STATION
"""

import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from helpers.broker import Mosquitto
from helpers.mqtt import a_health, a_reading, a_summary, publish_all
from helpers.processes import page_url, running

STATES = ("unstressed", "mild", "unstressed", "stressed", "unknown")


def messages_of(number: int, trees: int) -> dict[str, str]:
    payloads = {"status": "online", "health": a_health().to_json()}
    for tree in range(trees):
        payloads[f"tree-{tree}/daily"] = a_summary(STATES[(number + tree) % len(STATES)]).to_json()
        payloads[f"tree-{tree}/latest"] = a_reading().to_json()
    return {f"leafstation/station-{number}/{subtopic}": payload for subtopic, payload in payloads.items()}


def main(stations: int, trees: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        broker = Mosquitto(Path(folder)).start()
        try:
            for number in range(stations):
                publish_all(broker.port, messages_of(number, trees))
            started_s = time.monotonic()
            with running("leafstation", "fleet", "--broker", broker.url, "--once", "--json") as process:
                rows = process.communicate()[0].count("\n")
            print(f"--once: {rows} of {stations * trees} trees in {time.monotonic() - started_s:.1f} s")
            with running("leafstation", "fleet", "--broker", broker.url, "--port", 0) as process:
                url = page_url(process)
                for name, query in (("first view", ""), ("the page", ""), ("with all trees", "?all")):
                    started_s = time.monotonic()
                    size_kb = len(urlopen(url + query).read()) / 1000
                    print(f"{name}: {size_kb:.0f} kB in {time.monotonic() - started_s:.2f} s")
                status = Path(f"/proc/{process.pid}/status").read_text()
                print(f"peak memory: {int(status.partition('VmHWM:')[2].split()[0]) / 1024:.0f} MiB")
        finally:
            broker.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
