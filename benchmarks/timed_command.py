"""Run a leafstation command to its end, and tell what it used."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Usage(NamedTuple):
    lines_printed: int
    wall_s: float
    processor_s: float
    peak_mib: float
    """Of its largest process."""


def run_timed(*arguments: object) -> Usage:
    started_s = time.perf_counter()
    command = [sys.executable, "-m", "leafstation", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        lines_printed = sum(1 for _ in process.stdout)
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return Usage(lines_printed, time.perf_counter() - started_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
