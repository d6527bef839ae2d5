"""`doctor`'s findings in a grower's words, and its bundle for a fault report."""

import io
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import flask
from werkzeug.wrappers import Response

from leafstation.pages.editor.routes import segmenter_of
from leafstation.pages.request import say, this_station
from leafstation.pages.slow_work import SlowWork
from leafstation.pages.station import Station
from leafstation.pages.steps import show_step
from leafstation.report.browser_language import browser_language
from leafstation.report.controls import CHECK, Control
from leafstation.report.failing_parts import translated_problems
from leafstation.report.language import translatable
from leafstation.support.errors import InputError

if TYPE_CHECKING:
    from leafstation.doctor.examination import Finding

PART_NAMES = {
    "files": translatable("Stored files"),
    "settings": translatable("Settings"),
    "model": translatable("Finding leaves"),
    "cameras": translatable("Cameras"),
    "weather": translatable("Air sensor"),
    "plate": translatable("Plate"),
    "calibration": translatable("Measuring"),
    "shapes": translatable("Outlines"),
    "sensors": translatable("Sensors over the last days"),
    "clock": translatable("Clock"),
    "power": translatable("Sleep"),
    "disk": translatable("Card"),
    "broker": translatable("Who is told"),
    "verdict": translatable("Verdict"),
}
TELLING_WHEN_SOUND = {"weather", "plate", "shapes", "verdict"}
"""What the others say of a sound part is for an engineer."""


class Line(NamedTuple):
    part: str
    mark: str
    text: str
    control: Control | None


def _line(finding: "Finding") -> Line:
    part = say(PART_NAMES[finding.part]) if finding.part in PART_NAMES else finding.part
    is_told = finding.mark != "ok" or finding.part in TELLING_WHEN_SOUND
    return Line(part, finding.mark, browser_language().retell(finding.text) if is_told else "", finding.control)


def _lines(findings: list["Finding"]) -> list[Line]:
    """What only the running station knows, such as a message service that refuses, comes before the verdict."""
    lines = [_line(finding) for finding in findings if finding.part != "verdict"]
    for problem in translated_problems(this_station().status.get("problems", {}), browser_language()):
        if not any(problem.text in line.text for line in lines):
            lines.append(Line(problem.part, "note", problem.text, problem.control))
    lines += [_line(finding) for finding in findings if finding.part == "verdict"]
    return list(dict.fromkeys(lines))


def _findings(station: Station) -> list["Finding"]:
    from leafstation.doctor.examination import examine  # Here, to spare the other pages its memory.

    segmenter = None
    with suppress(InputError):  # The examination then tries the model itself, and says what is wrong with it.
        segmenter = segmenter_of(station.config.model.path)
    return list(examine(station.config, station.capture, segmenter))


def routes() -> flask.Blueprint:
    routes = flask.Blueprint("checking", __name__)
    work: SlowWork[list[Finding]] = SlowWork()

    @routes.get("/check")
    def check() -> str:
        is_reloading = "waiting" in flask.request.args and work.has_started
        if not is_reloading:
            work.start(partial(_findings, this_station()))
        findings = work.outcome()
        return show_step(CHECK, is_waiting=findings is None, lines=_lines(findings) if findings else [])

    @routes.get("/fault-report.zip")
    def fault_report() -> Response:
        from leafstation.doctor.bundle import bundle

        station = this_station()
        text = "\n".join(f"{finding.mark} {finding.part}: {finding.text}" for finding in _findings(station))
        file = io.BytesIO(bundle(station.config, text))
        return flask.send_file(file, as_attachment=True, download_name="fault-report.zip")

    return routes
