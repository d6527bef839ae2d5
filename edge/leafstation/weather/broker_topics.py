"""Weather from the MQTT topics of an existing weather station."""

import json
import threading
from contextlib import suppress
from datetime import datetime
from time import monotonic
from typing import Any

from paho.mqtt.client import MQTT_ERR_SUCCESS, Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from leafstation.physics.air import Weather
from leafstation.settings.mqtt import Mqtt
from leafstation.settings.weather import WeatherSettings
from leafstation.support.errors import InputError
from leafstation.support.mqtt_client import KEEPALIVE_S, broker_address, new_client
from leafstation.weather.history import History
from leafstation.weather.senders import Senders
from leafstation.weather.source import LiveWeather
from leafstation.weather.topic_payloads import TopicReader
from leafstation.weather.units import UnitError

MAX_PAYLOAD_BYTES = 256_000
QUOTED_BYTES = 80
SENDERS_NAMED = 4
AIR = ["air_temp", "humidity"]
FIRST_WAIT_S = 120
RETRY_S = 2
ANSWER_WAIT_S = 4


class BrokerTopics(LiveWeather):
    def __init__(self, broker: Mqtt, settings: WeatherSettings) -> None:
        self._topics = {str(quantity): topic for quantity, topic in settings.topics.items()}
        self._readers = {quantity: TopicReader(quantity, topic) for quantity, topic in self._topics.items()}
        self._senders = {quantity: Senders() for quantity in self._topics}
        air, humidity = (self._topics[quantity] for quantity in AIR)
        if air.topic == humidity.topic and not (air.where and humidity.where):  # Both must be of one sensor.
            self._senders["humidity"] = self._senders["air_temp"]
        self._max_age_s = settings.max_age_s
        self.history = History(settings.max_age_s, self._readers["rain"].unit if "rain" in self._readers else None)
        self._heard: set[str] = set()
        self._unusable: dict[str, str] = {}
        """Why the last message gave no value, which is told only once none has for too long."""
        self._without_unit: set[str] = set()
        self._address = broker_address(broker)
        self._clients = [new_client(broker, protocol, reconnect=False) for protocol in (MQTTv5, MQTTv311)]
        self._was_accepted = False
        self._closed = threading.Event()
        threading.Thread(target=self._listen, name="weather topics", daemon=True).start()

    @property
    def notice(self) -> str | None:
        return self._problem_with([quantity for quantity in self._topics if quantity not in AIR])

    def at(self, time: datetime | None) -> Weather | None:
        weather = self.history.now()
        complaint = None if weather else self._problem_with(AIR)
        if complaint:
            raise InputError(complaint)
        return weather

    def close(self) -> None:
        self._closed.set()
        for client in self._clients:
            client.disconnect()

    def _problem_with(self, quantities: list[str]) -> str | None:
        problems = {quantity: self._problem_of(quantity) for quantity in quantities}
        complaints = (
            f"weather.topics.{quantity}: '{self._topics[quantity].topic}' {problem}"
            for quantity, problem in problems.items()
            if problem
        )
        return "; ".join(complaints) or None

    def _problem_of(self, quantity: str) -> str | None:
        mixture = self._senders[quantity].mixture()
        if mixture:
            choices = (", ".join(f"{key} = {json.dumps(value)}" for key, value in sender) for sender in mixture)
            listed = " or ".join(f"where = {{ {choice} }}" for choice in sorted(choices)[:SENDERS_NAMED])
            return f"carries several sensors, so it is left out; choose one with {listed}"
        if quantity in self._without_unit:
            return "states no unit that is known, so it is left out; add its unit to the config"
        timeout_s = self._max_age_s if quantity in self._heard else min(self._max_age_s, FIRST_WAIT_S)
        if self.history.silence_s(quantity) <= timeout_s:
            return None
        return self._unusable.get(quantity, "is silent; check the weather station, the broker and the topic's name")

    def _listen(self) -> None:
        """MQTT 5 is tried first each time, because only it can ask the broker to hold back huge payloads."""
        size_limit = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        size_limit.MaximumPacketSize = MAX_PAYLOAD_BYTES
        current, older = self._clients
        while not self._closed.is_set():
            with suppress(OSError, ValueError):
                if not self._listen_until_disconnected(current, size_limit) and not self._closed.is_set():
                    self._listen_until_disconnected(older, None)
            self._closed.wait(RETRY_S)

    def _listen_until_disconnected(self, client: Client, properties: Properties | None) -> bool:
        """Returns whether the broker accepted the client."""
        self._was_accepted = False
        client.on_connect = self._subscribe
        client.on_message = self._receive
        client.connect(*self._address, KEEPALIVE_S, properties=properties)
        # Some older brokers never answer an MQTT 5 client.
        give_up_s = monotonic() + (ANSWER_WAIT_S if properties else KEEPALIVE_S)
        while client.loop() == MQTT_ERR_SUCCESS and (self._was_accepted or monotonic() < give_up_s):
            pass
        return self._was_accepted

    def _subscribe(self, client: Client, _userdata: Any, _flags: Any, answer: ReasonCode, _properties: Any) -> None:
        self._was_accepted = not answer.is_failure
        if self._closed.is_set():
            client.disconnect()
        elif self._was_accepted:
            client.subscribe([(name, 0) for name in {topic.topic for topic in self._topics.values()}])

    def _receive(self, _client: Client, _userdata: Any, message: MQTTMessage) -> None:
        if message.retain or len(message.payload) > MAX_PAYLOAD_BYTES:  # A retained one may be months old.
            return
        for quantity, topic in self._topics.items():
            if topic.topic == message.topic:
                self._take(quantity, message.payload)

    def _take(self, quantity: str, payload: bytes | bytearray) -> None:
        quoted = repr(payload[:QUOTED_BYTES].decode(errors="replace"))
        cannot_be_used = f"sends {quoted}, which cannot be used; check field and unit"
        try:
            sample = self._readers[quantity].read(payload)
        except UnitError:
            self._without_unit.add(quantity)
            return
        except (ValueError, LookupError, RecursionError):
            self._unusable[quantity] = cannot_be_used
            return
        if sample is None:
            self._unusable.setdefault(quantity, f"sends only other sensors' messages, such as {quoted}; check where")
            return
        senders = self._senders[quantity]
        senders.note(sample.sender)
        if senders.mixture():
            self.history.forget(quantity)
        elif self.history.add(quantity, sample.value, sample.unit):
            self._heard.add(quantity)
            self._without_unit.discard(quantity)
            self._unusable.pop(quantity, None)
        else:
            self._unusable[quantity] = cannot_be_used
