"""`leafstation backup`: the whole station in one file."""

import os
from contextlib import suppress
from pathlib import Path

import click

from leafstation.backup.gathering import gather
from leafstation.backup.layout import SECRETS_WARNING, is_backup
from leafstation.backup.writing import backup_chunks
from leafstation.support.atomic import replacing
from leafstation.support.command_line import PATH, config_option, printable
from leafstation.support.errors import InputError


def _check_may_replace(out: Path) -> None:
    if out.is_dir():
        raise InputError(f"{out}: is a folder; name the file, such as {out / 'station.backup'}")
    is_empty_file = out.is_file() and not out.stat().st_size
    if out.is_symlink() or (out.exists() and not is_empty_file and not is_backup(out)):
        raise InputError(f"{out}: is not an earlier backup, so it is not replaced; give --out another name")


def _give_to_sudo_user(out: Path) -> None:
    """So that they can copy it off the station. A FAT stick has no owners."""
    if os.geteuid() == 0 and "SUDO_UID" in os.environ:
        with suppress(OSError):
            os.chown(out, int(os.environ["SUDO_UID"]), -1, follow_symlinks=False)


@click.command()
@config_option
@click.option("--out", type=PATH, required=True, metavar="FILE", help="The file to write. Only its owner can read it.")
def backup(config_path: Path, out: Path) -> None:
    """The settings, calibration and whole record in one file, without the pictures. The station may be running.

    The file holds the station's secrets.
    """
    _check_may_replace(out)
    found = gather(config_path)
    with replacing(out, private=True) as file:
        file.writelines(backup_chunks(found))
    _give_to_sudo_user(out)
    for warning in found.warnings:
        click.echo(f"warning: {printable(warning)}", err=True)
    click.echo(f"Wrote {printable(str(out))} ({out.stat().st_size / 1e6:.1f} MB), with all but the archived pictures.")
    click.echo(SECRETS_WARNING)
