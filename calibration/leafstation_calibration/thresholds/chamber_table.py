"""Read a grower's table of pressure-chamber values."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

from leafstation.support.errors import InputError
from leafstation.support.tables.text import lines_of, open_table, split_cells
from leafstation.weather.logger.timestamps import EPOCH, day_number, split_stamp
from leafstation.weather.values import split_number
from leafstation_calibration.thresholds.chamber_columns import MPA_PER_UNIT, Columns, find_columns, unit_in

MAX_TABLE_BYTES = 2_000_000
MAX_TENSION_MPA = 8
"""Chambers are built for 4 to 7 MPa, and orchard trees seldom pass 4."""
MIN_TYPICAL_TENSION_MPA = 0.3
"""Even a well-watered tree pulls harder than this at midday."""
MIDDAY_CLOCK_HOURS = (10, 17)
"""Wide enough for any clock that a grower keeps, and narrow enough to leave out values taken before dawn."""
_PREDAWN = re.compile(r"pre\W?dawn|dawn|pd|(pre\W?|al )?(alba|amanecer)", re.IGNORECASE)


@dataclass(frozen=True)
class TableHints:
    """What the user has said about the table."""

    columns: Sequence[str] = ()
    unit: str | None = None
    date_order: str | None = None


class Leaf(NamedTuple):
    day: date
    tree: str | None
    potential_mpa: float
    """Always negative, however the table writes it."""
    is_midday: bool


@dataclass(frozen=True)
class ChamberTable:
    leaves: list[Leaf]
    description: str
    """Which columns were read, and in what unit."""


class _Cell(NamedTuple):
    """One written value, with what its row says of it."""

    line: int
    day_text: str
    is_midday: bool
    tree: str | None
    number: float
    unit: str | None


def read_chamber_table(path: Path, trees: Sequence[str], hints: TableHints) -> ChamberTable:
    """`trees` are the station's own, after which columns may be named."""
    with open_table(path) as file:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: larger than {MAX_TABLE_BYTES // 10**6} MB; give only the chamber's values")
        lines = list(lines_of(file))
    try:
        columns = find_columns(lines, trees, hints.columns)
        cells = list(_cells(lines, columns, hints.unit))
        names = " and ".join(f"'{columns.header.names[at]}'" for at in columns.potentials)
        if not cells:
            raise InputError(f"no row has both a date and a number under {names}; name another with --column NAME")
        days = _days(cells, hints.date_order)
        potentials_mpa = _potentials_mpa(cells, names)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    leaves = [
        Leaf(day, cell.tree, potential_mpa, cell.is_midday)
        for cell, day, potential_mpa in zip(cells, days, potentials_mpa, strict=True)
    ]
    units = " and ".join(sorted({cell.unit for cell in cells if cell.unit}))
    return ChamberTable(leaves, f"{path.name}: read {len(leaves)} values from {names}, in {units}")


def _is_midday(hour: float | None, row: Sequence[str]) -> bool:
    if any(_PREDAWN.fullmatch(cell) for cell in row):
        return False
    return hour is None or MIDDAY_CLOCK_HOURS[0] <= hour <= MIDDAY_CLOCK_HOURS[1]


def _rows(lines: Sequence[str], columns: Columns) -> Iterator[tuple[int, list[str]]]:
    """The rows under the header, each with its line number and as many cells as the header has."""
    width = len(columns.header.names)
    for number, line in enumerate(lines[columns.header.line_count :], start=columns.header.line_count + 1):
        row = [cell.strip() for cell in split_cells(line, columns.header.separator)]
        if any(row[width:]):
            raise InputError(
                f"line {number} has more cells than the header; with decimal commas, separate the cells by semicolons"
            )
        yield number, row + [""] * (width - len(row))


def _cells(lines: Sequence[str], columns: Columns, stated_unit: str | None) -> Iterator[_Cell]:
    units = {at: unit_in(columns.header.names[at]) for at in columns.potentials}
    above: list[str] | None = None
    for line, row in _rows(lines, columns):
        if not row[columns.date] and above and _continues_the_day(row):
            row = [cell if at in units else cell or above[at] for at, cell in enumerate(row)]
        if not _has_digit(row[columns.date]):  # An empty row, a row of units, a remark or a total.
            units = {at: unit or unit_in(row[at]) for at, unit in units.items()}
            above = None
            continue
        above = row
        day_text, hour = _day_and_hour(row, columns)
        is_midday = _is_midday(hour, row)
        for at, column_tree in columns.potentials.items():
            if not _has_digit(row[at]) or row[at].startswith("#"):  # A gap, or a spreadsheet's #DIV/0!.
                continue
            number, written_unit = split_number(row[at].replace("\u2013", "-")) or (None, "")
            if number is None or (written_unit and not unit_in(written_unit)):
                raise InputError(f"line {line}: '{row[at][:30]}' is not one number; write it like -1.25")
            tree = column_tree if column_tree or columns.tree is None else row[columns.tree]
            yield _Cell(line, day_text, is_midday, tree, number, unit_in(written_unit) or stated_unit or units[at])


def _continues_the_day(undated_row: Sequence[str]) -> bool:
    """People write the date once for all of a day's leaves, and may put a labelled total under them."""
    is_total = any(re.match(r"(?i)total|mean|average|media|promedio", cell) for cell in undated_row)
    return any(undated_row) and not is_total


def _has_digit(text: str) -> bool:
    return any(mark.isdigit() for mark in text)


def _day_and_hour(row: Sequence[str], columns: Columns) -> tuple[str, float | None]:
    """The date without its clock, and the hour if the row gives one."""
    text = row[columns.date].lstrip("'")
    stamp = split_stamp(text)
    own_clock_s = 0 if columns.time is None else _clock_s(row[columns.time])
    clock_s = own_clock_s or (stamp.clock_s if stamp else 0)
    return stamp.day_text if stamp else text, clock_s / 3600 or None


def _clock_s(text: str) -> float:
    """Seconds into the day, from 13:30, 1330, 13.30, 13h or 1 pm. Zero if the text is no time."""
    with_colon = re.sub(r"^(\d\d?)[.,h]?(\d\d)?(?=\D*$)", lambda time: f"{time[1]}:{time[2] or '00'}", text)
    stamp = split_stamp(f"{EPOCH} {with_colon}")
    return stamp.clock_s if stamp else 0


def _days(cells: Sequence[_Cell], stated_order: str | None) -> list[date]:
    """Chamber days are too few and too scattered to hint at day or month first, so only a day over 12 settles it."""
    orders = [stated_order] if stated_order else ["dmy", "mdy"]
    readings = [[day_number(cell.day_text, order) for cell in cells] for order in orders]
    complete = [numbers for numbers in readings if not any(map(math.isnan, numbers))]
    if not complete:
        best = min(readings, key=lambda numbers: sum(map(math.isnan, numbers)))
        cell = next(cell for cell, number in zip(cells, best, strict=True) if math.isnan(number))
        raise InputError(
            f"line {cell.line}: the date '{cell.day_text[:30]}' cannot be read like the others; "
            "write it with its year, like 2026-07-15"
        )
    for cell, one_way, other_way in zip(cells, complete[0], complete[-1], strict=True):
        if one_way != other_way:
            raise InputError(
                f"line {cell.line}: '{cell.day_text}' could be day first or month first; "
                "say which with --date-order dmy or mdy"
            )
    return [EPOCH + timedelta(number) for number in complete[0]]


def _potentials_mpa(cells: Sequence[_Cell], column_names: str) -> list[float]:
    """A gauge shows the pressure that balances the leaf's tension, so people write it with either sign."""
    tensions_mpa = []
    for cell in cells:
        if not cell.unit:
            raise InputError(
                f"nothing says what unit {column_names} is in; give --unit MPa or --unit bar (or kPa, or psi)"
            )
        tension_mpa = abs(cell.number) * MPA_PER_UNIT[cell.unit]
        if not 0 < tension_mpa <= MAX_TENSION_MPA:
            raise InputError(
                f"line {cell.line}: no tree has a potential of {cell.number:g} {cell.unit}; "
                "mend or empty that cell, or state the column's unit with --unit"
            )
        tensions_mpa.append(tension_mpa)
    if median(tensions_mpa) < MIN_TYPICAL_TENSION_MPA:
        raise InputError(
            f"values such as {cells[0].number:g} {cells[0].unit} are too small for a tree at midday; "
            "if they are in another unit, state it with --unit"
        )
    return [-tension_mpa for tension_mpa in tensions_mpa]
