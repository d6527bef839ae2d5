"""Keep a connection to the broker, for ever, in a thread of its own."""

import itertools
import logging
import random
import socket
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from paho.mqtt.client import MQTTv5, MQTTv311
from paho.mqtt.enums import MQTTProtocolVersion

from leafstation.publishing.envelopes import open_envelope
from leafstation.publishing.publisher_state import PublisherState, RetainedMessage, Subscription
from leafstation.publishing.session import Session
from leafstation.settings.mqtt import Mqtt
from leafstation.storage.shared_store import SharedStore
from leafstation.support.mqtt_client import KEEPALIVE_S, new_client

log = logging.getLogger(__name__)

SHORTEST_RECONNECT_S = 1
LONGEST_RECONNECT_S = 30
IDLE_WAIT_S = 5
DISCONNECT_WITHIN_S = 1.5
STUCK_AFTER_S = 180
MAX_WAITING_REPLIES = 200


class Publisher:
    """Sends the outbox and the retained messages. It connects once `start` is called."""

    def __init__(self, settings: Mqtt, station_id: str, store: SharedStore, keepalive_s: int = KEEPALIVE_S) -> None:
        new_client(settings, MQTTv5)  # A missing password file or certificate is reported now, not in the log.
        self._url = settings.url
        self._shared = PublisherState(settings, open_envelope(settings, station_id), store, keepalive_s)
        self.state = "connecting"
        self._problem: str | None = None
        self._speaks_mqtt_5 = False
        self._last_run_s = time.monotonic()
        self._reply_numbers = itertools.count(1)

        self._wake_writer, self._wake_reader = socket.socketpair()
        self._wake_writer.setblocking(False)
        self._wake_reader.setblocking(False)
        self._progress = threading.Condition()
        self._wakes = 0
        self._wakes_served = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)

    def start(self, subscriptions: Sequence[Subscription] = ()) -> "Publisher":
        self._shared.subscriptions = subscriptions
        self._thread.start()
        return self

    @property
    def is_stuck(self) -> bool:
        """Whether the thread has stopped turning. It goes on turning while the broker is down."""
        return time.monotonic() - self._last_run_s > STUCK_AFTER_S

    def set_retained(self, subtopic: str, payload: str | bytes) -> None:
        """Keep a retained message up to date, without storing it."""
        self._shared.live[subtopic] = RetainedMessage(payload)
        self.wake()

    def resend_retained(self, subtopic: str) -> None:
        retained = self._shared.live.get(subtopic)
        if retained:
            self.set_retained(subtopic, retained.payload)

    def reply(self, payload: str) -> None:
        with self._progress:
            number = next(self._reply_numbers)
            self._shared.replies[number] = payload
            self._shared.replies.pop(number - MAX_WAITING_REPLIES, None)
        self.wake()

    def clear_trees(self, regions: Iterable[str]) -> None:
        """Remove the retained messages of trees that the station no longer has."""
        self._shared.removed_trees = frozenset(regions)

    def refresh(self) -> None:
        """Send the retained messages that were held back for having no news."""
        self._shared.refreshes += 1
        self.wake()

    def rewind(self) -> None:
        """Start again from the oldest unsent reading, after sent ones were put back into the outbox."""
        self._shared.rewinds += 1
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
            self._progress.wait_for(lambda: self._wakes_served == self._wakes or self._problem, timeout_s)

    def close(self) -> None:
        self._stopping.set()
        self.wake()
        self._thread.join(DISCONNECT_WITHIN_S + 1)  # It may be stuck in a name lookup, which nothing interrupts.
        if not self._thread.is_alive():
            self._wake_writer.close()
            self._wake_reader.close()

    def _run(self) -> None:
        delay_s: float = SHORTEST_RECONNECT_S
        while not self._stopping.is_set():
            started_s = time.monotonic()
            self._last_run_s = started_s
            failures = self._shared.quarantine.failures
            try:
                self._serve_by_best_protocol()
            except Exception as error:  # Whatever it was, the outbox is safe and the next connection starts afresh.
                self._report(str(error) or repr(error))
            # A connection that the broker took and then dropped over one message is no reason to back off.
            if time.monotonic() - started_s > LONGEST_RECONNECT_S or self._shared.quarantine.failures > failures:
                delay_s = SHORTEST_RECONNECT_S
            # Jitter, so that a fleet does not return to its broker all at once.
            self._stopping.wait(random.uniform(0.5, 1) * delay_s)
            delay_s = min(1.5 * delay_s, LONGEST_RECONNECT_S)

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("%s: %s; readings wait on disk", self._url, problem)
        with self._progress:
            self._problem = problem
            self.state = problem
            self._progress.notify_all()

    def _serve_by_best_protocol(self) -> None:
        """Try MQTT 5 twice before 3.1.1, whose brokers acknowledge even the messages that they deny."""
        for protocol in (MQTTv5, MQTTv5, MQTTv311):
            if self._serve(protocol):
                return

    def _serve(self, protocol: MQTTProtocolVersion) -> bool:
        """Run one connection until the station stops. False if the broker does not speak this protocol."""
        session = Session(self._shared, protocol)
        session.connect(self._speaks_mqtt_5)
        try:
            while not self._stopping.is_set():
                self._run_once(session)
                if session.accepted:
                    self._problem = None
                    self.state = "connected"
                    self._speaks_mqtt_5 |= protocol == MQTTv5
                session.exchange([self._wake_reader], IDLE_WAIT_S)
        except ConnectionError:
            if session.may_need_older_protocol and not self._speaks_mqtt_5:
                return False
            raise
        finally:
            session.close(DISCONNECT_WITHIN_S if self._stopping.is_set() else 0)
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
