"""Gather the facts for the station's health message."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path
from statistics import mode

from leafstation.records.health import Health
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.summary import DailySummary
from leafstation.station.capturing.routine import CaptureRoutine
from leafstation.station.capturing.station_chain import StationChain
from leafstation.station.health.failing_parts import FailingParts, why_no_verdict
from leafstation.station.parts import Parts
from leafstation.station.problems import Problems
from leafstation.storage.disk_space import disk_free_mb, disk_warning
from leafstation.storage.store import Store
from leafstation.verdicts.readiness import needs_of, unknown_period_regions
from leafstation.verdicts.rows import solar_date

CPU_TEMPERATURE = Path("/sys/class/thermal/thermal_zone0/temp")
LENS_STATES = {Reason.LENS_BLOCKED: "blocked", Reason.LENS_FOGGED: "fogged", Reason.LENS_DIRTY: "dirty"}
LENS_UNSEEN = {
    Reason.CAMERA_FAULT,
    Reason.DARK,
    Reason.NO_PHOTO,
    Reason.NOT_CALIBRATED,
    Reason.SOFTWARE_ERROR,
    Reason.DAMAGED_SETTINGS,
}
REASON_BY_ALIGNMENT: dict[str | None, Reason] = {"knocked": Reason.MISALIGNED, "moved": Reason.CAMERA_MOVED}
CAPTURES_LOADED_AT_START = 24
"""Enough to reach back from nightfall to the last capture in daylight."""


def _cameras_state(readings: Sequence[Reading]) -> str:
    if not readings:
        return "off"
    return "fault" if any(Reason.CAMERA_FAULT in reading.causes for reading in readings) else "ok"


def _lens_state(readings: Sequence[Reading]) -> str | None:
    causes = {reason for reading in readings for reason in reading.causes}
    for reason, state in LENS_STATES.items():
        if reason in causes:
            return state
    return "clear" if readings and not causes & LENS_UNSEEN else None


def _cpu_temp_c() -> float | None:
    try:
        return round(int(CPU_TEMPERATURE.read_text()) / 1000, 1)
    except (OSError, ValueError):
        return None


class HealthMonitor:
    def __init__(self, parts: Parts, chain: StationChain, routine: CaptureRoutine, problems: Problems) -> None:
        self._setup = parts.setup
        self._store = parts.store
        self._clock = parts.clock
        self._chain = chain
        self._routine = routine
        self._problems = problems
        self._version = version("leafstation")
        self._failing = FailingParts()
        self._summaries: list[DailySummary] = []
        self._blamed: dict[str, str] = {}
        with suppress(sqlite3.Error, OSError):
            self._store.use(self._load_last_captures)

    @property
    def problems(self) -> dict[str, str]:
        """What is wrong with each failing part."""
        return self._blamed | self._problems.snapshot()

    def backlog(self) -> int | None:
        """How many readings have yet to be sent. None while the store fails."""
        try:
            return self._store.use(Store.backlog)
        except (sqlite3.Error, OSError):
            return None

    def assess(self, readings: Sequence[Reading], backlog: int | None) -> Health:
        """`readings` are this turn's. There are none at night."""
        self._problems.report("stored data", self._store.damage)
        site = self._chain.site
        station = site.settings.station
        assert station.id and station.data_dir
        now = datetime.now(timezone.utc)
        free_mb = disk_free_mb(station.data_dir)
        archive_bytes = self._routine.archive.used_bytes
        summaries = self._latest_summaries()

        self._failing.observe(readings)
        self._blamed = self._problems_from_reasons(summaries)
        self._problems.report("disk", disk_warning(free_mb, archive_bytes, len(site.region_names), station.interval_s))
        self._problems.report("alert periods", self._period_problem())
        no_verdict = [*self._unmet_needs(), *why_no_verdict(summaries, solar_date(now, site))]
        return Health(
            station=station.id,
            time=utc_text(now),
            clock="trusted" if self._clock.trusted() else "unverified",
            cameras=_cameras_state(readings),
            lens=_lens_state(readings),
            alignment=self._chain.watch.status,
            alignment_correction_px=self._chain.watch.corrected_px,
            backlog=backlog,
            readings_in_memory=self._routine.readings_in_memory,
            disk_free_mb=free_mb,
            archive_mb=archive_bytes // 10**6,
            cpu_temp_c=_cpu_temp_c(),
            problems=sorted(self.problems),
            version=self._version,
            model=self._setup.segmenter.name or None,
            method=mode(map(site.method_for, site.region_names)) if self._setup.is_complete else None,
            no_verdict=[reason.code for reason in dict.fromkeys(no_verdict)],
        )

    def _load_last_captures(self, store: Store) -> None:
        """So that a restart forgets no fault."""
        count = CAPTURES_LOADED_AT_START * len(self._setup.site.region_names)
        for readings in store.captures(after=store.last_number() - count):
            self._failing.observe(readings)

    def _latest_summaries(self) -> list[DailySummary]:
        """Of the trees that the site has now. While the store fails, the last ones that it gave."""
        with suppress(sqlite3.Error, OSError):
            self._summaries = self._store.use(Store.latest_days)
        regions = self._chain.site.region_names
        return [summary for summary in self._summaries if summary.region in regions]

    def _problems_from_reasons(self, summaries: Sequence[DailySummary]) -> dict[str, str]:
        reasons = self._failing.reasons(self._chain.site.region_names, summaries)
        if self._chain.watch.status in REASON_BY_ALIGNMENT:
            reasons.append(REASON_BY_ALIGNMENT[self._chain.watch.status])
        # The station knows of these two without a reading, and so at night too.
        holds_now = {
            Reason.DAMAGED_SETTINGS: not self._setup.is_complete,
            Reason.CLOCK_UNVERIFIED: not self._clock.trusted(),
        }
        blamed: dict[str, str] = {}
        for reason in [*reasons, *holds_now]:
            if reason.part and holds_now.get(reason, True):
                blamed.setdefault(reason.part, reason.sentences)
        return blamed

    def _unmet_needs(self) -> list[Reason]:
        if not self._setup.is_complete:
            return [Reason.DAMAGED_SETTINGS]
        return [need.reason for need in needs_of(self._setup.site)]

    def _period_problem(self) -> str | None:
        unknown = unknown_period_regions(self._setup.site) if self._setup.is_complete else []
        if not unknown:
            return None
        return f"they name trees that the station does not have: {', '.join(unknown)}; correct the alert periods"
