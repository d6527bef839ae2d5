"""The root helper, through the station's own client. docs/hardware.md says how it is tried under systemd."""

import subprocess
from pathlib import Path

import pytest

from fakes.pi_5_clock import HELPER, pi_5
from leafstation.equipment.sleep_helper import HeldOnError, check_helper, switch_off_by_helper
from leafstation.station.folder_lock import lock_folder
from leafstation.support.errors import InputError


@pytest.fixture
def board(tmp_path, monkeypatch):
    with pi_5(tmp_path, monkeypatch) as board:
        yield board


def test_it_powers_off_with_the_alarm_set_by_the_clock_s_own_count(board):
    switch_off_by_helper(3600)
    assert board.power_offs == [f"poweroff --check-inhibitors=yes with the alarm at {board.clock_s + 3600}"]


def test_a_check_leaves_the_board_on_and_no_alarm_behind(board):
    check_helper()
    assert (board.power_offs, (board.rtc / "wakealarm").read_text()) == ([], "0\n")


def test_a_check_during_the_shutdown_leaves_the_alarm_alone(board):
    switch_off_by_helper(3600)
    with pytest.raises(HeldOnError):
        check_helper()
    assert int((board.rtc / "wakealarm").read_text()) == board.clock_s + 3600


@pytest.mark.parametrize("sleep_s", [0, 599, 90001, -3600, 2**64 + 3600, "03600", "3600.5", "", "an hour"])
def test_a_sleep_that_it_might_not_wake_from_is_refused(board, sleep_s):
    with pytest.raises(InputError, match="from 600 to 90000 seconds"):
        switch_off_by_helper(sleep_s)
    assert board.power_offs == []


def forget_alarms(board):
    (board.rtc / "wakealarm").unlink()
    (board.rtc / "wakealarm").symlink_to("/dev/null")


FAULTS = {
    "did not read back": forget_alarms,
    "cannot be read": lambda board: (board.rtc / "since_epoch").unlink(),
    "clock is not set": lambda board: (board.rtc / "since_epoch").write_text("5000\n"),
    "no Pi 5's clock": lambda board: (board.rtc / "name").write_text("rtc-ds1307 1-0068\n"),
    "lacks POWER_OFF_ON_HALT=1": lambda board: board.fake("rpi-eeprom-config", "echo '#POWER_OFF_ON_HALT=1'"),
}


@pytest.mark.parametrize("words", FAULTS)
@pytest.mark.parametrize("ask", [check_helper, lambda: switch_off_by_helper(3600)], ids=["check", "sleep"])
def test_a_board_that_might_not_wake_stays_on(board, words, ask):
    FAULTS[words](board)
    with pytest.raises(InputError, match=words):
        ask()
    assert board.power_offs == []


def test_it_stays_on_during_an_upgrade(board):
    with lock_folder(board.program), pytest.raises(HeldOnError, match="upgraded"):
        switch_off_by_helper(3600)
    assert board.power_offs == []


def test_a_refused_shutdown_is_told_and_keeps_its_alarm(board):
    board.fake("systemctl", "echo 'User pi is logged in on pts/0.' >&2; echo 'Please retry' >&2; exit 1")
    with pytest.raises(HeldOnError, match=r"^User pi is logged in on pts/0\.$"):
        switch_off_by_helper(3600)
    assert int((board.rtc / "wakealarm").read_text()) == board.clock_s + 3600


def test_without_the_helper_the_error_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr("leafstation.equipment.sleep_helper.SOCKET", Path("none.sock"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="install the station again"):
        check_helper()


def test_its_units_are_valid(tmp_path):
    pytest.importorskip("systemd.daemon")
    for unit in HELPER.parent.glob("leafstation-sleep*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("/usr/local/libexec/leafstation-sleep", str(HELPER)))
    verify = ["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / "leafstation-sleep.socket"]
    subprocess.run([*verify, tmp_path / "leafstation-sleep@.service"], check=True)
