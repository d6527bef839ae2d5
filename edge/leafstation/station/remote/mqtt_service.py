"""All that the running station does over MQTT, behind one object."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from leafstation.measuring.measure import Measurement
from leafstation.measuring.overlay import overlay_jpeg
from leafstation.publishing import home_assistant, topics
from leafstation.publishing.outbox import DISK_TROUBLE
from leafstation.publishing.pacing import Pace
from leafstation.publishing.publisher import Publisher
from leafstation.publishing.publisher_state import Subscription
from leafstation.records.frames import Capture
from leafstation.records.health import Health
from leafstation.settings.config import StationConfig
from leafstation.settings.site import Site
from leafstation.station.remote.command_runner import CommandRunner, StationHandles
from leafstation.station.remote.duplicate_id import TwinWatch
from leafstation.station.remote.setting_commands import drop_lapsed_changes
from leafstation.station.remote.valves import Valves
from leafstation.storage.shared_store import SharedStore
from leafstation.support.errors import InputError
from leafstation.vision.segmenter import Segmenter

SMALL_OVERLAY_SIDE_PX = 380
SMALL_OVERLAY_QUALITY = 55


class MqttService:
    def __init__(
        self,
        config: StationConfig,
        site: Site,
        store: SharedStore,
        clock_is_trusted: Callable[[], bool],
        grab: Callable[[], Capture | None],
        segmenter: Callable[[], Segmenter | None] = lambda: None,
    ) -> None:
        """`config` is as its file gives it, `grab` lends a pair of frames, and `segmenter` the loaded model."""
        assert config.mqtt
        self._config = config
        self._settings = config.mqtt
        self._site = site
        self._store = store
        self._pace = Pace.of(config.mqtt, config.station.interval_s)
        self._twins = TwinWatch(config.station.id, self._pace.refresh_s)
        self._valves = Valves(config.mqtt.valves, store, clock_is_trusted)
        self._trees_ever: set[str] = set()
        self._discovery: str | None = None
        self._overlay_sent_s = -math.inf
        self._cycles_until_refresh = 0
        self.capture_asked = threading.Event()
        with suppress(InputError, OSError):  # The daemon tells of a damaged file.
            drop_lapsed_changes(config)

        self.publisher = Publisher(config.mqtt, config.station.id, store, self._pace.keepalive_s)
        handles = StationHandles(
            config, store, lambda: self._site, clock_is_trusted, grab, self._ask_for_capture, segmenter
        )
        self._commands = CommandRunner(handles, self.publisher) if config.mqtt.commands else None
        self._announce_trees()
        self.publisher.start(self._subscriptions())

    def problems(self) -> dict[str, str | None]:
        """By part. None means that the part is well."""
        return {
            "station id": self._twins.problem,
            "valves": self._valves.problem(self._site.region_names),
        }

    def announce(self, health: Health, site: Site, seen: tuple[Capture, Measurement] | None) -> None:
        """Call it at the end of every cycle. `seen` is None if that cycle had no frames."""
        self._site = site
        self._valves.record()
        self._announce_trees()
        payload = health.to_json()
        self._twins.note_own(payload)
        self.publisher.show(topics.HEALTH, payload)
        self._cycles_until_refresh -= 1
        if self._cycles_until_refresh <= 0:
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
            subscriptions.append(Subscription(topics.station_topic(station_id, topics.HEALTH), self._hear_health))
        if self._settings.has_station_topics and self._settings.home_assistant:
            subscriptions.append(Subscription(home_assistant.STATUS_TOPIC, self._hear_home_assistant))
        if self._commands:
            topic = topics.station_topic(station_id, topics.COMMAND)
            subscriptions.append(Subscription(topic, self._commands.hear, keeps_retain_flag=True))
        return subscriptions

    def _hear_health(self, payload: bytes, is_retained: bool) -> None:
        if self._twins.hear(payload, is_retained):
            # The twin connected after this station's last health, so it needs one more in order to notice too.
            self.publisher.show_again(topics.HEALTH)
            self.publisher.refresh()

    def _hear_home_assistant(self, payload: bytes, is_retained: bool) -> None:
        if payload == b"online" and not is_retained:
            self.publisher.show_again(topics.DISCOVERY)

    def _ask_for_capture(self) -> None:
        self._cycles_until_refresh = 0
        self.capture_asked.set()

    def _announce_trees(self) -> None:
        regions = self._site.region_names
        with suppress(*DISK_TROUBLE):
            self._trees_ever.update(newest.region for newest in self._store.use(lambda store: store.newest(0)))
        gone = self._trees_ever.difference(regions)
        self.publisher.clear_trees(gone)
        if self._settings.home_assistant:
            discovery = home_assistant.discovery_json(self._config.station.id, regions, gone, self._pace)
            if discovery != self._discovery:
                self._discovery = discovery
                self.publisher.show(topics.DISCOVERY, discovery)

    def _announce_picture(self, seen: tuple[Capture, Measurement] | None) -> None:
        # While a capture is still asked for, the request came after this cycle's frames were taken.
        is_asked_for = self._commands and self._commands.wants_picture and not self.capture_asked.is_set()
        every_s = self._settings.overlay_every_s
        is_due = every_s > 0 and time.monotonic() - self._overlay_sent_s >= every_s
        if seen and (is_due or is_asked_for):
            self._overlay_sent_s = time.monotonic()
            self.publisher.show(topics.OVERLAY, overlay_jpeg(*seen, SMALL_OVERLAY_SIDE_PX, SMALL_OVERLAY_QUALITY))
        if self._commands and is_asked_for:
            self._commands.answer_picture_requests(was_sent=seen is not None)
