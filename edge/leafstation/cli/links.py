"""`leafstation links`: the addresses of the station's pages, with a QR code for a phone."""

import time
from pathlib import Path

import click
import segno

from leafstation.settings.config_file import ConfigFile, NotSetUpError
from leafstation.support.command_line import config_option
from leafstation.support.errors import InputError
from leafstation.web.listener import is_loopback, page_urls
from leafstation.web.tokens import KEEPER_TOKEN_FILE, LOOKING_TOKEN_FILE

START_WITHIN_S = 5


def _token(path: Path) -> str:
    """Only the station makes its tokens, so that they are its own files. One that is just starting is waited for."""
    deadline_s = time.monotonic() + START_WITHIN_S
    while time.monotonic() < deadline_s:
        try:
            return path.read_text(encoding="utf-8-sig").strip()
        except PermissionError:
            raise InputError(f"{path}: may not be read; run 'leafstation links' with sudo") from None
        except FileNotFoundError:
            time.sleep(0.1)
    raise InputError(f"{path}: the station has not made its links yet; start it first")


@click.command()
@config_option
def links(config_path: Path) -> None:
    """Print the link for looking, and the keeper's link, which can change the station."""
    try:
        config = ConfigFile(config_path).load_or_fall_back()
        page, folder = config.page, config.station.data_dir
    except NotSetUpError as unfinished:
        page, folder = unfinished.settings.page, unfinished.folder
    if not page.enabled or not page.port:
        raise InputError("page: it has no fixed address; set enabled = true and a port")
    keepers = page_urls(page.host, page.port, _token(folder / KEEPER_TOKEN_FILE))
    is_local = is_loopback(page.host)
    looking = page_urls(page.host, page.port, None if is_local else _token(folder / LOOKING_TOKEN_FILE))
    by_address = keepers[min(1, len(keepers) - 1)]  # Many phones cannot look up the name that comes first.
    click.echo("To look, for anyone:\n  " + "\n  ".join(looking))
    click.echo("To set it up and keep it, for the keeper alone:\n  " + "\n  ".join(keepers))
    if is_local:
        click.echo(
            f'These work on this computer only. For a phone, set host = "0.0.0.0" under [page] in {config_path}.'
        )
    else:
        click.echo("Scan this with a phone on the same network:")
        segno.make(by_address, error="l").terminal(compact=True)
