"""One tree's day, reduced to what its verdict needs. It is stored, and can be made again from the readings."""

from dataclasses import dataclass
from typing import NamedTuple

from leafstation.records.message import Message


class Hour(NamedTuple):
    """The medians of one solar hour's readings, or one reading. None is what was not measured."""

    solar_hour: float
    readings: int
    leaf_c: float
    """The sunlit leaves, where they were told apart."""
    canopy_c: float
    air_c: float | None = None
    humidity_pct: float | None = None
    wind_m_s: float | None = None
    irradiance_w_m2: float | None = None
    """By a sunshine sensor."""
    clear_sky_w_m2: float | None = None
    clearness: float | None = None
    """The share of a clear sky's sunshine that the pictures show."""
    plate_c: float | None = None
    correction_k: float | None = None
    """What the plate added to the camera's temperatures. Without it they are as the camera read them."""
    dry_c: float | None = None
    wet_c: float | None = None
    leaf_fraction: float | None = None
    wetness: float = 0
    """1 if the leaves may have been wet."""
    weather_age_s: float = 0
    exposure_ev100: float | None = None
    green_share: float | None = None
    steady_crown: float = 0


@dataclass(frozen=True, kw_only=True)
class TreeDay(Message):
    region: str
    date: str
    time: str
    """The newest midday capture, in UTC."""
    simulated: bool
    model: str | None
    """The leaf model that `leaf_fraction` comes from."""
    reasons: list[str]
    """Those that measuring gave to many of the midday's readings, the gravest first."""
    hours: list[Hour]
