"""A station's archive through the chain again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from leafstation.files.archived import Facts, read_archived, read_facts
from leafstation.measuring.view import Alignment
from leafstation.records.frames import Capture
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.storage.store import Store
from leafstation.support.arrays import Array
from leafstation.support.batch import Batch
from leafstation.support.clock import Span
from leafstation.support.errors import InputError
from leafstation.verdicts.chain import Chain, Outcome

ALIGNMENT_REASONS = (Reason.CAMERA_MOVED, Reason.MISALIGNED, Reason.LENS_DIRTY, Reason.ALIGNMENT_UNVERIFIED)


@dataclass(frozen=True)
class _Loaded:
    facts: Facts
    capture: Capture
    leaf_probability: Array | None


def recorded_alignment(facts: Facts, stored: Reading | None = None) -> Alignment | Reason | None:
    """What the station's watch made of this capture, which it judged by many that the archive no longer holds."""
    if facts.alignment_reasons is not None:
        reasons = [Reason.of(code) for code in facts.alignment_reasons]
    else:
        reasons = [reason for reason in (stored.causes if stored else []) if reason in ALIGNMENT_REASONS]
    if facts.alignment:
        doubts = tuple(reason for reason in reasons if reason != Reason.MISALIGNED)
        return Alignment(facts.alignment.matrix, facts.alignment.error_px, doubts)
    return reasons[0] if reasons else None


class Reprocessing:
    """Captures that the archive lacks go through the chain as their stored readings, for what they taught."""

    def __init__(self, chain: Chain, store: Store | None, span: Span, has_new_calibration: bool) -> None:
        self._chain = chain
        self._store = store
        self._span = span
        self._has_new_calibration = has_new_calibration
        self._last_number = 0
        self._has_begun = False

    def outcomes(self, batch: Batch[Path]) -> Iterator[Outcome]:
        """From the first archived capture in the span on. Only readings that were measured again are in them."""
        if self._store:
            self._chain.irrigations = self._store.irrigations()
        for loaded in batch.results(self._load):
            if loaded:
                try:
                    yield from self._reprocess_capture(loaded)
                except InputError as error:
                    batch.fail(error)
        yield from self._stored_before(None)
        if not self._store or all(day.final for day in self._store.latest_days()):
            yield self._chain.end_day()

    def _load(self, path: Path) -> _Loaded | None:
        facts = read_facts(path)
        if facts.time_is_trusted and parse_utc(facts.time) not in self._span:
            return None
        capture = read_archived(path, facts)
        return _Loaded(facts, capture, self._chain.find_leaves(capture))

    def _reprocess_capture(self, loaded: _Loaded) -> Iterator[Outcome]:
        facts = loaded.facts
        capture = loaded.capture
        number, stored = self._find(facts)
        if stored and stored.time and Reason.CLOCK_UNVERIFIED not in stored.causes:
            # A reading may have been dated only after its capture was archived.
            capture = replace(capture, time=parse_utc(stored.time), time_is_trusted=True)
        if not capture.time or capture.time not in self._span:
            return
        if number:
            yield from self._stored_before(number)
            self._last_number = number + len(facts.readings) - 1
        recorded = None if self._has_new_calibration else recorded_alignment(facts, stored)
        measurement = self._chain.measure(capture, facts.weather, loaded.leaf_probability, recorded)
        if measurement.findings.misfit and not (stored and Reason.NOT_CALIBRATED in stored.causes):
            raise InputError(f"{capture.source}: {measurement.findings.misfit}")
        readings = [replace(one, original_id=facts.readings.get(one.region)) for one in measurement.readings]
        if not capture.time_is_trusted:
            readings = [reading.with_reason(Reason.CLOCK_UNVERIFIED) for reading in readings]
        if stored and Reason.LOGGER_CLOCK in stored.causes and not facts.weather:
            # The archive only knows that there was no weather, and not why.
            readings = [reading.with_reason(Reason.LOGGER_CLOCK) for reading in readings]
        outcome = self._chain.conclude(readings)
        yield outcome if self._has_begun else replace(outcome, finals=[])
        self._has_begun = True

    def _find(self, facts: Facts) -> tuple[int | None, Reading | None]:
        if not self._store or not facts.readings:
            return None, None
        first_id = next(iter(facts.readings.values()))
        return self._store.find(first_id, facts.time if facts.time_is_trusted else None, after=self._last_number)

    def _stored_before(self, number: int | None) -> Iterator[Outcome]:
        for readings in self._store.captures(self._last_number, number) if self._store else ():
            if self._span.end and parse_utc(readings[0].time or "") >= self._span.end:
                yield self._chain.end_day()
                return
            outcome = self._chain.conclude(readings)
            if self._has_begun:
                yield replace(outcome, readings=[])
