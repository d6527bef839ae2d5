"""`leafstation-calibrate thresholds`: alert levels from a grower's own pressure-chamber values."""

import json
from pathlib import Path

import click
import numpy as np

from leafstation.equipment.site import station_site
from leafstation.records.message import parse_utc
from leafstation.report.plots import Line, Point, scatter_svg
from leafstation.settings.config_file import load_config
from leafstation.storage.store import open_store_to_read
from leafstation.storage.stored_record import StoredRecord
from leafstation.support.atomic import write_atomically
from leafstation.support.command_line import printable
from leafstation.support.errors import InputError, suggest
from leafstation.verdicts.rows import solar_date
from leafstation.verdicts.season import Season
from leafstation_calibration.thresholds.chamber_days import Pairing, pair_with_days
from leafstation_calibration.thresholds.chamber_table import TableHints, read_chamber_table
from leafstation_calibration.thresholds.fit import MIN_DAYS, ChamberLine, levels_at, require_measured, why_too_weak

PLOT_FILE = "thresholds.svg"


def suggest_levels(
    table_path: Path, hints: TableHints, config_path: Path, target_mpa: float, region: str | None, out: Path | None
) -> None:
    """Standard output is TOML from top to bottom, so that all of it can be pasted."""
    config = load_config(config_path)
    plot_path = out or config.station.data_dir / PLOT_FILE
    if plot_path.suffix.lower() != ".svg":
        raise InputError(f"--out: {plot_path} must be an SVG file, such as {PLOT_FILE}")
    site = station_site(config)
    trees = site.region_names
    if region and region not in trees:
        raise InputError(f"--region: the station has no tree '{region}'; {suggest(region, trees)}")
    table = read_chamber_table(table_path, trees, config.station, hints)
    with open_store_to_read(config.station.data_dir) as store:
        latest = store.latest()
        if not latest:
            raise InputError("the station has stored no readings yet; 'leafstation doctor' says why")
        newest = max(latest, key=lambda reading: reading.time or "")
        season = Season(StoredRecord.to_read(store, site), site, newest.simulated)
        try:
            pairing = pair_with_days(table.leaves, season, solar_date(parse_utc(newest.time or ""), site), region)
            line = _fit(pairing)
        except InputError as error:
            raise InputError(f"{table_path}: {error}") from None

    require_measured(line, target_mpa)
    problem = why_too_weak(line, target_mpa)
    if problem:
        _plot(line, {}, plot_path)
        furthest = pairing.tree_days[int(np.argmax(np.abs(line.misses)))]
        raise InputError(
            f"{table_path}: the fit is too weak to set an alert by: {problem}; look at {plot_path}, "
            f"check {furthest.tree} on {furthest.day}, which is furthest from the line, and add both wet and dry days"
        )
    on_above, off_below = levels_at(line, target_mpa)
    _plot(line, {"on_above": on_above, "off_below": off_below}, plot_path)

    remarks = [table.description, *_remarks(pairing, line, target_mpa, off_below), f"Look at the plot, {plot_path}"]
    if config.alerts.periods:
        remarks.append("The config has [[alerts.periods]] already; check which should apply when")
    for remark in remarks:
        click.echo(f"# {printable(remark)}.")
    click.echo(_toml(on_above, off_below, region if len(trees) > 1 else None))


def _fit(pairing: Pairing) -> ChamberLine:
    day_count = len({tree_day.day for tree_day in pairing.tree_days})
    if day_count < MIN_DAYS:
        advice = pairing.left_out.explained(len(pairing.tree_days), otherwise="add more days")
        raise InputError(f"only {day_count} of its days can be used, and a fit needs {MIN_DAYS}; {advice}")
    return ChamberLine.through(pairing.tree_days)


def _equation(line: ChamberLine) -> str:
    sign = "-" if line.slope_per_mpa < 0 else "+"
    return f"index = {line.intercept:.2f} {sign} {abs(line.slope_per_mpa):.2f} × MPa"


def _remarks(pairing: Pairing, line: ChamberLine, target_mpa: float, off_below: float) -> list[str]:
    trees = ", ".join(sorted({tree_day.tree for tree_day in pairing.tree_days}))
    driest_mpa, wettest_mpa = line.range_mpa
    remarks = [f"Left out {pairing.left_out}"] if pairing.left_out else []
    return [
        *remarks,
        f"Fitted to {line.day_count} days of {trees}, from {driest_mpa:.2f} to {wettest_mpa:.2f} MPa",
        f"The line is {_equation(line)}, with R² {line.explained_share():.2f} on days left out",
        f"The alert starts at {target_mpa:g} MPa (the level is good to ± {line.sd_at(target_mpa):.2f}) "
        f"and ends at {line.potential_at_mpa(off_below):.2f} MPa",
        f"One day's index gives the potential to about ± {line.scatter / -line.slope_per_mpa:.2f} MPa",
        "Fit them again after listing other well-watered days, or changing the reference tree",
    ]


def _toml(on_above: float, off_below: float, only_region: str | None) -> str:
    lines = ["[alerts]"]
    if only_region:
        quoted = json.dumps(only_region, ensure_ascii=False)
        lines = ["[[alerts.periods]]", f"region = {quoted}", 'from = "01-01"', 'to = "12-31"']
    return "\n".join([*lines, f"on_above = {on_above:.2f}", f"off_below = {off_below:.2f}"])


def _plot(line: ChamberLine, levels: dict[str, float], path: Path) -> None:
    driest_mpa, wettest_mpa = line.range_mpa
    lines = [Line(_equation(line), (driest_mpa, line.index_at(driest_mpa)), (wettest_mpa, line.index_at(wettest_mpa)))]
    for name, level in levels.items():
        lines.append(Line(f"{name} = {level:.2f}", (driest_mpa, level), (wettest_mpa, level), dashed=True))
    points = [Point(float(x), float(y)) for x, y in zip(line.potentials_mpa, line.indices, strict=True)]
    title = "Stored index against the pressure chamber"
    write_atomically(path, scatter_svg(title, "Water potential (MPa)", "Stress index", points, lines).encode())
