"""Keep a connection to the broker, for ever, in a thread of its own."""

import itertools
import logging
import random
import socket
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from paho.mqtt.client import MQTTv5, MQTTv311
from paho.mqtt.enums import MQTTProtocolVersion

from leafstation.publishing import topics
from leafstation.publishing.link_memory import LinkMemory, client_id_of
from leafstation.publishing.publisher_state import PublisherState, RetainedMessage
from leafstation.publishing.session import Session
from leafstation.publishing.subscription import Subscription
from leafstation.settings.mqtt import ENVELOPES, Mqtt
from leafstation.storage.shared_store import SharedStore
from leafstation.support.imports import load
from leafstation.support.mqtt_client import KEEPALIVE_S, new_client

log = logging.getLogger(__name__)

SHORTEST_RECONNECT_S = 1
LONGEST_RECONNECT_S = 30
IDLE_WAIT_S = 5
GOODBYE_WITHIN_S = {topics.OFFLINE: 1.5, topics.ASLEEP: 10}
"""If `offline` does not get through, the last will says the same."""
STUCK_AFTER_S = 180


class Publisher:
    """Sends the outbox and the retained messages. It connects once `start` is called."""

    def __init__(
        self, settings: Mqtt, station_id: str, store: SharedStore, data_dir: Path, keepalive_s: int = KEEPALIVE_S
    ) -> None:
        new_client(settings, MQTTv5)  # A missing password file or certificate is reported now, not in the log.
        self.memory = LinkMemory.load(settings, data_dir)
        envelope = load(ENVELOPES[settings.envelope].wrapper)(settings, station_id)
        client_id = client_id_of(station_id, data_dir)
        self.shared = PublisherState(settings, station_id, envelope, store, keepalive_s, client_id, self.memory)
        self.goodbye = topics.OFFLINE
        """The status that `close` leaves."""
        self.state = "connecting"
        self._problem: str | None = None
        self._speaks_mqtt_5 = False
        self._has_delivered = False
        self._last_run_s = time.monotonic()
        self._reply_numbers = itertools.count(max(self.memory.replies, default=0) + 1)

        self._wake_writer, self._wake_reader = socket.socketpair()
        self._wake_writer.setblocking(False)
        self._wake_reader.setblocking(False)
        self._progress = threading.Condition()
        self._wakes = 1  # The first connection is awaited too.
        self._wakes_served = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)

    def start(self, subscriptions: Sequence[Subscription] = ()) -> "Publisher":
        self.shared.subscriptions = subscriptions
        self._thread.start()
        return self

    @property
    def is_stuck(self) -> bool:
        """Whether the thread has stopped turning. It goes on turning while the broker is down."""
        return time.monotonic() - self._last_run_s > STUCK_AFTER_S

    @property
    def is_idle(self) -> bool:
        """Whether the broker has answered all that there is to send, and has handed over all that waited there."""
        return self._wakes_served == self._wakes

    def set_retained(self, subtopic: str, payload: str | bytes) -> None:
        """Keep a retained message up to date, without storing it."""
        self.shared.live[subtopic] = RetainedMessage(payload)
        self.wake()

    def resend_retained(self, subtopic: str) -> None:
        retained = self.shared.live.get(subtopic)
        if retained:
            self.set_retained(subtopic, retained.payload)

    def reply(self, payload: str) -> None:
        with self.memory.lock:
            self.memory.replies[next(self._reply_numbers)] = payload
        self.wake()

    def clear_trees(self, regions: Iterable[str]) -> None:
        """Remove the retained messages of trees that the station no longer has."""
        self.shared.removed_trees = frozenset(regions)

    def refresh(self) -> None:
        """Send the retained messages that were held back for having no news."""
        self.shared.refreshes += 1
        self.wake()

    def rewind(self) -> None:
        """Send the retained messages again, and start again from the oldest unsent reading."""
        self.shared.rewinds += 1
        self.wake()

    def wake(self) -> None:
        """Have the thread look for something new to send."""
        with self._progress:
            self._wakes += 1
        with suppress(OSError):  # The socket is full of earlier wakes, or has been closed.
            self._wake_writer.send(b"!")

    def flush(self, timeout_s: float) -> None:
        """Wait until the broker has answered all that there is to send, unless it cannot be reached."""
        self.refresh()
        with self._progress:
            self._progress.wait_for(lambda: self.is_idle or self._problem, timeout_s)

    def close(self) -> None:
        self._stopping.set()
        self.wake()
        # It may be stuck in a name lookup, which nothing interrupts.
        self._thread.join(GOODBYE_WITHIN_S[self.goodbye] + 1)
        self.memory.save()
        if not self._thread.is_alive():
            self._wake_writer.close()
            self._wake_reader.close()

    def _run(self) -> None:
        delay_s: float = SHORTEST_RECONNECT_S
        while not self._stopping.is_set():
            started_s = time.monotonic()
            self._last_run_s = started_s
            set_aside_count = self.shared.quarantine.set_aside_count
            try:
                self._serve_by_best_protocol()
            except Exception as error:  # Whatever it was, the outbox is safe and the next connection starts afresh.
                self._report(str(error) or repr(error))
            # A broker that takes other messages dropped the link over the one that has now been set aside.
            is_mended = self._has_delivered and self.shared.quarantine.set_aside_count > set_aside_count
            if is_mended or time.monotonic() - started_s > LONGEST_RECONNECT_S:
                delay_s = SHORTEST_RECONNECT_S
            # Jitter, so that a fleet does not return to its broker all at once.
            self._stopping.wait(random.uniform(0.5, 1) * delay_s)
            delay_s = min(1.5 * delay_s, LONGEST_RECONNECT_S)

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("%s: %s; readings wait on disk", self.shared.settings.url, problem)
        with self._progress:
            self._problem = problem
            self._wakes += 1  # The next connection has yet to catch up.
            self.state = problem
            self._progress.notify_all()

    def _serve_by_best_protocol(self) -> None:
        """Try MQTT 5 twice before 3.1.1, whose brokers acknowledge even the messages that they deny."""
        for protocol in (MQTTv5, MQTTv5, MQTTv311):
            if self._serve(protocol):
                return

    def _serve(self, protocol: MQTTProtocolVersion) -> bool:
        """Run one connection until the station stops. False if the broker does not speak this protocol."""
        if self._stopping.is_set():
            return True
        session = Session(self.shared, protocol, self._speaks_mqtt_5)
        session.connect()
        try:
            while not self._stopping.is_set():
                self._run_once(session)
                if session.accepted:
                    self._problem = None
                    self.state = "connected"
                    self._speaks_mqtt_5 |= protocol == MQTTv5
                session.exchange([self._wake_reader], IDLE_WAIT_S)
            self._run_once(session)
            session.say_goodbye(self.goodbye, GOODBYE_WITHIN_S[self.goodbye])
        except (ConnectionError, TimeoutError):
            if session.may_need_older_protocol:
                return False
            raise
        finally:
            self._has_delivered = session.has_delivered
            session.close()
        return True

    def _run_once(self, session: Session) -> None:
        self._last_run_s = time.monotonic()
        with suppress(BlockingIOError):
            self._wake_reader.recv(4096)
        wakes = self._wakes
        if session.send_pending():
            with self._progress:
                self._wakes_served = wakes
                self._progress.notify_all()
