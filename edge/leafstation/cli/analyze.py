"""`leafstation analyze`: readings from files."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click

from leafstation.cli.output import chosen_layout, format_option, json_option, print_messages
from leafstation.files.float_tiff import celsius_tiff
from leafstation.files.images import write_image
from leafstation.files.masks import parse_colour_names
from leafstation.files.pairs import Pair
from leafstation.measuring.measure import Measurement
from leafstation.measuring.overlay import draw_overlay
from leafstation.offline.drawn_masks import DrawnMasks, files_to_measure
from leafstation.offline.shot_reader import Conditions, ShotReader
from leafstation.offline.shots import Shot
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.records.reading import Reading
from leafstation.records.summary import DailySummary
from leafstation.settings.config import Settings
from leafstation.settings.options import (
    TABLE_FLAGS,
    file_options,
    refuse_options,
    refuse_unread_columns,
    refuse_unused_by_method,
    settings_from,
)
from leafstation.settings.site import Site
from leafstation.support.batch import Batch
from leafstation.support.clock import parse_moment
from leafstation.support.command_line import PATH, printable
from leafstation.support.errors import InputError
from leafstation.vision.segmenter import OnnxSegmenter
from leafstation.weather.values import check_weather

WEATHER_FLAGS = {
    "air_temp_c": "--air-temp",
    "humidity_pct": "--humidity",
    "wind_m_s": "--wind",
    "irradiance_w_m2": "--irradiance",
}
KeepPictures = Callable[[str, Capture, Measurement], None]
"""Called with each file's output stem, perhaps on a worker's thread."""


def _typed_conditions(settings: Settings, options: dict[str, Any]) -> Conditions:
    typed = [options[name] for name in ("air_temp", "humidity", "wind", "irradiance")]
    weather = None
    if any(value is not None for value in typed):
        if options["weather"]:
            raise InputError("--weather: give either the file, or --air-temp and --humidity")
        if options["air_temp"] is None or options["humidity"] is None:
            raise InputError("--air-temp and --humidity: one is missing; give both, or a --weather file alone")
        weather = Weather(*typed)
        check_weather(weather, WEATHER_FLAGS.__getitem__)
    if options["plate_temp"] is not None and not settings.plate:
        raise InputError("--plate-temp: nothing says where the plate is; give a --config with a [plate] table")
    time = parse_moment("--time", options["time"]) if options["time"] else None
    return Conditions(time, weather, options["plate_temp"])


def _drawn_masks(options: dict[str, Any]) -> DrawnMasks | None:
    if options["mask"]:
        if options["mask_on"] == "thermal":
            refuse_options(["--calibration", "--aligned", "--model"], "with a mask on the thermal frame")
        if options["calibration"] or options["aligned"]:
            refuse_options(["--model"], "once a mask shows the leaves and the alignment is given")
        return DrawnMasks(options["mask"], parse_colour_names(options["mask_colour"] or {}), options["mask_on"])
    if options["mask_colour"] or options["mask_on"]:
        raise InputError("--mask-colour and --mask-on describe a mask; give --mask too")
    return None


@dataclass
class Analysis:
    """The files, and all that the options say about them."""

    batch: Batch[tuple[Pair, str]]
    reader: ShotReader
    conditions: Conditions
    masks: DrawnMasks | None

    @classmethod
    def of(cls, paths: tuple[Path, ...], settings: Settings, options: dict[str, Any]) -> "Analysis":
        if options["calibration"] and options["aligned"]:
            raise InputError("--calibration and --aligned each say how the frames line up; give only one")
        reader = ShotReader(settings, options["calibration"], options["aligned"])
        if not (options.get("daily") and options.get("out")):  # Pictures of a series show each reading's own index.
            refuse_unused_by_method(settings.crop.method, options.get("daily", False))
        conditions = _typed_conditions(reader.site.settings, options)
        masks = _drawn_masks(options)
        if not masks:
            reader.site = reader.site_with(None)  # This refuses a method that needs a mask.
        if not conditions.weather:
            reader.open_logger()
        if not reader.logger:
            refuse_options(TABLE_FLAGS, "without a --weather file")
        else:
            refuse_unread_columns(reader.logger.quantities)
            for line in filter(None, (reader.logger.description, reader.logger.notice)):
                click.echo(printable(line), err=True)
        items = files_to_measure(paths, options["thermal"], masks)
        if options.get("daily"):
            from leafstation.offline.series import in_time_order

            if conditions.time:
                raise InputError("--time: gives every file the same moment, which makes no series; leave it out")
            items = in_time_order(items, reader.site)
        return cls(Batch("Analysing", items), reader, conditions, masks)

    @property
    def site(self) -> Site:
        return self.reader.site

    @cached_property
    def segmenter(self) -> OnnxSegmenter:
        model = self.site.settings.model
        return OnnxSegmenter(model.path, self.batch.threads_per_item, model.provider)

    def read(self, pair: Pair, stem: str) -> Shot:
        return self.reader.read(pair, stem, self.conditions, self.masks)

    def run(self, keep: KeepPictures) -> Iterator[list[Reading]]:
        segmenter = self.segmenter

        def analyze(item: tuple[Pair, str]) -> list[Reading]:
            pair, stem = item
            shot = self.read(pair, stem)
            measurement = shot.measure(segmenter)
            keep(stem, shot.capture, measurement)
            return measurement.readings

        return self.batch.results(analyze)


def _write_pictures(out: Path | None, stem: str, capture: Capture, measurement: Measurement) -> None:
    if out and capture.thermal:
        out.mkdir(parents=True, exist_ok=True)
        (out / f"{stem}.celsius.tiff").write_bytes(celsius_tiff(capture.thermal))
        write_image(out / f"{stem}.overlay.jpg", draw_overlay(capture, measurement))


def _print_daily(analysis: Analysis, keep: KeepPictures, layout: str | None) -> None:
    from leafstation.cli.table import print_days
    from leafstation.offline.series import series_outcomes
    from leafstation.verdicts.chain import Chain, last_summaries

    chain = Chain(analysis.site, analysis.segmenter, has_sensors=analysis.conditions.weather is None)
    summaries = last_summaries(series_outcomes(chain, analysis.batch, analysis.read, keep))
    if layout:
        print_messages(summaries, DailySummary, layout)
    else:
        print_days(list(summaries))


def _print_table(readings: Iterable[Reading]) -> None:
    from leafstation.cli.table import print_readings

    rows = list(readings)
    if rows:
        sources = [os.path.abspath(reading.source or "") for reading in rows]
        shared = os.path.commonpath([os.path.dirname(source) for source in sources])
        print_readings(rows, [os.path.relpath(source, shared) for source in sources])


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@format_option
@json_option
@click.option("--out", type=PATH, metavar="DIR", help="Write <stem>.overlay.jpg and <stem>.celsius.tiff here.")
@click.option(
    "--daily", is_flag=True, help="Take the files as one fixed camera's series, and print each day's verdicts."
)
@file_options
def analyze(paths: tuple[Path, ...], **options: Any) -> None:
    """Readings from files or folders.

    A PATH is a FLIR radiometric JPEG, a photo with a thermal file of the same stem beside it, a capture from a
    station's archive, or a folder of these.
    """
    layout = chosen_layout(options)
    analysis = Analysis.of(paths, settings_from(options), options)
    keep = partial(_write_pictures, options["out"])
    if options["daily"]:
        _print_daily(analysis, keep, layout)
    else:
        readings = (reading for results in analysis.run(keep) for reading in results)
        if layout:
            print_messages(readings, Reading, layout)
        else:
            _print_table(readings)
    if analysis.batch.failures:
        sys.exit(1)
