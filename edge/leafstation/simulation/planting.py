"""What is true of a simulated orchard, as plain values, so that the camera worker can draw it without the settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leafstation.simulation.climate import InstrumentErrors, SimulatedSun
from leafstation.support.arrays import Array

EDDIES = (-1, 0, 1)


class Limits(NamedTuple):
    """How far above the air the leaves are at a stress of 0 and of 1, and a dry leaf beside them."""

    lower_k: float
    upper_k: float
    dry_k: float


@dataclass(frozen=True)
class DayOfLimits:
    solar_hours: Sequence[float]
    table_k: Array
    """By solar hour, then by each of EDDIES, then as in Limits."""

    def at(self, solar_hour: float, eddy: float) -> Limits:
        def between_entries(by_eddy_k: Array) -> float:
            at_this_hour_k = [np.interp(solar_hour, self.solar_hours, by_hour_k) for by_hour_k in by_eddy_k]
            return float(np.interp(eddy, EDDIES, at_this_hour_k))

        return Limits(*map(between_entries, self.table_k.T))


@dataclass(frozen=True, kw_only=True)
class Planting:
    seed: int
    sun: SimulatedSun
    cwsi: float
    row_cwsi: Sequence[float]
    """From left to right, if there is a row of trees in place of one."""
    outlines: Mapping[str, Array]
    """Of the regions, by name."""
    reference_trees: Sequence[str]
    limits: DayOfLimits
    limits_are_of_sunlit_leaves: bool
    has_plate: bool
    window_transmission: float
    frames_per_capture: int
    error_sds: InstrumentErrors
