"""Readings of a tree that is just as the station's model expects, for tests of what is done with an index."""

from datetime import datetime, timedelta, timezone

from leafstation.measuring.balance.days import ModelDay
from leafstation.measuring.balance.fitting import usual_limits_k
from leafstation.measuring.balance.priors import prior_for
from leafstation.physics.air import vpd_kpa
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.tree_day import Hour
from leafstation.settings.config import Settings
from leafstation.settings.site import Site

ALMOND = prior_for(Site(Settings(crop={"name": "almond"})))


def almond_reading(day, index, solar_hour=12.0, longitude=0, sunshine_w_m2=850, **fields):
    """On a hot, dry day, by a camera that a plate has corrected."""
    air_c, humidity_pct, wind_m_s = 33 + 0.3 * solar_hour, 28 - 0.2 * solar_hour, 1.6 + 0.01 * solar_hour
    hour = Hour(solar_hour, 1, 0, 0, air_c, humidity_pct, wind_m_s, sunshine_w_m2, correction_k=0)
    (lower_k,), (upper_k,) = usual_limits_k(ALMOND, ModelDay([hour]))
    midnight = datetime(day.year, day.month, day.day, tzinfo=timezone.utc)
    usual = {
        "station": "north-1",
        "region": "canopy",
        "time": utc_text(midnight + timedelta(hours=solar_hour - longitude / 15)),
        "solar_hour": solar_hour,
        "canopy_temp_c": round(float(air_c + lower_k + index * (upper_k - lower_k)), 3),
        "air_temp_c": air_c,
        "humidity_pct": humidity_pct,
        "vpd_kpa": vpd_kpa(air_c, humidity_pct),
        "wind_m_s": wind_m_s,
        "irradiance_w_m2": sunshine_w_m2,
        "camera_correction_k": 0,
        "corrected_by": "plate",
        "quality": "good",
        "valid": 1,
        "reasons": [],
        "checks_skipped": [],
        "simulated": False,
    }
    return Reading(**usual | fields)
