"""`leafstation index`: readings from a table of canopy temperatures and weather."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np
from pydantic_core import to_json

from leafstation.cli.output import chosen_layout, format_option, json_option, print_messages
from leafstation.offline.processes import on_every_core
from leafstation.offline.table_index import NEEDED, TablePart, part_readings, table_parts
from leafstation.records.reading import Reading
from leafstation.records.summary import DailySummary
from leafstation.settings.config_file import load_config
from leafstation.settings.options import (
    PLACE_FLAGS,
    TABLE_FLAGS,
    refuse_options,
    refuse_unread_columns,
    refuse_unused_by_method,
    setting_options,
    settings_from,
)
from leafstation.settings.site import Site, load_site
from leafstation.storage.export import text_chunks
from leafstation.support.command_line import PATH, printable
from leafstation.support.errors import InputError
from leafstation.weather.logger.table import LoggerTable, TableReader

if TYPE_CHECKING:
    from leafstation.verdicts.record import RecordInMemory

MAX_LINES_NAMED = 5


class LeftOutRows:
    """Counts the rows that give no reading."""

    def __init__(self) -> None:
        self._count = 0
        self._first_lines: list[int] = []

    def count(self, table: LoggerTable) -> None:
        lines = [*table.damaged_lines, *table.line_numbers[np.isnan(table.values["canopy_temp"])].tolist()]
        self._count += len(lines)
        self._first_lines = sorted(self._first_lines + lines)[:MAX_LINES_NAMED]

    def watching(self, parts: Iterator[TablePart]) -> Iterator[TablePart]:
        for part in parts:
            self.count(part.table)
            yield part

    def report(self, path: Path) -> None:
        if self._count:
            lines = ", ".join(map(str, self._first_lines)) + (" and more" if self._count > MAX_LINES_NAMED else "")
            problem = f"left out {self._count} of its rows, damaged or without a canopy temperature: line {lines}"
            click.echo(printable(f"{path.name}: {problem}"), err=True)


def _header(layout: str) -> str:
    return "".join(text_chunks([], Reading, layout))


def _rows_text(site: Site, file_name: str, layout: str, part: TablePart) -> str:
    # This is several times quicker than `Reading.to_json`.
    payloads = (to_json(vars(reading)).decode() for reading in part_readings(part, site, file_name))
    return "".join(text_chunks(payloads, Reading, layout)).removeprefix(_header(layout))


def _print_parts(parts: Iterator[TablePart], site: Site, file_name: str, layout: str) -> None:
    sys.stdout.write(_header(layout))
    sys.stdout.flush()  # A forked process would write it again.
    sys.stdout.writelines(on_every_core(partial(_rows_text, site, file_name, layout), parts))


def _station_record(site: Site, config_path: Path | None) -> "RecordInMemory":
    """A station's config brings its events and irrigations, so that its export is judged as it was."""
    from leafstation.storage.store import open_store_if_any
    from leafstation.verdicts.record import RecordInMemory

    folder = site.settings.station.data_dir
    if not folder and config_path and site.settings.camera:
        folder = load_config(config_path).station.data_dir
    if not folder:
        return RecordInMemory()
    with open_store_if_any(folder) as store:
        return RecordInMemory(store.events(), store.irrigations()) if store else RecordInMemory()


def _print_days(reader: TableReader, left_out: LeftOutRows, site: Site, options: dict[str, Any], layout: str) -> None:
    from leafstation.offline.table_columns import read_daily_table
    from leafstation.offline.table_days import table_summaries

    if site.settings.station.longitude is None:
        raise InputError("--daily: needs to know when it is midday; give --latitude and --longitude, or a --config")
    table = read_daily_table(reader, site)
    left_out.count(table)
    record = _station_record(site, options["config"])
    summaries = table_summaries(table, reader.layout.units.get("rain"), site, record)
    if not summaries:
        raise InputError("--daily: no row is from between 10 and 15 solar time; check --timezone and --longitude")
    print_messages(summaries, DailySummary, layout)


@click.command()
@click.argument("table", type=PATH)
@format_option
@json_option
@click.option("--daily", is_flag=True, help="Print each region's daily verdicts, as a station would have given them.")
@setting_options("--crop", "--method", "--baseline", "--uncertainty", *TABLE_FLAGS, *PLACE_FLAGS)
def index(table: Path, daily: bool, **options: Any) -> None:
    """The stress index for each row of a table, or the verdict for each day, as CSV.

    TABLE has canopy temperature, air temperature and humidity, and may have time, plot, wind, sunshine and rain.
    """
    layout = chosen_layout(options) or "csv"
    site = load_site(settings_from(options, has_pictures=False))
    refuse_unused_by_method(site.method, daily)
    if site.method in ("references", "reference-tree") and not daily:
        raise InputError(
            f"--method: '{site.method}' needs its reference in the picture; give --method idso, or --daily"
        )
    if site.method is None:
        raise InputError("--crop: is needed for an index; give it, or a --baseline")
    needed = (*NEEDED, "time") if daily else NEEDED
    reader = TableReader(table, site.settings.weather, site.settings.station.timezone, needed)
    click.echo(printable(reader.description()), err=True)
    refuse_unread_columns(reader.quantities)
    if "time" not in reader.quantities:
        refuse_options(["--date-order", *PLACE_FLAGS], "with a table that has no times of day")
    left_out = LeftOutRows()
    if daily:
        _print_days(reader, left_out, site, options, layout)
    else:
        _print_parts(left_out.watching(table_parts(reader)), site, printable(str(table)), layout)
    left_out.report(table)
