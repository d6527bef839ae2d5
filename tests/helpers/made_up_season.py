"""Short, seeded seasons of known truth, as pictures and weather for the real chain.

Nothing here uses the station's own physics or its stated uncertainties. The camera has an offset that wanders and a
gain error, the tree has good and bad days, and leaves are found by their colour so that no test waits for the model.
"""

import math
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone

import numpy as np

from leafstation.physics.air import Weather
from leafstation.records.frames import Capture, Photo, ThermalFrame
from leafstation.settings.config import Settings
from leafstation.settings.site import Site
from leafstation.support.documents import validate
from leafstation.verdicts.chain import Chain, last_summaries
from leafstation.verdicts.record import RecordInMemory

FIRST_DAY = date(2026, 7, 1)
HOURS = (6.5, 9, 11.3, 11.9, 12.5, 14, 17.5)
ALMOND = (3.419, -1.207)
LEMON = (4.0, -0.85)
# Rows and columns of the photo. The thermal frame shows the same view at half the size.
TREE = np.s_[0:80, 0:76]
NEIGHBOUR = np.s_[0:80, 84:160]
PLATE = np.s_[92:116, 16:44]
WET = np.s_[92:116, 68:96]
DRY = np.s_[92:116, 116:144]


def outline(area):
    rows, columns = area
    right, bottom = columns.stop - 1, rows.stop - 1
    return [[columns.start, rows.start], [right, rows.start], [right, bottom], [columns.start, bottom]]


def day_text(number):
    return (FIRST_DAY + timedelta(number)).isoformat()


def site_with(crop="almond", plate=True, reference=False, vouched_days=0, **tables):
    crop = crop if isinstance(crop, dict) else {"name": crop}
    if vouched_days:
        crop = {**crop, "well_watered": [[day_text(0), day_text(vouched_days - 1)]]}
    tables = {
        "station": {"id": "made-up", "latitude": 38, "longitude": 0, "timezone": "UTC"},
        "crop": crop,
        "thermal": {"emissivity": 1},
        "regions": [
            {"name": "tree", "polygon": outline(TREE)},
            {"name": "neighbour", "polygon": outline(NEIGHBOUR), "well_watered": reference},
        ],
        "plate": {"polygon": outline(PLATE), "emissivity": 1} if plate else None,
        **tables,
    }
    return Site(validate(Settings, tables, None), "same-view")


class ByColour:
    name = "by-colour"
    threshold = 0.5

    def leaf_probability(self, pixels):
        return np.where(pixels[..., 1] > 1.3 * pixels[..., 2], 0.99, 0.01).astype(np.float32)


@dataclass
class Moment:
    """What is true and what the sensors say. A fault changes it before the picture is made."""

    day: int
    hour: float
    sun: float
    """1 at a clear noon."""
    true_air_c: float
    air_c: float
    humidity_pct: float
    irradiance_w_m2: float | None
    plate_c: float
    thermometer_c: float | None
    wet_c: float
    dry_c: float
    stress: float
    neighbour_stress: float = 0
    leaf_share: float = 1
    plate_is_covered: bool = False
    camera_jump_k: float = 0
    wind_m_s: float = 2


def saturation_kpa(celsius):
    return 0.6112 * math.exp(17.62 * celsius / (243.12 + celsius))


def sunshine(hour):
    return max(0.0, math.cos(math.pi * (hour - 12.07) / 14.4)) ** 1.3


@dataclass
class MadeUpSeason:
    stress: list[float]
    """The tree's true index, day by day."""
    line: tuple[float, float] = ALMOND
    seed: int = 0
    cloudy_days: tuple[int, ...] = ()
    hours: tuple[float, ...] = HOURS
    fault: object = None
    fault_days: range = range(0)
    readings: list = field(default_factory=list)

    def captures(self):
        rng = np.random.default_rng(self.seed)
        offset_k = rng.choice((-1, 1)) * rng.uniform(2, 3)
        gain = 1 + rng.uniform(-0.04, 0.04)
        texture = rng.uniform(0.5, 1.2, (120, 160, 1))
        for day, stress in enumerate(self.stress):
            hottest_c = 34 + 4 * math.sin(2.3 * day + self.seed) + rng.normal(0, 0.7)
            dew_point_c = rng.uniform(10, 13)
            todays_k = rng.normal(0, 0.2)
            offset_k += rng.normal(0, 0.07)
            for hour in self.hours:
                now = self._moment(rng, day, hour, hottest_c, dew_point_c, stress)
                deficit_kpa = saturation_kpa(now.true_air_c) - saturation_kpa(dew_point_c)
                if day in self.fault_days:
                    self.fault(now)
                photo, celsius = self._scene(now, deficit_kpa, todays_k + rng.normal(0, 0.15), texture)
                seen_c = now.true_air_c + gain * (celsius - now.true_air_c) + offset_k + now.camera_jump_k
                thermal = ThermalFrame((seen_c[::2, ::2] + rng.normal(0, 0.05, (60, 80))).astype(np.float32))
                time = datetime.fromisoformat(day_text(day)).replace(tzinfo=timezone.utc) + timedelta(hours=hour)
                weather = Weather(
                    now.air_c, now.humidity_pct, now.wind_m_s, now.irradiance_w_m2, plate_temp_c=now.thermometer_c
                )
                yield Capture(Photo.of(photo), thermal, time), weather

    def outcomes(self, chain):
        for capture, weather in self.captures():
            outcome = chain.take(capture, weather)[1]
            self.readings += [reading for reading in outcome.readings if reading.region == "tree"]
            yield outcome
        yield chain.end_series()

    def days(self, site, irrigations=(), events=()):
        """The tree's final summaries."""
        chain = Chain(site, ByColour(), record=RecordInMemory(events, irrigations))
        return [day for day in last_summaries(self.outcomes(chain)) if day.region == "tree"]

    def _moment(self, rng, day, hour, hottest_c, dew_point_c, stress):
        sun = sunshine(hour) * (0.3 if day in self.cloudy_days else 1)
        air_c = hottest_c - 8 + 8 * math.cos(math.pi * (hour - 15) / 10)
        plate_c = air_c + 1.2 * sun + rng.normal(0, 0.15)
        deficit_kpa = saturation_kpa(air_c) - saturation_kpa(dew_point_c)
        return Moment(
            day,
            hour,
            sun,
            true_air_c=air_c,
            air_c=round(air_c + rng.normal(0, 0.1), 1),
            humidity_pct=round(100 * saturation_kpa(dew_point_c) / saturation_kpa(air_c) + rng.normal(0, 0.5)),
            irradiance_w_m2=950 * sun,
            plate_c=plate_c,
            thermometer_c=round(plate_c, 2),
            wet_c=air_c - 2.4 * deficit_kpa,
            dry_c=air_c + 5 * sun,
            stress=stress,
        )

    def _scene(self, now, deficit_kpa, wobble_k, texture):
        intercept_k, slope = self.line
        daylight = min(1, now.sun / 0.7)
        lower_k = daylight * (intercept_k + slope * deficit_kpa) + wobble_k
        gradient_kpa = saturation_kpa(now.true_air_c + intercept_k) - saturation_kpa(now.true_air_c)
        span_k = -slope * daylight * (deficit_kpa + gradient_kpa)
        photo = texture * (90, 130, 170)
        celsius = np.full((120, 160), now.true_air_c + 12 * now.sun + 1)

        def paint_leaves(area, stress):
            photo[area] = texture[area] * (50, 140, 70)
            celsius[area] = now.true_air_c + lower_k + stress * span_k

        paint_leaves(np.s_[0 : round(80 * now.leaf_share), TREE[1]], now.stress)
        paint_leaves(NEIGHBOUR, now.neighbour_stress)
        for area, surface_c in ((PLATE, now.plate_c), (WET, now.wet_c), (DRY, now.dry_c)):
            photo[area] = 60
            celsius[area] = surface_c
        if now.plate_is_covered:
            paint_leaves(PLATE, now.stress)
        return photo.astype(np.uint8), celsius


def tally(season, days, first=0):
    """How many plainly watered or plainly stressed days got the right alert, none, and the wrong one."""
    counts = {"right": 0, "silent": 0, "wrong": 0}
    for stress, day in list(zip(season.stress, days, strict=True))[first:]:
        if stress <= 0.2 or stress >= 0.8:
            counts["silent" if day.alert is None else "right" if day.alert == (stress >= 0.8) else "wrong"] += 1
    return counts
