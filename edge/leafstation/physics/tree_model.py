"""One energy balance for everything in view: the leaves, a reference tree, the plate, a dry leaf and a wet one."""

from typing import NamedTuple

import numpy as np

from leafstation.physics import air
from leafstation.physics.estimation import Belief
from leafstation.physics.radiometry import ZERO_C_IN_K
from leafstation.support.arrays import Array

FULL_SUN_W_M2 = 850
USUAL_WIND_M_S = 2.0
HEAT_CONDUCTANCE_M_S = 0.05
"""Of a crown's sunlit leaves in the usual wind. It puts closed ones 4 to 5 K above the air, as published lines do."""
ABSORBED_SHARE = 0.41
"""Of the sunshine on level ground. A leaf tilted at random presents half its area, and reflects some of that."""
SKY_SHARE = 0.5
"""Of what such a leaf sees."""
HALF_OPEN_W_M2 = 120
"""Stomata are half open in this much sunshine."""
FULLY_OPEN_BELOW_KPA = 0.6
HUMIDITY_RANGE_PCT = (1, 100)


class Unknowns(NamedTuple):
    """Each is 0 where nothing is unusual. Those without a unit are natural logarithms of factors, unless they say."""

    stress: Array
    """The index: 0 for a well-watered tree, and 1 for a closed one."""
    conductance: Array
    """The logarithm of a watered tree's stomatal conductance at 1 kPa, in m/s."""
    closing: Array
    """The power of the VPD by which that conductance falls."""
    coupling: Array
    """How freely the crown gives its heat to the air."""
    wind: Array
    sunshine: Array
    humidity: Array
    air_k: Array
    """What the air sensor reads too high."""
    shield_k: Array
    """What full sun adds to that."""
    camera_k: Array
    """What the camera reads too high without a correction."""
    correction_k: Array
    """What it reads above the plate's thermometer after the plate's correction."""
    thermometer_k: Array
    """What the plate's thermometer reads too high."""
    dawn_k: Array
    """How much warmer the leaves look at dawn than their balance says."""
    plate_k: Array
    """How far the plate is above the air in full sun and the usual wind."""
    own_level: Array
    """What this tree reads on the reference tree's scale when both are well watered."""
    reference_stress: Array
    dry: Array
    """How much more sunshine the dry leaf absorbs than the crown."""
    wet: Array
    """How much more freely the wet surface evaporates than one wet face."""


class TreeModel(NamedTuple):
    """What is known of one tree and its station's instruments."""

    belief: Belief
    """Of the lasting part of the `Unknowns`."""
    pressure_kpa: float
    camera_sd_k: float
    """How good the camera is without a plate."""
    scatter: float = 1
    """How much more its watered days have scattered than the model assumes."""
    untaught_sd_k: float = 0
    """A further doubt about the lower limit, which fades as well-watered trees are seen."""


class Conditions(NamedTuple):
    """The weather as it was measured or assumed."""

    air_c: Array
    humidity_pct: Array
    wind_m_s: Array
    sunshine_w_m2: Array
    is_dawn: Array
    by_plate: Array
    """Whether the plate has corrected the camera's temperatures."""


class Temperatures(NamedTuple):
    """What the station's instruments read, in °C."""

    leaf: Array
    reference: Array
    plate: Array
    dry: Array
    wet: Array
    correction: Array
    """What the plate added to the camera's temperatures, in kelvin."""


def limits_and_temperatures(
    unknown: Unknowns, measured: Conditions, pressure_kpa: float
) -> tuple[Array, Array, Temperatures]:
    """How a watered and a closed crown would look, and what each instrument should read.

    A surface is (Rn/C - v·D) / (h + r + Δ·v) above the air (Jones 1999). Rn is the radiation that it gains, C the
    air's heat capacity, D the VPD and Δ the slope of saturation. The conductances h and r carry heat and radiation, and
    v is the one for vapour over the psychrometric constant. A watered tree's stomata conduct g·D^-m·Rs / (Rs + 120).
    """
    sunshine_w_m2 = measured.sunshine_w_m2 * np.exp(unknown.sunshine)
    sun = sunshine_w_m2 / FULL_SUN_W_M2
    breeze = np.sqrt(measured.wind_m_s / USUAL_WIND_M_S * np.exp(unknown.wind))
    air_c = measured.air_c - unknown.air_k - unknown.shield_k * sun
    vapour_kpa = air.vapour_pressure_kpa(measured.air_c, measured.humidity_pct) * np.exp(unknown.humidity)
    saturation_kpa = air.saturation_vapour_pressure_kpa(air_c)
    humidity_pct = np.clip(100 * vapour_kpa / saturation_kpa, *HUMIDITY_RANGE_PCT)
    deficit_kpa = saturation_kpa * (1 - humidity_pct / 100)

    heat_capacity = air.heat_capacity_j_m3_k(air_c, humidity_pct, pressure_kpa)
    kelvin = air_c + ZERO_C_IN_K
    emitted_w_m2 = air.STEFAN_BOLTZMANN_W_M2_K4 * kelvin**4
    lost_w_m2 = SKY_SHARE * (1 - air.sky_emissivity(air_c, humidity_pct)) * emitted_w_m2
    heat_m_s = HEAT_CONDUCTANCE_M_S * breeze * np.exp(unknown.coupling)
    cooling_m_s = heat_m_s + 4 * emitted_w_m2 / kelvin / heat_capacity
    slope_kpa_k = air.saturation_slope_kpa_k(air_c)
    psychrometer_kpa_k = air.psychrometric_constant_kpa_k(pressure_kpa)
    camera_k = np.where(measured.by_plate, unknown.thermometer_k + unknown.correction_k, unknown.camera_k)

    def seen_c(vapour_m_s: Array | float, absorbed_share: Array | float = ABSORBED_SHARE) -> Array:
        heating = (absorbed_share * sunshine_w_m2 - lost_w_m2) / heat_capacity
        evaporating = vapour_m_s / psychrometer_kpa_k
        above_air_k = (heating - evaporating * deficit_kpa) / (cooling_m_s + slope_kpa_k * evaporating)
        return np.asarray(air_c + above_air_k + camera_k)

    stomata_m_s = np.exp(unknown.conductance) * np.maximum(deficit_kpa, FULLY_OPEN_BELOW_KPA) ** -unknown.closing
    stomata_m_s *= sunshine_w_m2 / (sunshine_w_m2 + HALF_OPEN_W_M2)
    watered_c = seen_c(stomata_m_s * heat_m_s / (stomata_m_s + heat_m_s))
    closed_c = seen_c(0)
    span_k = closed_c - watered_c
    expected = Temperatures(
        leaf=watered_c + (unknown.own_level + unknown.stress) * span_k + measured.is_dawn * unknown.dawn_k,
        reference=watered_c + unknown.reference_stress * span_k,
        plate=air_c + unknown.plate_k * sun / breeze + unknown.thermometer_k,
        dry=seen_c(0, ABSORBED_SHARE * np.exp(unknown.dry)),
        wet=seen_c(heat_m_s * np.exp(unknown.wet)),
        correction=np.broadcast_to(unknown.thermometer_k - unknown.camera_k, span_k.shape),
    )
    return watered_c, closed_c, expected
