"""Moist air. FAO-56 is FAO Irrigation and Drainage Paper 56 (Allen et al. 1998); docs/cwsi.md lists the sources."""

import math
from dataclasses import dataclass
from typing import TypeVar

from leafstation.physics.radiometry import ZERO_C_IN_K
from leafstation.support.arrays import Array

Value = TypeVar("Value", float, Array)
"""One number, or many at once."""

AIR_TEMP_RANGE_C = (-50.0, 60.0)
SPECIFIC_HEAT_J_KG_K = 1013.0
STEFAN_BOLTZMANN_W_M2_K4 = 5.670374e-8
SEA_LEVEL_KPA = 101.3
WET_BULB_STEPS = 8
AIR_CHANGE_K_PER_S = 1 / 3600
"""Assumed: how fast the air strays from its last measurement by day."""


@dataclass(frozen=True)
class Weather:
    """The air at one moment. None means that nothing measures it."""

    air_temp_c: float
    humidity_pct: float
    wind_m_s: float | None = None
    irradiance_w_m2: float | None = None
    lowest_recent_irradiance_w_m2: float | None = None
    recently_wet: bool | None = None
    simulated: bool = False
    plate_temp_c: float | None = None
    """The reference plate, where the weather source reads its thermometer too."""
    age_s: float = 0
    """How long ago the air was measured, where no later measurement closes the gap."""

    @property
    def vapour_kpa(self) -> float:
        return vapour_pressure_kpa(self.air_temp_c, self.humidity_pct)

    @property
    def vpd_kpa(self) -> float:
        return vpd_kpa(self.air_temp_c, self.humidity_pct)


def saturation_vapour_pressure_kpa(celsius: Value) -> Value:
    """The vapour pressure of saturated air, in kPa.

    es = 0.6108·exp(17.27·T / (T + 237.3)), with T in °C (FAO-56, equation 11).
    """
    return 0.6108 * math.e ** (17.27 * celsius / (celsius + 237.3))


def vapour_pressure_kpa(air_c: Value, humidity_pct: Value) -> Value:
    """The air's actual vapour pressure, in kPa.

    ea = es(T)·RH/100, with relative humidity RH in per cent (FAO-56, equation 10).
    """
    return saturation_vapour_pressure_kpa(air_c) * humidity_pct / 100


def vpd_kpa(air_c: Value, humidity_pct: Value) -> Value:
    """The vapour pressure deficit, in kPa.

    D = es(T) - ea = es(T)·(1 - RH/100) (FAO-56, chapter 3).
    """
    return saturation_vapour_pressure_kpa(air_c) * (1 - humidity_pct / 100)


def saturation_slope_kpa_k(celsius: Value) -> Value:
    """The slope of the saturation vapour pressure curve, in kPa/K.

    Δ = 4098·es(T) / (T + 237.3)², with T in °C (FAO-56, equation 13).
    """
    return 4098 * saturation_vapour_pressure_kpa(celsius) / (celsius + 237.3) ** 2


def pressure_at_kpa(elevation_m: float) -> float:
    """The standard air pressure at an elevation, in kPa.

    P = 101.3·((293 - 0.0065·z) / 293)^5.26, with z in metres (FAO-56, equation 7).
    """
    return SEA_LEVEL_KPA * math.pow((293 - 0.0065 * elevation_m) / 293, 5.26)


def psychrometric_constant_kpa_k(pressure_kpa: float) -> float:
    """The psychrometric constant, in kPa/K.

    gamma = 0.000665·P, with P in kPa (FAO-56, equation 8).
    """
    return 0.000665 * pressure_kpa


def wet_bulb_c(air_c: float, humidity_pct: float, pressure_kpa: float) -> float:
    """The coldest that evaporation can make a wet surface, in °C.

    It solves the psychrometer equation ea = es(Tw) - gamma·(T - Tw) for Tw by Newton's method (FAO-56, equation 15).
    """
    gamma = psychrometric_constant_kpa_k(pressure_kpa)
    vapour_kpa = vapour_pressure_kpa(air_c, humidity_pct)
    wet_c = air_c
    for _ in range(WET_BULB_STEPS):
        excess_kpa = saturation_vapour_pressure_kpa(wet_c) - gamma * (air_c - wet_c) - vapour_kpa
        wet_c -= excess_kpa / (saturation_slope_kpa_k(wet_c) + gamma)
    return wet_c


def heat_capacity_j_m3_k(air_c: Value, humidity_pct: Value, pressure_kpa: float) -> Value:
    """The air's density times its specific heat, in J/m³/K.

    The density is 3.486·P / Tv in kg/m³, with the virtual temperature Tv = T / (1 - 0.378·ea/P) in kelvin
    (FAO-56, annex 3).
    """
    virtual_k = (air_c + ZERO_C_IN_K) / (1 - 0.378 * vapour_pressure_kpa(air_c, humidity_pct) / pressure_kpa)
    return 3.486 * pressure_kpa / virtual_k * SPECIFIC_HEAT_J_KG_K


def sky_emissivity(air_c: Value, humidity_pct: Value) -> Value:
    """The emissivity of a clear sky over all wavelengths, from 0 to 1.

    ε = 1.24·(e/T)^(1/7), with e in hPa and T in kelvin (Brutsaert 1975).
    """
    return 1.24 * (10 * vapour_pressure_kpa(air_c, humidity_pct) / (air_c + ZERO_C_IN_K)) ** (1 / 7)


def isothermal_net_radiation_w_m2(air_c: Value, humidity_pct: Value, irradiance_w_m2: Value, albedo: float) -> Value:
    """What a level, black surface at air temperature gains under a clear sky, in W/m².

    Rn = (1 - albedo)·Rs - (1 - ε)·sigma·T⁴, with sunshine Rs in W/m², T in kelvin and the sky's ε by Brutsaert 1975.
    """
    emitted = STEFAN_BOLTZMANN_W_M2_K4 * (air_c + ZERO_C_IN_K) ** 4
    return (1 - albedo) * irradiance_w_m2 - (1 - sky_emissivity(air_c, humidity_pct)) * emitted
