"""How often a real fixed camera's photos allow a verdict, and what the station makes of its moves.

    python benchmarks/time_lapse.py FOLDER [FIRST_DATE]

FOLDER has a photo a day, named by its date. It needs the samples, whose tools/time_lapse.py adds made-up thermal
frames of a watered vine in perfect weather.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

SAMPLES = Path(os.environ.get("LEAFSTATION_SAMPLES", Path(__file__).parents[2] / "shared"))
SUMMER_MONTHS = ("06", "07", "08")


def daily_summaries(photos: Path, first_date: str) -> list[dict]:
    with tempfile.TemporaryDirectory() as name:
        chosen, out = Path(name) / "photos", Path(name) / "series"
        shutil.copytree(photos, chosen, ignore=lambda _, names: [one for one in names if one < first_date])
        subprocess.run([sys.executable, SAMPLES / "tools/time_lapse.py", out, chosen], check=True)
        chosen.chmod(0o755)
        command = [sys.executable, "-m", "leafstation", "analyze", out / "frames", "--aligned", "--daily", "--json"]
        command += ["--config", out / "station.toml", "--weather", out / "logger.csv"]
        return list(map(json.loads, subprocess.run(command, check=True, capture_output=True).stdout.splitlines()))


def main(photos: str, first_date: str = "") -> None:
    days = daily_summaries(Path(photos), first_date)
    for (state, reasons), run in groupby(days, lambda day: (day["state"], day["reasons"])):
        dates = [day["date"] for day in run]
        print(f"{dates[0]} to {dates[-1]}: {state} {' '.join(reasons)}")
    summer = [day for day in days if day["date"][5:7] in SUMMER_MONTHS]
    print(f"A verdict on {sum(day['state'] != 'unknown' for day in summer)} of {len(summer)} summer days")


if __name__ == "__main__":
    main(*sys.argv[1:])
