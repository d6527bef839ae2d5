"""A station with no time server and no clock cell, its keeper's phone, and the real root helper over a fake board."""

import socket
import threading
import time
from functools import partial

import pytest
from playwright.sync_api import expect

from fakes.pi_5_clock import pi_5
from helpers.keeper import KEEPING, Keeper
from helpers.pages import PHONE, tabs
from helpers.stations import write_config
from helpers.stored_days import make_station, words
from leafstation.equipment import clock
from leafstation.pages.app import site_app
from leafstation.pages.station import read_station
from leafstation.settings.config_file import load_config
from leafstation.web.gate import Gate
from leafstation.web.server import PageServer

UNSET = "clock is not set"


@pytest.fixture
def board(tmp_path, monkeypatch):
    with pi_5(tmp_path, monkeypatch) as board:
        yield board


@pytest.fixture
def keeper(tmp_path, board, monkeypatch):
    monkeypatch.setattr(clock, "_kernel_is_synchronised", lambda: False)
    monkeypatch.setattr(clock, "RTC_SECONDS", tmp_path / "none")
    monkeypatch.setattr(clock, "SET_BY_TIMESYNCD", board.synchronised)
    make_station(tmp_path)
    return Keeper(write_config(tmp_path, camera={"visible": "v4l2", "thermal": "lepton"}, weather={"source": "none"}))


def confirmed(time_s):
    return {"time_s": time_s, "confirmed": "1"}


def is_trusted(keeper):
    return clock.Clock(load_config(keeper.config_path)).trusted()


def test_an_unset_clock_is_named_and_the_phone_sets_it(keeper, board):
    assert all(UNSET in keeper.reads(page) for page in ("/watered", "/days", "/settings"))
    for moment in ("", "2099-07-01T06:30"):
        assert "Set the station's clock first" in keeper.is_refused("/watered", {"tree": "canopy", "time": moment})
    now_s = int(time.time())
    keeper.saves("/clock", confirmed(now_s))
    assert board.clock_settings == [f"date --set=@{now_s}", "hwclock --systohc --utc --noadjfile"]
    assert is_trusted(keeper)
    assert UNSET not in keeper.reads("/watered")
    keeper.saves("/watered", {"tree": "canopy"})


def test_an_unset_clock_suggests_no_well_watered_days(keeper):
    blank = 'name="first" type="date" value=""'
    assert blank in keeper.reads("/days")
    keeper.saves("/clock", confirmed(int(time.time())))
    assert blank not in keeper.reads("/days")


@pytest.mark.parametrize("is_set", [False, True])
def test_the_phone_s_time_is_shown_in_the_station_s_zone_before_anything_is_set(keeper, board, tmp_path, is_set):
    cameras = {"visible": "v4l2", "thermal": "lepton"}
    station = {"timezone": "+01:00", "trust_clock": is_set}
    write_config(tmp_path, station=station, camera=cameras, weather={"source": "none"})
    page = words(keeper.client.post("/clock", query_string={"token": KEEPING}, data={"time_s": 1_900_000_000}).text)
    assert "By this phone it is 17 Mar 2030, 18:46 at the station" in page
    assert ("By the station's clock" in page) == is_set
    assert (board.clock_settings, is_trusted(keeper)) == ([], is_set)


@pytest.mark.parametrize("time_s", ["", "noon", "0", "1500000000", "9999999999", "1e300", "-1800000000"])
def test_a_phone_whose_own_date_is_wrong_sets_nothing(keeper, board, time_s):
    keeper.is_refused("/clock", confirmed(time_s))
    assert (board.clock_settings, is_trusted(keeper)) == ([], False)


def test_a_clock_that_could_not_be_set_is_not_trusted(keeper, board):
    board.fake("date", "exit 1")
    assert "could not be set" in keeper.is_refused("/clock", confirmed(int(time.time())))
    assert not is_trusted(keeper)


def test_a_board_without_a_clock_chip_is_set_too(keeper, board):
    (board.rtc / "name").unlink()
    board.fake("hwclock", "exit 1")
    keeper.saves("/clock", confirmed(int(time.time())))
    assert is_trusted(keeper)


def test_a_time_server_is_not_overruled(keeper, board):
    board.synchronised.touch()
    assert "time server" in keeper.is_refused("/clock", confirmed(int(time.time())))
    assert board.clock_settings == []


def test_the_phone_sends_its_time_as_of_the_last_tap(keeper, board, browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listening, tabs(browser, PHONE | {"locale": "es"}) as open_tab:
        port = listening.getsockname()[1]
        app = site_app(partial(read_station, keeper.config_path), None)
        server = PageServer(app, listening, Gate(port, None, KEEPING, ""))
        serving = threading.Thread(target=server.serve, daemon=True)
        serving.start()
        tab = open_tab(f"http://127.0.0.1:{port}/watered?token={KEEPING}")
        tab.screenshot(path=tmp_path / "unset.png")
        tab.tap("#set-clock")
        expect(tab.locator("#confirm-clock")).to_be_visible()
        tab.wait_for_load_state()
        tab.clock.set_fixed_time(1_900_000_000)
        tab.tap("#confirm-clock")
        expect(tab.get_by_role("status")).to_contain_text("Guardado")
        tab.screenshot(path=tmp_path / "set.png")
        server.close()
        serving.join()
    assert board.clock_settings[0] == "date --set=@1900000000"
