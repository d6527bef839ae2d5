"""`leafstation-calibrate baseline`: fit a local baseline, and say what it stands on."""

from pathlib import Path

import click

from leafstation.physics.idso import Baseline
from leafstation.report import plots
from leafstation.settings.config import Settings
from leafstation.settings.config_file import load_config
from leafstation.settings.options import PLACE_FLAGS, TABLE_FLAGS, refuse_options, refuse_unread_columns
from leafstation.settings.site import BASELINE_FILE, LocalBaseline
from leafstation.support.atomic import write_atomically
from leafstation.support.command_line import printable
from leafstation.support.documents import save_json
from leafstation.support.errors import InputError
from leafstation.weather.logger.table import TableReader
from leafstation_calibration.baseline.fit import equation, fit_baseline
from leafstation_calibration.baseline.from_store import from_store
from leafstation_calibration.baseline.from_table import NEEDED, from_table
from leafstation_calibration.baseline.observations import Observations, Period, Record
from leafstation_calibration.job import output_path


def fit_local_baseline(
    table: Path | None,
    settings: Settings,
    config: Path | None,
    out: Path | None,
    region: str | None,
    period: Period,
    upper_k: float | None,
) -> None:
    out = output_path(out, config, BASELINE_FILE)
    reader = TableReader(table, settings.weather, settings.station.timezone, NEEDED) if table else None
    if table and reader:
        refuse_unread_columns(reader.quantities)
        if settings.station.longitude is None:
            refuse_options(["--timezone"], "without --latitude and --longitude")
        record = from_table(table, reader, settings, region, period)
    elif config and (period.first or period.last):
        refuse_options([*TABLE_FLAGS, *PLACE_FLAGS], "without a CSV")
        record = from_store(load_config(config), region, period)
    else:
        raise InputError(
            "say when the tree was well watered: give a CSV of such days, or --config with --from and --to"
        )
    baseline, used = fit_baseline(record, settings, upper_k)

    plot_path = out.with_suffix(".svg")
    write_atomically(plot_path, _plot(baseline, used).encode())
    save_json(LocalBaseline(format=1, baseline=baseline), out)
    if reader:
        click.echo(printable(reader.description()), err=True)
    for line in _report(baseline, record, used):
        click.echo(printable(line))
    click.echo(f"Wrote {out} and {plot_path}.")
    overriding = _overriding_setting(settings, out) if config else None
    if overriding:
        click.echo(f"The station will not use it while the config has {overriding}.")


def _plot(baseline: Baseline, used: Observations) -> str:
    points = [plots.Point(*xy) for xy in zip(used.vpd_kpa.tolist(), used.above_air_k.tolist(), strict=True)]
    (line,) = baseline.lines
    start, end = ((vpd_kpa, line.intercept_k + line.slope_k_kpa * vpd_kpa) for vpd_kpa in baseline.vpd_range_kpa)
    title = f"Well-watered baseline, scatter {baseline.lower_sd_k:.2f} K"
    return plots.scatter_svg(title, "VPD (kPa)", "Leaf minus air (K)", points, [plots.Line(equation(line), start, end)])


def _report(baseline: Baseline, record: Record, used: Observations) -> list[str]:
    low_kpa, high_kpa = baseline.vpd_range_kpa
    report = [
        equation(baseline.lines[0]),
        f"For {baseline.leaves} leaves and a VPD of {low_kpa:g} to {high_kpa:g} kPa, "
        f"with a scatter of {baseline.lower_sd_k:g} K; {baseline.source}.",
    ]
    if record.left_out:
        report.append(f"Left out {record.left_out}.")
    if len(used) < len(record.observations):
        report.append(f"Also left out {len(record.observations) - len(used)} that no plate had corrected.")
    if baseline.camera == "bare":
        report.append("Too few readings were corrected by a plate, so the line holds for this thermal camera only.")
    if not record.hours_are_solar:
        report.append("Midday was taken as 11 to 15 by the file's clock. --latitude and --longitude give solar time.")
    return report


def _overriding_setting(settings: Settings, out: Path) -> str | None:
    """The setting that keeps a station from using this file, if there is one."""
    crop = settings.crop
    return None if not crop.baseline or crop.baseline.resolve() == out.resolve() else f"crop.baseline = {crop.baseline}"
