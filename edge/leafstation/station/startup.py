"""Run a station from its config file, on the last good copy while that is broken."""

from contextlib import closing
from pathlib import Path

from leafstation.settings.config_file import ConfigFile
from leafstation.station import systemd
from leafstation.station.daemon import Daemon
from leafstation.station.schedule import StopFlag
from leafstation.support.errors import InputError


def run_station(config_path: Path, stop: StopFlag, cycles: int | None, at_terminal: bool) -> None:
    """A person at a terminal gets a plain error. So does a script whose station has never run, since it is new."""
    config_file = ConfigFile(config_path)
    strict = at_terminal or not (systemd.is_service() or config_file.has_copy)
    while True:
        with closing(_start_daemon(config_file, stop, strict)) as daemon:
            config_file.keep_copy()
            daemon.run(cycles)
        if not daemon.config_is_mended or stop.requested:
            return


def _start_daemon(config_file: ConfigFile, stop: StopFlag, strict: bool) -> Daemon:
    if strict:
        return Daemon(config_file.load(), stop, config_file, strict=True)
    try:
        config = config_file.load()
        # In a config that has worked before, a file that cannot be opened is damaged. After an edit, it may be a typo.
        return Daemon(config, stop, config_file, strict=config_file.differs_from_good_copy())
    except InputError as error:
        return Daemon(config_file.fall_back(error), stop, config_file, strict=False)
