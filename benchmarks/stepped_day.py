"""Run `leafstation run` through one day's turns without the waits, and print what it used as JSON.

default_day.py starts this under libfaketime.
"""

import json
import os
import runpy
import select
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command sets it before numpy loads
from processes import figure, memory_mib

from leafstation.station import daemon

DAY_S = 86400
SENDING_S = 0.15
"""After each turn, so that its messages are acknowledged and marked as sent before the next, as on a real day."""


def stepped_ticks(interval_s: float, *_: object) -> Iterator[None]:
    """Takes the place of the station's schedule."""
    clock_file = Path(os.environ["FAKETIME_TIMESTAMP_FILE"])
    midnight_offset_s = int(clock_file.read_text())
    started_s = time.monotonic()
    memory = []
    stepping_bytes = 0
    for elapsed_s in range(0, DAY_S, int(interval_s)):
        before_bytes = written_bytes()
        step = clock_file.with_suffix(".next")
        step.write_text(f"{midnight_offset_s + elapsed_s - round(time.monotonic() - started_s):+d}")
        step.replace(clock_file)
        stepping_bytes += written_bytes() - before_bytes
        yield
        time.sleep(SENDING_S)
        memory.append(memory_mib(os.getpid()))
    times = os.times()  # By night the worker has ended, so its time is among the children's.
    used = {
        "written_bytes": written_bytes() - stepping_bytes,
        "station_s": times.user + times.system,
        "worker_s": times.children_user + times.children_system,
        "memory_mib": max(memory),
    }
    print(json.dumps(used))


def written_bytes() -> int:
    return figure(os.getpid(), "io", "write_bytes")


if __name__ == "__main__":
    time.sleep = partial(select.select, [], [], [])  # libfaketime 0.9.10 breaks Python's own sleep.
    daemon.ticks = stepped_ticks
    runpy.run_module("leafstation", run_name="__main__")
