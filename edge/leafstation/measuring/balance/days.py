"""A tree's hours as the model takes them: which count, what stands in for the unmeasured, and how far each may err."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from leafstation.physics.air import AIR_CHANGE_K_PER_S, vpd_kpa
from leafstation.physics.tree_model import USUAL_WIND_M_S, Unknowns
from leafstation.records.tree_day import Hour
from leafstation.support.arrays import Array

MIDDAY_SOLAR_HOURS = (10, 15)
MIN_SUNSHINE_W_M2 = 200
MIN_VPD_KPA = 0.4
DAWN_BEFORE_SOLAR_HOUR = 8
MAX_DAWN_SUNSHINE_W_M2 = 300
USUAL_CLEARNESS = 0.85
CLEAR_NOON_W_M2 = 900
STIRRING_M_S = 1.0
"""Sunlit leaves stir the air about this much by their own warmth, and a cup anemometer stalls below it."""
DRY_ABOVE_AIR_K = 4
USUAL_HUMIDITY_PCT = 40
DRIFT_SHARE_AFTER_A_DAY = 0.06
"""Of a bare camera's stated uncertainty. Its offset wanders with the root of the time since it was last known."""
DAYS_TO_CHANGE_LEAVES = 60

DAILY_SD = {
    "stress": 0.03,
    "conductance": 0.1,
    "wind": 0.25,
    "sunshine": 0.1,
    "humidity": 0.03,
    "air_k": 0.2,
    "shield_k": 0.1,
    "correction_k": 0.15,
    "thermometer_k": 0.05,
    "dawn_k": 0.5,
    "plate_k": 0.1,
    "reference_stress": 0.05,
    "dry": 0.05,
    "wet": 0.2,
}
"""Assumed: how far each unknown strays from its lasting value on one day, while every part is sound."""
YOUNG_LEAVES_SD = 0.12
UNMEASURED_WIND_SD = 0.5
PICTURED_SUNSHINE_SD = 0.2
UNSEEN_SUNSHINE_SD = 0.35
SEASON_SD = {"conductance": 0.15, "dry": 0.12}
"""What is added to those once the fitted days are long past: leaves age, and a dry leaf fades and gathers dust."""
LEFT_OUT_SD = {
    "stress": 3,
    "wind": UNMEASURED_WIND_SD,
    "sunshine": UNSEEN_SUNSHINE_SD,
    "humidity": 0.6,
    "air_k": 5,
    "shield_k": 3,
    "camera_k": 5,
    "correction_k": 5,
    "thermometer_k": 5,
    "dawn_k": 10,
    "plate_k": 10,
    "reference_stress": 3,
    "dry": 2,
    "wet": 5,
}
"""The same for an input that is not believed. It is so wide that the others decide."""


def sunshine_w_m2(hour: Hour) -> float:
    if hour.irradiance_w_m2 is not None:
        return max(hour.irradiance_w_m2, 0)
    clear_w_m2 = CLEAR_NOON_W_M2 if hour.clear_sky_w_m2 is None else hour.clear_sky_w_m2
    return clear_w_m2 * (hour.clearness or USUAL_CLEARNESS)


def shows_sunshine(hour: Hour) -> bool:
    """Whether a sensor or the pictures told it."""
    return hour.irradiance_w_m2 is not None or hour.clearness is not None


def is_midday(solar_hour: float | None) -> bool:
    return solar_hour is not None and MIDDAY_SOLAR_HOURS[0] <= solar_hour < MIDDAY_SOLAR_HOURS[1]


def has_weather(hour: Hour) -> bool:
    return hour.air_c is not None and hour.humidity_pct is not None


def is_too_humid(hour: Hour) -> bool:
    return hour.air_c is not None and vpd_kpa(hour.air_c, hour.humidity_pct or 0) < MIN_VPD_KPA


def can_show_stress(hour: Hour) -> bool:
    """A wet and a dry surface can stand in for the air's temperature and humidity."""
    has_surfaces = hour.dry_c is not None and hour.wet_c is not None
    is_fair = sunshine_w_m2(hour) >= MIN_SUNSHINE_W_M2 and not is_too_humid(hour) and not hour.wetness
    return is_fair and (has_weather(hour) or has_surfaces)


def midday_of(hours: Sequence[Hour]) -> list[Hour]:
    """The hours that count. Those of which more is known are so much surer that the others would add nothing."""
    fair = [hour for hour in hours if is_midday(hour.solar_hour) and can_show_stress(hour)]
    fair = [hour for hour in fair if has_weather(hour)] or fair
    fair = [hour for hour in fair if hour.correction_k is not None] or fair
    return [hour for hour in fair if shows_sunshine(hour)] or fair


def dawn_of(hours: Sequence[Hour]) -> Hour | None:
    """In weak sun, leaves, plate and air are about equally warm, thirsty tree or not. That shows a sensor's offset."""
    early = (hour for hour in hours if hour.solar_hour < DAWN_BEFORE_SOLAR_HOUR and has_weather(hour))
    return next((hour for hour in early if sunshine_w_m2(hour) <= MAX_DAWN_SUNSHINE_W_M2), None)


@dataclass(frozen=True)
class ModelDay:
    midday: Sequence[Hour]
    """At least one hour, each of which can show stress."""
    dawn: Hour | None = None
    reference_above_k: Mapping[int, float] = field(default_factory=dict)
    """How much warmer than this tree the reference tree was, by solar hour."""
    left_out: frozenset[str] = frozenset()
    """The unknowns that could be anything on this day. With `stress` among them, the tree may have been dry."""
    stress: float = 0
    """The tree's index, if it is not left out."""
    reference_doubt: float = 0
    """How dry the reference tree may be, on the scale of the index."""
    has_young_leaves: bool = False

    @property
    def sees_the_sun(self) -> bool:
        """Whether anything would have told of cloud, which keeps a thirsty tree cool."""
        has_dry_leaf = "dry" not in self.left_out and any(hour.dry_c is not None for hour in self.midday)
        return has_dry_leaf or any(map(shows_sunshine, self.midday))

    @property
    def parts(self) -> frozenset[str]:
        """Those that this day shows at work."""
        hour = self.midday[0]
        seen = {
            "camera": True,
            "plate": hour.plate_c is not None or hour.correction_k is not None,
            "dry-leaf": hour.dry_c is not None,
            "wet-reference": hour.wet_c is not None,
            "reference-tree": bool(self.reference_above_k),
        }
        return frozenset(part for part, is_seen in seen.items() if is_seen)

    @property
    def _knows_the_wind(self) -> bool:
        """A whole midday at exactly 0 is as likely a seized anemometer as a calm."""
        return "wind" not in self.left_out and any(hour.wind_m_s for hour in self.midday)

    def daily_sd(self, age_days: int, camera_sd_k: float) -> list[float]:
        """`age_days` is the time between this day and the last one that the model is fitted to."""
        hour = self.midday[0]
        sd = dict(DAILY_SD)
        sd["camera_k"] = camera_sd_k * min(DRIFT_SHARE_AFTER_A_DAY * math.sqrt(age_days + 5), 1)
        for name, season_sd in SEASON_SD.items():
            sd[name] += season_sd * min(age_days / DAYS_TO_CHANGE_LEAVES, 1)
        if hour.irradiance_w_m2 is None:
            sd["sunshine"] = PICTURED_SUNSHINE_SD if hour.clearness else UNSEEN_SUNSHINE_SD
        sd["stress"] += YOUNG_LEAVES_SD * self.has_young_leaves
        sd["reference_stress"] += self.reference_doubt
        sd["air_k"] += AIR_CHANGE_K_PER_S * hour.weather_age_s
        left_out = set(self.left_out)
        if not self._knows_the_wind:
            left_out.add("wind")
        if not has_weather(hour):
            left_out |= {"air_k", "humidity"}
        sd |= {name: LEFT_OUT_SD[name] for name in left_out}
        return [sd.get(name, 0) for name in Unknowns._fields]

    def table(self, hour_count: int) -> Array:
        """Dawn, and so many hours of the midday. Each row has a count, six conditions and six temperatures."""
        rows = [self._row(hour) for hour in [self.dawn or self.midday[0], *self.midday]]
        rows += [rows[-1]] * (hour_count - len(self.midday))
        table = np.array(rows, float)
        table[0, 0] = self.dawn is not None and "dawn_k" not in self.left_out
        table[1 + len(self.midday) :, 0] = 0
        return table

    def _row(self, hour: Hour) -> tuple[float | None, ...]:
        wind_m_s = USUAL_WIND_M_S
        if hour.wind_m_s is not None and self._knows_the_wind:
            wind_m_s = math.hypot(hour.wind_m_s, STIRRING_M_S)
        above_k = self.reference_above_k.get(int(hour.solar_hour))
        return (
            hour.readings,
            hour.air_c if has_weather(hour) else (hour.dry_c or 0) - DRY_ABOVE_AIR_K,
            hour.humidity_pct if has_weather(hour) else USUAL_HUMIDITY_PCT,
            wind_m_s,
            sunshine_w_m2(hour._replace(irradiance_w_m2=None) if "sunshine" in self.left_out else hour),
            hour is self.dawn,
            hour.correction_k is not None,
            hour.leaf_c,
            None if above_k is None else hour.leaf_c + above_k,
            hour.plate_c,
            hour.dry_c,
            hour.wet_c,
            hour.correction_k,
        )
