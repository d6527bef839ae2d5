"""A Pi 5's clock as files, and the real sleep helper over them. The helper cannot reach the real systemctl or date."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

HELPER = Path(__file__).parents[2] / "deploy/sleep-helper.sh"


class Pi5:
    def __init__(self, folder):
        self.rtc, self.program, self._bin = folder / "rtc0", folder / "program", folder / "bin"
        self._calls = folder / "systemctl-calls"
        self._clock_calls = folder / "clock-calls"
        self.synchronised = folder / "synchronized"
        self._helpers = []
        self.clock_s = int(time.time()) + 40
        for path in (self.rtc, self.program, self._bin):
            path.mkdir()
        for name, text in {"name": "rpi-rtc soc:rpi_rtc", "since_epoch": self.clock_s, "wakealarm": ""}.items():
            (self.rtc / name).write_text(f"{text}\n")
        for tool in ("bash", "cat", "flock", "grep", "sleep"):
            (self._bin / tool).symlink_to(shutil.which(tool))
        self._calls.touch()
        self._clock_calls.touch()
        for program in ("date", "hwclock"):
            self.fake(program, f'echo "{program} $*" >> {self._clock_calls}')
        self.fake("rpi-eeprom-config", "echo '[all]'; echo POWER_OFF_ON_HALT=1")
        self.fake("systemctl", f'echo "$* with the alarm at $(cat {self.rtc}/wakealarm)" >> {self._calls}')

    def fake(self, program, script):
        (self._bin / program).write_text(f"#!/bin/sh\n{script}\n")
        (self._bin / program).chmod(0o755)

    @property
    def power_offs(self):
        return [call for call in self._calls.read_text().splitlines() if "--dry-run" not in call]

    @property
    def clock_settings(self):
        return self._clock_calls.read_text().splitlines()

    @contextmanager
    def listening(self, path):
        """As systemd does: each connection is the input and output of a helper of its own."""
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(path))
            listener.listen()
            thread = threading.Thread(target=self._serve, args=[listener])
            thread.start()
            try:
                yield
            finally:
                listener.shutdown(socket.SHUT_RDWR)
                thread.join()
                for helper in self._helpers:
                    helper.kill()
                    helper.wait()

    def _serve(self, listener):
        environment = {
            "PATH": self._bin,
            "RTC": self.rtc,
            "PROGRAM": self.program,
            "SET_BY_TIME_SERVER": self.synchronised,
        }
        with suppress(OSError):
            while True:
                with listener.accept()[0] as client:
                    self._helpers.append(subprocess.Popen([HELPER], stdin=client, stdout=client, env=environment))


@contextmanager
def pi_5(folder, monkeypatch):
    """The station and `doctor` then find this board."""
    board = Pi5(folder)
    monkeypatch.chdir(folder)  # A socket's path has to be short.
    monkeypatch.setattr("leafstation.equipment.sleep_helper.SOCKET", Path("sleep.sock"))
    monkeypatch.setattr("leafstation.doctor.power.RTC", board.rtc)
    monkeypatch.setattr("leafstation.station.power.bedtime.PROGRAM_FOLDER", board.program)
    with board.listening("sleep.sock"):
        yield board
