"""Observations of a well-watered tree, wherever they were read from."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import date

import numpy as np

from leafstation.physics.air import vpd_kpa
from leafstation.physics.idso import MIDDAY_SOLAR_HOURS, Leaves
from leafstation.records.reasons import Reason, Severity
from leafstation.settings.config import Settings
from leafstation.settings.site import OFFSET_FILE, REGIONS_FILE, Drawing
from leafstation.support.arrays import Array
from leafstation.support.documents import load_json
from leafstation.support.errors import InputError
from leafstation_calibration.left_out import Cause, LeftOut

MIN_LESSON_VPD_KPA = 1.0
ABOUT_THE_INDEX = {
    Reason.NO_CROP,
    Reason.NO_REFERENCE,
    Reason.OUTSIDE_SOLAR_WINDOW,
    Reason.LOW_VPD,
    Reason.HIGH_VPD,
    Reason.IMPLAUSIBLE_INDEX,
    Reason.LEARNING_BASELINE,
}
"""These withhold an index, but say nothing against the leaves' temperature or the weather."""
DOUBTS = {
    Reason.PLATE_FAULT,
    Reason.LENS_DIRTY,
    Reason.DOUBTFUL_MASK,
    Reason.ALIGNMENT_UNVERIFIED,
    Reason.UNUSUAL_RADIOMETRY,
    Reason.CLOCK_UNVERIFIED,
}
"""A reading keeps its index with these, but every later reading would rest on a line that was fitted to it."""
NOT_MIDDAY = Cause(
    f"outside {MIDDAY_SOLAR_HOURS[0]:g} to {MIDDAY_SOLAR_HOURS[1]:g} h",
    "check the clock, its time zone and the sign of the longitude",
    is_expected=True,
)
TOO_HUMID = Cause(
    f"with a VPD under {MIN_LESSON_VPD_KPA:g} kPa", "add hot, dry days, or check the air temperature and humidity"
)


@dataclass(frozen=True)
class Period:
    """The days on which the tree was well watered. Both ends are included, and None leaves an end open."""

    first: date | None
    last: date | None


@dataclass(frozen=True)
class Observations:
    """NaN is what was not measured."""

    day: Array
    """Days since 1970."""
    hour: Array
    leaf_c: Array
    air_c: Array
    humidity_pct: Array
    wind_m_s: Array
    irradiance_w_m2: Array
    correction_k: Array
    """What had been added to the leaves' temperature for the camera's offset."""
    is_true: Array
    """Whether that made it a true temperature, as a plate does and an old stored offset does not."""

    def __len__(self) -> int:
        return len(self.day)

    @property
    def vpd_kpa(self) -> Array:
        return vpd_kpa(self.air_c, self.humidity_pct)

    @property
    def above_air_k(self) -> Array:
        return np.asarray(self.leaf_c - self.air_c)

    def where(self, keep: Array) -> "Observations":
        return Observations(*(getattr(self, field.name)[keep] for field in fields(self)))

    def in_true_temperatures(self) -> "Observations":
        return self.where(self.is_true.astype(bool))

    def as_the_camera_read(self) -> "Observations":
        return replace(self, leaf_c=self.leaf_c - self.correction_k)


@dataclass(frozen=True)
class Record:
    observations: Observations
    """Only those of sunny middays, with nothing against them."""
    left_out: LeftOut
    leaves: Leaves
    hours_are_solar: bool
    source: str


def why_unusable(reasons: Iterable[Reason]) -> Reason | None:
    """The gravest reason not to fit a line to a reading, or None if it has none."""
    against = [
        reason
        for reason in reasons
        if reason in DOUBTS or (reason.severity > Severity.CAUTION and reason not in ABOUT_THE_INDEX)
    ]
    return max(against, key=lambda reason: reason.severity, default=None)


def may_have_plate(settings: Settings) -> bool:
    """Readings of release 0.1.0 do not say what corrected them. Without a stored offset, it can only be a plate."""
    folder = settings.station.data_dir
    if settings.plate or not folder or not (folder / OFFSET_FILE).exists():
        return True
    return (folder / REGIONS_FILE).exists() and load_json(Drawing, folder / REGIONS_FILE).plate is not None


def was_plate_corrected(corrected_by: str | None, has_correction: bool, site_has_plate: bool) -> bool:
    """For a reading without `plate_fault`."""
    return corrected_by == "plate" if corrected_by else has_correction and site_has_plate


def require_one_tree(trees: set[str], region: str | None) -> None:
    if region not in trees and (region or len(trees) > 1):
        choices = f"choose from {', '.join(sorted(trees))[:300]}" if trees else "these data name no trees, so omit it"
        raise InputError(f"--region: name the well-watered tree; {choices}")
