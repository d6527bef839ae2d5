"""What the commands that record an event share."""

from datetime import datetime

import click

from leafstation.report.local_time import local_now, on_local_clock
from leafstation.settings.config import StationConfig
from leafstation.support.clock import parse_moment

region_option = click.option(
    "--region", "regions", multiple=True, metavar="NAME", help="Only this tree. May be repeated."
)
time_option = click.option(
    "--time", metavar="ISO", help="When, such as 2026-07-15T06:30. Without a zone it is local. Default: now."
)


def moment_from(time: str | None, config: StationConfig) -> datetime:
    return on_local_clock(parse_moment("--time", time), config.station) if time else local_now(config.station)
