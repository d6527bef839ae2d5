"""`leafstation pruned`: record a pruning."""

from pathlib import Path

import click

from leafstation.cli.recording import moment_from, region_option, time_option
from leafstation.equipment.site import station_site
from leafstation.settings.config import StationConfig
from leafstation.storage.store import open_store_to_write
from leafstation.support.command_line import config_option, printable
from leafstation.support.documents import load_toml
from leafstation.verdicts.events import checked_pruning, recorded_text


@click.command()
@config_option
@region_option
@time_option
def pruned(config_path: Path, regions: tuple[str, ...], time: str | None) -> None:
    """Record a pruning, so that the thinner crown is not reported as lost leaves."""
    config = load_toml(StationConfig, config_path)
    site = station_site(config)
    moment = moment_from(time, config)
    events = [checked_pruning(site, region, moment) for region in regions or [None]]
    with open_store_to_write(config.station.data_dir) as store:
        store.add_events(events)
    click.echo(printable(recorded_text("a pruning", regions, moment)))
