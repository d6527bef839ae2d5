"""`leafstation fleet --send`: check a command as it is typed, and send it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from leafstation.fleet.replies import print_answer
from leafstation.fleet.sending import send_command
from leafstation.publishing.commands import checked_command
from leafstation.settings.config import Place
from leafstation.settings.mqtt import Mqtt
from leafstation.support.documents import validate
from leafstation.support.errors import InputError

WAIT_S = 20
WAIT_FOR_CAMERAS_S = 400
"""At night the cameras are off, and a thermal camera takes minutes to warm up."""
CAMERA_COMMANDS = ("doctor", "picture")


def send_and_show(
    broker: Mqtt,
    stations: Sequence[str],
    name: str,
    typed: Sequence[str],
    wait_s: float | None,
    out: Path,
    as_json: bool,
) -> bool:
    """True if every station carried the command out."""
    if not stations:
        raise InputError("--send: needs a station to send to; add --station ID")
    for station_id in stations:
        validate(Place, {"id": station_id}, None, {"id": "--station"})
    name = name.lower().replace("-", "_")
    arguments = _arguments(typed)
    checked_command(name, arguments)
    if wait_s is None:
        wait_s = WAIT_FOR_CAMERAS_S if name in CAMERA_COMMANDS else WAIT_S
    if name in CAMERA_COMMANDS:
        click.echo(f"Waiting up to {wait_s:g} s, since the cameras may have to warm up.", err=True)
    answers = send_command(broker, stations, name, arguments, wait_s)
    for station_id, answer in answers.items():
        print_answer(station_id, answer, out, as_json)
    return all(answer.reply and answer.reply.ok for answer in answers.values())


def _arguments(typed: Sequence[str]) -> dict[str, Any]:
    """A value in square brackets is JSON. Any other stays text, which the station reads as its key requires."""
    arguments: dict[str, Any] = {}
    for argument in typed:
        key, equals, value = argument.partition("=")
        if not equals or key in arguments:
            raise InputError(f"'{argument}': give each key once, as KEY=VALUE; a list goes in JSON's square brackets")
        try:
            arguments[key] = json.loads(value) if value.startswith("[") else value
        except (ValueError, RecursionError):
            raise InputError(f"{key}: is no JSON list; put its text in double quotes, and all in single ones") from None
    return arguments
