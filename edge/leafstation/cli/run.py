"""`leafstation run`: the station itself."""

import sys
from pathlib import Path

import click

from leafstation.support.command_line import config_option, log_to_stderr


@click.command()
@config_option
@click.option("--once", is_flag=True, help="Take one reading, send what is waiting, and exit.")
def run(config_path: Path, once: bool) -> None:
    """Run the station until it is stopped."""
    from leafstation.station.schedule import stop_on_signals

    # The rest takes a second to load, and a signal must stop the station cleanly then too.
    with stop_on_signals() as stop:
        from leafstation.station import systemd
        from leafstation.station.startup import run_station
        from leafstation.support.memory import return_large_blocks

        return_large_blocks()
        if systemd.is_service():
            systemd.log_to_journal()
        else:
            log_to_stderr()
        run_station(config_path, stop, cycles=1 if once else None, at_terminal=sys.stderr.isatty())
