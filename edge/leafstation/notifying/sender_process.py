"""The child process that holds Apprise: it reads one job as JSON, does it, prints the outcome, and ends.

Apprise's log and exceptions quote parts of the address. Only a status code or an exception's class leaves here.
"""

import base64
import json
import logging
import os
import re
import sys
from typing import Any

from apprise import Apprise, AppriseAsset, AppriseAttachment, NotifyBase, NotifyFormat
from apprise.attachment.memory import AttachMemory
from apprise.conversion import convert_between
from apprise.manager_plugins import NotificationManager
from apprise.plugins import url_to_dict

from leafstation.notifying.services import COMMON_SERVICES, scheme_of
from leafstation.support.imports import load

SOCKET_TIMEOUTS_S = {"cto": 20, "rto": 30}
"""To connect and to read. Apprise's own 4 s is too short for a mobile link."""
FIXED_OPTIONS = {"optional": False, "overflow": "truncate"}
"""An address may not hide a failure, nor turn one message into several."""
LOCAL_PLUGINS = {
    *("dbus", "glib", "gnome", "macosx", "swiftdialog", "windows"),  # the desktop, or a program
    *("syslog", "rsyslog"),
    *("blink1", "cups", "ipp"),  # a lamp and printers
    *("fcm", "vapid"),  # they keep keys in files
}
FILE_OPTIONS = {"template", "keyfile", "subfile", "pgp", "pgpkey", "pgppub", "pgpprv", "wkd"}
TITLE_BREAK = "\r\n"
"""What Apprise puts between the title and the body, for a service that has no titles."""

Outcome = tuple[str, str]
"""A key of `answers.WORDS`, and any code that the service gave."""


class UnsafeAddressError(Exception):
    pass


class _Witness(logging.Handler):
    """A plugin only returns False when it fails. Why it did can be seen while it logs."""

    def __init__(self) -> None:
        super().__init__()
        self.failure: Outcome = ("refused", "")

    def emit(self, record: logging.LogRecord) -> None:
        error = sys.exc_info()[1]
        http_status = re.search(r"error=(\d{3,5})\.?$", record.getMessage())
        if hasattr(error, "smtp_code") or hasattr(error, "recipients"):
            self.failure = ("refused", str(getattr(error, "smtp_code", "")))
        elif isinstance(error, OSError):
            self.failure = ("unreachable", type(error).__name__)
        elif http_status and record.levelno >= logging.WARNING:
            self.failure = ("refused", http_status[1])


def _parse(address: str) -> tuple[type[NotifyBase], dict[str, Any]]:
    common = COMMON_SERVICES.get(scheme_of(address))
    if common:
        plugin = load(common.plugin)
        return plugin, plugin.parse_url(address)
    parts = url_to_dict(address)
    return NotificationManager()[parts["schema"]], parts


def open_service(address: str) -> NotifyBase:
    """An address may come from a page or a backup, so none may use the station's own files or programs."""
    plugin, parts = _parse(address)
    options = parts.get("qsd") or {}
    names_a_file = any(str(value).strip().lower().startswith("file:") for value in options.values())
    if plugin.__module__.split(".")[2] in LOCAL_PLUGINS or FILE_OPTIONS & set(options) or names_a_file:
        raise UnsafeAddressError
    # Without image addresses, no message links to Apprise's icon on GitHub.
    asset = AppriseAsset(
        app_id="leafstation",
        app_desc="leafstation",
        image_url_mask="",
        image_url_logo="",
        image_path_mask=False,
        allow_path="",
        async_mode=False,
        service_timeout=0,  # The parent keeps the time.
    )
    service = plugin(**SOCKET_TIMEOUTS_S | parts | FIXED_OPTIONS | {"asset": asset})
    if not service.enabled:
        raise ValueError("it needs a library that is not installed")
    return service


def fitting_body(service: NotifyBase, title: str, bodies: list[str]) -> str:
    """The first that the service takes whole. If none is short enough, the last, which Apprise then cuts."""

    def size(text: str) -> int:
        as_sent = convert_between(NotifyFormat.TEXT, service.resolve_format(NotifyFormat.TEXT), text)
        return len(as_sent.encode()) if service.maxlen_in_bytes else len(as_sent)

    is_title_in_body = service.title_maxlen <= 0 or service.overflow_amalgamate_title
    room = service.body_maxlen - (size(title + TITLE_BREAK) if is_title_in_body else 0)
    return next((body for body in bodies if size(body) <= room), bodies[-1])


def _attempt(service: NotifyBase, title: str, body: str, picture: AppriseAttachment | None) -> Outcome:
    witness = _Witness()
    service.logger.handlers = [witness]
    service.logger.setLevel(logging.DEBUG)
    reached: list[object] = []
    service.mark_delivered = lambda key, per_message=False: reached.append(key)  # type: ignore[method-assign]
    # Called directly, Telegram's plugin would take a tree's name for HTML.
    if Apprise(service, asset=service.asset).notify(body, title, body_format=NotifyFormat.TEXT, attach=picture):
        return "sent", ""
    if reached and len(service) > 1:
        return "partly sent", ""
    return witness.failure


def _send(service: NotifyBase, title: str, bodies: list[str], picture_base64: str) -> Outcome:
    """A server may refuse only the picture, as an ntfy of one's own does by default, or only a long text."""
    body = fitting_body(service, title, bodies)
    forms: list[tuple[str, AppriseAttachment | None]] = [(text, None) for text in dict.fromkeys([body, bodies[-1]])]
    if picture_base64 and service.attachment_support:
        jpeg = AttachMemory(content=base64.b64decode(picture_base64), name="trees.jpg", mimetype="image/jpeg")
        forms.insert(0, (body, AppriseAttachment(jpeg)))
    for text, picture in forms:
        outcome = _attempt(service, title, text, picture)
        if outcome[0] != "refused":
            break
    return outcome


def _do(job: dict[str, Any]) -> Outcome:
    try:
        service = open_service(job["address"])
    except UnsafeAddressError:
        return "unsafe address", ""
    except Exception:  # Each plugin has its own way to reject an address.
        return "bad address", ""
    if "title" not in job:
        return "good address", ""
    if os.getppid() != job["parent"]:
        sys.exit("nobody is left to note that it was sent, so it would be sent twice")
    return _send(service, job["title"], job["bodies"], job["picture"])


def main() -> None:
    print(json.dumps(_do(json.load(sys.stdin))))
