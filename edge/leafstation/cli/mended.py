"""`leafstation mended`: record that a part was mended."""

from pathlib import Path

import click

from leafstation.cli.recording import moment_from, time_option
from leafstation.records.event import PARTS
from leafstation.settings.config import StationConfig
from leafstation.storage.store import open_store_to_write
from leafstation.support.command_line import config_option
from leafstation.support.documents import load_toml
from leafstation.verdicts.events import checked_mending, recorded_text


@click.command(epilog=f"PART is one of {', '.join(PARTS)}.")
@click.argument("part")
@config_option
@time_option
def mended(part: str, config_path: Path, time: str | None) -> None:
    """Record that a part was mended, cleaned or replaced. The next days then show what is usual for it."""
    config = load_toml(StationConfig, config_path)
    moment = moment_from(time, config)
    event = checked_mending(part, moment)
    with open_store_to_write(config.station.data_dir) as store:
        store.add_events([event])
    click.echo(recorded_text("the mending", [event.subject], moment))
