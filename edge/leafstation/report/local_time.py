"""The clock that a page is written in."""

from datetime import date, datetime, time, timedelta, timezone, tzinfo

from dateutil.tz import tzlocal

from leafstation.records.message import parse_utc
from leafstation.settings.config import Place
from leafstation.support.clock import parse_zone, zone_suits

DEGREES_PER_HOUR = 15


def local_zone(place: Place) -> tzinfo:
    """The named zone, or else this computer's. A computer left on UTC far from Greenwich would split the day."""
    if place.timezone:
        return parse_zone(place.timezone)
    if place.longitude is None or zone_suits(datetime.now(tzlocal()), place.longitude):
        return tzlocal()
    return timezone(timedelta(hours=round(place.longitude / DEGREES_PER_HOUR)))


def local_now(place: Place) -> datetime:
    return datetime.now(local_zone(place))


def on_local_clock(moment: datetime, place: Place) -> datetime:
    """A time that was typed without a zone means the clock that the page shows."""
    zone = local_zone(place)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def on_clock_of(now: datetime, utc: str) -> datetime:
    """A stored time, in the zone of `now`."""
    return parse_utc(utc).astimezone(now.tzinfo)


def at_hour(day: date, hour: int, zone: tzinfo | None) -> datetime:
    """By the wall clock, so hour 24 is the next midnight even when the clocks change in between."""
    return datetime.combine(day, time(), zone) + timedelta(hours=hour)
