"""Weather from the MQTT topics of an existing weather station."""

import json
from datetime import datetime
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv311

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
LONGEST_RETRY_S = 10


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
        self._is_closed = False
        self._client = new_client(broker, MQTTv311)
        self._client.on_connect = self._subscribe
        self._client.on_message = self._receive
        self._client.suppress_exceptions = True  # One would end paho's thread.
        self._client.reconnect_delay_set(max_delay=LONGEST_RETRY_S)
        self._client.connect_async(*broker_address(broker), KEEPALIVE_S)
        self._client.loop_start()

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
        """It does not wait for paho's thread, which may be stuck in a name lookup."""
        self._is_closed = True
        self._client.disconnect()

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

    def _subscribe(self, client: Client, *_: Any) -> None:
        if self._is_closed:
            client.disconnect()
        else:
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
