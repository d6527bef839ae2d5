"""Store what the keeper chooses, and read what was typed into a form."""

import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import flask

from leafstation.pages.request import is_decided, say, this_station
from leafstation.settings.choices import Tables, filled_in, save_choices, stored_choices
from leafstation.settings.config import StationConfig
from leafstation.settings.config_file import settings_so_far
from leafstation.settings.fields import Table
from leafstation.support.atomic import write_atomically
from leafstation.support.documents import validate
from leafstation.support.errors import InputError
from leafstation.support.numbers import read_number

SECRETS_FOLDER = "secrets"
EARLIEST_YEAR = 2000

_one_at_a_time = threading.Lock()


@contextmanager
def changing_choices() -> Iterator[Tables]:
    """Yields the keeper's choices to be altered. They are saved only if the station could run on them."""
    station = this_station()
    with _one_at_a_time:
        choices = stored_choices(station.folder)
        yield choices
        tables = filled_in(station.file, choices, station.folder)
        if station.can_run:
            validate(StationConfig, tables, station.config_path)
        else:
            settings_so_far(tables, station.config_path)
        save_choices(choices, station.folder)
        _delete_unused_secrets(choices, station.folder)


def choose(values: dict[str, object]) -> None:
    """By keys such as "station.id". None takes a choice back. What the config file decides is left to it."""
    with changing_choices() as choices:
        for key, value in values.items():
            table, name = key.split(".")
            kept = {other: one for other, one in choices.pop(table, {}).items() if other != name}
            if value is not None and not is_decided(key):
                kept[name] = value
            if kept:
                choices[table] = kept


def store_secret(secret: str) -> str:
    """Returns its path from the data folder. Each has a new name, so the settings show that it has changed."""
    path = Path(SECRETS_FOLDER, uuid.uuid4().hex)
    write_atomically(this_station().folder / path, secret.encode(), private=True)
    return str(path)


def _delete_unused_secrets(choices: Tables, folder: Path) -> None:
    in_use = str(choices)
    for path in folder.glob(f"{SECRETS_FOLDER}/*"):
        if path.name not in in_use:
            path.unlink()


def require_valid(kind: type[Table], values: Mapping[str, object], refusal: str) -> None:
    """The settings' own errors name a config's keys, so a form gives its `refusal` instead."""
    try:
        validate(kind, dict(values), None)
    except InputError:
        raise InputError(refusal) from None


def typed_text(name: str) -> str:
    return flask.request.values.get(name, "").strip()


def typed_number(name: str) -> float:
    number = read_number(typed_text(name))
    if number is None:
        raise InputError(say("“{text}” is no number.", text=typed_text(name)[:40]))
    return number


def typed_day(name: str) -> date:
    try:
        day = date.fromisoformat(typed_text(name))
    except ValueError:
        raise InputError(say("Choose both days.")) from None
    check_year(day)
    return day


def check_year(day: date) -> None:
    """A browser takes a year of two digits as it is."""
    if day.year < EARLIEST_YEAR:
        raise InputError(say("Check the year."))
