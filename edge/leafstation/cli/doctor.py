"""`leafstation doctor`: try each part for real, and say how to mend what fails."""

import sys
from pathlib import Path

import click

from leafstation.doctor.examination import Finding, examine
from leafstation.settings.config_file import load_config
from leafstation.support.command_line import PATH, config_option, printable

COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


def _with_its_command(finding: Finding) -> str:
    hints = [finding.reason.code if finding.reason else "", finding.control.in_terminal if finding.control else ""]
    return f"{finding.text} ({'; '.join(filter(None, hints))})" if any(hints) else finding.text


@click.command()
@config_option
@click.option(
    "--bundle", type=PATH, metavar="FILE", help="Also write a zip for a bug report, with no secret or position."
)
def doctor(config_path: Path, bundle: Path | None) -> None:
    """Check each part of the station, and say how to mend it. The exit status is 1 if a part fails."""
    config = load_config(config_path)
    lines = []
    has_failed = False
    for finding in examine(config):
        mark = click.style(f"{finding.mark:<5}", COLOURS[finding.mark])
        lines.append(f"{mark}{finding.part:<13}{printable(_with_its_command(finding))}")
        click.echo(lines[-1])
        has_failed |= finding.mark == "FAIL"
    if bundle:
        from leafstation.doctor.bundle import write_bundle

        write_bundle(config, bundle, click.unstyle("\n".join(lines)))
        click.echo(f"Wrote {bundle}. It holds a photo of the station's view; look at it before you send it.", err=True)
    if has_failed:
        sys.exit(1)
