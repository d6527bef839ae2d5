"""Processor time, bytes written and memory over a default station's July day: one capture every 300 s.

python benchmarks/default_day.py LIBFAKETIME [--trees N]

LIBFAKETIME is the path of libfaketimeMT.so.1 (Debian's libfaketime).
The real station runs against Mosquitto, on a clock that is stepped from one turn to the next. The waits between turns
are thus left out; commands.py measures those. Bytes are the kernel's count of the file pages that were written, without
the file system's own journal.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from processes import grid_of_trees
from stepped_clock import run_day

from helpers.broker import Mosquitto
from helpers.stations import stored, write_config
from leafstation.files.archived import read_facts


def main(libfaketime: str, trees: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        broker = Mosquitto(folder).start()
        tables = {"station": {"interval_s": 300}, "simulator": {"solar_hour": "clock"}, "mqtt": {"url": broker.url}}
        try:
            config = write_config(folder, regions=grid_of_trees(trees), **tables)
            used = run_day("stepped_day.py", config, libfaketime)
        finally:
            broker.stop()
        readings = stored(folder)
        pictures = list((folder / "data/archive").iterdir())
        pictured = {reading_id for path in pictures for reading_id in read_facts(path).readings.values()}
        pictures_mb = sum(path.stat().st_size for path in pictures) / 1e6
        store_mb = (folder / "data/readings.sqlite3").stat().st_size / 1e6

    at_midday = {reading["id"] for reading in readings if 11 <= reading["solar_hour"] <= 15}
    print(f"{len(readings)} readings in {store_mb:.2f} MB, and {len(pictures)} pictures in {pictures_mb:.1f} MB")
    print(f"{len(at_midday & pictured)} of {len(at_midday)} midday readings have their picture")
    print(f"written: {used['written_bytes'] / 1e6:.1f} MB")
    print(f"processor: {used['station_s']:.0f} s in the station, and {used['worker_s']:.0f} s simulating the cameras")
    print(f"memory between captures: at most {used['memory_mib']:.0f} MiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("libfaketime")
    parser.add_argument("--trees", type=int, default=1)
    main(**vars(parser.parse_args()))
