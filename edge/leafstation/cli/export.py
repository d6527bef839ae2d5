"""`leafstation export`: what a station has stored, as a table."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from leafstation.cli.output import format_option, from_option, to_option
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.summary import DailySummary
from leafstation.settings.config_file import load_config
from leafstation.storage.event_table import EventRow, event_payloads
from leafstation.storage.export import text_chunks
from leafstation.storage.layout import STORE_FILE
from leafstation.storage.store import Store, open_store_to_read
from leafstation.support.clock import Span, with_zone
from leafstation.support.command_line import config_option
from leafstation.support.errors import InputError, suggest


def _has_noon_in(span: Span, zone: str | None, day: str) -> bool:
    try:
        return with_zone(datetime.fromisoformat(f"{day}T12:00"), zone) in span
    except ValueError:  # The date is damaged, but its summary may be whole.
        return not span.start and not span.end


def _check_regions(store: Store, regions: tuple[str, ...]) -> None:
    known = store.regions() if regions else set()
    for region in regions:
        if region not in known and not any(store.payloads(regions=[region])):
            raise InputError(f"--region: nothing is stored for '{region}'; {suggest(region, known)}")


@click.command()
@config_option
@format_option
@from_option
@to_option
@click.option("--region", "regions", multiple=True, metavar="NAME", help="Only this tree. May be repeated.")
@click.option("--daily", is_flag=True, help="The midday summaries instead of the readings.")
@click.option("--events", is_flag=True, help="Irrigations, prunings, mendings and changes of the trees instead.")
def export(
    config_path: Path,
    layout: str | None,
    first: str | None,
    last: str | None,
    regions: tuple[str, ...],
    daily: bool,
    events: bool,
) -> None:
    """Print the stored readings, the daily summaries or the events, by default as CSV."""
    if daily and events:
        raise InputError("--daily and --events each choose the table; give only one")
    config = load_config(config_path)
    folder, zone = config.station.data_dir, config.station.timezone
    span = Span.parse(first, last, zone)
    start = utc_text(span.start) if span.start else None
    end = utc_text(span.end) if span.end else None
    layout = layout or "csv"
    with open_store_to_read(folder) as store:
        _check_regions(store, regions)
        if daily:
            chunks = text_chunks(store.day_payloads(partial(_has_noon_in, span, zone), regions), DailySummary, layout)
        elif events:
            chunks = text_chunks(event_payloads(store, start, end, regions), EventRow, layout)
        else:
            chunks = text_chunks(store.payloads(start, end, regions), Reading, layout)
        sys.stdout.writelines(chunks)
    if store.damaged_rows:
        raise InputError(f"{folder / STORE_FILE}: {store.damaged_rows} damaged rows were left out; the rest is whole")
