"""Readings and daily summaries as tables for people."""

from collections.abc import Sequence
from typing import Literal

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.summary import DailySummary
from leafstation.support.command_line import printable

STYLES = {
    "State": {"unstressed": "green", "mild": "yellow", "stressed": "red", "unknown": "dim"},
    "Quality": {"good": "green", "indicative": "yellow", "invalid": "red"},
}
"""By a column's title and a cell's text."""
WRAPPED_COLUMNS = ("File", "Region", "Reasons")
WORD_COLUMNS = ("Date", *WRAPPED_COLUMNS, *STYLES)
PIPED_WIDTH = 240
ADVICE = {
    Reason.NO_WEATHER: "give --air-temp and --humidity, or a --weather file that covers that time",
    Reason.NO_CROP: "give --crop",
    Reason.NO_PHOTO: "give the photo, with this file as its --thermal, or give a --mask",
    Reason.TOO_FEW_LEAVES: "if there are some that the model does not know, outline them in a --mask",
    Reason.MISALIGNED: "give --calibration, or --aligned if both show the same view",
}


def number(value: float | None, layout: str) -> str:
    return "-" if value is None else format(value, layout)


def index_text(record: Reading | DailySummary) -> str:
    return "-" if record.cwsi is None else f"{record.cwsi:.2f} ± {record.cwsi_uncertainty:.2f}"


def print_readings(readings: Sequence[Reading], names: Sequence[str]) -> None:
    columns: dict[str, list[str]] = {
        "File": [printable(name) for name in names],
        "Region": [reading.region for reading in readings],
        "Canopy °C": [number(reading.canopy_temp_c, ".2f") for reading in readings],
        "Leaf": [number(reading.leaf_fraction, ".0%") for reading in readings],
        "VPD kPa": [number(reading.vpd_kpa, ".2f") for reading in readings],
        "CWSI": [index_text(reading) for reading in readings],
        "Quality": [reading.quality for reading in readings],
        "Reasons": [" ".join(reading.reasons) for reading in readings],
    }
    if len(set(columns["Region"])) == 1:
        del columns["Region"]
    if set(columns["VPD kPa"]) == {"-"}:
        del columns["VPD kPa"]
    seen = {code for reading in readings for code in reading.reasons}
    legend = []
    for reason in Reason:
        if reason.code in seen:
            advice = f"; {ADVICE[reason]}" if reason in ADVICE else ""
            legend.append(f"{reason.code}: {reason.words}{advice}")
    _print_table(columns, legend)


def _print_table(columns: dict[str, list[str]], legend: Sequence[str]) -> None:
    """`columns` holds the cells under each title."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for title in columns:
        justify: Literal["left", "right"] = "left" if title in WORD_COLUMNS else "right"
        table.add_column(title, justify=justify, overflow="fold", no_wrap=title not in WRAPPED_COLUMNS)
    styled = ([Text(cell, STYLES.get(title, {}).get(cell, "")) for cell in cells] for title, cells in columns.items())
    for row in zip(*styled, strict=True):
        table.add_row(*row)
    console = Console(highlight=False, markup=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    console.print(table)
    if legend:
        console.print()
    for line in legend:
        console.print(line, style="dim")


def print_days(summaries: Sequence[DailySummary]) -> None:
    if not summaries:
        click.echo("No file was taken between 10 and 15 solar time, so there is no day to summarise.", err=True)
        return
    columns: dict[str, list[str]] = {
        "Date": [day.date for day in summaries],
        "Region": [day.region for day in summaries],
        "State": [day.state for day in summaries],
        "CWSI": [index_text(day) for day in summaries],
        "Above watered": ["-" if day.above_watered_k is None else f"{day.above_watered_k:+.1f} K" for day in summaries],
        "Readings": [str(day.readings) for day in summaries],
        "Reasons": [" ".join(day.reasons) + (f" ({day.learning})" if day.learning else "") for day in summaries],
    }
    seen = {reason for day in summaries for reason in day.causes}
    _print_table(columns, [f"{reason.code}: {reason.sentences}." for reason in Reason if reason in seen])
