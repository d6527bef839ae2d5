"""`leafstation reprocess`: the archive, measured again."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from leafstation.cli.output import chosen_layout, format_option, from_option, json_option, print_messages, to_option
from leafstation.equipment.site import station_site
from leafstation.offline.reprocessing import Reprocessing
from leafstation.records.reading import Reading
from leafstation.records.summary import DailySummary
from leafstation.settings.calibration import Calibration
from leafstation.settings.options import refuse_unused_by_method, setting_options, station_from
from leafstation.storage.archive import archived_paths
from leafstation.storage.store import open_store_if_any
from leafstation.support.batch import Batch
from leafstation.support.clock import Span
from leafstation.support.command_line import PATH
from leafstation.support.documents import load_json
from leafstation.vision.segmenter import OnnxSegmenter


@click.command()
@format_option
@json_option
@from_option
@to_option
@click.option("--daily", is_flag=True, help="Print each tree's daily summaries instead of the readings.")
@click.option("--calibration", type=PATH, metavar="FILE", help="Default: the alignment that each capture had.")
@setting_options("--model", "--crop", "--method", "--baseline", "--emissivity", "--reflected-temp")
def reprocess(first: str | None, last: str | None, daily: bool, calibration: Path | None, **options: Any) -> None:
    """Measure the archive again with today's settings, and print the result as CSV. What is stored stays as it is."""
    config = station_from(options)
    if daily:
        refuse_unused_by_method(config.crop.method, is_daily=True)
    layout = chosen_layout(options) or "csv"
    folder = config.station.data_dir
    span = Span.parse(first, last, config.station.timezone)
    site = station_site(config)
    if calibration:
        site = replace(site, alignment=load_json(Calibration, calibration))
    batch = Batch("Reprocessing", archived_paths(folder))
    segmenter = OnnxSegmenter(config.model.path, batch.threads_per_item, config.model.provider)
    with open_store_if_any(folder) as store:
        reprocessing = Reprocessing(site, segmenter, store, span, calibration is not None)
        if daily:
            print_messages(reprocessing.summaries(batch), DailySummary, layout)
        else:
            print_messages(reprocessing.readings(batch), Reading, layout)
    if batch.failures:
        sys.exit(1)
