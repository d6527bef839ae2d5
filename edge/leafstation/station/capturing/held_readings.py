"""Date the readings that were made while the clock was not set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from itertools import groupby

from leafstation.equipment.clock import Clock
from leafstation.measuring.index import conditions_for
from leafstation.measuring.situation import Sun
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.settings.site import Site
from leafstation.storage.store import Held


def releasable(held: Sequence[Held], clock: Clock, site: Site, give_up_on_clock: bool) -> Iterator[list[Reading]]:
    """Each capture's readings, up to the first capture that should wait longer.

    They get their true time if the clock has been set, and the reason `clock_unverified` if that is no longer awaited.
    """
    if not held:
        return
    boot_id, uptime_s = clock.since_boot()
    now = datetime.now(timezone.utc)
    give_up_on_clock = give_up_on_clock or uptime_s > site.settings.station.clock_wait_s
    for (held_boot_id, held_uptime_s), entries in groupby(held, lambda entry: (entry.boot_id, entry.boot_s)):
        readings = [entry.reading for entry in entries]
        if held_boot_id == boot_id and clock.trusted():
            moment = now - timedelta(seconds=uptime_s - held_uptime_s)
            yield [_with_true_time(reading, moment, site) for reading in readings]
        elif held_boot_id != boot_id or give_up_on_clock:
            yield [reading.with_reason(Reason.CLOCK_UNVERIFIED) for reading in readings]
        else:
            return


def _with_true_time(reading: Reading, moment: datetime, site: Site) -> Reading:
    """Date a reading, and make the solar check that it had to skip."""
    hour = Sun.at(moment, site.settings.station).hour
    start, end = conditions_for(site, reading.region).solar_hours
    assert hour is not None
    skipped = [name for name in reading.checks_skipped if name != "solar_window"]
    reading = replace(reading, time=utc_text(moment), solar_hour=round(hour, 3), checks_skipped=skipped)
    return reading if start <= hour <= end else reading.with_reason(Reason.OUTSIDE_SOLAR_WINDOW)
