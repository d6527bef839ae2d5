"""All that a method may know of one moment, besides the leaves that it is asked about."""

from dataclasses import dataclass, field
from datetime import datetime

from leafstation.measuring.surfaces import Surfaces
from leafstation.physics import sun
from leafstation.physics.air import Weather
from leafstation.physics.stress import Estimate
from leafstation.settings.config import Place
from leafstation.settings.site import Site
from leafstation.support.clock import with_zone, zone_suits


@dataclass(frozen=True)
class Sun:
    """Each is None where the time or the place is unknown."""

    hour: float | None = None
    clear_sky_w_m2: float | None = None
    northern_month: int | None = None

    @classmethod
    def at(cls, time: datetime | None, place: Place) -> "Sun":
        if time is None or place.latitude is None or place.longitude is None:
            return cls()
        moment = with_zone(time, place.timezone)
        if not (time.tzinfo or place.timezone or zone_suits(moment, place.longitude)):
            return cls()
        hour = sun.solar_hour(moment, place.longitude)
        return cls(
            hour,
            sun.clear_sky_w_m2(moment.date(), hour, place.latitude),
            sun.northern_month(moment.date(), place.latitude),
        )


@dataclass(frozen=True)
class LeafTemperature:
    """One region's leaves, in °C, after any correction of the camera."""

    all_c: float
    sunlit_c: float | None
    pixels_sd_k: float
    """The uncertainty that is this region's own."""
    camera_sd_k: float
    """The uncertainty that everything in the frame shares."""
    correction_k: float = 0
    """What was added to the camera's own figure."""
    by_plate: bool = False


@dataclass(frozen=True)
class Situation:
    site: Site
    weather: Weather | None
    sun: Sun
    cloudy: bool | None
    surfaces: Surfaces = field(default_factory=Surfaces)
    reference_tree_c: Estimate | None = None
    """The sunlit leaves of the well-watered trees in view."""
