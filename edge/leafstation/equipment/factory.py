"""Build a station's cameras and weather source from its config.

Each part is loaded only when it is asked for, since a station needs few of them and memory is short.
"""

from leafstation.cameras.base import Cameras
from leafstation.settings.camera import CAMERAS, Camera
from leafstation.settings.config import StationConfig
from leafstation.support.imports import load
from leafstation.weather.source import NoWeather, WeatherSource


def cameras_class(settings: Camera) -> type[Cameras]:
    if settings.is_hardware:
        from leafstation.cameras.hardware import HardwareCameras

        return HardwareCameras
    return load(CAMERAS[settings.thermal].driver)


def open_weather(config: StationConfig) -> WeatherSource:
    weather = config.weather
    if weather.source == "simulated":
        from leafstation.simulation.configured import SimulatedWeather

        return SimulatedWeather(config)
    if weather.source == "sensor":
        from leafstation.weather.sensor import AirSensor

        return AirSensor(weather.sensor, weather.max_age_s)
    if weather.source == "mqtt" and config.mqtt:
        from leafstation.weather.broker_topics import BrokerTopics

        return BrokerTopics(config.mqtt, weather)
    if weather.source == "file" and weather.path:
        from leafstation.weather.logger.file import LoggerFile

        return LoggerFile(weather.path, weather, config.station.timezone, on_station=True)
    return NoWeather()
