"""From one region's leaf temperature to its reading: the method, its checks, and the weather that was used."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from leafstation.measuring import validity
from leafstation.measuring.balance.days import ModelDay, has_weather
from leafstation.measuring.balance.fitting import day_stress
from leafstation.measuring.balance.hours import hour_of
from leafstation.measuring.balance.priors import goes_by_all_leaves, prior_for
from leafstation.measuring.methods import MethodEntry, baseline_label, method_entry, model_label
from leafstation.measuring.situation import LeafTemperature, Situation
from leafstation.measuring.surfaces import surface_fault
from leafstation.measuring.validity import Checks
from leafstation.physics.air import pressure_at_kpa
from leafstation.physics.idso import Baseline
from leafstation.physics.stress import Stress, conductance_index
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.settings.site import Lesson, Site

WITHOUT_BASELINE = Baseline(())
"""Its leaves, hours and range of VPD apply to the methods that have no baseline."""


def rounded(value: float | None, digits: int = 3) -> float | None:
    return None if value is None or not math.isfinite(value) else round(float(value), digits)


def conditions_for(site: Site, region: str) -> Baseline:
    """The baseline whose leaves, hours and range of VPD apply to a region."""
    method = method_entry(site, region)
    return (method and method.baseline(site, region)) or WITHOUT_BASELINE


def index_reading(
    region: str, leaves: LeafTemperature | None, situation: Situation, found: Sequence[Reason] = (), **fields: Any
) -> Reading:
    """What could not be measured is null, with a reason.

    `found` are the reasons that measuring the leaves gave. `fields` are the reading's fields that only the caller
    knows, of which `time` and `simulated` are needed.
    """
    site = situation.site
    method = method_entry(site, region)
    conditions = conditions_for(site, region)
    checks = _check_conditions(found, method, conditions, leaves, situation)
    stress = None
    if leaves and method and Reason.NO_WEATHER not in checks.reasons:
        if method.index:
            result = method.index(_leaf_c(leaves, conditions), leaves, situation, method.baseline(site, region))
        else:
            result = _by_energy_balance(_reading(region, leaves, situation, checks, fields), situation)
        stress = _checked(result, method, conditions, leaves, situation, checks)
    if stress and leaves and method:
        fields |= _limit_fields(stress, leaves, conditions)
        if checks.quality != "invalid":
            fields |= _index_fields(stress, method)
    if leaves:
        fields |= _above_watered_fields(leaves, stress, method, situation)
    if method and not method.index:
        lesson = (site.lessons or {}).get(region)
        fields["baseline"] = model_label(site, lesson.watered_days if lesson else 0)
    elif conditions.lines:
        fields["baseline"] = baseline_label(conditions)
    return _reading(region, leaves, situation, checks, fields)


def unindexed_reading(
    region: str, leaves: LeafTemperature | None, situation: Situation, found: Sequence[Reason] = (), **fields: Any
) -> Reading:
    """All that a day's verdict needs of a reading, for a fraction of the work."""
    checks = _check_conditions(found, method_entry(situation.site, region), WITHOUT_BASELINE, leaves, situation)
    return _reading(region, leaves, situation, checks, fields)


def _reading(
    region: str, leaves: LeafTemperature | None, situation: Situation, checks: Checks, fields: dict[str, Any]
) -> Reading:
    site = situation.site
    return Reading(
        station=site.settings.station.id,
        region=region,
        crop=site.settings.crop.name,
        canopy_temp_c=rounded(leaves.all_c if leaves else None),
        sunlit_temp_c=rounded(leaves.sunlit_c if leaves else None),
        solar_hour=rounded(situation.sun.hour),
        method=site.method_for(region),
        quality=checks.quality,
        valid=int("cwsi" in fields),
        reasons=[reason.code for reason in checks.reasons],
        checks_skipped=checks.skipped,
        **_weather_fields(situation),
        **fields,
    )


def _check_conditions(
    found: Sequence[Reason],
    method: MethodEntry | None,
    conditions: Baseline,
    leaves: LeafTemperature | None,
    situation: Situation,
) -> Checks:
    checks = Checks(list(found), spoilt_by=method.spoilt_by if method else frozenset())
    weather = situation.weather
    site = situation.site
    surfaces_stand_in = method and not method.index and situation.surfaces.wet_c and situation.surfaces.dry_c
    if not weather and (not method or method.needs_weather) and not surfaces_stand_in:
        checks.reasons.append(Reason.NO_WEATHER)
    if not method:
        checks.reasons.append(Reason.NO_CROP)
    if site.settings.station.longitude_has_wrong_sign:
        checks.reasons.append(Reason.WRONG_LONGITUDE)
    validity.check_conditions(
        checks, weather, situation.cloudy, situation.sun.hour, conditions.solar_hours, conditions.vpd_range_kpa
    )
    validity.check_wetness(checks, weather, leaves.all_c if leaves else None)
    if leaves and situation.surfaces.wet_c and checks.quality != "invalid":
        pressure_kpa = pressure_at_kpa(site.settings.station.elevation_m)
        fault = surface_fault(situation.surfaces, weather, pressure_kpa, leaves.camera_sd_k)
        checks.reasons += [fault] if fault else []
    return checks


def _leaf_c(leaves: LeafTemperature, conditions: Baseline) -> float:
    return leaves.sunlit_c if conditions.leaves == "sunlit" and leaves.sunlit_c is not None else leaves.all_c


def _by_energy_balance(reading: Reading, situation: Situation) -> Stress | Reason:
    site = situation.site
    if goes_by_all_leaves(site):
        reading = replace(reading, sunlit_temp_c=None)
    hour = hour_of(reading, site)
    if not hour or reading.leaf_temp_c is None:
        return Reason.VIEW_HIDDEN
    if not has_weather(hour) and (hour.wet_c is None or hour.dry_c is None):
        return Reason.NO_WEATHER
    lesson = (site.lessons or {}).get(reading.region) or Lesson(prior_for(site))
    reference = situation.reference_tree_c
    above_k = {int(hour.solar_hour): reference.value - reading.leaf_temp_c} if reference else {}
    stress = day_stress(lesson.model, ModelDay([hour], None, above_k, lesson.left_out), lesson.age_days)
    # The model works in what the camera read, and a reading is shown with any stored offset taken out.
    shift_k = reading.leaf_temp_c - hour.leaf_c
    return replace(stress, lower_limit_c=stress.lower_limit_c + shift_k, upper_limit_c=stress.upper_limit_c + shift_k)


def _checked(
    stress: Stress | Reason,
    method: MethodEntry,
    conditions: Baseline,
    leaves: LeafTemperature,
    situation: Situation,
    checks: Checks,
) -> Stress | None:
    if isinstance(stress, Reason):
        checks.reasons += [] if stress in checks.reasons else [stress]
        return None
    if (
        situation.site.method == "jackson"
        and not method.zero_is_watered(situation.site)
        and checks.quality != "invalid"
    ):
        # Jackson's index looks as if 0 meant a well-watered tree. With an assumed resistance it can be far from that.
        checks.reasons.append(Reason.NO_WATERED_LEVEL)
    validity.check_index(checks, stress, method.min_span_k, situation.cloudy)
    if conditions.leaves == "sunlit" and leaves.sunlit_c is None:
        checks.skipped.append("sunlit_leaves")
    return stress


def _limit_fields(stress: Stress, leaves: LeafTemperature, conditions: Baseline) -> dict[str, Any]:
    by_sunlit = conditions.leaves == "sunlit" and leaves.sunlit_c is not None
    return {
        "leaves": "sunlit" if by_sunlit else "all",
        "lower_limit_c": rounded(stress.lower_limit_c),
        "upper_limit_c": rounded(stress.upper_limit_c),
    }


def _index_fields(stress: Stress, method: MethodEntry) -> dict[str, Any]:
    return {
        "cwsi": rounded(stress.cwsi),
        "cwsi_uncertainty": rounded(stress.uncertainty),
        "ig": rounded(conductance_index(stress.cwsi)) if method.has_conductance_index else None,
    }


def _above_watered_fields(
    leaves: LeafTemperature, stress: Stress | None, method: MethodEntry | None, situation: Situation
) -> dict[str, Any]:
    """It needs no upper limit, so it is given even where there is no index."""
    reference = situation.reference_tree_c
    if reference:
        above_k = _leaf_c(leaves, WITHOUT_BASELINE) - reference.value
        sd_k = math.hypot(leaves.pixels_sd_k, reference.sd)
    elif stress and method and method.zero_is_watered(situation.site):
        above_k = stress.cwsi * (stress.upper_limit_c - stress.lower_limit_c)
        sd_k = stress.above_lower_sd_k
    else:
        return {}
    return {"above_watered_k": rounded(above_k, 2), "above_watered_sd_k": rounded(sd_k, 2)}


def _weather_fields(situation: Situation) -> dict[str, Any]:
    weather = situation.weather
    if not weather:
        return {}
    return {
        "air_temp_c": rounded(weather.air_temp_c),
        "humidity_pct": rounded(weather.humidity_pct),
        "vpd_kpa": rounded(weather.vpd_kpa),
        "wind_m_s": rounded(weather.wind_m_s, 2),
        "irradiance_w_m2": rounded(weather.irradiance_w_m2, 0),
        "weather_age_s": round(weather.age_s),
    }
