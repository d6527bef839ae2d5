"""Serve the station's editor by itself, on files or on the cameras."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import click
import flask

from leafstation.equipment.factory import open_weather
from leafstation.equipment.live_cameras import live_captures
from leafstation.files.captures import read_capture
from leafstation.files.pairs import Pair
from leafstation.pages.editor.routes import editor_page, editor_routes
from leafstation.pages.editor.session import Session, Shot
from leafstation.records.frames import Capture
from leafstation.settings.site import CALIBRATION_FILE
from leafstation.support.command_line import log_to_stderr
from leafstation.support.errors import InputError
from leafstation.weather.source import WeatherSource
from leafstation.web.editor import serve_editor, serve_shared_scripts
from leafstation_calibration.frames import read_frames
from leafstation_calibration.job import Job

USUAL_PORT = 8180


def _shot_from_files(pair: Pair) -> Shot:
    frames = read_frames(pair)
    try:
        return Shot(frames, read_capture(pair))
    except InputError:
        return Shot(frames, Capture(frames.photo, None, None))


def _shot_from_cameras(grab: Callable[[], Capture], weather: WeatherSource) -> Shot:
    capture = grab()
    try:
        return Shot.from_cameras(capture, weather.at(capture.time))
    except InputError:
        return Shot.from_cameras(capture, None)  # Shapes can be tried without weather, and `doctor` reports on it.


@contextmanager
def page_app(job: Job, part: str) -> Iterator[flask.Flask]:
    """`part` is the one that the page opens on: "points" or "regions"."""
    config = job.station if job.config_path or not job.pairs else None
    out = job.out(CALIBRATION_FILE)
    with ExitStack() as stack:
        if job.pairs:
            take_shot = partial(_shot_from_files, job.pairs[0])
        else:
            grab = stack.enter_context(live_captures(job.station.without_method()))
            weather = stack.enter_context(closing(open_weather(job.station)))
            take_shot = partial(_shot_from_cameras, grab, weather)
        shot = take_shot()

        def take_new_shot() -> None:
            nonlocal shot
            shot = take_shot()

        def open_session() -> Session:
            return Session(shot, config, out, is_live=not job.pairs)

        app = flask.Flask(__name__, static_folder=None)
        serve_shared_scripts(app)
        app.register_blueprint(editor_routes(open_session, take_new_shot, lambda path: click.echo(f"Wrote {path}.")))
        app.add_url_rule("/", "page", lambda: editor_page(part))
        yield app


def serve_page(job: Job, part: str, host: str, port: int | None) -> None:
    log_to_stderr()  # The log says when a thermal camera is warming up.
    with page_app(job, part) as app:
        serve_editor(app, host, port, USUAL_PORT)
