"""The running station's loop: its turns, and the ways in which it ends."""

import math
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from leafstation.equipment.factory import cameras_class
from leafstation.equipment.site import check_config_against_site
from leafstation.records.health import Health
from leafstation.settings.config import StationConfig
from leafstation.settings.config_file import ConfigFile
from leafstation.station.capturing.routine import CaptureRoutine, Seen
from leafstation.station.capturing.station_chain import StationChain
from leafstation.station.control_server import ControlServer
from leafstation.station.health.monitor import HealthMonitor
from leafstation.station.lasting import Lasting
from leafstation.station.parts import Parts, open_parts
from leafstation.station.power.bedtime import Bedtime
from leafstation.station.power.switch import switch_off
from leafstation.station.problems import Problems, RetryingPart
from leafstation.station.schedule import StopFlag, ticks, wait_while
from leafstation.station.systemd import Supervisor
from leafstation.support.errors import InputError
from leafstation.support.memory import return_free_memory

if TYPE_CHECKING:
    from leafstation.station.messenger import Messenger
    from leafstation.station.remote.mqtt_service import MqttService

FLUSH_WHEN_DONE_S = 60
FLUSH_WHEN_STOPPED_S = 1
SEND_BEFORE_SLEEP_S = 120


def _open_messenger(parts: Parts, problems: Problems) -> "Messenger":
    from leafstation.station.messenger import Messenger  # Here, to spare a station without messages its memory.

    return Messenger(parts, problems)


def _open_mqtt(parts: Parts) -> "MqttService | None":
    if not parts.config.mqtt:
        return None
    from leafstation.station.remote.mqtt_service import MqttService  # Here, since many stations have no broker.

    return MqttService(parts)


class Daemon:
    """Whatever fails while it runs becomes a problem in health, or a reading with a reason."""

    def __init__(
        self,
        config: StationConfig,
        stop: StopFlag,
        config_file: ConfigFile | None = None,
        strict: bool = True,
        lasting: Lasting | None = None,
    ) -> None:
        """With `strict`, a part that cannot be opened raises InputError here. Without, it is tried at every turn.

        Without a `config_file`, it serves no pages and its settings never change.
        """
        self._config = config
        self._stop = stop
        self._config_file = config_file
        self._problems = problems = Problems()
        self._supervisor = Supervisor()
        self._last_frames: Seen | None = None
        self._checked_edit_ns = self._last_edit_ns()
        self.health: Health | None = None
        self.config_has_changed = False
        """Whether `run` has ended so that a new daemon can take up other settings."""
        self.wakes_at: datetime | None = None
        """Set if `run` has ended so that the board can be switched off until then."""
        if strict:
            check_config_against_site(config)
            cameras_class(config.camera).check(config)
        with ExitStack() as resources:
            keep_open = resources.enter_context
            self._lasting = lasting or keep_open(closing(Lasting()))
            self._parts = parts = keep_open(open_parts(config, problems, stop, self._lasting.cameras_for))
            self._chain = StationChain(
                config.station.data_dir, parts.setup, parts.store, parts.clock, problems, self._keep_going
            )
            self._routine = CaptureRoutine(config, parts.sensors, self._chain, parts.store, parts.clock, problems)
            self._monitor = HealthMonitor(parts, self._chain, self._routine, problems)
            self._bedtime = Bedtime(parts, problems, self._lasting.sleep_failure)
            self._messenger = keep_open(closing(_open_messenger(parts, problems))) if config.notify else None
            self._control = keep_open(closing(ControlServer(parts, self._status, lambda: self._last_frames)))
            self._broker = RetryingPart("broker login", lambda: _open_mqtt(parts), problems)
            resources.callback(lambda: self._mqtt.close() if self._mqtt else None)
            problems.attempt("control socket", self._control.listen)
            if strict:
                parts.setup.model.open_or_raise()
                parts.sensors.weather_source.open_or_raise()
                self._broker.open_or_raise()
            self._resources = resources.pop_all()

    @property
    def _mqtt(self) -> "MqttService | None":
        """None without a broker, and while its login cannot be read."""
        return self._broker.opened

    def run(self, cycles: int | None = None) -> None:
        """Until it is stopped, its settings change, it is to sleep, or it has done so many `cycles`."""
        self._supervisor.notify("READY=1")
        turns = ticks(self._config.station.interval_s, self._keep_going, self._is_turn_requested)
        for _ in islice(turns, cycles):
            if cycles != 1:
                self._problems.attempt("status page", self._offer_pages)
            # Only a turn that begins after the midday ends the day, so bedtime must have come before the last one.
            is_last_turn = cycles is None and self._wake_time() is not None
            self._problems.attempt("main loop", self.cycle)
            if self.config_has_changed:
                break
            self._problems.attempt("messages", self._tell_readers)
            if is_last_turn:
                self._problems.attempt("falling asleep", self._fall_asleep)
            if self.wakes_at:
                break
            return_free_memory()
        self._finish(is_done=cycles is not None and not self.config_has_changed)

    def cycle(self) -> None:
        """Take up what has changed or been mended, capture if it is day, and say how the station is."""
        parts = self._parts
        parts.turn_requested.clear()
        self._check_config()
        if self.config_has_changed:
            return
        self._problems.attempt("control socket", self._control.listen)
        parts.sensors.weather_source.get()
        parts.setup.refresh()
        self._broker.get()
        self._routine.follow_setup()
        # Counted first, or the reading that is about to go out would always be in it.
        backlog = self._monitor.backlog()
        was_requested = parts.capture_requested.is_set()
        if was_requested:
            parts.capture_requested.clear()
        # Without a trusted clock the station cannot tell night from day, so the cameras stay on.
        if was_requested or not parts.clock.trusted() or parts.sensors.is_day():
            if seen := self._routine.record(self._keep_going):
                self._report(seen, backlog, was_requested)
        else:
            self._routine.end_day_and_switch_off()
            self._report(None, backlog, was_requested)

    def close(self) -> None:
        if not (self.config_has_changed or self.wakes_at):
            self._supervisor.notify("STOPPING=1")
        self._resources.close()

    def sleep(self, until: datetime) -> None:
        """Call it after `close`. It returns once the board is shutting down, has woken again, or has stayed on."""
        self._lasting.switch_cameras_off()
        self._lasting.sleep_failure = switch_off(self._config, until, self._stop)

    # A turn.

    def _is_turn_requested(self) -> bool:
        parts = self._parts
        is_asked_for = parts.capture_requested.is_set() or parts.turn_requested.is_set()
        return is_asked_for or self._bedtime.needs_review() or self._last_edit_ns() != self._checked_edit_ns

    def _last_edit_ns(self) -> int | None:
        try:
            return self._config_file.path.stat().st_mtime_ns if self._config_file else None
        except OSError:
            return None

    def _keep_going(self) -> bool:
        """Only the main loop's bounded waits call this, so the watchdog starves if it or the publisher sticks."""
        if not (self._mqtt and self._mqtt.publisher.is_stuck):
            self._supervisor.feed_watchdog()
        return not self._stop.requested

    def _offer_pages(self) -> None:
        if self._config_file:
            self._lasting.offer_pages(self._config_file.path, self._config.page, self._config.station.data_dir)

    def _check_config(self) -> None:
        """A config that is broken while the station runs would stop its next start at a terminal, so it is named."""
        self._checked_edit_ns = self._last_edit_ns()
        if self._config_file:
            self._problems.report(self._config_file.path.name, self._config_file.damage())
            # Readings that the disk has refused would be lost with this daemon.
            may_end = not self._routine.readings_in_memory
            self.config_has_changed = may_end and self._config_file.has_changed_from(self._config)

    def _report(self, seen: Seen | None, backlog: int | None, was_requested: bool) -> None:
        readings = seen[1].readings if seen else []
        frames = seen if seen and seen[0].thermal else None
        self._last_frames = frames or self._last_frames
        mqtt = self._mqtt
        if mqtt:
            self._problems.report_each(self._problems.attempt("broker checks", mqtt.problems) or {})
        health = self._problems.attempt("health", lambda: self._monitor.assess(readings, backlog))
        self.health = health or self.health
        if mqtt and health:
            self._problems.attempt("announcing", lambda: mqtt.announce(health, frames, was_requested))
        elif mqtt:  # What has been stored goes out even without health.
            mqtt.publisher.wake()
        for reading in readings:
            self._supervisor.log_reading(reading)

    def _tell_readers(self) -> None:
        if self._messenger and self._keep_going():
            return_free_memory()  # The sender's memory must not come on top of the capture's.
            self._messenger.turn(self._monitor.problems, self._last_frames)

    def _status(self) -> dict[str, object]:
        page_urls = self._lasting.pages.urls if self._lasting.pages else []
        weather = self._parts.sensors.last_weather
        return {
            "health": vars(self.health) if self.health else None,
            "problems": self._monitor.problems,
            "broker": self._mqtt.publisher.state if self._mqtt else None,
            "page": page_urls[0] if page_urls else None,
            "page_urls": page_urls,
            "weather": vars(weather) if weather else None,
        }

    # The end of a run.

    def _wake_time(self) -> datetime | None:
        pages = self._lasting.pages
        return self._bedtime.review(self._routine.readings_in_memory, pages.last_visit_s if pages else -math.inf)

    def _fall_asleep(self) -> None:
        """Send what there is, and set `wakes_at` unless something has come up meanwhile."""

        def is_undisturbed() -> bool:
            return self._keep_going() and not self._is_turn_requested()

        self._problems.attempt("messages", self._tell_readers_last)
        wait_while(lambda: is_undisturbed() and self._send_what_waits(), SEND_BEFORE_SLEEP_S)
        if is_undisturbed():
            self.wakes_at = self._wake_time()
        if self.wakes_at and self._mqtt:
            self._mqtt.fall_asleep(self.wakes_at)

    def _tell_readers_last(self) -> None:
        if self._messenger and self._keep_going():
            self._messenger.last_call(self._monitor.problems, self._last_frames, FLUSH_WHEN_DONE_S, self._keep_going)

    def _send_what_waits(self) -> bool:
        """True while anything is unsent or unanswered, which lasts as long as a link fails."""
        if self._messenger:
            self._messenger.send_what_waits()
        return bool(self._messenger and self._messenger.is_waiting) or bool(self._mqtt and self._mqtt.has_work_pending)

    def _finish(self, is_done: bool) -> None:
        """`is_done` after a counted run. The power is then cut, and with it goes any chance of dating what is held."""
        self._routine.finish(give_up_on_clock=is_done)
        if is_done:
            self._problems.attempt("messages", self._tell_readers_last)
        if self._mqtt:
            self._mqtt.publisher.flush(FLUSH_WHEN_DONE_S if is_done and self._keep_going() else FLUSH_WHEN_STOPPED_S)
        if lost := self._routine.readings_in_memory:
            raise InputError(f"{self._config.station.data_dir}: {lost} readings could not be stored; check the disk")
