"""The settings, and what each may hold. docs/configuration.md explains them."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field, model_validator

from leafstation.physics.crops import BASELINES
from leafstation.settings.alerts import Alerts
from leafstation.settings.camera import Camera
from leafstation.settings.fields import AnyCase, Emissivity, Latitude, LocalPath, Longitude, Name, Polygon, Table
from leafstation.settings.mqtt import Mqtt
from leafstation.settings.notify import Targets
from leafstation.settings.power import Power
from leafstation.settings.watered_days import WateredDays
from leafstation.settings.weather import WeatherSettings
from leafstation.support.clock import parse_zone, sign_is_wrong
from leafstation.support.errors import suggest

WHOLE_VIEW = "canopy"
MAX_TREES = 64
DEFAULT_DATA_DIR = Path("data")

AnySettings = TypeVar("AnySettings", bound="Settings")


def _known_crop(name: str) -> str:
    name = name.strip().lower().replace(" ", "-").replace("_", "-")
    if name not in BASELINES:
        raise ValueError(f"unknown crop '{name}'; {suggest(name, BASELINES)}")
    return name


def _known_zone(name: str) -> str:
    parse_zone(name)
    return name


class Place(Table):
    id: Name | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    elevation_m: float = Field(default=0, ge=-450, le=6000)
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    interval_s: float = Field(default=300, gt=0, le=86400)
    data_dir: LocalPath | None = None
    trust_clock: bool = False
    clock_wait_s: float = Field(default=3600, ge=0)

    @property
    def longitude_has_wrong_sign(self) -> bool:
        return self.longitude is not None and self.timezone is not None and sign_is_wrong(self.longitude, self.timezone)


class Station(Place):
    id: Name
    latitude: Latitude
    longitude: Longitude
    data_dir: LocalPath = Field(default=DEFAULT_DATA_DIR, validate_default=True)


class Crop(Table):
    name: Annotated[str, AfterValidator(_known_crop)] | None = None
    method: Annotated[
        Literal["auto", "energy-balance", "references", "reference-tree", "idso", "jackson", "jones"], AnyCase
    ] = "auto"
    baseline: LocalPath | None = None
    height_m: float | None = Field(default=None, ge=0.3, le=40)
    leaf_size_m: float | None = Field(default=None, ge=0.002, le=0.5)
    unstressed_resistance_s_m: float | None = Field(default=None, ge=0, le=1000)
    wet_faces: Literal[1, 2] = 2
    well_watered: WateredDays = []
    """The days on which the grower vouches for every tree."""


class Simulator(Table):
    cwsi: float = Field(default=0.35, ge=-0.5, le=1.5)
    solar_hour: Annotated[float, Field(ge=0, lt=24)] | Literal["clock"] = 12.0
    seed: int = Field(default=0, ge=0)
    plate: bool = True
    imperfect_sensors: bool = False
    row_cwsi: list[Annotated[float, Field(ge=-0.5, le=1.5)]] = Field(default=[], max_length=4)
    """A row of trees in place of one, with the stress of each from left to right."""


class Thermal(Table):
    emissivity: Emissivity | None = None
    reflected_temp_c: float | None = Field(default=None, ge=-80, le=100)
    window_transmission: float = Field(default=1, ge=0.3, le=1)
    uncertainty_k: float = Field(default=2.4, gt=0, le=10)
    """Ten Leptons averaged this far from a black body (Osroosh et al. 2018)."""


class Region(Table):
    name: Name
    polygon: Polygon
    well_watered: bool = False
    """Whether this is a reference tree, kept wet all season."""


def _distinct(regions: list[Region]) -> list[Region]:
    if len({region.name for region in regions}) < len(regions):
        raise ValueError("two have the same name; rename one")
    return regions


Regions = Annotated[list[Region], Field(max_length=MAX_TREES), AfterValidator(_distinct)]


class Plate(Table):
    polygon: Polygon | None = None
    sensor: LocalPath | None = None
    emissivity: Emissivity = 0.95
    uncertainty_k: float = Field(default=0.3, gt=0, le=5)


class References(Table):
    wet: Polygon | None = None
    dry: Polygon
    """A dry leaf: a sunlit surface of a leaf's colour and size that never transpires."""

    @property
    def polygons(self) -> dict[Literal["wet", "dry"], Polygon]:
        return {"wet": self.wet, "dry": self.dry} if self.wet else {"dry": self.dry}


class PageSettings(Table):
    enabled: bool = True
    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)


class Model(Table):
    path: LocalPath | None = None
    provider: Annotated[Literal["cpu", "cuda", "tensorrt"], AnyCase] = "cpu"


class ArchiveSettings(Table):
    budget_mb: float = Field(default=2000, ge=0)


class Settings(Table):
    """All that measuring needs. Every part is optional, since a loose file may come with nothing."""

    station: Place = Field(default_factory=Place)
    crop: Crop = Field(default_factory=Crop)
    camera: Camera | None = None
    simulator: Simulator = Field(default_factory=Simulator)
    thermal: Thermal = Field(default_factory=Thermal)
    model: Model = Field(default_factory=Model)
    regions: Regions = []
    plate: Plate | None = None
    references: References | None = None
    weather: WeatherSettings = Field(default_factory=WeatherSettings)
    alerts: Alerts = Field(default_factory=Alerts)
    archive: ArchiveSettings = Field(default_factory=ArchiveSettings)
    page: PageSettings = Field(default_factory=PageSettings)
    power: Power = Field(default_factory=Power)
    mqtt: Mqtt | None = None
    notify: Targets = []

    @property
    def standing_solar_hour(self) -> float | None:
        """The hour at which the simulator's sun stands still. None if the sun follows the clock."""
        is_simulated = self.camera is not None and self.camera.thermal == "simulated"
        hour = self.simulator.solar_hour
        return hour if is_simulated and hour != "clock" else None

    def with_crop(self: AnySettings, **changes: object) -> AnySettings:
        return self.model_copy(update={"crop": self.crop.model_copy(update=changes)})

    def without_method(self: AnySettings) -> AnySettings:
        """For drawing or fitting what the method needs, since no `Site` can be made while that is missing."""
        return self.with_crop(method="auto")

    @model_validator(mode="after")
    def _parts_agree(self) -> "Settings":
        if self.weather.source == "mqtt" and not self.mqtt:
            raise ValueError("weather.source: 'mqtt' needs a broker; add an [mqtt] table with its url")
        if (self.station.latitude is None) != (self.station.longitude is None):
            raise ValueError("station: give latitude and longitude together")
        return self


class StationConfig(Settings):
    """What a running station needs as well."""

    station: Station
    camera: Camera

    @model_validator(mode="after")
    def _check_weather_not_simulated(self) -> "StationConfig":
        if self.camera.is_hardware and self.weather.source == "simulated":
            raise ValueError("weather.source: real cameras need real weather; choose sensor, mqtt, file or none")
        return self
