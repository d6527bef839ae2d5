"""`leafstation report`: one HTML file."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from leafstation.cli.analyze import Analysis
from leafstation.equipment.control_client import ask_status
from leafstation.equipment.site import station_site
from leafstation.measuring.measure import Measurement
from leafstation.measuring.overlay import upright_overlay_jpeg
from leafstation.records.frames import Capture
from leafstation.records.reading import Reading
from leafstation.report.archived_picture import newest_archived
from leafstation.report.files_report import MeasuredFile, files_report
from leafstation.report.language import LANGUAGE_CODES, Language, language_of
from leafstation.report.local_time import local_now
from leafstation.report.pages import embedded
from leafstation.report.season_report import season_report
from leafstation.report.station_page import Picture, StationPage
from leafstation.settings.config import StationConfig
from leafstation.settings.options import file_options, refuse_options, settings_from, station_from
from leafstation.settings.site import Site
from leafstation.storage.store import open_store_to_read
from leafstation.support.atomic import write_atomically
from leafstation.support.clock import parse_zone
from leafstation.support.command_line import PATH, printable
from leafstation.support.errors import InputError

MAX_PICTURES = 100
PICTURE_SIDE_PX = 700
PICTURE_QUALITY = 60


def _newest_picture(folder: Path, site: Site, now: datetime, language: Language) -> Picture | None:
    seen = newest_archived(folder, site, now)
    if not seen:
        click.echo(f"No picture: {printable(str(folder / 'archive'))} holds none that can be read.", err=True)
        return None
    capture, measurement = seen
    return Picture(embedded(upright_overlay_jpeg(capture, measurement, language.say)), capture.time)


def _station_html(config: StationConfig, language: Language) -> str:
    folder = config.station.data_dir
    site = station_site(config)
    now = local_now(config.station)
    with open_store_to_read(folder) as store:
        picture = _newest_picture(folder, site, now, language)
        return StationPage(site, ask_status(folder) or {}, picture, now, language).saved(store)


def _season_html(config: StationConfig, first: date | None, last: date | None, language: Language) -> str:
    last = last or local_now(config.station).date()
    with open_store_to_read(config.station.data_dir) as store:
        return season_report(store, station_site(config), first or last.replace(month=1, day=1), last, language)


def _day(_ctx: click.Context, param: click.Parameter, text: str | None) -> date | None:
    try:
        return None if text is None else datetime.strptime(text.strip(), "%Y-%m-%d").date()
    except ValueError:
        raise InputError(f"{param.opts[0]}: '{text}' is no date; write it like 2026-07-15") from None


def _refuse_options_for_files(options: dict[str, Any]) -> None:
    """What a station has stored is not measured again, so they would do nothing."""
    names = options.keys() - {"config", "timezone"}
    flags = [param.opts[0] for param in click.get_current_context().command.params if param.name in names]
    refuse_options(flags, "in a station's report")


def _measured_files(analysis: Analysis, folder: str, language: Language) -> list[MeasuredFile]:
    files: list[MeasuredFile] = []
    under_way: dict[str, MeasuredFile] = {}
    zone = analysis.site.settings.station.timezone

    def keep(_stem: str, capture: Capture, measurement: Measurement) -> None:
        picture = None
        if len(files) < MAX_PICTURES:
            picture = embedded(
                upright_overlay_jpeg(capture, measurement, language.say, PICTURE_SIDE_PX, PICTURE_QUALITY)
            )
        taken = capture.time
        if taken and taken.tzinfo and zone:
            taken = taken.astimezone(parse_zone(zone))
        first = measurement.readings[0]
        under_way[first.id] = MeasuredFile(_name_within(folder, first), taken, measurement.readings, picture)

    for readings in analysis.run(keep):
        file = under_way.pop(readings[0].id)
        # The workers run ahead, so a few pictures past the limit may have been drawn.
        files.append(file if len(files) < MAX_PICTURES else replace(file, picture=None))
    return files


def _name_within(folder: str, reading: Reading) -> str:
    return printable(os.path.relpath(reading.source or folder, folder))


def _shared_folder(paths: Sequence[Path]) -> str:
    return os.path.commonpath([os.path.abspath(path if path.is_dir() else path.parent) for path in paths])


def _files_html(analysis: Analysis, folder: str, language: Language) -> str:
    """Files are named from `folder` on, since a report is passed to people who need not see where they are kept."""
    files = _measured_files(analysis, folder, language)
    if not files:
        raise InputError("no file could be read, so no report was written")
    failures = [printable(problem.removeprefix(folder + os.sep)) for problem in analysis.batch.problems]
    title = printable(os.path.basename(folder) or folder)
    return files_report(title, files, failures, local_now(analysis.site.settings.station), language)


@click.command()
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--out", type=PATH, default="report.html", show_default=True, metavar="FILE")
@click.option("--language", type=click.Choice(LANGUAGE_CODES, case_sensitive=False), default="en", show_default=True)
@click.option("--from", "first", metavar="DATE", callback=_day, help="A season's first day. Default: 1 January.")
@click.option("--to", "last", metavar="DATE", callback=_day, help="A season's last day. Default: today.")
@file_options
def report(
    paths: tuple[Path, ...], out: Path, language: str, first: date | None, last: date | None, **options: Any
) -> None:
    """One HTML file, from files as for `analyze`, or with only --config from the station's store.

    With --from or --to it is a season's report, and without them the station as it stands.
    """
    if out.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("name an HTML file, such as report.html", param_hint="--out")
    if paths and (first or last):
        raise InputError("--from and --to choose a station's season; leave them out, or give --config and no files")
    if not paths and options["config"]:
        _refuse_options_for_files(options)
    out.parent.mkdir(parents=True, exist_ok=True)
    failures = 0
    if paths:
        analysis = Analysis.of(paths, settings_from(options), options)
        html = _files_html(analysis, _shared_folder(paths), language_of(language))
        failures = analysis.batch.failures
    elif first or last:
        html = _season_html(station_from(options), first, last, language_of(language))
    else:
        html = _station_html(station_from(options), language_of(language))
    write_atomically(out, html.encode())
    click.echo(f"Wrote {printable(str(out))}")
    if failures:
        sys.exit(1)
