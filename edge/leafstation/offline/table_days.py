"""Daily summaries from a table, as a station would have given them. The rows may be in any order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from leafstation.measuring.index import unindexed_reading
from leafstation.measuring.situation import LeafTemperature
from leafstation.measuring.surfaces import Surfaces
from leafstation.offline.table_index import TablePart, TableRow, part_rows
from leafstation.physics.stress import Estimate
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason, current_codes
from leafstation.records.summary import DailySummary
from leafstation.settings.config import WHOLE_VIEW, Region
from leafstation.settings.site import Site
from leafstation.support.errors import InputError
from leafstation.verdicts.record import RecordInMemory
from leafstation.verdicts.rows import OpenDay, solar_date
from leafstation.verdicts.season import Season
from leafstation.verdicts.summaries import final_summaries
from leafstation.weather.values import POSSIBLE, split_number

NUMBER_COLUMNS = {
    "canopy_temp_c": POSSIBLE["canopy_temp"],
    "dry_temp_c": POSSIBLE["plate_temp"],
    "wet_temp_c": POSSIBLE["plate_temp"],
    "camera_correction_k": (-30, 30),
    "leaf_fraction": (0, 1),
    "green_share": (0, 1),
    "clearness": (0, 1),
    "exposure_ev100": (-10, 25),
    "weather_age_s": (0, 86400),
    "solar_hour": (0, 24),
}
"""A reading's fields that a table may have too, with the values that they can take."""
READING_COLUMNS = (*NUMBER_COLUMNS, "corrected_by", "reasons", "simulated", "model", "steady_crown")
KNOWN_REASONS = {reason.code: reason for reason in Reason}


def table_summaries(parts: Iterable[TablePart], site: Site, record: RecordInMemory) -> Iterator[DailySummary]:
    """`record` brings the events and the irrigations."""
    if site.settings.station.longitude is None:
        raise InputError("--daily: needs to know when it is midday; give --latitude and --longitude, or a --config")
    site = replace(site, lessons={})
    days: dict[date, OpenDay] = {}
    trees: dict[str, None] = {}
    for reading in table_readings(parts, site):
        if Reason.CLOCK_UNVERIFIED.code not in reading.reasons:
            day = solar_date(parse_utc(reading.time or ""), site)
            if day not in days:
                days[day] = OpenDay(day, keeps_all=True)
            days[day].add([reading], site)
            trees[reading.region] = None
    for day, open_day in days.items():
        record.end_day(day, open_day.rows().values())
    is_simulated = all(open_day.is_simulated for open_day in days.values())
    return final_summaries(Season(record, _with_trees(site, sorted(trees)), is_simulated))


def table_readings(parts: Iterable[TablePart], site: Site) -> Iterator[Reading]:
    """Without an index. A row without a canopy temperature gives one only if it says why."""
    spellings = {region.name.casefold(): region.name for region in site.settings.regions}
    if len(spellings) == 1 and not site.reference_trees:
        spellings.setdefault(WHOLE_VIEW, site.region_names[0])
    exact_names = set(site.region_names)
    for part in parts:
        for row in part_rows(part, site):
            if not row.time or row.situation.sun.hour is None:
                raise InputError("--daily: needs each row's time and its zone; add a time column, or give --timezone")
            region = (
                row.region if row.region in exact_names else spellings.setdefault(row.region.casefold(), row.region)
            )
            cells = {name: column[row.number].strip() for name, column in part.table.texts.items()}
            if row.canopy_c is not None or cells.get("reasons"):
                yield _reading(region, row, cells, part.table.has_sunlit_leaves)


def _reading(region: str, row: TableRow, cells: Mapping[str, str], is_sunlit: bool) -> Reading:
    fields: dict[str, Any] = {name: _number(name, cells[name]) for name in cells.keys() & NUMBER_COLUMNS}
    all_leaves_c = fields.pop("canopy_temp_c", None)
    leaves = None
    if row.canopy_c is not None:
        all_c = all_leaves_c if is_sunlit and all_leaves_c is not None else row.canopy_c
        leaves = LeafTemperature(all_c, row.canopy_c if is_sunlit else None, 0, 0)
    weather = row.situation.weather
    weather_age_s = fields.pop("weather_age_s", None)
    situation = (
        replace(row.situation, weather=replace(weather, age_s=weather_age_s))
        if weather and weather_age_s
        else row.situation
    )
    simulated = cells.get("simulated", "").lower() == "true"
    solar_hour = fields.pop("solar_hour", None)
    if simulated:  # The simulator's sun does not follow the clock.
        situation = replace(situation, sun=replace(situation.sun, hour=solar_hour))
    if "reasons" not in cells:  # A station's export has been through this check, with its camera's own leeway.
        wet, dry = (fields.get(name) for name in ("wet_temp_c", "dry_temp_c"))
        if wet is not None and dry is not None:
            situation = replace(situation, surfaces=Surfaces(Estimate(wet, 0), Estimate(dry, 0)))
    codes = current_codes(cells.get("reasons", "").split())
    return unindexed_reading(
        region,
        leaves,
        situation,
        [KNOWN_REASONS[code] for code in codes if code in KNOWN_REASONS],
        time=row.time,
        simulated=simulated,
        steady_crown=cells.get("steady_crown", "").lower() == "true",
        model=cells.get("model") or None,
        plate_temp_c=weather and weather.plate_temp_c,
        corrected_by=cells.get("corrected_by") or "plate",
        **fields,
    )


def _number(column: str, cell: str) -> float | None:
    """None for a gap, or for a value that cannot be, such as a logger's -9999."""
    number, unit = split_number(cell) or (None, "")
    low, high = NUMBER_COLUMNS[column]
    if unit.upper().endswith("F") or (number is None and any(map(str.isdigit, cell))):
        raise InputError(f"{column}: cannot read '{cell[:40]}'; give a plain number, and a temperature in °C")
    if number is not None and unit == "%":
        number /= 100
    return number if number is not None and low <= number <= high else None


def _with_trees(site: Site, trees: Sequence[str]) -> Site:
    missing = [name for name in site.reference_trees if name not in trees]
    if missing:
        raise InputError(
            f"regions: the table has no rows of the reference '{missing[0]}'; it has {', '.join(trees)[:200]}"
        )
    regions = [
        Region.model_construct(name=name, polygon=[], well_watered=name in site.reference_trees) for name in trees
    ]
    return replace(site, settings=site.settings.model_copy(update={"regions": regions}))
