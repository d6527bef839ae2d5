"""What one connection hears: first the messages that waited at the broker, and then the live ones."""

import hashlib
import logging
from datetime import datetime, timezone
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from leafstation.publishing import topics
from leafstation.publishing.publisher_state import PublisherState
from leafstation.publishing.subscription import BRIEF_WAIT, Incoming, Subscription

log = logging.getLogger(__name__)

MESSAGES_REMEMBERED = 1000


class Inbox:
    """MQTT does not mark the messages that waited, nor the last of them.

    A broker sends them first, and a few more with each acknowledgement.
    So they are over once it has answered a request with no message in between.
    """

    def __init__(self, shared: PublisherState, client: Client) -> None:
        self._shared = shared
        self._memory = shared.memory
        self._client = client
        self._topics_by_request: dict[int | None, str] = {}
        self._refused: dict[str, str] = {}
        self._session_was_kept = False
        self._more_may_be_waiting = False
        self.has_caught_up = False
        client.on_message = self._on_message
        client.on_subscribe = self._on_subscribed
        client.on_unsubscribe = self._on_unsubscribed

    def open(self, session_was_kept: bool) -> None:
        self._session_was_kept = session_was_kept
        if not session_was_kept:  # The broker numbers its messages afresh.
            self._memory.heard_messages = []
        if abs(datetime.now(timezone.utc) - self._memory.last_contact) > BRIEF_WAIT:
            for subscription in self._shared.subscriptions:
                subscription.on_long_absence()
        for subscription in {one.topic: one for one in self._shared.subscriptions}.values():
            self._topics_by_request[self._subscribe(subscription)] = subscription.topic
        self._check_if_caught_up()

    def _subscribe(self, subscription: Subscription) -> int | None:
        qos = 1 if subscription.waits else 0
        if self._client.protocol != MQTTv5:
            return self._client.subscribe(subscription.topic, qos)[1]
        # Only a twin's messages are of use on the station's own topics, and its own would cost data.
        options = SubscribeOptions(
            qos, noLocal=not subscription.waits, retainAsPublished=subscription.keeps_retain_flag
        )
        return self._client.subscribe(subscription.topic, options=options)[1]

    def _on_subscribed(self, _client: Any, _data: Any, request: int, reasons: list[ReasonCode], _more: Any) -> None:
        topic = self._topics_by_request.pop(request)
        if reasons[0].is_failure:
            self._refused[topic] = str(reasons[0])
        self._check_if_caught_up()

    def _on_unsubscribed(self, _client: Any, _data: Any, request: int, _reasons: Any, _more: Any) -> None:
        if self._topics_by_request.pop(request, None):
            self._check_if_caught_up()

    def _check_if_caught_up(self) -> None:
        if self._topics_by_request:
            return
        if self._more_may_be_waiting:
            self._more_may_be_waiting = False
            self._topics_by_request[self._client.unsubscribe(topics.UNUSED)[1]] = topics.UNUSED
        else:
            self._shared.refused_topics = self._refused
            self.has_caught_up = True

    def _on_message(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        has_waited = self._session_was_kept and not self.has_caught_up
        if has_waited and not message.retain:
            self._more_may_be_waiting = True
        subscriptions = [one for one in self._shared.subscriptions if one.topic == message.topic]
        if not subscriptions:  # The broker still has it from earlier settings.
            self._client.unsubscribe(message.topic)
            return
        waited_since = self._memory.last_contact if has_waited else None
        # No other thread may save the message as heard before what it asks for has been noted too.
        with self._memory.lock:
            if not self._is_repeat(message):
                for subscription in subscriptions:
                    self._hand_over(subscription, Incoming(bytes(message.payload), bool(message.retain), waited_since))

    def _hand_over(self, subscription: Subscription, incoming: Incoming) -> None:
        try:
            subscription.on_message(incoming)
        except Exception:  # A retained message comes again at each connection, and would block all sending.
            log.exception("%s: a message could not be handled", subscription.topic)
        if subscription.waits and subscription.topic not in self._memory.heard_topics:
            self._memory.heard_topics.append(subscription.topic)
            self._memory.save()

    def _is_repeat(self, message: MQTTMessage) -> bool:
        """A broker sends a message again if the link or the power failed before its acknowledgement got through."""
        if not message.qos:
            return False
        digest = hashlib.sha256(f"{message.mid} {message.topic} ".encode() + message.payload).hexdigest()[:10]
        heard = self._memory.heard_messages
        if message.dup and digest in heard:
            return True
        heard.append(digest)
        del heard[:-MESSAGES_REMEMBERED]
        return False
