import logging
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timezone

import pytest

from helpers.message_servers import SECRET
from helpers.processes import wait_for
from leafstation.notifying import outbox as outbox_module
from leafstation.notifying.answers import Answer
from leafstation.notifying.message import Message
from leafstation.notifying.outbox import Outbox
from leafstation.report.failing_parts import translated_problems
from leafstation.report.language import language_of
from leafstation.settings.notify import Target


def message(subject, picture=b""):
    return Message(subject, ("text",), datetime.now(timezone.utc), picture)


def subjects(webhook):
    return [title.partition(" (")[0] for title in webhook.titles]


@pytest.fixture
def target(webhook):
    return Target(url=webhook.address)


def test_messages_outlast_an_outage_and_a_restart_and_go_once_in_order(ntfy, tmp_path):
    folder = tmp_path / "outbox"
    target = Target(url=ntfy.address)
    with closing(Outbox(folder, [target])) as outbox:
        outbox.add(target, message("first", b"picture"), {"day": 1})
        outbox.add(target, message("second"))
        outbox.flush(60)
        assert outbox.is_waiting
    ntfy.start()
    for _restart in range(2):
        with closing(Outbox(folder, [target])) as outbox:
            outbox.flush(60)
            assert (outbox.is_waiting, outbox.notes(target)) == (False, {"day": 1})
    assert [(got["title"].split()[0], "attachment" in got) for got in ntfy.received] == [
        ("first", True),
        ("second", False),
    ]
    assert [path.name for path in folder.iterdir()] == ["outbox.json"]


def test_a_service_that_keeps_refusing_is_named_and_holds_up_no_other(webhook, target, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    down = Target(url=f"form{webhook.address.removeprefix('json')}?method=put")
    for tries, parts in enumerate([[], ["messages by form"], ["messages by form"]], 1):
        with closing(Outbox(tmp_path, [down, target])) as outbox:
            for one in (down, target):
                outbox.add(one, message("news"))
            outbox.flush(60)
            assert (list(outbox.problems()), len(webhook.received)) == (parts, tries)
    assert "refused the message" in outbox.problems()["messages by form"]
    (problem,) = translated_problems(outbox.problems(), language_of("es"))
    assert (problem.part, problem.text[:19], problem.text[-5:]) == ("mensajes por form", "El servicio rechazó", "; 501")
    assert SECRET not in caplog.text + str(outbox.problems()) + (tmp_path / "outbox.json").read_text()


def test_a_message_that_is_refused_for_its_content_holds_up_no_later_one(ntfy, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox_module, "FIRST_PAUSE_S", 600)
    target = Target(url=ntfy.start("--message-size-limit", "300", takes_pictures=False).address)
    with closing(Outbox(tmp_path / "outbox", [target])) as outbox:
        outbox.add(target, replace(message("long"), bodies=("a" * 2000,)))
        outbox.flush(60)
        assert outbox.is_waiting
        outbox.add(target, message("later"))
        outbox.send_in_background()
        wait_for(lambda: not outbox.is_waiting, 30)
        assert not outbox.problems()
    assert [got["title"].split()[0] for got in ntfy.received] == ["later"]


@pytest.mark.parametrize(("statuses", "arrived"), [([503, 503], []), ([503, 200, 200], ["second", "first"])])
def test_a_refusal_that_was_not_for_its_content_loses_no_message(tmp_path, monkeypatch, statuses, arrived):
    monkeypatch.setattr(outbox_module, "FIRST_PAUSE_S", 600)
    answers, sent = iter(statuses), []

    def send(_target, message, _keep_waiting):
        is_taken = next(answers, 200) == 200
        sent.extend([message.subject] * is_taken)
        return Answer("webhook", "sent" if is_taken else "refused")

    monkeypatch.setattr(outbox_module, "send", send)
    target = Target(url="json://127.0.0.1/unused")
    with closing(Outbox(tmp_path, [target])) as outbox:
        outbox.add(target, message("first"))
        outbox.add(target, message("second"))
        outbox.flush(60)
        assert sent == arrived
        outbox.flush(60)
    assert sorted(sent) == ["first", "second"]


def test_a_failing_service_is_left_alone_for_a_while(webhook, target, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox_module, "FIRST_PAUSE_S", 600)
    webhook.status = 500
    with closing(Outbox(tmp_path, [target])) as outbox:
        outbox.add(target, message("news"))
        outbox.flush(60)
        outbox.send_in_background()
        outbox._sender.join()
    assert webhook.requests == 1


def test_what_waits_goes_to_the_corrected_address(webhook, tmp_path):
    target = Target(url_file=tmp_path / "address")
    with closing(Outbox(tmp_path / "outbox", [target])) as outbox:
        assert "No such file" in outbox.problems()["messages by address"]
        target.url_file.write_text(f"nosuch://{SECRET}")
        outbox.add(target, message("news"))
        outbox.flush(60)
        assert "cannot be used" in outbox.problems()["messages by nosuch"]
        target.url_file.write_text(f"{webhook.address}\r\n", "utf-8-sig")
        outbox.flush(60)
        assert (outbox.problems(), subjects(webhook)) == ({}, ["news"])


def test_a_long_outage_keeps_only_the_newest(webhook, target, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox_module, "MAX_WAITING", 2)
    with closing(Outbox(tmp_path, [target])) as outbox:
        for day in range(30):
            outbox.add(target, message(str(day), picture=bytes([day])))
        assert len(list(tmp_path.glob("*.jpg"))) == 2
        outbox.flush(60)
    assert subjects(webhook) == ["28", "29"]


def test_a_failing_disk_still_lets_a_message_out_once(webhook, target, tmp_path):
    (tmp_path / "outbox").write_text("a file where the folder should be")
    with closing(Outbox(tmp_path / "outbox", [target])) as outbox:
        outbox.add(target, message("the card fails", b"picture"), {"told": True})
        outbox.flush(60)
        outbox.flush(60)
        assert (list(outbox.problems()), outbox.notes(target)) == (["outbox"], {"told": True})
    assert subjects(webhook) == ["the card fails"]


@pytest.mark.parametrize("content", [b"", b"\0\xff" * 9, b'{"trays": 3}'])
def test_a_damaged_outbox_starts_afresh(target, tmp_path, content):
    (tmp_path / "outbox.json").write_bytes(content)
    Outbox(tmp_path, [target]).add(target, message("news"))
    assert Outbox(tmp_path, [target]).is_waiting


def test_a_server_that_never_answers_does_not_hold_up_a_stop(webhook, target, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox_module, "CLOSE_WITHIN_S", 0)
    webhook.held.clear()
    with closing(Outbox(tmp_path, [target])) as outbox:
        outbox.add(target, message("news"))
        outbox.send_in_background()
        wait_for(lambda: webhook.requests)
    assert Outbox(tmp_path, [target]).is_waiting


def test_a_message_on_its_way_at_a_stop_is_not_sent_again(webhook, target, tmp_path):
    webhook.held.clear()
    with closing(Outbox(tmp_path, [target])) as outbox:
        outbox.add(target, message("news"))
        outbox.send_in_background()
        wait_for(lambda: webhook.requests)
        webhook.held.set()
    assert not Outbox(tmp_path, [target]).is_waiting
