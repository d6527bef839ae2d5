"""The table of methods: each a way from a leaf temperature to the stress index."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from leafstation.measuring.situation import LeafTemperature, Situation
from leafstation.physics import stress
from leafstation.physics.air import AIR_CHANGE_K_PER_S, pressure_at_kpa
from leafstation.physics.crops import BASELINES
from leafstation.physics.idso import TYPICAL_INTERCEPT_K, Baseline
from leafstation.physics.stress import Atmosphere, Estimate, Stress
from leafstation.records.reasons import Reason
from leafstation.settings.site import Site

# What an energy balance assumes where nothing is measured or configured. docs/cwsi.md lists these.
ASSUMED_WIND_M_S = Estimate(2, 1)
ASSUMED_IRRADIANCE_W_M2 = Estimate(800, 150)
ASSUMED_HEIGHT_M = Estimate(3, 1)
ASSUMED_LEAF_SIZE_M = Estimate(0.05, 0.025)
ASSUMED_UNSTRESSED_RESISTANCE_S_M = Estimate(70, 40)
MEASURED_SHARE_SD = 0.1
LEARNED = "learned"
"""How the source of a baseline begins if the station learned it."""
WEATHER_FAULTS = frozenset({Reason.AIR_FROZEN, Reason.LOGGER_CLOCK, Reason.WIND_SENSOR_STUCK})
TEMPERATURE_FAULTS = frozenset(
    {
        Reason.AIR_HEATED,
        Reason.AIR_DISAGREES_WITH_PLATE,
        Reason.PLATE_COVERED,
        Reason.PLATE_HOT,
        Reason.PLATE_THERMOMETER_SLIPPED,
        Reason.CAMERA_JUMPED,
    }
)


@dataclass(frozen=True, kw_only=True)
class MethodEntry:
    index: Callable[[float, LeafTemperature, Situation, Baseline | None], Stress | Reason] | None
    """From the temperature of the leaves that the method goes by, the index or why there is none.

    None for the energy balance, which works from the whole reading.
    """
    zero_is_watered: Callable[[Site], bool]
    """Whether a well-watered tree reads 0. If so, its distance from 0 is how much warmer the tree is."""
    baseline: Callable[[Site, str], Baseline | None] = lambda site, region: None
    """The baseline that it uses for a region, whose leaves, hours and range of VPD then apply."""
    needs_weather: bool = True
    spoilt_by: frozenset[Reason] = WEATHER_FAULTS | TEMPERATURE_FAULTS
    """The suspect inputs that it cannot do without."""
    min_span_k: float = 2
    """Limits that lie closer than this give no index."""
    has_conductance_index: bool = False


def _known_or(value: float | None, assumed: Estimate) -> Estimate:
    return assumed if value is None else Estimate(value, MEASURED_SHARE_SD * value)


def _atmosphere(situation: Situation) -> Atmosphere:
    weather = situation.weather
    assert weather
    settings = situation.site.settings
    return Atmosphere(
        Estimate(weather.air_temp_c, settings.weather.air_temp_uncertainty_k + AIR_CHANGE_K_PER_S * weather.age_s),
        Estimate(weather.humidity_pct, settings.weather.humidity_uncertainty_pct),
        _known_or(weather.wind_m_s, ASSUMED_WIND_M_S),
        _known_or(weather.irradiance_w_m2, _known_or(situation.sun.clear_sky_w_m2, ASSUMED_IRRADIANCE_W_M2)),
        pressure_at_kpa(settings.station.elevation_m),
    )


def _true_temperature(leaf_c: float, leaves: LeafTemperature) -> Estimate:
    return Estimate(leaf_c, math.hypot(leaves.pixels_sd_k, leaves.camera_sd_k))


def _by_surfaces(leaf_c: float, leaves: LeafTemperature, situation: Situation, _: Baseline | None) -> Stress | Reason:
    surfaces = situation.surfaces
    if not surfaces.wet_c or not surfaces.dry_c:
        return Reason.NO_REFERENCE
    return stress.by_references(Estimate(leaf_c, leaves.pixels_sd_k), surfaces.wet_c, surfaces.dry_c)


def _by_reference_tree(
    leaf_c: float, leaves: LeafTemperature, situation: Situation, _: Baseline | None
) -> Stress | Reason:
    line = situation.site.baseline_for(situation.site.reference_trees[0])
    if not situation.reference_tree_c:
        return Reason.NO_REFERENCE
    if not line:
        return Reason.LEARNING_BASELINE
    if line.camera == "bare":
        line = line.raised_by(TYPICAL_INTERCEPT_K - line.mean_intercept_k)
    air = _atmosphere(situation)
    conditions = air.air_c.value, air.humidity_pct.value, situation.sun.hour
    lower_k, upper_k = line.limits_k(*conditions)
    span_k = Estimate(upper_k - lower_k, line.limit_sds_k(*conditions)[1])
    return stress.by_reference_tree(Estimate(leaf_c, leaves.pixels_sd_k), situation.reference_tree_c, span_k)


def _by_baseline(
    leaf_c: float, leaves: LeafTemperature, situation: Situation, baseline: Baseline | None
) -> Stress | Reason:
    if not baseline:
        return Reason.LEARNING_BASELINE
    baseline = baseline.in_month(situation.sun.northern_month)
    if baseline.camera == "corrected":
        if leaves.by_plate and baseline.source.startswith(LEARNED):
            # It was learned through this very plate, whose constant errors cancel. The rest is in its scatter.
            leaves = replace(leaves, camera_sd_k=0)
        return stress.by_idso(_true_temperature(leaf_c, leaves), _atmosphere(situation), baseline, situation.sun.hour)
    # The line holds for what the camera reads uncorrected, and its intercept holds the camera's offset.
    # Moving line and leaves alike to a typical intercept keeps that offset out of the upper limit.
    to_typical_k = TYPICAL_INTERCEPT_K - baseline.mean_intercept_k
    shift_k = to_typical_k - leaves.correction_k
    moved_leaf = Estimate(leaf_c + shift_k, math.hypot(leaves.pixels_sd_k, baseline.camera_drift_k))
    moved = stress.by_idso(moved_leaf, _atmosphere(situation), baseline.raised_by(to_typical_k), situation.sun.hour)
    return replace(moved, lower_limit_c=moved.lower_limit_c - shift_k, upper_limit_c=moved.upper_limit_c - shift_k)


def _by_jackson(leaf_c: float, leaves: LeafTemperature, situation: Situation, _: Baseline | None) -> Stress:
    crop = situation.site.settings.crop
    height_m = _known_or(crop.height_m, ASSUMED_HEIGHT_M)
    resistance_s_m = _known_or(crop.unstressed_resistance_s_m, ASSUMED_UNSTRESSED_RESISTANCE_S_M)
    return stress.by_jackson(_true_temperature(leaf_c, leaves), _atmosphere(situation), height_m, resistance_s_m)


def _resistance_is_known(site: Site) -> bool:
    return site.settings.crop.unstressed_resistance_s_m is not None


def _by_jones(leaf_c: float, leaves: LeafTemperature, situation: Situation, _: Baseline | None) -> Stress:
    crop = situation.site.settings.crop
    size_m = _known_or(crop.leaf_size_m, ASSUMED_LEAF_SIZE_M)
    return stress.by_jones(_true_temperature(leaf_c, leaves), _atmosphere(situation), size_m, crop.wet_faces)


FLAT_LINE_SPAN_K = 0.5
"""A line's limits may lie this close, as they do for citrus. The uncertainty then says what the index is worth."""
_IDSO = MethodEntry(
    index=_by_baseline, zero_is_watered=lambda site: True, baseline=Site.baseline_for, min_span_k=FLAT_LINE_SPAN_K
)
METHODS: dict[str, MethodEntry] = {
    "energy-balance": MethodEntry(
        index=None, zero_is_watered=lambda site: True, spoilt_by=frozenset(), min_span_k=FLAT_LINE_SPAN_K
    ),
    "references": MethodEntry(
        index=_by_surfaces,
        zero_is_watered=lambda site: False,
        needs_weather=False,
        spoilt_by=frozenset({Reason.WET_REFERENCE_DRY, Reason.REFERENCES_FAULT, Reason.DRY_LEAF_CHANGED}),
        has_conductance_index=True,
    ),
    "reference-tree": MethodEntry(
        index=_by_reference_tree,
        zero_is_watered=lambda site: True,
        spoilt_by=WEATHER_FAULTS | {Reason.REFERENCE_TREE_DRY},
        min_span_k=FLAT_LINE_SPAN_K,
    ),
    "idso-local": _IDSO,
    "idso": _IDSO,
    "jackson": MethodEntry(index=_by_jackson, zero_is_watered=_resistance_is_known),
    "jones": MethodEntry(index=_by_jones, zero_is_watered=lambda site: False, has_conductance_index=True),
}


def method_entry(site: Site, region: str) -> MethodEntry | None:
    """None if the site has no method. A method that is missing from the table is an error, never another method."""
    name = site.method_for(region)
    return METHODS[name] if name else None


@lru_cache(maxsize=256)
def baseline_label(baseline: Baseline) -> str:
    """A short name that changes when the baseline does, so that values from two baselines are never compared."""
    if baseline in BASELINES.values():
        return "published"
    if baseline.source.startswith((LEARNED, "file-")):
        return baseline.source
    return f"file-{zlib.crc32(repr(baseline.lines).encode()):08x}"


def model_label(site: Site, watered_days: int) -> str | None:
    """The same for what the energy balance knows of a well-watered tree."""
    if watered_days or site.reference_trees:
        return LEARNED
    return baseline_label(site.baseline) if site.baseline else None
