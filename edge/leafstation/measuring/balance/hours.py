"""A reading as the model's input."""

from datetime import date

from leafstation.measuring.balance.days import DAWN_BEFORE_SOLAR_HOUR
from leafstation.measuring.validity import clearness_of
from leafstation.physics.idso import NOON
from leafstation.physics.sun import clear_sky_w_m2
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.tree_day import Hour
from leafstation.settings.site import Site

PLATE_FAULTS = frozenset({Reason.PLATE_FAULT, Reason.PLATE_COVERED, Reason.PLATE_HOT})
SURFACE_FAULTS = frozenset({Reason.WET_REFERENCE_DRY, Reason.REFERENCES_FAULT})
DRY_ABOVE_AIR_K = (-10, 30)
"""No dry leaf lies outside this, even by an uncorrected camera."""


def hour_of(reading: Reading, site: Site) -> Hour | None:
    """None if it shows no leaves. Only a sound plate's correction is kept, for the model finds the rest."""
    if reading.leaf_temp_c is None or reading.canopy_temp_c is None:
        return None
    causes = set(reading.causes)
    # Low sun can make the view strange. It does no harm then, since dawn only tells of the sensors.
    if Reason.VIEW_HIDDEN in causes and (reading.solar_hour or NOON) >= DAWN_BEFORE_SOLAR_HOUR:
        return None
    corrected_by = reading.corrected_by or ("plate" if site.settings.plate else "offset")
    wet_c = None if causes & SURFACE_FAULTS else reading.wet_temp_c
    dry_c = None if Reason.REFERENCES_FAULT in causes else reading.dry_temp_c
    air_c = reading.air_temp_c
    if dry_c is not None and air_c is not None and not DRY_ABOVE_AIR_K[0] <= dry_c - air_c <= DRY_ABOVE_AIR_K[1]:
        dry_c = None
    hour = Hour(
        solar_hour=NOON if reading.solar_hour is None else reading.solar_hour,
        readings=1,
        leaf_c=reading.leaf_temp_c,
        canopy_c=reading.canopy_temp_c,
        air_c=air_c,
        humidity_pct=reading.humidity_pct,
        wind_m_s=reading.wind_m_s,
        irradiance_w_m2=reading.irradiance_w_m2,
        clear_sky_w_m2=_clear_sky_w_m2(reading, site),
        clearness=_clearness(reading),
        plate_c=reading.plate_temp_c,
        correction_k=reading.camera_correction_k,
        dry_c=dry_c,
        wet_c=wet_c,
        leaf_fraction=None if Reason.LENS_DIRTY in causes else reading.leaf_fraction,
        wetness=float(Reason.WET_LEAVES in causes),
        exposure_ev100=reading.exposure_ev100,
        green_share=reading.green_share,
        steady_crown=float(bool(reading.steady_crown)),
        weather_age_s=reading.weather_age_s or 0,
    )
    is_sound = not causes & PLATE_FAULTS and (corrected_by == "plate" or hour.correction_k is None)
    return hour if is_sound else without_plate(hour)


def without_plate(hour: Hour) -> Hour:
    """As the camera itself read it."""
    correction_k = hour.correction_k or 0
    return hour._replace(
        leaf_c=hour.leaf_c - correction_k,
        canopy_c=hour.canopy_c - correction_k,
        dry_c=None if hour.dry_c is None else hour.dry_c - correction_k,
        wet_c=None if hour.wet_c is None else hour.wet_c - correction_k,
        plate_c=None,
        correction_k=None,
    )


def _clearness(reading: Reading) -> float | None:
    """The sky in view is only a patch. If it is clear the sun is most likely out, but cloud there may not hide it."""
    if reading.exposure_ev100 is not None:
        return clearness_of(None, reading.exposure_ev100)
    return None if Reason.CLOUD.code in reading.reasons else reading.clearness


def _clear_sky_w_m2(reading: Reading, site: Site) -> float | None:
    """The simulator's sun does not follow the calendar."""
    latitude_deg = site.settings.station.latitude
    if latitude_deg is None or not reading.time or reading.solar_hour is None or reading.simulated:
        return None
    return clear_sky_w_m2(date.fromisoformat(reading.time[:10]), reading.solar_hour, latitude_deg)
