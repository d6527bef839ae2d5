"""All that the running station does over MQTT, behind one object."""

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from leafstation.measuring.overlay import overlay_jpeg
from leafstation.publishing import home_assistant, topics
from leafstation.publishing.outbox import DISK_ERRORS
from leafstation.publishing.pacing import Pace
from leafstation.publishing.publisher import Publisher
from leafstation.publishing.subscription import Incoming, Subscription
from leafstation.publishing.unserved_topics import station_topic_faults, valve_topic_faults
from leafstation.records.health import Health
from leafstation.records.message import utc_text
from leafstation.station.capturing.routine import Seen
from leafstation.station.parts import Parts
from leafstation.station.remote.command_runner import CommandRunner
from leafstation.station.remote.duplicate_id import DuplicateIdDetector
from leafstation.station.remote.valves import Valves
from leafstation.storage.store import Store

SMALL_OVERLAY_SIDE_PX = 380
SMALL_OVERLAY_QUALITY = 55
ANNOUNCE_SLEEP_WITHIN_S = 30


def _joined(sentences: Iterable[str | None]) -> str | None:
    return "; ".join(dict.fromkeys(filter(None, sentences))) or None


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
        self._known_trees: set[str] = set()
        self._discovery: str | None = None
        self._health: Health | None = None
        self._overlay_sent_s = -math.inf
        self._cycles_until_refresh = 0

        station = config.station
        self.publisher = Publisher(config.mqtt, station.id, parts.store, station.data_dir, self._pace.keepalive_s)
        self._valves = Valves(config.mqtt.valves, parts.store, parts.clock, self.publisher.memory)
        self._commands = CommandRunner(parts, self.publisher, self._known_problems) if config.mqtt.commands else None
        self._announce_trees()
        self.publisher.start(self._subscriptions())

    @property
    def has_work_pending(self) -> bool:
        """Whether a command or a message has yet to be dealt with. It stays true while the broker is out of reach."""
        # In this order, since a command's reply is queued before the command counts as answered.
        return bool(self._commands and self.publisher.memory.commands) or not self.publisher.is_idle

    def problems(self) -> dict[str, str | None]:
        """By part. None means that the part is well."""
        link = self.publisher.shared
        regions = self._setup.site.region_names
        of_valves = [*self._valves.faults(regions), *valve_topic_faults(link, self._stressed_trees() & set(regions))]
        return {
            "station id": self._duplicate_id.problem,
            "valves": _joined(of_valves),
            "broker rules": _joined(station_topic_faults(link)),
        }

    def announce(self, health: Health, seen: Seen | None, was_requested: bool) -> None:
        """Call it at the end of every cycle. `seen` is None if that cycle had no frames.

        After a cycle that a command requested, no retained message is held back.
        """
        self._valves.record()
        self._announce_trees()
        place = self._config.station
        solar_offset_h = round(24 * place.longitude / 360, 1)
        self._announce_health(
            replace(health, timezone=place.timezone, solar_offset_h=solar_offset_h, commands=self._settings.commands)
        )
        self._cycles_until_refresh -= 1
        if was_requested or self._cycles_until_refresh <= 0:
            self._cycles_until_refresh = self._pace.cycles_to_refresh
            self.publisher.refresh()
        self._announce_picture(seen)

    def fall_asleep(self, wakes_at: datetime) -> None:
        """Say when the station will be back, and have `close` leave `asleep`. Another `announce` takes both back."""
        if self._health:
            self._announce_health(replace(self._health, wakes_at=utc_text(wakes_at)))
            self.publisher.rewind()  # Home Assistant counts a verdict's age from its last message.
            self.publisher.flush(ANNOUNCE_SLEEP_WITHIN_S)

    def close(self) -> None:
        """What has not been sent, carried out or recorded is left for the next run."""
        if self._commands:
            self._commands.stop()
        self.publisher.close()
        self._valves.record()

    def _announce_health(self, health: Health) -> None:
        self._health = health
        payload = health.to_json()
        self._duplicate_id.remember_own(payload)
        self.publisher.set_retained(topics.HEALTH, payload)
        self.publisher.goodbye = topics.ASLEEP if health.wakes_at else topics.OFFLINE

    def _stressed_trees(self) -> set[str]:
        with suppress(*DISK_ERRORS):
            return {day.region for day in self._store.use(Store.latest_days) if day.state == "stressed"}
        return set()

    def _known_problems(self) -> dict[str, str]:
        """Those of the last health, and those of the link, which may be newer."""
        named = dict.fromkeys(self._health.problems if self._health else [], "the station's page says what is wrong")
        return named | {part: text for part, text in self.problems().items() if text}

    def _subscriptions(self) -> list[Subscription]:
        station_id = self._config.station.id
        subscriptions = self._valves.subscriptions()
        if self._settings.has_station_topics:
            subscriptions.append(Subscription(topics.station_topic(station_id, topics.HEALTH), self._on_health))
            subscriptions.append(Subscription(topics.station_topic(station_id, topics.STATUS), self._on_status))
        if self._settings.has_station_topics and self._settings.home_assistant:
            subscriptions.append(Subscription(home_assistant.STATUS_TOPIC, self._on_home_assistant_status))
        if self._commands:
            topic = topics.station_topic(station_id, topics.COMMAND)
            subscriptions.append(Subscription(topic, self._commands.on_message, waits=True, keeps_retain_flag=True))
        return subscriptions

    def _on_status(self, incoming: Incoming) -> None:
        """The last will of another connection can come late, such as an earlier release's or a replaced board's."""
        if incoming.is_live and incoming.payload != topics.ONLINE.encode():
            self.publisher.set_retained(topics.STATUS, topics.ONLINE)

    def _on_health(self, incoming: Incoming) -> None:
        if incoming.is_live and self._duplicate_id.on_message(incoming.payload):
            # The other station connected after this one's last health, so it needs one more to notice too.
            self.publisher.resend_retained(topics.HEALTH)
            self.publisher.refresh()

    def _on_home_assistant_status(self, incoming: Incoming) -> None:
        if incoming.is_live and incoming.payload == b"online":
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

    def _announce_picture(self, seen: Seen | None) -> None:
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
