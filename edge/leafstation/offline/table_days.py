"""Daily summaries from a table, as a station would have given them. The rows may be in any order."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from leafstation.measuring.balance.days import MIDDAY_SOLAR_HOURS
from leafstation.measuring.index import unindexed_reading
from leafstation.measuring.situation import LeafTemperature
from leafstation.measuring.surfaces import Surfaces
from leafstation.offline.processes import on_every_core
from leafstation.offline.table_columns import NUMBER_COLUMNS
from leafstation.offline.table_index import TableClock, TablePart, TableRow, part_rows, whole_part
from leafstation.physics.stress import Estimate
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason, known_reasons
from leafstation.records.summary import DailySummary
from leafstation.records.tree_day import TreeDay
from leafstation.settings.config import Region
from leafstation.settings.site import Site
from leafstation.support.batch import usable_cores
from leafstation.support.errors import InputError
from leafstation.verdicts.record import RecordInMemory
from leafstation.verdicts.rows import OpenDay, solar_date
from leafstation.verdicts.season import Season
from leafstation.verdicts.summaries import final_summaries
from leafstation.weather.logger.table import LoggerTable

TRUE_WORDS = ("true", "1", "yes", "verdadero", "wahr", "vrai", "vero", "verdadeiro")
"""A spreadsheet saves a truth value in its own language."""
MIN_ROWS_FOR_A_PROCESS = 1000
MIN_SUMMARIES_FOR_A_PROCESS = 50


class _EndedDay(NamedTuple):
    day: date
    rows: list[TreeDay]
    is_simulated: bool


def table_summaries(
    table: LoggerTable, gauge_kind: str | None, site: Site, record: RecordInMemory
) -> list[DailySummary]:
    """`table` is as `read_daily_table` gives it. `record` brings the events and the irrigations."""
    site = replace(site, lessons={})
    batches = _batches_of_days(whole_part(table, gauge_kind), site)
    days = list(chain.from_iterable(on_every_core(partial(_ended_days, site), batches)))
    for day in days:
        record.end_day(day.day, day.rows)
    rows = [row for day in days for row in day.rows]
    if not rows:
        return []
    site = _with_trees(site, sorted({row.region for row in rows}))
    is_simulated = all(day.is_simulated for day in days)

    # A day's summaries follow from the record alone, so each core can take a stretch of the season.
    stretches = max(1, min(usable_cores(), len(rows) // MIN_SUMMARIES_FOR_A_PROCESS))
    starts = [date.fromisoformat(rows[len(rows) * number // stretches].date) for number in range(stretches)]
    summarise = partial(_summaries_between, record, site, is_simulated)
    return list(chain.from_iterable(on_every_core(summarise, pairwise([*starts, date.max]))))


def _batches_of_days(part: TablePart, site: Site) -> Iterator[list[tuple[date, TablePart]]]:
    """Each solar day's rows, in order. A batch has enough of them to be worth handing to a process."""
    table = part.table
    clock = TableClock(table.zone, site.settings.station)
    moments_s, moment_of_row = np.unique(table.wall_s, return_inverse=True)
    ordinals = []
    for wall_s in moments_s.tolist():
        time, sun = clock.at(wall_s)
        if not time or sun.hour is None:
            raise InputError("--daily: needs each row's time and its zone; add a time column, or give --timezone")
        ordinals.append(solar_date(parse_utc(time), site).toordinal())
    day_of_row = np.array(ordinals)[moment_of_row]
    in_order = np.argsort(day_of_row, kind="stable")
    batch: list[tuple[date, TablePart]] = []
    for rows in np.split(in_order, np.flatnonzero(np.diff(day_of_row[in_order])) + 1):
        batch.append((date.fromordinal(day_of_row[rows[0]]), TablePart(table.only(rows), part.was_wet[rows])))
        if sum(len(one.was_wet) for _, one in batch) >= MIN_ROWS_FOR_A_PROCESS:
            yield batch
            batch = []
    if batch:
        yield batch


def _ended_days(site: Site, batch: Sequence[tuple[date, TablePart]]) -> list[_EndedDay]:
    ended = []
    for day, part in batch:
        readings = [one for one in _readings(part, site) if Reason.CLOCK_UNVERIFIED.code not in one.reasons]
        if readings:
            open_day = OpenDay(day, keeps_all=True)
            open_day.add(readings, site)
            ended.append(_EndedDay(day, list(open_day.rows().values()), open_day.is_simulated))
    return ended


def _summaries_between(
    record: RecordInMemory, site: Site, is_simulated: bool, stretch: tuple[date, date]
) -> list[DailySummary]:
    return list(final_summaries(Season(record, site, is_simulated), *stretch))


def _readings(part: TablePart, site: Site) -> Iterator[Reading]:
    """Without an index. A row without a canopy temperature gives one only if it says why."""
    table = part.table
    numbers = {name: table.values[name].tolist() for name in NUMBER_COLUMNS if name in table.values}
    for row in part_rows(part, site):
        cells = {name: column[row.number].strip() for name, column in table.texts.items()}
        is_too_late = (row.situation.sun.hour or 0) >= MIDDAY_SOLAR_HOURS[1] and not _is_true(cells, "simulated")
        if not is_too_late and (row.canopy_c is not None or cells.get("reasons")):
            fields = {
                name: column[row.number] for name, column in numbers.items() if not math.isnan(column[row.number])
            }
            yield _reading(row, fields, cells, table.has_sunlit_leaves)


def _is_true(cells: dict[str, str], name: str) -> bool:
    return cells.get(name, "").lower() in TRUE_WORDS


def _reading(row: TableRow, fields: dict[str, Any], cells: dict[str, str], is_sunlit: bool) -> Reading:
    all_leaves_c = fields.pop("canopy_temp_c", row.canopy_c)
    leaves = None
    if row.canopy_c is not None:
        leaves = LeafTemperature(all_leaves_c, row.canopy_c if is_sunlit else None, 0, 0)
    situation = row.situation
    weather = situation.weather
    weather_age_s = fields.pop("weather_age_s", None)
    if weather and weather_age_s:
        situation = replace(situation, weather=replace(weather, age_s=weather_age_s))
    simulated = _is_true(cells, "simulated")
    solar_hour = fields.pop("solar_hour", None)
    if simulated:  # The simulator's sun does not follow the clock.
        situation = replace(situation, sun=replace(situation.sun, hour=solar_hour))
    if "reasons" not in cells:  # A station's export has been through this check, with its camera's own leeway.
        wet, dry = (fields.get(name) for name in ("wet_temp_c", "dry_temp_c"))
        if wet is not None and dry is not None:
            situation = replace(situation, surfaces=Surfaces(Estimate(wet, 0), Estimate(dry, 0)))
    return unindexed_reading(
        row.region,
        leaves,
        situation,
        known_reasons(cells.get("reasons", "")),
        time=row.time,
        simulated=simulated,
        steady_crown=_is_true(cells, "steady_crown"),
        model=cells.get("model") or None,
        plate_temp_c=weather and weather.plate_temp_c,
        corrected_by=cells.get("corrected_by", "").lower() or "plate",
        **fields,
    )


def _with_trees(site: Site, trees: Sequence[str]) -> Site:
    missing = [name for name in site.reference_trees if name not in trees]
    if missing:
        raise InputError(
            f"regions: the table has no rows of the reference '{missing[0]}' at midday; it has {', '.join(trees)[:200]}"
        )
    regions = [
        Region.model_construct(name=name, polygon=[], well_watered=name in site.reference_trees) for name in trees
    ]
    return replace(site, settings=site.settings.model_copy(update={"regions": regions}))
