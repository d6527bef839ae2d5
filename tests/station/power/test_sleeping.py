"""The whole station on a board whose time is stepped. benchmarks/sleeping_month.py runs a month of it."""

import json
import sqlite3
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from pytest import approx

from fakes.pi_5_clock import pi_5
from helpers.processes import wait_for
from helpers.stations import stored
from helpers.stepped_board import SteppedBoard, july
from leafstation.equipment.control_client import ask_status
from leafstation.records.frames import Photo
from leafstation.records.message import parse_utc
from leafstation.station.folder_lock import lock_folder
from leafstation.station.lasting import Lasting
from leafstation.storage.store import Store, open_store_to_read

NIGHT = july(1, 21)
STATION = "leafstation/north-1"


@pytest.fixture
def board_at(tmp_path, monkeypatch):
    monkeypatch.setattr("leafstation.station.power.bedtime.PROGRAM_FOLDER", tmp_path / "program")
    return lambda now, **tables: SteppedBoard(tmp_path, monkeypatch, now, **tables)


def last_day(folder):
    with open_store_to_read(folder / "data") as store:
        (day,) = store.latest_days()
    return day


def problems_at(board, moment):
    """Filled in when that moment comes."""
    problems = {}
    board.at(moment, lambda: problems.update(ask_status(board.config.parent / "data")["problems"]))
    return problems


def in_red_leaf(capture):
    pixels = capture.photo.pixels.copy()
    pixels[..., 2] = np.minimum(1.3 * pixels[..., 1], 255)
    return replace(capture, photo=Photo.of(pixels))


def near(moment, minutes=1.5):
    return approx(moment.timestamp(), abs=60 * minutes)


def test_a_day_takes_two_wakes_and_its_verdict_is_final_and_sent_before_the_second_sleep(board_at, mosquitto, tmp_path):
    board = board_at(NIGHT, mqtt={"url": mosquitto.start().url}, simulator={"cwsi": 0.9})
    by_hand, dawn, midday = (board.boot() for _ in range(3))
    assert by_hand.minutes == approx(15, abs=3)
    assert dawn.minutes < 14 and dawn.minutes + midday.minutes < 2.4 * 60
    hours = [reading["solar_hour"] for reading in stored(tmp_path)]
    assert 5 < hours[0] < 5.5 and [hour for hour in hours if hour > 5.6][::5] == approx([13, 15], abs=0.05)
    daily = json.loads(mosquitto.retained(f"{STATION}/canopy/daily"))
    assert (daily["date"], daily["state"], daily["final"]) == ("2027-07-02", "stressed", True)
    health = json.loads(mosquitto.retained(f"{STATION}/health"))
    assert (mosquitto.retained(f"{STATION}/status"), health["problems"]) == ("asleep", [])
    assert parse_utc(health["wakes_at"]).timestamp() == near(board.now, 0.1)


def test_with_a_dead_link_it_sleeps_all_the_same_and_sends_at_a_later_wake(board_at, mosquitto, tmp_path):
    board = board_at(july(1, 14, 45), mqtt={"url": mosquitto.url})
    assert board.boot().off.timestamp() == near(july(1, 15, 7))
    with mosquitto.start().subscribed(f"{STATION}/readings") as sent:
        board.boot()
        assert mosquitto.retained(f"{STATION}/status") == "asleep"
        assert {json.loads(message.payload)["id"] for message in sent} == {one["id"] for one in stored(tmp_path)}


def test_a_midday_that_a_power_cut_ended_is_closed_before_the_next_sleep(board_at, tmp_path):
    board = board_at(july(1, 13, 30))
    board.at(july(1, 14, 10), board.cut_power)
    board.boot()
    assert not last_day(tmp_path).final
    board.now = NIGHT
    assert board.boot().sleep_s and last_day(tmp_path).final


def test_a_dormant_orchard_gets_one_short_wake_a_day_until_its_leaves_are_back(board_at, tmp_path):
    day = timedelta(1)
    afternoon = datetime(2027, 4, 15, 14, 45, 30, tzinfo=timezone.utc)  # Solar time agrees with the clock then.
    board = board_at(afternoon)
    board.spoil = in_red_leaf
    board.boot()
    winter = board.boot()
    assert (winter.on.timestamp(), winter.minutes) == (near(afternoon + day), approx(16, abs=1))
    assert last_day(tmp_path).reasons[0] == "dormant" and last_day(tmp_path).final
    board.spoil = lambda capture: capture
    assert board.boot().on.timestamp() == near(afternoon + 2 * day)
    assert (board.now.day, board.now.hour) == (18, 5)


def test_odd_photos_at_its_start_do_not_cut_a_midday_short(board_at):
    start = datetime(2027, 4, 15, 13, tzinfo=timezone.utc)
    board = board_at(start)
    board.spoil = lambda capture: in_red_leaf(capture) if board.now < start + timedelta(minutes=40) else capture
    assert board.boot().minutes > 120


def test_a_person_who_switches_it_on_before_its_alarm_gets_their_time(board_at):
    board = board_at(NIGHT, power={"stay_awake_s": 1200})
    board.boot()
    board.now -= timedelta(hours=3)
    assert board.boot().minutes == approx(21, abs=0.5)


def test_it_does_not_sleep_for_a_few_minutes(board_at):
    assert board_at(july(1, 12, 35)).boot().off > july(1, 15)


def test_each_visit_to_a_page_keeps_it_on_even_as_it_waits_for_the_link(board_at, mosquitto, monkeypatch):
    lasting = Lasting()
    monkeypatch.setattr("leafstation.station.startup.Lasting", lambda: lasting)
    board = board_at(NIGHT, mqtt={"url": mosquitto.url})
    for minutes in (10, 26):
        board.at(july(1, 21, minutes), lambda: setattr(lasting.pages, "last_visit_s", board.monotonic()))
    assert board.boot().off.timestamp() == near(july(1, 21, 43))


@pytest.mark.parametrize("hours", [-30, 30])
def test_a_clock_that_jumps_at_the_last_moment_sets_no_alarm(board_at, monkeypatch, tmp_path, hours):
    board = board_at(NIGHT)
    monkeypatch.setattr(Lasting, "switch_cameras_off", lambda _: setattr(board, "clock_error", timedelta(hours=hours)))
    problems = problems_at(board, july(1, 21, 25))
    board.at(july(1, 21, 26), board.cut_power)
    assert board.boot().sleep_s is None and "clock jumped" in problems["sleep"]


def test_it_stays_on_during_an_upgrade(board_at, tmp_path):
    board = board_at(NIGHT)
    with ExitStack() as upgrade:
        upgrade.enter_context(lock_folder(tmp_path / "program"))
        board.at(july(1, 21, 40), upgrade.close)
        assert july(1, 21, 40) < board.boot().off < july(1, 21, 47)


@contextmanager
def unset_clock(board, monkeypatch):
    board.clock_is_set, board.clock_error = False, timedelta(hours=-7)
    yield
    board.clock_is_set, board.clock_error = True, timedelta()


@contextmanager
def unaligned(board, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("leafstation.simulation.configured.with_rig", lambda site: site)
        yield


@contextmanager
def refusing_disk(board, monkeypatch):
    def refuse(*_):
        raise sqlite3.OperationalError("attempt to write a readonly database")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "add", refuse)
        yield


@contextmanager
def command_that_runs(script, board):
    sound = board.command.read_text()
    board.command.write_text(f"#!/bin/sh\n{script}\n")
    yield
    board.command.write_text(sound)


OBSTACLES = {
    "its clock is set": unset_clock,
    "set up and aligned": unaligned,
    "the disk has refused": refusing_disk,
    "status 3: no alarm": lambda board, _: command_that_runs("echo no alarm >&2; exit 3", board),
    "still running": lambda board, _: command_that_runs("true", board),
}


@pytest.mark.parametrize("words", OBSTACLES)
def test_it_stays_on_and_says_why_and_sleeps_once_that_is_mended(board_at, monkeypatch, words):
    board = board_at(july(1, 16))
    with ExitStack() as obstacle:
        obstacle.enter_context(OBSTACLES[words](board, monkeypatch))
        problems = problems_at(board, july(1, 16, 40))
        board.at(july(1, 16, 41), obstacle.close)
        boot = board.boot()
    assert words in problems["sleep"]
    assert july(1, 16, 41) < boot.off < july(1, 17, 40)
    assert board.now.timestamp() == near(july(2, 5, 15), 5)


def test_after_a_failed_alarm_subscribers_see_it_online_again(board_at, mosquitto):
    board = board_at(NIGHT, mqtt={"url": mosquitto.start().url}, power={"sleep_command": ["/nonexistent/halt"]})

    def look():
        wait_for(lambda: "sleep" in json.loads(mosquitto.retained(f"{STATION}/health"))["problems"], 20)
        assert json.loads(mosquitto.retained(f"{STATION}/health"))["wakes_at"] is None
        wait_for(lambda: mosquitto.retained(f"{STATION}/status") == "online", 20)
        board.cut_power()

    board.at(july(1, 21, 30), look)
    assert board.boot().sleep_s is None


def test_by_default_a_pi_5_s_helper_is_asked_and_its_refusal_is_told(board_at, tmp_path, monkeypatch):
    board = board_at(NIGHT, power={"sleep_command": []})
    with pi_5(tmp_path, monkeypatch) as pi:
        pi.fake("rpi-eeprom-config", "true")
        problems = problems_at(board, july(1, 21, 20))
        board.at(july(1, 21, 21), lambda: pi.fake("rpi-eeprom-config", "echo POWER_OFF_ON_HALT=1"))
        board.at(july(1, 21, 26), board.cut_power)
        board.boot()
    assert "POWER_OFF_ON_HALT" in problems["sleep"]
    assert len(pi.power_offs) == 1
    assert int((pi.rtc / "wakealarm").read_text()) - pi.clock_s == approx(7.85 * 3600, abs=300)


def test_a_board_that_was_suspended_carries_on_as_after_an_alarm(board_at, monkeypatch):
    board = board_at(NIGHT)
    sleeps_s = []

    def suspend(_command, sleep_s):
        sleeps_s.append(sleep_s)
        board.now += timedelta(seconds=sleep_s)

    monkeypatch.setattr("leafstation.station.power.switch._run", suspend)
    problems = problems_at(board, july(2, 12))
    board.at(july(2, 13, 10), board.cut_power)
    board.boot()
    assert (sleeps_s, problems) == (approx([8 * 3600, 7.6 * 3600], abs=400), {})


@pytest.mark.parametrize("once", [False, True], ids=["without the setting", "run once"])
def test_it_never_switches_off_unasked(board_at, leafstation, tmp_path, once):
    board = board_at(NIGHT, power={"sleep": once, "stay_awake_s": 0})
    board.at(july(1, 23), board.cut_power)
    leafstation.ok("run", "--once", "--config", board.config) if once else board.boot()
    assert not (tmp_path / "alarm").exists() and not (tmp_path / "data/wakes_at").exists()
