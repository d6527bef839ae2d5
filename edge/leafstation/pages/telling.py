"""Who is told: people by message, and a broker if there is one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import flask
from werkzeug.wrappers import Response

from leafstation.notifying.answers import Answer
from leafstation.notifying.sending import check_address
from leafstation.notifying.services import service_name
from leafstation.notifying.trial import send_today
from leafstation.pages.choosing import changing_choices, require_valid, store_secret, typed_text
from leafstation.pages.request import is_decided, say, this_station
from leafstation.pages.steps import saved, show_step
from leafstation.report.browser_language import browser_language
from leafstation.report.controls import MESSAGES
from leafstation.settings.mqtt import Mqtt
from leafstation.settings.notify import Target
from leafstation.support.errors import InputError

routes = flask.Blueprint("telling", __name__)


class Recipient(NamedTuple):
    target: Target
    service: str
    key: str | None
    """Names it in a form. None for one that the config file gives."""


def _recipients() -> list[Recipient]:
    station = this_station()
    in_file_count = len(station.file.get("notify", []))
    return [
        Recipient(
            target,
            service_name(_address_of(target)),
            target.url_file.name if target.url_file and at >= in_file_count else None,
        )
        for at, target in enumerate(station.settings.notify)
    ]


def _address_of(target: Target) -> str:
    try:
        return target.address()
    except InputError:
        return ""


@routes.get("/messages")
def form(answers: Sequence[Answer] = ()) -> str:
    return show_step(MESSAGES, recipients=_recipients(), answers=answers)


@routes.post("/messages")
def change() -> Response | str:
    if typed_text("try"):
        config = this_station().config
        return form(send_today(config, config.notify))
    if typed_text("remove"):
        _remove_recipient(typed_text("remove"))
    elif "address" in flask.request.form:
        _add_recipient()
    else:
        _save_broker()
    return saved(MESSAGES)


def _add_recipient() -> None:
    address = check_address(typed_text("address"), browser_language())
    if any(_address_of(target) == address for target in this_station().settings.notify):
        raise InputError(say("That address is on the list already."))
    with changing_choices() as choices:
        target = {"url_file": store_secret(address), "language": typed_text("language"), "when": typed_text("when")}
        choices["notify"] = [*choices.get("notify", []), target]


def _remove_recipient(key: str) -> None:
    with changing_choices() as choices:
        choices["notify"] = [target for target in choices.get("notify", []) if Path(target["url_file"]).name != key]


def _save_broker() -> None:
    if is_decided("mqtt"):
        raise InputError(say("The config file sets this."))
    login = {"url": typed_text("broker"), "username": typed_text("username") or None}
    with changing_choices() as choices:
        before = choices.pop("mqtt", {})
        if not login["url"]:
            return
        require_valid(
            Mqtt, login, say("Write the broker's address like mqtts://host:8883, without a name or password.")
        )
        password = flask.request.form.get("password", "")
        # A stored password goes to no other broker than the one that it was typed for.
        keeps_password = not password and all(before.get(key) == login[key] for key in login)
        password_file = before["password_file"] if keeps_password else store_secret(password)
        choices["mqtt"] = login | {"password_file": password_file, "commands": "commands" in flask.request.form}
