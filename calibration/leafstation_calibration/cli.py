"""The `leafstation-calibrate` command."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from leafstation.settings.options import setting_options, settings_from
from leafstation.support.command_line import PATH, Decimal, config_option, page_options, program
from leafstation.support.errors import InputError

DAY = click.DateTime(["%Y-%m-%d"])
paths_argument = click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
live_option = click.option(
    "--config", type=PATH, metavar="FILE", help="Use the station's cameras, and write to its data_dir."
)
out_option = click.option("--out", type=PATH, metavar="FILE", help="Where to write the result, as JSON.")
circles_option = click.option("--circles", is_flag=True, help="A grid of circles instead of squares.")


@program
def main() -> None:
    """Set a station up in the field. All of it works while the station is running."""


@main.command()
@paths_argument
@live_option
@out_option
@click.option("--thermal", type=PATH, metavar="FILE", help="The thermal file of a single photo.")
@click.option("--board", metavar="COLSxROWS", help="Use a warm board with this many inner corners.")
@circles_option
@click.option("--distance", type=Decimal(0.1, 1000), metavar="M", help="With --board: from the cameras to the canopy.")
@click.option(
    "--square-mm", type=Decimal(1, 1000), metavar="MM", help="With --board: a square's side, or the circles' spacing."
)
@click.option(
    "--field-of-view",
    type=Decimal(5, 150),
    metavar="DEG",
    help="With --board: across the photo. Default: from the poses.",
)
@click.option("--pick", is_flag=True, help="Pick matching points on a web page.")
@page_options
def align(
    paths: tuple[Path, ...],
    config: Path | None,
    out: Path | None,
    thermal: Path | None,
    board: str | None,
    circles: bool,
    distance: float | None,
    square_mm: float | None,
    field_of_view: float | None,
    pick: bool,
    host: str,
    port: int | None,
) -> None:
    """Find where each pixel of the photo falls in the thermal frame.

    By default it matches the scene itself. A PATH is as for `leafstation analyze`, or a folder holding visible/
    and thermal/; 8-bit thermal pictures will do. A fit that cannot be trusted is refused, and the old file stays.
    """
    from leafstation_calibration.align.board import Board
    from leafstation_calibration.align.command import align_by_board, align_by_scene
    from leafstation_calibration.job import Job
    from leafstation_calibration.page import serve_page

    if board and pick:
        raise InputError("--board and --pick are two ways to align; give one")
    if not board and (circles or distance or square_mm or field_of_view):
        raise InputError("--circles, --distance, --square-mm and --field-of-view need --board")
    job = Job(paths, thermal, config, out)
    if pick:
        serve_page(job, "points", host, port)
    elif board:
        align_by_board(job, Board.parse(board, circles), distance, square_mm, field_of_view)
    else:
        align_by_scene(job)


@main.command()
@paths_argument
@config_option
@page_options
def regions(paths: tuple[Path, ...], config_path: Path, host: str, port: int | None) -> None:
    """Draw trees and reference surfaces on a web page."""
    from leafstation_calibration.job import Job
    from leafstation_calibration.page import serve_page

    serve_page(Job(paths, None, config_path, None), "regions", host, port)


@main.command()
@paths_argument
@live_option
@out_option
@click.option("--surface", type=click.Choice(["bath", "plate"]), default="bath", show_default=True)
@click.option(
    "--thermometer",
    type=Decimal(),
    multiple=True,
    metavar="C",
    help="The surface's true temperature; repeat it for each check. Default: ask.",
)
@click.option("--air-temp", type=Decimal(), metavar="C", help="The air's temperature in the shade. Default: ask.")
@click.option("--thermometer-uncertainty", type=Decimal(0, 5), default=0.2, show_default=True, metavar="K")
def temperature(
    paths: tuple[Path, ...],
    config: Path | None,
    out: Path | None,
    surface: str,
    thermometer: tuple[float, ...],
    air_temp: float | None,
    thermometer_uncertainty: float,
) -> None:
    """Measure the thermal camera's offset against a contact thermometer."""
    from leafstation_calibration.job import Job
    from leafstation_calibration.temperature.command import check_temperature

    check_temperature(Job(paths, None, config, out), surface, thermometer, air_temp, thermometer_uncertainty)


@main.command()
@click.argument("table", required=False, type=PATH, metavar="[CSV]")
@out_option
@click.option("--from", "first", type=DAY, metavar="YYYY-MM-DD", help="The first well-watered day.")
@click.option("--to", "last", type=DAY, metavar="YYYY-MM-DD", help="The last well-watered day.")
@click.option("--region", metavar="NAME", help="The well-watered tree, where there are several.")
@click.option(
    "--upper-limit", type=Decimal(0.5, 20), metavar="K", help="A dry leaf's excess over the air. Default: the model's."
)
@setting_options("--column", "--unit", "--date-order", "--timezone", "--latitude", "--longitude")
def baseline(
    table: Path | None,
    out: Path | None,
    first: datetime | None,
    last: datetime | None,
    region: str | None,
    **options: Any,
) -> None:
    """Fit a local baseline to a well-watered tree.

    It reads a station's own readings, or a CSV with times, air temperature, humidity and canopy temperature.
    """
    from leafstation_calibration.baseline.command import fit_local_baseline
    from leafstation_calibration.baseline.observations import Period

    if first and last and first > last:
        raise InputError("--from: is after --to; swap them")
    period = Period(first.date() if first else None, last.date() if last else None)
    fit_local_baseline(table, settings_from(options), options["config"], out, region, period, options["upper_limit"])


@main.command()
@click.argument("table", type=PATH)
@config_option
@click.option(
    "--target-mpa", type=Decimal(), required=True, metavar="X", help="The water potential to alert at, such as -1.4."
)
@click.option("--region", metavar="NAME", help="Fit this tree alone.")
@click.option("--column", "columns", multiple=True, metavar="NAME", help="A column of water potentials.")
@click.option(
    "--unit", type=click.Choice(["MPa", "bar", "kPa", "psi"], case_sensitive=False), help="Default: the header's."
)
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates such as 03/04/2026.")
@click.option("--out", type=PATH, metavar="FILE", help="Where to write the plot. Default: thresholds.svg in data_dir.")
def thresholds(
    table: Path,
    config_path: Path,
    target_mpa: float,
    region: str | None,
    columns: tuple[str, ...],
    unit: str | None,
    date_order: str | None,
    out: Path | None,
) -> None:
    """Alert levels from pressure-chamber values.

    TABLE is a CSV with a date, a midday water potential and, on a station with several trees, the tree. The values
    are fitted to the station's stored days. It prints levels to paste into the config, or refuses a weak fit.
    """
    from leafstation_calibration.thresholds.chamber_table import TableHints
    from leafstation_calibration.thresholds.command import suggest_levels

    suggest_levels(table, TableHints(columns, unit, date_order), config_path, -abs(target_mpa), region, out)


@main.command()
@click.option("--out", type=PATH, default="board.pdf", show_default=True, metavar="FILE")
@click.option("--board", default="4x6", show_default=True, metavar="COLSxROWS", help="How many inner corners it has.")
@circles_option
@click.option(
    "--paper", type=click.Choice(["a4", "a3", "letter"], case_sensitive=False), default="a4", show_default=True
)
def target(out: Path, board: str, circles: bool, paper: str) -> None:
    """Draw a board to print."""
    from leafstation_calibration.align.board import Board
    from leafstation_calibration.align.target import Sheet

    sheet = Sheet(Board.parse(board, circles), paper)
    sheet.save(out)
    click.echo(f"Wrote {out}. Print it at 100 %, and align with {sheet.options}.")
