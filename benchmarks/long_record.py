"""What ten years of record cost a station of 64 trees, as a ratio to one year. It fails above 2.

python benchmarks/long_record.py FOLDER

A simulated station measures one day, and each stored day is a copy of that one. The trees are watered every fourth day,
pruned each winter and vouched for each June. There is no broker, so every reading is still queued. In the second run
the station has seen dawn and its plate only in the last month, so the first days with them are the record's last.

Times are processor times within one process, without Python's start and imports, which would flatter the ratios.
The stores take 2 GB in FOLDER, and are used again if they are there.
"""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from status_page import grid_of_trees

from helpers.hand_turned import hand_turned
from helpers.stations import JULY_NOON, station_config
from helpers.stored_days import at, page_at
from leafstation.equipment.site import station_site
from leafstation.measuring.balance.hours import without_plate
from leafstation.records.event import Event
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import parse_utc, utc_text
from leafstation.records.tree_day import TreeDay
from leafstation.report.language import ENGLISH
from leafstation.report.season_report import season_report
from leafstation.simulation.rig import PLATE_POLYGON
from leafstation.storage.rows import sealed, tree_day_from
from leafstation.storage.store import Store
from leafstation.verdicts.chain import Outcome

TODAY = JULY_NOON.date()
TREES = 64
YEARS = (1, 10)
HOURS_FROM_NOON = (-6.5, -4, -1.5, -0.5, 0.5, 1.5, 2.5)
DAYS_BETWEEN_IRRIGATIONS = 4
LATELY_DAYS = 30
RUNS = 3
MAX_RATIO = 2


def tables(years: int) -> dict[str, Any]:
    junes = [[f"{TODAY.year - back}-06-01", f"{TODAY.year - back}-06-14"] for back in range(years)]
    return {"regions": grid_of_trees(TREES), "plate": {"polygon": PLATE_POLYGON}, "crop": {"well_watered": junes}}


def measure_one_day(folder: Path) -> tuple[Outcome, list[TreeDay]]:
    with hand_turned(folder, **tables(1)) as station:
        for hours in HOURS_FROM_NOON:
            station.turn(JULY_NOON + timedelta(hours=hours))
        station.night()
    with closing(Store(folder / "data")) as store:
        rows = [tree_day_from(text) for (text,) in store.connection.execute("SELECT sealed_payload FROM tree_days")]
        return Outcome(store.latest_days(), store.latest()), list(filter(None, rows))


def moved(record: Any, back: timedelta, *date_fields: str) -> Any:
    dates = {name: (TODAY - back).isoformat() for name in date_fields if getattr(record, name)}
    return replace(record, time=utc_text(parse_utc(record.time) - back), **dates)


def fill_store(folder: Path, years: int, outcome: Outcome, rows: list[TreeDay], parts_are_new: bool) -> None:
    bare_rows = [replace(row, hours=[without_plate(one) for one in row.hours if one.solar_hour > 10]) for row in rows]
    folder.mkdir(parents=True)
    with closing(Store(folder, create=True)) as store:
        store.connection.execute("PRAGMA synchronous = OFF")
        backs = [timedelta(days) for days in range(365 * years, 0, -1)]
        for back in backs:
            finals = [moved(day, back, "date", "alert_date", "valid_until") for day in outcome.finals]
            store.add(Outcome(finals, [moved(reading, back) for reading in outcome.readings]))
            of_the_day = bare_rows if parts_are_new and back.days > LATELY_DAYS else rows
            values = [(row.date, row.region, sealed(row)) for row in (moved(row, back, "date") for row in of_the_day)]
            with store.connection as db:
                db.executemany("INSERT INTO tree_days VALUES (?, ?, ?)", values)
        evenings = [utc_text(JULY_NOON - back + timedelta(hours=8)) for back in backs[::DAYS_BETWEEN_IRRIGATIONS]]
        store.add_irrigations(Irrigation(evening, row.region, hours=4) for evening in evenings for row in rows)
        winters = [f"{TODAY.year - back}-01-15T12:00:00.000Z" for back in range(years)]
        store.add_events([Event(winter, "pruned", row.region, "1") for winter in winters for row in rows])
        with store.connection as db:
            db.execute("DELETE FROM revisions")


def processor_times_s(stored: Path, years: int) -> dict[str, float]:
    """On a copy, since a day can be closed only once."""
    folder = stored.with_name("running")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(stored, folder / "data")
    config = station_config(folder, **tables(years))
    times_s: dict[str, float] = {}

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started_s = time.process_time()
        yield
        times_s[name] = time.process_time() - started_s

    started_s = time.process_time()
    with hand_turned(folder, **tables(years)) as station:
        station.turn()
        times_s["start to first reading"] = time.process_time() - started_s
        station.turn(JULY_NOON + timedelta(minutes=5))  # After a long stop, a capture counts once another follows it.
        with timed("closing a day"):
            station.night()
    with timed("the page"):
        page_at(config, at(20))
    with closing(Store(folder / "data")) as store:
        assert {(day.date, day.final) for day in store.latest_days()} == {(TODAY.isoformat(), True)}
        with timed("a season's report"):
            season_report(store, station_site(config), date(TODAY.year, 3, 1), TODAY, ENGLISH)
    shutil.rmtree(folder)
    return times_s


def worst_ratio(folder: Path, parts_are_new: bool) -> float:
    stores = {years: folder / f"{years}-years" for years in YEARS}
    if not folder.exists():
        outcome, rows = measure_one_day(folder / "one-day")
        for years, store in stores.items():
            fill_store(store, years, outcome, rows, parts_are_new)
    runs = [[processor_times_s(store, years) for years, store in stores.items()] for _ in range(RUNS)]
    ratios = []
    for name in runs[0][0]:
        short_s, long_s = (min(times_s[name] for times_s in of_one_store) for of_one_store in zip(*runs, strict=True))
        ratios.append(long_s / short_s)
        print(f"  {name}: {short_s:.2f} s and {long_s:.2f} s, ratio {ratios[-1]:.2f}", flush=True)
    return max(ratios)


if __name__ == "__main__":
    worst = 0.0
    for title, parts_are_new in {"steady": False, "new-parts": True}.items():
        print(title, flush=True)
        worst = max(worst, worst_ratio(Path(sys.argv[1]) / title, parts_are_new))
    sys.exit(worst > MAX_RATIO)
