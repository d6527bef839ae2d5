"""Observations for a baseline, from a CSV of canopy temperatures and weather."""

from collections.abc import Iterator
from datetime import date, datetime, timezone
from pathlib import Path

import numpy as np

from leafstation.measuring.situation import Sun
from leafstation.measuring.validity import MIN_IRRADIANCE_W_M2, WIND_RANGE_M_S
from leafstation.physics.idso import MIDDAY_SOLAR_HOURS, Leaves
from leafstation.records.reasons import known_reasons
from leafstation.settings.config import Settings
from leafstation.support.arrays import Array
from leafstation.support.errors import InputError
from leafstation.weather.logger.table import LoggerTable, TableReader
from leafstation.weather.logger.timestamps import DAY_S, EPOCH
from leafstation.weather.series import rain_samples
from leafstation.weather.values import split_number
from leafstation_calibration.baseline.observations import (
    MIN_LESSON_VPD_KPA,
    NOT_MIDDAY,
    TOO_HUMID,
    Observations,
    Period,
    Record,
    may_have_plate,
    require_one_tree,
    was_plate_corrected,
    why_unusable,
)
from leafstation_calibration.left_out import Cause, LeftOut

NEEDED = ("time", "air_temp", "humidity", "canopy_temp")
EXPORTED_COLUMNS = ("reasons", "camera_correction_k", "corrected_by")
MAX_FROM_AIR_K = 20
"""Leaves are never this much warmer or cooler than the air."""
DAMAGED = Cause("damaged", "write every row's time and numbers alike")
RAINY = Cause("in rain", "add dry days; if the gauge is a running total, say so with --unit rain=total")

Test = tuple[Cause, Array]
"""A cause for leaving rows out, and which rows it holds for."""


def from_table(path: Path, reader: TableReader, settings: Settings, region: str | None, period: Period) -> Record:
    table = reader.whole(EXPORTED_COLUMNS)
    require_one_tree(set(table.regions), region)
    solar_hours = _solar_hours(path, table, settings)
    values = table.values
    gaps = np.full(len(table.wall_s), np.nan)
    export = _ExportedFields(table, may_have_plate(settings))
    observations = Observations(
        day=table.wall_s // DAY_S,
        hour=table.wall_s % DAY_S / 3600 if solar_hours is None else solar_hours,
        leaf_c=values["canopy_temp"],
        air_c=values["air_temp"],
        humidity_pct=values["humidity"],
        wind_m_s=values.get("wind", gaps),
        irradiance_w_m2=values.get("irradiance", gaps),
        correction_k=export.corrections_k,
        is_true=export.is_true,
    )

    keep = np.array(table.regions) == region if region else np.ones(len(observations), bool)
    left_out = LeftOut()
    left_out.add(DAMAGED, len(table.damaged_lines))
    tests = [*_time_tests(observations, period), *export.tests(), *_value_tests(observations, table, reader)]
    for cause, fails in tests:
        left_out.add(cause, int(np.count_nonzero(keep & fails)))
        keep &= ~fails
    leaves: Leaves = "sunlit" if table.has_sunlit_leaves else "all"
    return Record(observations.where(keep), left_out, leaves, solar_hours is not None, path.name)


def _solar_hours(path: Path, table: LoggerTable, settings: Settings) -> Array | None:
    """None if the place is unknown, so that the file's own clock must do."""
    # The sun runs ahead of the clock by nearly the same amount all day.
    days, day_of_row = np.unique(table.wall_s // DAY_S, return_inverse=True)
    noons = (datetime.fromtimestamp((day + 0.5) * DAY_S, timezone.utc).replace(tzinfo=table.zone) for day in days)
    solar_hours_at_noon = np.array([Sun.at(noon, settings.station).hour for noon in noons], float)
    if np.isfinite(solar_hours_at_noon).all():
        return np.asarray((table.wall_s % DAY_S / 3600 + solar_hours_at_noon[day_of_row] - 12) % 24)
    if settings.station.longitude is not None:
        raise InputError(
            f"{path}: its times have no zone, and this computer's does not suit that longitude; give --timezone"
        )
    if table.zone and not datetime.now(table.zone).utcoffset():
        raise InputError(
            f"{path}: its times are in UTC, which does not say when it is midday; give --latitude and --longitude"
        )
    return None


def _time_tests(observations: Observations, period: Period) -> Iterator[Test]:
    day, hour = observations.day, observations.hour
    first_day, last_day = (np.datetime64(int(end), "D") for end in (day.min(), day.max()))
    other_days = Cause("on other days", f"check --from and --to: it has {first_day} to {last_day}", is_expected=True)
    is_early = day < ((period.first or date.min) - EPOCH).days
    is_late = day > ((period.last or date.max) - EPOCH).days
    yield other_days, is_early | is_late
    yield NOT_MIDDAY, (hour < MIDDAY_SOLAR_HOURS[0]) | (hour > MIDDAY_SOLAR_HOURS[1])


def _value_tests(observations: Observations, table: LoggerTable, reader: TableReader) -> Iterator[Test]:
    values = table.values

    def check_unit(quantity: str) -> str:
        return (
            f"'{table.names[quantity]}' was read in {reader.layout.units[quantity]}; "
            f"if that is wrong, give --unit {quantity}=UNIT"
        )

    for quantity in NEEDED[1:]:
        yield Cause(f"without a possible {quantity}", check_unit(quantity)), np.isnan(values[quantity])
    far_from_air = Cause(f"with leaves over {MAX_FROM_AIR_K} K from the air", check_unit("canopy_temp"))
    yield far_from_air, np.abs(observations.above_air_k) > MAX_FROM_AIR_K
    if "irradiance" in values:
        remedy = f"{check_unit('irradiance')}, or else add sunny days"
        cloudy = Cause(f"with sunshine under {MIN_IRRADIANCE_W_M2:g} W/m²", remedy)
        yield cloudy, values["irradiance"] < MIN_IRRADIANCE_W_M2
    if "wind" in values:
        low_m_s, high_m_s = WIND_RANGE_M_S
        remedy = f"{check_unit('wind')}, or else add days with a breeze"
        unfit_wind = Cause(f"with wind outside {low_m_s:g} to {high_m_s:g} m/s", remedy)
        yield unfit_wind, (values["wind"] < low_m_s) | (values["wind"] > high_m_s)
    if "rain" in values:
        gauge = table.wall_s, values["rain"]
        yield RAINY, rain_samples(gauge, values["humidity"], reader.layout.units.get("rain"))[1]
    yield TOO_HUMID, observations.vpd_kpa < MIN_LESSON_VPD_KPA


class _ExportedFields:
    """What each row says of its reasons and its camera, if a station exported the table.

    Any other table is taken to hold true temperatures.
    """

    def __init__(self, table: LoggerTable, site_has_plate: bool) -> None:
        row_count = len(table.wall_s)
        self.corrections_k = np.zeros(row_count)
        self.is_true = np.ones(row_count, bool)
        self._objections = np.full(row_count, None)
        texts = table.texts
        if "reasons" not in texts or "camera_correction_k" not in texts:
            return
        for row in range(row_count):
            correction = split_number(texts["camera_correction_k"][row])
            corrected_by = texts["corrected_by"][row] if "corrected_by" in texts else None
            self.corrections_k[row] = correction[0] if correction else 0
            self.is_true[row] = was_plate_corrected(corrected_by, bool(correction), site_has_plate)
            self._objections[row] = why_unusable(known_reasons(texts["reasons"][row]))

    def tests(self) -> Iterator[Test]:
        for reason in dict.fromkeys(filter(None, self._objections)):
            yield Cause.of(reason), self._objections == reason
