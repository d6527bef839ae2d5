"""`leafstation index`: readings from a table of canopy temperatures and weather."""

import itertools
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from pydantic_core import to_json

from leafstation.cli.output import chosen_layout, output_options
from leafstation.offline.table_index import NEEDED, TablePart, part_readings, table_parts
from leafstation.records.reading import Reading
from leafstation.settings.options import setting_options, settings_from
from leafstation.settings.site import Site, load_site
from leafstation.storage.export import text_chunks
from leafstation.support.batch import submitted_ahead, usable_cores
from leafstation.support.command_line import PATH, printable
from leafstation.support.errors import InputError
from leafstation.weather.logger.table import TableReader

MAX_LINES_NAMED = 5
FLAGS = ("--crop", "--method", "--baseline", "--uncertainty", "--column", "--unit", "--date-order", "--timezone")


class LeftOutRows:
    """Counts the rows that give no reading."""

    def __init__(self) -> None:
        self._count = 0
        self._first_lines: list[int] = []

    def watching(self, parts: Iterator[TablePart]) -> Iterator[TablePart]:
        for part in parts:
            table = part.table
            lines = [*table.damaged_lines, *table.line_numbers[np.isnan(table.values["canopy_temp"])].tolist()]
            self._count += len(lines)
            self._first_lines = sorted(self._first_lines + lines)[:MAX_LINES_NAMED]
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
    """A long table is shared out to a process on each core."""
    work = partial(_rows_text, site, file_name, layout)
    opening = list(itertools.islice(parts, 2))
    sys.stdout.write(_header(layout))
    sys.stdout.flush()  # A forked process would write it again.
    if len(opening) < 2 or usable_cores() == 1:
        sys.stdout.writelines(map(work, itertools.chain(opening, parts)))
        return
    with ProcessPoolExecutor(usable_cores()) as pool:
        for text in submitted_ahead(pool, work, itertools.chain(opening, parts)):
            sys.stdout.write(text.result())


@click.command()
@click.argument("table", type=PATH)
@output_options
@setting_options(*FLAGS, "--latitude", "--longitude")
def index(table: Path, **options: Any) -> None:
    """The stress index for each row of a table, as CSV.

    TABLE has canopy temperature, air temperature and humidity, and may have time, plot, wind, sunshine and rain.
    """
    layout = chosen_layout(options) or "csv"
    site = load_site(settings_from(options))
    if site.method in ("references", "reference-tree"):
        raise InputError(f"--method: '{site.method}' needs its reference in the picture; give --method idso or jackson")
    if site.method is None:
        raise InputError("--crop: is needed for an index; give it, or a --baseline")
    reader = TableReader(table, site.settings.weather, NEEDED)
    click.echo(printable(reader.description()), err=True)
    left_out = LeftOutRows()
    _print_parts(left_out.watching(table_parts(reader)), site, printable(str(table)), layout)
    left_out.report(table)
