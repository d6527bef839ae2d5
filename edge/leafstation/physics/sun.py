"""Where the sun is."""

import math
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache

from astral import julian, sun


def solar_time(moment: datetime, longitude_deg: float) -> datetime:
    """True solar time, without a zone: 12:00 is when the sun is highest.

    It is UTC, plus four minutes for each degree east, plus the equation of time (NOAA's, as astral computes it).
    """
    utc = moment.astimezone(timezone.utc)
    equation_of_time_min = sun.eq_of_time(julian.julianday_to_juliancentury(julian.julianday(utc)))
    return utc.replace(tzinfo=None) + timedelta(minutes=4 * longitude_deg + equation_of_time_min)


def solar_hour(moment: datetime, longitude_deg: float) -> float:
    """`solar_time` as hours since solar midnight, from 0 to 24."""
    solar = solar_time(moment, longitude_deg)
    return solar.hour + solar.minute / 60 + solar.second / 3600


def clear_sky_w_m2(day: date, solar_hour: float, latitude_deg: float) -> float:
    """Sunshine on level ground under a clear sky, in W/m².

    Rs = 1098·sin(h)·exp(-0.059 / sin(h)), with h the sun's elevation (Haurwitz 1945).
    """
    latitude, declination = math.radians(latitude_deg), _declination_rad(day)
    hour_angle = math.radians(15 * (solar_hour - 12))
    sine = math.sin(latitude) * math.sin(declination) + math.cos(latitude) * math.cos(declination) * math.cos(
        hour_angle
    )
    return 1098 * sine * math.exp(-0.059 / sine) if sine > 0 else 0.0


@lru_cache(maxsize=4)
def _declination_rad(day: date) -> float:
    return math.radians(sun.sun_declination(julian.julianday_to_juliancentury(julian.julianday(day) + 0.5)))


def northern_month(day: date, latitude_deg: float) -> int:
    """The month from 1 to 12, moved by half a year south of the equator."""
    return day.month if latitude_deg >= 0 else (day.month + 5) % 12 + 1
