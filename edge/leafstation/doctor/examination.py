"""Try each part of a station for real, and say how to mend what fails."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import cached_property
from tempfile import TemporaryFile
from typing import Literal

from leafstation.cameras.base import CameraError
from leafstation.doctor.damaged_files import DamagedFile, damaged_files
from leafstation.doctor.power import power
from leafstation.equipment.clock import Clock
from leafstation.equipment.control_client import ask_status, weather_in
from leafstation.equipment.factory import open_weather
from leafstation.equipment.live_cameras import live_captures
from leafstation.equipment.site import station_site
from leafstation.measuring.shape_checks import ShapeTrial
from leafstation.physics.air import Weather
from leafstation.publishing.probe import probe_broker
from leafstation.publishing.unserved_topics import valve_topic_notes
from leafstation.records.frames import Capture
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason, Severity
from leafstation.records.summary import DailySummary
from leafstation.report.controls import Control, control_for
from leafstation.settings.config import StationConfig
from leafstation.settings.outlines import with_carried_outlines
from leafstation.settings.remote_changes import describe_changes
from leafstation.settings.site import Site
from leafstation.settings.site_files import config_on_copies, site_files
from leafstation.storage.disk_space import disk_free_mb, disk_warning
from leafstation.storage.store import open_store_if_any
from leafstation.support.errors import InputError
from leafstation.verdicts.readiness import first_verdict_day, needs_of, unknown_period_regions
from leafstation.vision.segmenter import OnnxSegmenter, Segmenter
from leafstation.watch.watch import last_carried_outlines
from leafstation.weather.sensor import read_plate_c

WAIT_FOR_TOPICS_S = 70
Mark = Literal["ok", "note", "FAIL"]
Result = tuple[Mark, str] | tuple[Mark, str, Reason]


@dataclass(frozen=True)
class Finding:
    part: str
    mark: Mark
    """A note means that the station works, but less well than it could."""
    text: str
    reason: Reason | None = None

    @property
    def control(self) -> Control | None:
        """Where it is mended."""
        return None if self.mark == "ok" else control_for(self.reason, self.part)


def examine(
    config: StationConfig, grab: Callable[[], Capture] | None = None, segmenter: Segmenter | None = None
) -> Iterator[Finding]:
    """Each finding as soon as it is made. The last says whether, and from when, there will be a verdict.

    `grab` gives a capture. Without it, one comes from the running station or from the cameras.
    A process that has a `segmenter` lends it, so that the model is not in memory twice.
    """
    examination = _Examination(config, grab, segmenter)
    checks = {
        "files": examination.files,
        "settings": examination.settings,
        "model": examination.model,
        "cameras": examination.cameras,
        "weather": examination.weather,
        "plate": examination.plate,
        "calibration": examination.calibration,
        "shapes": examination.shapes,
        "sensors": examination.sensors,
        "clock": examination.clock,
        "power": lambda: power(config.power),
        "disk": examination.disk,
        "broker": examination.broker,
        "verdict": examination.verdict,
    }
    for part, check in checks.items():
        for result in _results_of(check):
            finding = Finding(part, *result)
            if finding.mark == "FAIL" and part not in ("files", "disk", "broker", "power"):
                examination.has_failed = True
            yield finding


def _results_of(check: Callable[[], Iterator[Result]]) -> Iterator[Result]:
    try:
        yield from check()
    except (InputError, CameraError) as error:
        yield "FAIL", str(error)
    except OSError as error:
        yield "FAIL", f"{error}; check permissions, and run this as the station's user"


class _Examination:
    """Each check yields its results, and leaves what it found for the later ones."""

    def __init__(self, config: StationConfig, grab: Callable[[], Capture] | None, segmenter: Segmenter | None) -> None:
        self._config = config
        self._grab = grab
        self._site: Site | None = None
        self._segmenter = segmenter
        self._capture: Capture | None = None
        self._air: Weather | None = None
        self._damaged: list[DamagedFile] = []
        self._trial: ShapeTrial | None = None
        self._readings: list[Reading] = []
        self.has_failed = False

    @cached_property
    def _stored(self) -> tuple[list[Reading], list[DailySummary]]:
        """The last reading and the last day of each tree that the station still has."""
        if not self._site:
            return [], []
        trees = self._site.region_names
        with open_store_if_any(self._config.station.data_dir) as store:
            if not store:
                return [], []
            readings = [reading for reading in store.latest() if reading.region in trees]
            return readings, [day for day in store.latest_days() if day.region in trees]

    def files(self) -> Iterator[Result]:
        self._damaged = damaged_files(self._config)
        for file in self._damaged:
            yield ("FAIL" if file.needs_mending else "note"), file.problem
        if not self._damaged:
            yield "ok", "none is damaged"

    def settings(self) -> Iterator[Result]:
        if any(file.stops_measuring for file in self._damaged):
            yield "FAIL", "they are incomplete without the damaged files above"
            return
        runs_on_copies = any(file.damage() for file in site_files(self._config))
        self._site = station_site(config_on_copies(self._config) if runs_on_copies else self._config)
        place = self._config.station
        self._site = with_carried_outlines(self._site, last_carried_outlines(place.data_dir))
        results: list[Result] = [("ok", change) for change in describe_changes(self._config)]
        if place.longitude_has_wrong_sign:
            wrong = Reason.WRONG_LONGITUDE
            results.append(("FAIL", f"{place.longitude:g}, {place.timezone}: {wrong.sentences}", wrong))
        for region in unknown_period_regions(self._site):
            results.append(("FAIL", f"an alert period names the tree '{region}', which this station lacks"))
        yield from results or [("ok", f"{self._config.crop.name or 'no crop'}, by the method {self._site.method}")]

    def model(self) -> Iterator[Result]:
        model = self._config.model
        self._segmenter = self._segmenter or OnnxSegmenter(model.path, provider=model.provider, frugal=True)
        yield "ok", self._segmenter.name

    def cameras(self) -> Iterator[Result]:
        camera = self._config.camera
        if self._grab:
            capture = self._grab()
        else:
            # Whether the cameras work does not wait on their warming up.
            at_once = self._config.model_copy(update={"camera": camera.model_copy(update={"warm_up_s": 0})})
            with live_captures(at_once) as grab:
                capture = grab()
        self._capture = capture
        sizes = [f"{frame.size[0]}×{frame.size[1]}" for frame in (capture.photo, capture.thermal) if frame]
        yield "ok", ", ".join([camera.visible, camera.thermal, *sizes])

    def weather(self) -> Iterator[Result]:
        source = self._config.weather.source
        if source == "none":
            yield "note", "there is none, so only wet and dry surfaces can give an index"
            return
        heard = weather_in(ask_status(self._config.station.data_dir))
        if heard and source == "mqtt":  # A sender may speak only every few minutes, and the station has been listening.
            self._air = heard
            yield "ok", f"{heard.air_temp_c:.1f} °C and {heard.humidity_pct:.0f} %"
            return
        moment = (self._capture and self._capture.time) or datetime.now(timezone.utc)
        deadline_s = time.monotonic() + (WAIT_FOR_TOPICS_S if source == "mqtt" else 0)
        with closing(open_weather(self._config)) as weather:
            air = weather.at(moment)
            while not air and time.monotonic() < deadline_s:
                time.sleep(0.2)
                air = weather.at(moment)
            notice = weather.notice
        if not air:
            yield "FAIL", f"the {source} source has nothing for now; check that it is written, and its time zone"
            return
        self._air = air
        yield "ok", f"{air.air_temp_c:.1f} °C and {air.humidity_pct:.0f} %"
        if notice:
            yield "note", notice

    def plate(self) -> Iterator[Result]:
        plate = self._site.settings.plate if self._site else self._config.plate
        if not plate:
            yield "ok", "there is none"
            return
        capture = self._capture
        if plate.sensor:
            plate_c: float | None = read_plate_c(plate.sensor)
        elif capture and capture.plate_temp_c is not None:
            plate_c = capture.plate_temp_c
        else:
            plate_c = self._air.plate_temp_c if self._air else None
        if capture:
            self._capture = replace(capture, plate_temp_c=plate_c)
        if plate_c is None:
            yield "FAIL", "nothing gives its temperature; connect its thermometer, and choose it among the sensors"
        elif not plate.polygon:
            yield "FAIL", "it is not drawn", Reason.NO_REFERENCE
        else:
            yield "ok", f"{plate_c:.1f} °C"

    def calibration(self) -> Iterator[Result]:
        if self._site and self._site.alignment is None:
            yield "FAIL", Reason.NOT_CALIBRATED.sentences, Reason.NOT_CALIBRATED
            return
        if not self._site or not self._capture or not self._segmenter:
            return
        self._trial = ShapeTrial.of(self._site, self._capture, self._air, self._segmenter)
        measurement = self._trial.measurement
        if measurement.findings.misfit:
            yield "FAIL", measurement.findings.misfit
            return
        self._readings = measurement.readings
        for reading in self._readings:
            if reading.canopy_temp_c is None:
                cause = reading.causes[0]
                mark: Mark = "FAIL" if cause.severity >= Severity.FAILURE else "note"
                yield mark, f"{reading.region}: {cause.sentences}", cause
            else:
                yield "ok", reading.summary

    def shapes(self) -> Iterator[Result]:
        if not self._trial or all(reading.canopy_temp_c is None for reading in self._readings):
            return
        for check in self._trial.checks():
            if check.problem:
                yield "FAIL", f"{check.shape.name}: {check.problem}"
            else:
                yield "ok", f"{check.shape.name}: {check.reads}"

    def sensors(self) -> Iterator[Result]:
        """Most failing sensors only show over hours or days, so the station's own last findings are asked too."""
        stored_readings, days = self._stored
        when_seen = {reason: f"seen on {day.date}" for day in days for reason in day.causes}
        when_seen |= {reason: "seen in the last reading" for reading in stored_readings for reason in reading.causes}
        failing_now = {reason for reading in self._readings for reason in reading.causes}
        when_seen |= dict.fromkeys(failing_now, "seen now")
        faults = [reason for reason in when_seen if reason.part or reason.severity == Severity.SUSPECT]
        for reason in faults:
            # A camera or a calibration that has been mended since shows as sound above. A sensor needs a midday.
            is_failing = reason.severity == Severity.SUSPECT or (
                reason in failing_now and (reason.severity == Severity.FAILURE or reason == Reason.PLATE_FAULT)
            )
            yield "FAIL" if is_failing else "note", f"{when_seen[reason]}: {reason.sentences}", reason
        if not faults:
            yield "ok", "none is suspect" if days else "none is suspect so far; most faults show only after a midday"

    def clock(self) -> Iterator[Result]:
        if Clock(self._config).trusted():
            yield "ok", f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC"
        else:
            yield "note", "it is not set, so readings wait for it; set it by a phone, or let it reach a time server"

    def disk(self) -> Iterator[Result]:
        folder = self._config.station.data_dir
        # A folder that root made here would be one that the station cannot write.
        nearest_folder = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        TemporaryFile(dir=nearest_folder).close()
        with open_store_if_any(folder) as store:
            backlog = store.backlog() if store else 0
        free_mb = disk_free_mb(nearest_folder) or 0
        archive_bytes = sum(path.stat().st_size for path in folder.glob("archive/*.zip"))
        trees = len(self._site.region_names) if self._site else 1
        warning = disk_warning(free_mb, archive_bytes, trees, self._config.station.interval_s)
        if warning:
            yield "note", f"{free_mb} MB free; {warning}"
        else:
            yield "ok", f"{free_mb} MB free, {backlog} readings unsent"

    def broker(self) -> Iterator[Result]:
        if self._config.mqtt:
            yield "ok", probe_broker(self._config.mqtt)
            for text in valve_topic_notes(self._config.mqtt, self._config.station.data_dir):
                yield "note", text
        elif self._config.notify:
            yield "ok", "there is none, and people are told by message"
        else:
            yield "note", "there is no broker and no address for messages, so only the page tells of the trees"

    def verdict(self) -> Iterator[Result]:
        site = self._site
        needs = needs_of(site) if site else []
        for need in needs:
            yield "note", f"do not count on one until you {need.advice}", need.reason
        if self.has_failed:
            yield "note", "there will be none until the failures above are mended"
        if not site or needs or self.has_failed:
            return
        days = self._stored[1]
        today = datetime.now(timezone.utc).date()
        judged = [day for day in days if day.valid_until and day.valid_until >= today.isoformat()]
        first_day = first_verdict_day(site, today)
        learning = next((day.learning for day in days if day.learning), None)
        has_learned = days and not learning and not any(Reason.NO_WATERED_LEVEL in day.causes for day in days)
        if judged:
            yield "ok", f"the station gives one already, for {len(judged)} of {len(site.region_names)} trees"
        elif first_day == today or has_learned:
            yield "ok", "expect the first at the next sunny midday"
        elif learning and (first_day or site.reference_trees):
            yield "ok", f"expect the first once the station has learned the trees; it has {learning}"
        elif first_day:
            yield "ok", f"expect the first about {first_day}, if the well-watered days are sunny"
        else:
            text = "the well-watered days are past, and too few of them were measured; mark some that are still to come"
            yield "note", text, Reason.NO_WATERED_LEVEL
