"""One connection to the broker, from its greeting to its loss.

Each connection has a new paho client, driven from one thread. The outbox on disk is then the only queue,
and nothing that paho remembers or does behind our back can lose or reorder a reading.
"""

import logging
import math
import select
import socket
import ssl
import time
from typing import Any

from paho.mqtt.client import MQTT_ERR_SUCCESS, MQTTMessage, MQTTv5
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from leafstation.publishing import quarantine, topics
from leafstation.publishing.outbox import Outbox, Outgoing
from leafstation.publishing.publisher_state import PublisherState
from leafstation.support.mqtt_client import broker_address, new_client

log = logging.getLogger(__name__)

WINDOW = 20
"""Messages in flight. Mosquitto's default receive maximum."""
ANSWER_WITHIN_S = 30
PACKET_OVERHEAD_BYTES = 10
MAX_INCOMING_BYTES = 100_000
"""An MQTT 5 broker is asked to keep larger packets to itself, so that they cost no data."""
BATCH_ACKNOWLEDGEMENTS = 500
"""Cleared from the outbox in one commit. A crash in between only repeats them, under the same ids."""


class Session:
    def __init__(self, shared: PublisherState, protocol: MQTTProtocolVersion) -> None:
        self._shared = shared
        self._quarantine = shared.quarantine
        self._outbox = Outbox(shared)
        self._rewinds = shared.rewinds
        self._connack: ReasonCode | None = None
        self._window = WINDOW
        self._max_packet_bytes = math.inf
        self._in_flight: dict[int, Outgoing] = {}
        """By MQTT's message id."""
        self._last_answer_s = time.monotonic()
        self._retry_at_s: float | None = None

        self._client = new_client(shared.settings, protocol, reconnect=False)
        self._client.max_inflight_messages_set(0)
        self._client.on_connect = self._on_connect
        self._client.on_publish = self._on_publish
        self._client.on_message = self._on_message
        will = shared.envelope.wrap(topics.STATUS, topics.OFFLINE)
        if will:
            self._client.will_set(will.topic, will.payload, qos=1, retain=True)

    @property
    def accepted(self) -> bool:
        return self._connack is not None and not self._connack.is_failure

    @property
    def may_need_older_protocol(self) -> bool:
        """A 3.1.1 broker answers an MQTT 5 greeting with a refusal of the version, or just hangs up."""
        refused_version = self._connack is None or self._connack == "Unsupported protocol version"
        return self._client.protocol == MQTTv5 and refused_version

    def connect(self, broker_speaks_mqtt_5: bool) -> None:
        """Some 3.1.1 brokers never answer a greeting with properties, so none go to a broker that may be one."""
        properties = None
        if broker_speaks_mqtt_5:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.MaximumPacketSize = MAX_INCOMING_BYTES
        self._client.connect(*broker_address(self._shared.settings), self._shared.keepalive_s, properties=properties)
        self._last_answer_s = time.monotonic()

    def send_pending(self) -> bool:
        """Send what there is room for. True if the broker has answered everything."""
        if self.accepted:
            self._fill_window()
        idle = self.accepted and not self._in_flight
        if idle or self._outbox.uncommitted >= BATCH_ACKNOWLEDGEMENTS:
            self._outbox.commit()
        if idle:
            self._last_answer_s = time.monotonic()
        elif time.monotonic() - self._last_answer_s > ANSWER_WITHIN_S:
            raise TimeoutError(f"no answer for {ANSWER_WITHIN_S} s")
        return idle

    def close(self, disconnect_within_s: float = 0) -> None:
        """A clean disconnect suppresses the last will, so `offline` is sent first."""
        try:
            if disconnect_within_s and self.accepted:
                self._publish(Outgoing(topics.STATUS, topics.OFFLINE))
                deadline = time.monotonic() + disconnect_within_s
                while self._in_flight and time.monotonic() < deadline:
                    self.exchange([], 0.1)
                if not self._in_flight:
                    self._client.disconnect()
        finally:
            connection = self._client.socket()
            if connection:
                connection.close()
            self._outbox.commit()

    def exchange(self, wakers: list[socket.socket], wait_s: float) -> None:
        """Wait for the broker, or for one of `wakers`, and take in its answers."""
        connection: Any = self._client.socket()
        has_unread_bytes = isinstance(connection, ssl.SSLSocket) and connection.pending()
        if connection and not has_unread_bytes:
            select.select([connection, *wakers], [connection] if self._client.want_write() else [], [], wait_s)
        try:
            if self._client.loop(0) == MQTT_ERR_SUCCESS:
                return
        except (KeyError, ValueError):  # paho does not know every reason code that brokers send.
            pass
        if self._in_flight:
            oldest = next(iter(self._in_flight.values()))
            self._quarantine.record_failure(oldest.key)
        refused = self._connack is not None and self._connack.is_failure
        raise ConnectionError(f"refused: {self._connack}" if refused else "the connection was closed")

    def _fill_window(self) -> None:
        if self._outbox.store_was_replaced:
            raise ConnectionError("the store was replaced")
        self._rewind_if_due()
        window = 1 if self._quarantine.has_suspect else self._window
        if len(self._in_flight) > window // 2:
            return
        for message in self._outbox.pending():
            self._publish(message)
            if len(self._in_flight) >= window:
                break

    def _rewind_if_due(self) -> None:
        rewinds = self._shared.rewinds
        is_time_to_retry = self._retry_at_s is not None and time.monotonic() > self._retry_at_s
        if (is_time_to_retry or rewinds != self._rewinds) and not self._in_flight:
            self._outbox.commit()
            self._outbox.rewind()
            self._rewinds = rewinds
            self._retry_at_s = None

    def _publish(self, message: Outgoing) -> None:
        packet = self._shared.envelope.wrap(message.subtopic, message.payload)
        if not packet:
            self._outbox.delivered(message)
            return
        size_bytes = len(packet.topic.encode()) + len(packet.payload) + PACKET_OVERHEAD_BYTES
        if self._quarantine.contains(message.key) or size_bytes > self._max_packet_bytes:
            self._try_again_later("it will not take a message, perhaps for its size")
        else:
            sent = self._client.publish(packet.topic, packet.payload, qos=1, retain=packet.retain)
            self._in_flight[sent.mid] = message

    def _try_again_later(self, why: str) -> None:
        if self._retry_at_s is None:
            self._retry_at_s = time.monotonic() + quarantine.RETRY_S
            log.warning("%s: %s; readings are kept, so check its rules", self._shared.settings.url, why)

    def _on_connect(self, _client: Any, _userdata: Any, _flags: Any, reason: ReasonCode, properties: Any) -> None:
        self._connack = reason
        if self.accepted:
            self._window = min(WINDOW, getattr(properties, "ReceiveMaximum", WINDOW))
            self._max_packet_bytes = getattr(properties, "MaximumPacketSize", math.inf)
            # In this order, whoever sees the station online can already send it a command.
            self._subscribe()
            self._publish(Outgoing(topics.STATUS, topics.ONLINE))
            log.info("connected to %s", self._shared.settings.url)

    def _subscribe(self) -> None:
        """At QoS 0, since the session is not kept. At QoS 1, Mosquitto 2.0 goes mute after 20 oversized messages."""
        retain_flags = {one.topic: one.keeps_retain_flag for one in self._shared.subscriptions}
        for topic, keeps_retain_flag in retain_flags.items():
            if self._client.protocol == MQTTv5:
                options = SubscribeOptions(qos=0, noLocal=True, retainAsPublished=keeps_retain_flag)
                self._client.subscribe(topic, options=options)
            else:
                self._client.subscribe(topic, qos=0)

    def _on_message(self, _client: Any, _userdata: Any, message: MQTTMessage) -> None:
        for subscription in self._shared.subscriptions:
            if subscription.topic == message.topic:
                try:
                    subscription.on_message(bytes(message.payload), bool(message.retain))
                except Exception:  # A retained message comes again at each connection, and would block all sending.
                    log.exception("%s: a message could not be handled", subscription.topic)

    def _on_publish(self, _client: Any, _userdata: Any, message_id: int, reason: ReasonCode, _properties: Any) -> None:
        self._last_answer_s = time.monotonic()
        message = self._in_flight.pop(message_id, None)
        if not message:
            return
        self._quarantine.record_success(message.key)
        if reason.is_failure:
            self._try_again_later(f"it rejected a message ({reason})")
        else:
            self._outbox.delivered(message)
