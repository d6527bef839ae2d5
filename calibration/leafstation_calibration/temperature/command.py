"""`leafstation-calibrate temperature`: walk the installer through checks against a thermometer."""

import sys
from collections.abc import Sequence

import click
import numpy as np

from leafstation.files.captures import read_capture
from leafstation.settings.site import OFFSET_FILE
from leafstation.support.command_line import Decimal
from leafstation.support.documents import save_json
from leafstation.support.errors import InputError
from leafstation_calibration.job import Job
from leafstation_calibration.temperature import offset

LIVE_CHECKS = 3
WHAT_TO_AIM_AT = {
    "bath": "a bowl of stirred water near leaf temperature",
    "plate": "the plate, its thermometer taped on",
}


def check_temperature(
    job: Job, surface: str, thermometer_c: Sequence[float], air_c: float | None, thermometer_sd_k: float
) -> None:
    """Whatever the command line left out of `thermometer_c` and `air_c` is asked for."""
    out = job.out(OFFSET_FILE)
    check_count = len(job.pairs) or len(thermometer_c) or LIVE_CHECKS
    if len(thermometer_c) == 1:
        thermometer_c = [thermometer_c[0]] * check_count
    if thermometer_c and len(thermometer_c) != check_count:
        raise InputError(f"--thermometer: there are {check_count} files; give one reading, or one for each")
    if air_c is None or not thermometer_c:
        click.echo(
            "Let the camera run for 30 minutes. In shade and out of the wind, "
            f"fill the middle of its view with {WHAT_TO_AIM_AT[surface]}."
        )
    if air_c is None:
        air_c = click.prompt("Air temperature, °C", type=Decimal())
    if not -20 <= air_c <= 60:
        raise InputError(f"--air-temp: {air_c:g} is outside -20 to 60; give it in °C")

    emissivity = offset.EMISSIVITIES[surface]
    readings_c, excesses_k = _take_checks(job, check_count, thermometer_c, emissivity, air_c)
    result = offset.combine(excesses_k, emissivity, float(np.mean(readings_c)) - air_c, thermometer_sd_k)
    save_json(result, out)
    click.echo(f"Offset {result.offset_k:+.2f} ± {result.uncertainty_k:.2f} K on {result.date}. Wrote {out}.")


def _take_checks(
    job: Job, check_count: int, thermometer_c: Sequence[float], emissivity: float, air_c: float
) -> tuple[list[float], list[float]]:
    """Returns the thermometer's reading at each check, and how much higher the camera read."""
    can_try_again = sys.stdin.isatty() and not job.pairs and not thermometer_c
    window_transmission = job.settings.thermal.window_transmission
    readings_c: list[float] = []
    excesses_k: list[float] = []
    with job.source() as grab:
        while len(readings_c) < check_count:
            index = len(readings_c)
            if thermometer_c:
                true_c = thermometer_c[index]
            else:
                true_c = click.prompt(f"Check {index + 1} of {check_count}. Thermometer, °C", type=Decimal())
            thermal = read_capture(job.pairs[index]).thermal if job.pairs else grab().thermal
            assert thermal
            try:
                excess_k = offset.camera_excess_k(thermal, true_c, emissivity, air_c, window_transmission)
            except InputError as error:
                if not can_try_again:
                    raise
                click.echo(f"Not counted: {error}.")
                continue
            readings_c.append(true_c)
            excesses_k.append(excess_k)
            click.echo(f"The camera reads {excess_k:+.2f} K.")
    return readings_c, excesses_k
