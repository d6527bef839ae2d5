"""All that the running station does over MQTT, behind one object."""

import math
import time
from contextlib import suppress

from leafstation.measuring.measure import Measurement
from leafstation.measuring.overlay import overlay_jpeg
from leafstation.publishing import home_assistant, topics
from leafstation.publishing.outbox import DISK_ERRORS
from leafstation.publishing.pacing import Pace
from leafstation.publishing.publisher import Publisher
from leafstation.publishing.publisher_state import Subscription
from leafstation.records.frames import Capture
from leafstation.records.health import Health
from leafstation.station.parts import Parts
from leafstation.station.remote.command_runner import CommandRunner
from leafstation.station.remote.duplicate_id import DuplicateIdDetector
from leafstation.station.remote.setting_commands import drop_lapsed_changes
from leafstation.station.remote.valves import Valves
from leafstation.support.errors import InputError

SMALL_OVERLAY_SIDE_PX = 380
SMALL_OVERLAY_QUALITY = 55


class MqttService:
    def __init__(self, parts: Parts) -> None:
        config = parts.config
        assert config.mqtt
        self._config = config
        self._settings = config.mqtt
        self._setup = parts.setup
        self._store = parts.store
        self._capture_requested = parts.capture_requested
        self._pace = Pace.of(config.mqtt, config.station.interval_s)
        self._duplicate_id = DuplicateIdDetector(config.station.id, self._pace.refresh_s)
        self._valves = Valves(config.mqtt.valves, parts.store, parts.clock)
        self._known_trees: set[str] = set()
        self._discovery: str | None = None
        self._overlay_sent_s = -math.inf
        self._cycles_until_refresh = 0
        with suppress(InputError, OSError):  # The daemon reports a damaged file.
            drop_lapsed_changes(config)

        self.publisher = Publisher(config.mqtt, config.station.id, parts.store, self._pace.keepalive_s)
        self._commands = CommandRunner(parts, self.publisher) if config.mqtt.commands else None
        self._announce_trees()
        self.publisher.start(self._subscriptions())

    def problems(self) -> dict[str, str | None]:
        """By part. None means that the part is well."""
        return {
            "station id": self._duplicate_id.problem,
            "valves": self._valves.problem(self._setup.site.region_names),
        }

    def announce(self, health: Health, seen: tuple[Capture, Measurement] | None, was_requested: bool) -> None:
        """Call it at the end of every cycle. `seen` is None if that cycle had no frames.

        After a cycle that a command requested, no retained message is held back.
        """
        self._valves.record()
        self._announce_trees()
        payload = health.to_json()
        self._duplicate_id.remember_own(payload)
        self.publisher.set_retained(topics.HEALTH, payload)
        self._cycles_until_refresh -= 1
        if was_requested or self._cycles_until_refresh <= 0:
            self._cycles_until_refresh = self._pace.cycles_to_refresh
            self.publisher.refresh()
        self._announce_picture(seen)

    def close(self) -> None:
        if self._commands:
            self._commands.close()
        self.publisher.close()

    def _subscriptions(self) -> list[Subscription]:
        station_id = self._config.station.id
        subscriptions = self._valves.subscriptions()
        if self._settings.has_station_topics:
            subscriptions.append(Subscription(topics.station_topic(station_id, topics.HEALTH), self._on_health))
        if self._settings.has_station_topics and self._settings.home_assistant:
            subscriptions.append(Subscription(home_assistant.STATUS_TOPIC, self._on_home_assistant_status))
        if self._commands:
            topic = topics.station_topic(station_id, topics.COMMAND)
            subscriptions.append(Subscription(topic, self._commands.on_message, keeps_retain_flag=True))
        return subscriptions

    def _on_health(self, payload: bytes, is_retained: bool) -> None:
        if self._duplicate_id.on_message(payload, is_retained):
            # The other station connected after this one's last health, so it needs one more to notice too.
            self.publisher.resend_retained(topics.HEALTH)
            self.publisher.refresh()

    def _on_home_assistant_status(self, payload: bytes, is_retained: bool) -> None:
        if payload == b"online" and not is_retained:
            self.publisher.resend_retained(topics.DISCOVERY)

    def _announce_trees(self) -> None:
        regions = self._setup.site.region_names
        with suppress(*DISK_ERRORS):
            self._known_trees.update(newest.region for newest in self._store.use(lambda store: store.newest(0)))
        gone = self._known_trees.difference(regions)
        self.publisher.clear_trees(gone)
        if self._settings.home_assistant:
            discovery = home_assistant.discovery_json(self._config.station.id, regions, gone, self._pace)
            if discovery != self._discovery:
                self._discovery = discovery
                self.publisher.set_retained(topics.DISCOVERY, discovery)

    def _announce_picture(self, seen: tuple[Capture, Measurement] | None) -> None:
        # While a capture is still asked for, the request came after this cycle's frames were taken.
        is_asked_for = self._commands and self._commands.wants_picture and not self._capture_requested.is_set()
        every_s = self._settings.overlay_every_s
        is_due = every_s > 0 and time.monotonic() - self._overlay_sent_s >= every_s
        if seen and (is_due or is_asked_for):
            self._overlay_sent_s = time.monotonic()
            self.publisher.set_retained(
                topics.OVERLAY, overlay_jpeg(*seen, SMALL_OVERLAY_SIDE_PX, SMALL_OVERLAY_QUALITY)
            )
        if self._commands and is_asked_for:
            self._commands.answer_picture_requests(was_sent=seen is not None)
