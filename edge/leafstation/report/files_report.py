"""A report on loose files. They may show different plants at any hour, so each stands alone and none is a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from leafstation.records.reading import Reading
from leafstation.report.language import Language
from leafstation.report.pages import render
from leafstation.report.plots import Axis, plot_svg
from leafstation.report.rows import Note, index_text, note_of, shown_name
from leafstation.report.tree_facts import temperatures_text
from leafstation.report.tree_plots import reading_plots

MAX_TICKS = 8


@dataclass(frozen=True)
class MeasuredFile:
    name: str
    taken: datetime | None
    """Without a zone if the file gives none, so that it reads as the camera's clock did."""
    readings: Sequence[Reading]
    """One for each region."""
    picture: str | None
    """Its overlay's address."""


@dataclass(frozen=True)
class _RegionWords:
    region: str
    index: str
    is_rough: bool
    temperatures: str
    notes: list[Note]


def files_report(
    title: str, files: Sequence[MeasuredFile], failures: Sequence[str], now: datetime, language: Language
) -> str:
    """The files are numbered in the order given, and plotted by that number."""
    placed = [(number, reading) for number, file in enumerate(files, 1) for reading in file.readings]
    titles = language.say("Index"), language.say("Temperature, °C")
    plots = reading_plots(placed, *titles, _number_axis(len(files)), language, language.say("Picture number"))
    return render(
        "report/templates/files.html",
        language,
        title=title,
        now=now,
        is_live=False,
        simulated=any(reading.simulated for _, reading in placed),
        failures=failures,
        file_count=len(files),
        picture_count=sum(file.picture is not None for file in files),
        plots=[plot_svg(plot, language) for plot in plots],
        files=(
            (file, _when_taken(file.taken, language), [_words(reading, language) for reading in file.readings])
            for file in files
        ),
    )


def _number_axis(count: int) -> Axis:
    step = max(1, math.ceil(count / MAX_TICKS))
    return Axis(0.5, max(count, 1) + 0.5, [(number, str(number)) for number in range(1, count + 1, step)])


def _when_taken(taken: datetime | None, language: Language) -> str:
    if not taken:
        return language.say("The file does not say when it was taken")
    return f"{language.moment(taken)} {taken:%Z}".strip()


def _words(reading: Reading, language: Language) -> _RegionWords:
    return _RegionWords(
        shown_name(reading.region, language),
        index_text(reading.cwsi, reading.cwsi_uncertainty, language),
        reading.quality == "indicative",
        temperatures_text(reading, language),
        [note_of(code, language) for code in reading.reasons],
    )
