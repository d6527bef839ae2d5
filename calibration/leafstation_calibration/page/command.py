"""Serve the page on which points are picked and regions are drawn."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import click
import flask

from leafstation.equipment.factory import open_weather
from leafstation.equipment.live_cameras import live_captures
from leafstation.settings.site import CALIBRATION_FILE
from leafstation.support.command_line import log_to_stderr
from leafstation.web.editor import serve_editor
from leafstation_calibration.job import Job
from leafstation_calibration.page.app import calibration_app
from leafstation_calibration.page.session import Session, shot_from_cameras, shot_from_files, without_method

USUAL_PORT = 8180


@contextmanager
def page_app(job: Job, mode: str, has_config: bool) -> Iterator[flask.Flask]:
    """`mode` is the part that the page opens on: "points" or "regions"."""
    config = job.station if has_config or not job.pairs else None
    out = job.out(CALIBRATION_FILE)
    with ExitStack() as stack:
        if job.pairs:
            session = Session(lambda: shot_from_files(job.pairs[0]), config, out, is_live=False)
        else:
            grab = stack.enter_context(live_captures(without_method(job.station)))
            weather = stack.enter_context(closing(open_weather(job.station)))
            session = Session(lambda: shot_from_cameras(grab, weather), config, out, is_live=True)
        yield calibration_app(session, mode, click.echo)


def serve_page(job: Job, mode: str, host: str, port: int | None, has_config: bool) -> None:
    log_to_stderr()  # The log says when a thermal camera is warming up.
    with page_app(job, mode, has_config) as app:
        serve_editor(app, host, port, USUAL_PORT)
