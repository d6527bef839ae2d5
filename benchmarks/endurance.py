"""Memory, threads, descriptors and disk writes over many captures, and the time to drain a month's backlog.

python benchmarks/endurance.py CAPTURES [MODEL] [--trees N]

Every capture is at midday, so each is archived. default_day.py has the figures for a whole day.
"""

import argparse
import sys
import tempfile
import time
import uuid
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from processes import figure, footprint, grid_of_trees, memory_mib

from helpers.broker import Mosquitto
from helpers.processes import running, wait_for
from helpers.stations import write_config
from leafstation.storage.store import Store
from leafstation.verdicts.chain import Outcome

MONTH_OF_READINGS = 30 * 288
REPORTS = 5


def many_captures(config: Path, captures: int, last_tree: str) -> None:
    with running("leafstation", "run", "--config", config) as station:
        logged = (line for line in station.stderr if f" {last_tree}: " in line)
        recent_mib = []
        for number, _ in enumerate(islice(logged, captures), start=1):
            recent_mib.append(memory_mib(station.pid))
            if number % max(captures // REPORTS, 1) == 0:
                typical = f"the median since the last line is {median(recent_mib):.0f} MiB"
                print(f"after {number} captures: {footprint(station.pid)}; {typical}", flush=True)
                recent_mib.clear()
        print(f"written: {figure(station.pid, 'io', 'write_bytes') / captures / 1000:.0f} kB a capture")


def backlog(config: Path) -> None:
    with closing(Store(config.with_name("data"))) as store:
        sample = store.latest()[0]
        store.add(Outcome(readings=[replace(sample, id=str(uuid.uuid4())) for _ in range(MONTH_OF_READINGS)]))
        started_s = time.monotonic()
        with running("leafstation", "run", "--config", config) as station:
            wait_for(lambda: store.backlog() == 0)
            took_s = time.monotonic() - started_s
            next(line for line in station.stderr if "status page" in line)
            print(f"{MONTH_OF_READINGS} readings drained in {took_s:.1f} s from the start: {footprint(station.pid)}")


def main(captures: int, model: Path | None, trees: int) -> None:
    regions = grid_of_trees(trees)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        broker = Mosquitto(folder).start()
        tables = {
            "mqtt": {"url": broker.url},
            "archive": {"budget_mb": 20},
            "model": {"path": model.resolve()} if model else {},
            "regions": regions,
        }
        try:
            last_tree = regions[-1]["name"] if regions else "canopy"
            many_captures(write_config(folder, station={"interval_s": 0.001}, **tables), captures, last_tree)
            backlog(write_config(folder, station={"interval_s": 300}, **tables))
        finally:
            broker.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("captures", type=int)
    parser.add_argument("model", type=Path, nargs="?")
    parser.add_argument("--trees", type=int, default=1)
    main(**vars(parser.parse_args()))
