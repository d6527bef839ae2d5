"""Time and memory of `analyze --daily` and `reprocess --daily` on a simulated station's long record.

python benchmarks/long_series.py FOLDER DAYS

The files and the archive are made in FOLDER, which takes longer than the timing, and are used again if they are there.
"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from timed_command import run_timed

from helpers.replayed_station import replay_pairs, write_pairs
from helpers.stations import JULY_NOON

SEASON_DAYS = 53
IRRIGATION_EVERY_DAYS = 10
HOURS_FROM_NOON = (-0.8, -0.5, -0.2, 0.1, 0.4, 0.7, 1.0, 1.3, 1.6, 2.0, 2.4)


def stresses(days: int) -> dict[datetime, float]:
    """The tree dries evenly from one irrigation to the next."""
    by_time = {}
    for number in range(days):
        season, day = divmod(number, SEASON_DAYS)
        noon = JULY_NOON.replace(year=2010 + season) + timedelta(days=day)
        for hours in HOURS_FROM_NOON:
            by_time[noon + timedelta(hours=hours)] = day % IRRIGATION_EVERY_DAYS / IRRIGATION_EVERY_DAYS
    return by_time


def timed(command: str, *arguments: object) -> None:
    summaries, wall_s, processor_s, peak_mib = run_timed(command, "--daily", "--json", *arguments)
    cores = processor_s / wall_s
    print(f"{command}: {summaries} summaries in {wall_s:.1f} s, on {cores:.1f} cores, in {peak_mib:.0f} MiB")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not (folder / "pairs").exists():
        write_pairs(folder, stresses(int(sys.argv[2])), jpeg_quality=85)
        replay_pairs(folder)
    timed("analyze", folder / "pairs", "--config", folder / "station.toml")
    timed("reprocess", "--config", folder / "station.toml")
