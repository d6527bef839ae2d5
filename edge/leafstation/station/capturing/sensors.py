"""The station's cameras, plate thermometer and weather source. One that fails leaves a gap and a problem."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone
from typing import NamedTuple

from leafstation.cameras.sample import CameraSample
from leafstation.cameras.worker import CameraWorker
from leafstation.equipment.factory import cameras_class, open_weather
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.records.reasons import Reason
from leafstation.settings.config import StationConfig
from leafstation.station.problems import Problems, RetryingPart
from leafstation.station.schedule import StopFlag
from leafstation.weather.sensor import read_plate_c
from leafstation.weather.source import LiveWeather, LoggerClockError, WeatherSource

LOGGER_CLOCK_PART = str(Reason.LOGGER_CLOCK.part)
RAIN_FILE = "recent_rain.json"


class WeatherResult(NamedTuple):
    weather: Weather | None = None
    logger_clock_is_wrong: bool = False
    """Whether that is why there is no weather."""


class Sensors:
    def __init__(self, config: StationConfig, problems: Problems, stop: StopFlag, cameras: CameraWorker) -> None:
        self._config = config
        self._stop = stop
        self._problems = problems
        self._cameras_class = cameras_class(config.camera)
        self.cameras = cameras
        self.last_weather: Weather | None = None
        self.weather_source = RetryingPart("weather", self._open_weather, problems)

    def close(self) -> None:
        if self.weather_source.opened:
            self._save_rain()
            self.weather_source.opened.close()

    def is_day(self) -> bool:
        return self._cameras_class.is_day(self._config, datetime.now(timezone.utc))

    def switch_off(self) -> None:
        """Switch the cameras off for the night. The other sensors are still read, so that health knows of them."""
        self.cameras.switch_off()
        self._problems.report("camera", None)
        self._plate_c()
        self.weather_at(datetime.now(timezone.utc))

    def capture(self, keep_waiting: Callable[[], bool], time_is_trusted: bool) -> Capture:
        """Without frames if the cameras failed, or if the wait was given up."""
        capture = self._problems.attempt("camera", lambda: self.cameras.capture(keep_waiting))
        if capture is None:
            capture = Capture(None, None, datetime.now(timezone.utc), simulated=self._cameras_class.is_simulated)
        capture = replace(capture, time_is_trusted=time_is_trusted)
        return self._with_logger_zone(capture) if capture.source else self._with_plate_temperature(capture)

    def capture_on_request(self) -> Capture | None:
        """For another thread than the main loop's. None if the station is stopping. Raises CameraError."""
        capture = self.cameras.capture(lambda: not self._stop.requested)
        return capture and self._with_plate_temperature(capture)

    def sample_on_request(self) -> CameraSample:
        """A photo and raw thermal frames, for another thread than the main loop's."""
        return self.cameras.sample(lambda: not self._stop.requested)

    def weather_at(self, time: datetime | None) -> WeatherResult:
        source = self.weather_source.get()
        if source is None:
            return WeatherResult()
        weather = None
        wrong_clock = None
        try:
            weather = source.at(time)
            self._problems.report("weather", None)
        except LoggerClockError as error:
            wrong_clock = str(error)
        except Exception as error:
            self._problems.report_error("weather", error)
        self._problems.report(LOGGER_CLOCK_PART, wrong_clock)
        self._problems.report("weather data", source.notice)
        self._save_rain()
        self.last_weather = weather
        return WeatherResult(weather, logger_clock_is_wrong=wrong_clock is not None)

    def _open_weather(self) -> WeatherSource:
        source = open_weather(self._config)
        if isinstance(source, LiveWeather):
            source.history.restore_rain(self._config.station.data_dir / RAIN_FILE)
        return source

    def _save_rain(self) -> None:
        if isinstance(self.weather_source.opened, LiveWeather):
            with suppress(OSError):  # The store reports a failing disk.
                self.weather_source.opened.history.save_rain(self._config.station.data_dir / RAIN_FILE)

    def _with_plate_temperature(self, capture: Capture) -> Capture:
        if self._config.plate and self._config.plate.sensor and not capture.source:
            return replace(capture, plate_temp_c=self._plate_c())
        return capture

    def _plate_c(self) -> float | None:
        sensor = self._config.plate.sensor if self._config.plate else None
        return self._problems.attempt("plate", lambda: read_plate_c(sensor)) if sensor else None

    def _with_logger_zone(self, capture: Capture) -> Capture:
        """A replayed picture's time may have no zone. A logger file that names its own names the camera's too."""
        if self._config.weather.source != "file" or not capture.time:
            return capture
        from leafstation.weather.logger.file import LoggerFile

        logger = self.weather_source.get()
        time = capture.time
        if isinstance(logger, LoggerFile):
            time = self._problems.attempt("time zone", lambda: logger.with_zone(time)) or time
        return replace(capture, time=time)
