"""Date the readings that were made while the clock was not set."""

from dataclasses import replace
from datetime import datetime

from leafstation.measuring.index import conditions_for
from leafstation.measuring.situation import Sun
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.settings.site import Site


def with_true_time(reading: Reading, moment: datetime, site: Site) -> Reading:
    """Date a reading, and make the solar check that it had to skip."""
    hour = Sun.at(moment, site.settings.station).hour
    start, end = conditions_for(site, reading.region).solar_hours
    assert hour is not None
    skipped = [name for name in reading.checks_skipped if name != "solar_window"]
    reading = replace(reading, time=utc_text(moment), solar_hour=round(hour, 3), checks_skipped=skipped)
    return reading if start <= hour <= end else reading.with_reason(Reason.OUTSIDE_SOLAR_WINDOW)
