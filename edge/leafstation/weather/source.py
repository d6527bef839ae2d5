"""What every source of weather offers."""

from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from leafstation.physics.air import Weather
from leafstation.support.errors import InputError

if TYPE_CHECKING:
    from leafstation.weather.history import History


class LoggerClockError(InputError):
    """A logger keeps another clock than the station's, so none of its rows can be matched to a capture."""


class WeatherSource(Protocol):
    @property
    def notice(self) -> str | None:
        """Something worth telling that does not stop the weather, such as a count of damaged rows."""
        return None

    def at(self, time: datetime | None) -> Weather | None:
        """None if it is missing or stale. Raises InputError if the source is broken."""
        return None

    def close(self) -> None:
        """Most sources hold nothing open."""
        return None


class NoWeather(WeatherSource):
    pass


class LiveWeather(WeatherSource):
    """A source that knows only what it has heard while it was open."""

    history: "History"
