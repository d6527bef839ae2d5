"""Time and memory of `index` on tables of ten plots, logged every ten minutes.

python benchmarks/long_table.py
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

PLOTS = 10
OPTIONS = ["--crop", "almond", "--latitude", "38", "--longitude", "-1", "--timezone", "UTC"]


def write_table(path: Path, rows: int) -> None:
    with path.open("w") as file:
        file.write("time,plot,canopy_temp_c,air_temp_c,humidity_pct,wind_m_s,irradiance_w_m2\n")
        for row in range(rows):
            step, plot = divmod(row, PLOTS)
            moment = datetime(2020, 6, 1) + timedelta(minutes=10 * step)
            sun = math.cos(2 * math.pi * (step / 144 - 0.5))
            air_c = 24 + 8 * sun + math.sin(step)
            figures = air_c - 3 + 0.5 * plot, air_c, 50 - 25 * sun, 2 + math.sin(step / 7), max(0, 950 * sun)
            file.write(f"{moment:%Y-%m-%d %H:%M},plot {plot}," + ",".join(f"{one:.2f}" for one in figures) + "\n")


def timed(path: Path) -> None:
    started_s = time.perf_counter()
    command = [sys.executable, "-m", "leafstation", "index", path, *OPTIONS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        rows = sum(1 for _ in process.stdout) - 1
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    wall_s = time.perf_counter() - started_s
    processor_s = used.ru_utime + used.ru_stime
    print(f"{rows} rows: {wall_s:.1f} s, {processor_s:.1f} s of processor, {used.ru_maxrss / 1024:.0f} MiB a process")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100, 1_000_000):
            write_table(Path(folder, "table.csv"), rows)
            timed(Path(folder, "table.csv"))
