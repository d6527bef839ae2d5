import base64
import io
import re
import subprocess
import sys
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs

import apprise
import cv2
import numpy as np
import pytest
import requests
from apprise.manager_plugins import NotificationManager

from helpers.message_servers import SECRET, free_port
from leafstation.notifying import sender_process
from leafstation.notifying.message import Message
from leafstation.notifying.sending import check_address, send
from leafstation.notifying.services import COMMON_SERVICES, service_name
from leafstation.report.language import language_of
from leafstation.settings.notify import Target
from leafstation.support.errors import InputError
from leafstation.support.imports import load

JPEG = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (300, 300, 3), np.uint8))[1].tobytes()
BODY = "Con estrés: <b>ñ</b> & *a_b* (0,82).\n\nCambios:\nñ: Sin estrés → Con estrés."
TELEGRAM = f"tgram://123456789:{SECRET}_abcdefghijklmnopqrstuvwx/1234"
TWILIO = f"twilio://AC{'a' * 32}:{'b' * 32}@15550100000/15550100001"


def message(**changes):
    return replace(Message("árbol-1: 1 árbol necesita riego", (BODY,), datetime.now(timezone.utc), JPEG), **changes)


def test_ntfy_gets_the_text_and_the_picture(ntfy):
    assert send(Target(url=ntfy.start().address), message()).is_sent
    (got,) = ntfy.received
    assert got["title"].startswith("árbol-1: 1 árbol necesita riego (")
    assert got["message"] == BODY
    assert ntfy.get("/file/" + got["attachment"]["url"].rpartition("/")[2]) == JPEG
    assert "icon" not in got


def test_an_ntfy_that_takes_no_pictures_still_gets_the_text(ntfy):
    assert send(Target(url=ntfy.start(takes_pictures=False).address), message()).is_sent
    assert [got["message"] for got in ntfy.received] == [BODY]


def test_a_text_that_is_refused_goes_in_its_shortest_form(ntfy):
    ntfy.start("--message-size-limit", "300", takes_pictures=False)
    assert send(Target(url=ntfy.address), message(bodies=("a" * 2000, "short"))).is_sent
    assert [got["message"] for got in ntfy.received] == ["short"]


def test_ntfy_s_refusal_is_given_without_its_topic(ntfy, tmp_path):
    ntfy.start("--auth-file", tmp_path / "users.db", "--auth-default-access", "deny-all")
    answer = send(Target(url=ntfy.address), message())
    assert (answer.service, answer.outcome, answer.detail) == ("ntfy", "refused", "40301")


def test_a_mail_server_gets_plain_text_and_the_picture(mailpit):
    assert send(Target(url=mailpit.start().address()), message()).is_sent
    (got,) = mailpit.received
    assert got["Subject"].startswith("árbol-1: 1 árbol necesita riego (")
    assert (got["Text"].replace("\r\n", "\n").strip(), got["HTML"]) == (BODY, "")
    assert mailpit.get(f"/api/v1/message/{got['ID']}/part/{got['Attachments'][0]['PartID']}") == JPEG


def test_a_wrong_mail_password_is_a_refusal(mailpit):
    answer = send(Target(url=mailpit.start().address(password="wrong")), message())
    assert (answer.service, answer.outcome, answer.detail) == ("e-mail", "refused", "535")


def test_one_refused_recipient_does_not_repeat_the_mail_for_the_other(mailpit):
    mailpit.start("--smtp-allowed-recipients", "^grower@")
    assert send(Target(url=mailpit.address(to="grower@farm.test,gone@farm.test")), message()).outcome == "partly sent"
    assert len(mailpit.received) == 1


@pytest.mark.parametrize(
    "address",
    ["json://127.0.0.1:{port}/{secret}", "mailto://me:{secret}@127.0.0.1:{port}?from=a@farm.test&to=b@farm.test"],
)
def test_a_server_that_is_down_cannot_be_reached(address):
    answer = send(Target(url=address.format(port=free_port(), secret=SECRET)), message())
    assert answer.outcome == "unreachable"
    assert SECRET not in repr(answer)


def test_an_address_cannot_hide_a_refusal(webhook):
    webhook.status = 401
    answer = send(Target(url=f"{webhook.address}?optional=yes"), message())
    assert (answer.outcome, answer.detail) == ("refused", "401")


def test_a_sender_whose_station_was_killed_leaves_the_message_to_the_next_start(webhook, monkeypatch):
    monkeypatch.setattr("leafstation.notifying.sending.os", SimpleNamespace(getpid=lambda: -1))
    assert send(Target(url=webhook.address), message()).outcome == "crashed"
    assert not webhook.requests


def test_a_late_message_says_so_before_anything_else(webhook):
    written = datetime(2026, 7, 14, 17, 5, tzinfo=timezone(timedelta(hours=2)))
    send(Target(url=webhook.address, language="es"), message(written=written))
    assert webhook.titles == ["Atrasado, del 14 jul 2026, 17:05. árbol-1: 1 árbol necesita riego"]


def test_an_sms_gets_the_fullest_body_that_fits_beside_its_title():
    bodies = ["a" * 200, "b" * 149, "c" * 148, "d"]
    assert sender_process.fitting_body(sender_process.open_service(TWILIO), "t" * 10, bodies) == bodies[2]
    assert sender_process.fitting_body(sender_process.open_service(TELEGRAM), "t" * 10, bodies) == bodies[0]


def test_a_body_is_measured_as_its_service_will_spell_it():
    assert sender_process.fitting_body(sender_process.open_service(TELEGRAM), "t", ["&" * 1000, "b"]) == "b"


@pytest.fixture
def posted(monkeypatch):
    """For services whose server cannot be chosen: the bodies of their requests, none of which leaves this process."""
    bodies = []

    def answer(_session, request, **_):
        bodies.append(request.body if isinstance(request.body, bytes) else request.body.encode())
        response = requests.Response()
        response.status_code = 200
        response.raw = io.BytesIO(b'{"ok": true}')
        return response

    monkeypatch.setattr(requests.Session, "send", answer)
    monkeypatch.setattr(apprise.NotifyBase.logger, "handlers", [])
    return bodies


def test_telegram_gets_the_picture_and_a_tree_s_name_as_text(posted):
    service = sender_process.open_service(TELEGRAM)
    assert sender_process._send(service, "title", [BODY], base64.b64encode(JPEG).decode()) == ("sent", "")
    (request,) = posted
    assert JPEG in request
    assert "&lt;b&gt;ñ&lt;/b&gt; &amp; *a_b*" in request.decode(errors="replace")


def test_an_sms_that_is_still_too_long_is_cut_and_has_no_picture(posted):
    service = sender_process.open_service(TWILIO)
    assert sender_process._send(service, "title", ["a" * 500], base64.b64encode(JPEG).decode()) == ("sent", "")
    (request,) = posted
    assert parse_qs(request.decode())["Body"] == ["title\r\n" + "a" * 153]


def test_a_good_address_is_given_back_trimmed_and_nothing_is_sent(webhook):
    assert check_address(f" {webhook.address}\r\n") == webhook.address
    assert not webhook.requests


@pytest.mark.parametrize("text", [SECRET, f"nosuch://{SECRET}", f"tgram://{SECRET}", f"{TELEGRAM}\n{TELEGRAM}"])
def test_a_bad_address_is_refused_without_being_quoted(text):
    with pytest.raises(InputError, match="La dirección no es válida") as refusal:
        check_address(text, language_of("es"))
    assert SECRET not in str(refusal.value)


def test_an_unsafe_address_is_neither_taken_nor_used(webhook, tmp_path):
    address = f"{webhook.address}?template={tmp_path}/own.json"
    with pytest.raises(InputError, match="own files or programs"):
        check_address(address)
    assert send(Target(url=address), message()).outcome == "unsafe address"
    assert not webhook.requests


@pytest.mark.parametrize(
    "address",
    [
        "syslog://",
        "rsyslog://127.0.0.1",
        "kde://",
        "macosx://",
        "cups://127.0.0.1/printer",
        TELEGRAM + "?template={file}",
        TELEGRAM + "?silent=yes&TEMPLATE={file}",
        TELEGRAM + "?%74emplate={file}",
        "mailto://127.0.0.1?from=a@farm.test&to=b@farm.test&pgppub={file}",
        "ntfy://127.0.0.1/topic?mode=private&attach=File%3A//{file}",
    ],
)
def test_what_would_use_the_station_itself_is_unsafe(address, tmp_path):
    with pytest.raises(sender_process.UnsafeAddressError):
        sender_process.open_service(address.format(file=tmp_path / "own.json"))


def test_every_plugin_that_runs_programs_or_uses_devices_is_known():
    plugins = Path(apprise.__file__).with_name("plugins")
    local = re.compile(r"^\s*(import|from) (subprocess|ctypes|syslog|dbus|gi|hid|serial|win32\w+)\b|AF_UNIX", re.M)
    found = {path.relative_to(plugins).parts[0] for path in plugins.rglob("*.py") if local.search(path.read_text())}
    assert "macosx.py" in found
    assert {name.removesuffix(".py") for name in found} <= sender_process.LOCAL_PLUGINS


def test_the_common_services_are_those_that_apprise_would_choose():
    for scheme, service in COMMON_SERVICES.items():
        assert NotificationManager()[scheme] is load(service.plugin)


@pytest.mark.parametrize(
    ("address", "name"),
    [(TELEGRAM, "Telegram"), (f"NTFYS://{SECRET}", "ntfy"), (f"pover://{SECRET}", "pover"), (SECRET, "?")],
)
def test_a_label_names_only_the_service(address, name):
    assert service_name(address) == name


def test_the_caller_never_loads_apprise(webhook):
    code = (
        "import sys, leafstation.station.messenger; from leafstation.notifying.sending import check_address\n"
        "check_address(sys.argv[1]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, webhook.address], text=True).split()
    assert "leafstation.notifying.outbox" in loaded
    assert not {"apprise", "requests"} & set(loaded)
