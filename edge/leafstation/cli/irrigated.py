"""`leafstation irrigated`: record an irrigation."""

from pathlib import Path

import click

from leafstation.equipment.site import station_site
from leafstation.report.local_time import local_now, on_local_clock
from leafstation.settings.config import StationConfig
from leafstation.storage.store import open_store_to_write
from leafstation.support.clock import parse_moment
from leafstation.support.command_line import config_option, printable
from leafstation.support.documents import load_toml
from leafstation.verdicts.irrigating import checked_irrigation


@click.command()
@config_option
@click.option("--region", "regions", multiple=True, metavar="NAME", help="Only this tree. May be repeated.")
@click.option("--time", metavar="ISO", help="When, such as 2026-07-15T06:30. Without a zone it is local. Default: now.")
def irrigated(config_path: Path, regions: tuple[str, ...], time: str | None) -> None:
    """Record an irrigation, so that the station can tell whether the trees recover."""
    config = load_toml(StationConfig, config_path)
    site = station_site(config)
    moment = on_local_clock(parse_moment("--time", time), config.station) if time else local_now(config.station)
    irrigations = [checked_irrigation(site, region, moment) for region in regions or [None]]
    with open_store_to_write(config.station.data_dir) as store:
        store.add_irrigations(irrigations)
    trees = ", ".join(regions) or "every tree"
    click.echo(printable(f"Recorded an irrigation of {trees} at {moment:%Y-%m-%d %H:%M %Z}."))
