"""Whether a station is there, and what its clock shows."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Literal

from leafstation.fleet.stations import StationMessages
from leafstation.physics.sun import solar_time
from leafstation.publishing import topics
from leafstation.report.language import Language
from leafstation.report.local_time import DEGREES_PER_HOUR, local_zone
from leafstation.report.rows import MISDATED_BEYOND
from leafstation.settings.config import Place
from leafstation.support.clock import parse_zone

SILENT_AFTER = timedelta(hours=3)
"""A broker that crashed never sends a station's last will, so `online` alone cannot be believed for ever."""
WAKE_MISSED_AFTER = timedelta(minutes=30)
LONGEST_SLEEP = timedelta(hours=30)

Presence = Literal["online", "asleep", "offline", "silent", "missed_wake", "never_heard"]


@dataclass(frozen=True)
class Standing:
    presence: Presence
    now: datetime
    """In the station's zone, as are the other times."""
    last_heard: datetime | None
    wakes_at: datetime | None
    """Only of a station that is asleep, or has missed that wake."""
    longitude: float | None

    @property
    def is_lost(self) -> bool:
        return self.presence not in ("online", "asleep")

    def words(self, language: Language) -> str:
        when = language.moment(self.wakes_at) if self.wakes_at else None
        match self.presence:
            case "online":
                return ""
            case "asleep":
                return language.say("Asleep until {when}", when=when) if when else language.say("Asleep")
            case "offline":
                return language.say("Offline")
            case "silent":
                return language.say("Silent")
            case "missed_wake":
                return language.say("Missed its wake of {when}", when=when)
            case "never_heard":
                return language.say("Never heard: check its name")

    def last_heard_words(self, language: Language) -> str:
        if self.last_heard is None:
            return language.say("time unknown")
        age = max(self.now.astimezone(timezone.utc) - self.last_heard, timedelta())
        if age < timedelta(hours=2):
            return language.say("{count} min ago", count=age // timedelta(minutes=1))
        if age < timedelta(days=2):
            return language.say("{count} h ago", count=age // timedelta(hours=1))
        return language.say("{count} days ago", count=age.days)


def standing_of(station: StationMessages, now: datetime) -> Standing:
    longitude = _longitude_of(station)
    zone = _zone_of(station, longitude)
    last_heard = _last_heard(station, now)
    wakes_at = station.health.wakes_at if station.health else None
    if wakes_at and wakes_at > now + LONGEST_SLEEP:  # A wrong clock must not excuse a station for good.
        wakes_at = None
    return Standing(
        _presence(station, now, last_heard, wakes_at),
        now.astimezone(zone),
        last_heard.astimezone(zone) if last_heard else None,
        wakes_at.astimezone(zone) if wakes_at and station.status == topics.ASLEEP else None,
        longitude,
    )


def _presence(
    station: StationMessages, now: datetime, last_heard: datetime | None, wakes_at: datetime | None
) -> Presence:
    if not station.is_heard:
        return "never_heard"
    if station.status == topics.ONLINE:
        # A station that has just woken is online some minutes before it has anything new to say.
        expected_since = max(filter(None, (last_heard, wakes_at)), default=now)
        return "silent" if now - expected_since > SILENT_AFTER else "online"
    if station.status != topics.ASLEEP:
        return "offline"
    if wakes_at:
        return "missed_wake" if now - wakes_at > WAKE_MISSED_AFTER else "asleep"
    return "asleep" if last_heard and now - last_heard < LONGEST_SLEEP else "silent"


def _last_heard(station: StationMessages, now: datetime) -> datetime | None:
    """A time from a clock that runs ahead is left out, or its station would seem fresh for ever."""
    messages = [station.health, *station.readings.values(), *station.days.values()]
    times = [station.last_live_message_at, *(message.time for message in messages if message)]
    return max((time for time in times if time and time <= now + MISDATED_BEYOND), default=None)


def _longitude_of(station: StationMessages) -> float | None:
    """Earlier releases tell it only by a reading's solar hour, which a simulator may hold still."""
    if station.health and station.health.solar_offset_h is not None:
        return station.health.solar_offset_h * DEGREES_PER_HOUR
    for reading in station.readings.values():
        if reading and reading.time and reading.solar_hour is not None and not reading.simulated:
            at_greenwich = solar_time(reading.time, 0)
            ahead_h = reading.solar_hour - at_greenwich.hour - at_greenwich.minute / 60
            return ((ahead_h + 12) % 24 - 12) * DEGREES_PER_HOUR
    return None


def _zone_of(station: StationMessages, longitude: float | None) -> tzinfo:
    if station.health and station.health.timezone:
        with suppress(ValueError):  # This computer may not know the name.
            return parse_zone(station.health.timezone)
    return local_zone(Place(longitude=longitude))
