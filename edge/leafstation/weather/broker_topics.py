"""Weather from the MQTT topics of an existing weather station."""

import json
import math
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
from leafstation.settings.weather import Topic, WeatherSettings
from leafstation.support.errors import InputError
from leafstation.support.mqtt_client import KEEPALIVE_S, broker_address, new_client
from leafstation.support.tables.columns import words
from leafstation.weather import units
from leafstation.weather.history import History
from leafstation.weather.values import split_number

MAX_PAYLOAD_BYTES = 256_000
MAX_NUMBER_CHARACTERS = 60
FIRST_WAIT_S = 120
RETRY_S = 2
ANSWER_WAIT_S = 4


class BrokerTopics:
    def __init__(self, broker: Mqtt, settings: WeatherSettings) -> None:
        self._topics = {str(quantity): topic for quantity, topic in settings.topics.items()}
        self._units = {quantity: _configured_unit(quantity, topic) for quantity, topic in self._topics.items()}
        self._max_age_s = settings.max_age_s
        self._history = History(settings.max_age_s, self._units.get("rain"))
        self._heard: set[str] = set()
        self._unusable: dict[str, bytes] = {}
        self._address = broker_address(broker)
        self._clients = [new_client(broker, protocol, reconnect=False) for protocol in (MQTTv5, MQTTv311)]
        self._was_accepted = False
        self._closed = threading.Event()
        threading.Thread(target=self._listen, name="weather topics", daemon=True).start()

    @property
    def notice(self) -> str | None:
        return self._problem_with([quantity for quantity in self._topics if quantity not in ("air_temp", "humidity")])

    def at(self, time: datetime | None) -> Weather | None:
        weather = self._history.now()
        complaint = None if weather else self._problem_with(["air_temp", "humidity"])
        if complaint:
            raise InputError(complaint)
        return weather

    def close(self) -> None:
        self._closed.set()
        for client in self._clients:
            client.disconnect()

    def _problem_with(self, quantities: list[str]) -> str | None:
        """What is wrong with each of these topics that has given no value for too long."""
        complaints = []
        for quantity in quantities:
            timeout_s = self._max_age_s if quantity in self._heard else min(self._max_age_s, FIRST_WAIT_S)
            if self._history.silence_s(quantity) <= timeout_s:
                continue
            payload = self._unusable.get(quantity)
            if payload is None:
                problem = "is silent; check the weather station, the broker and the topic's name"
            else:
                problem = f"sends {payload.decode(errors='replace')!r}, which cannot be used; check field and unit"
            complaints.append(f"weather.topics.{quantity}: '{self._topics[quantity].topic}' {problem}")
        return "; ".join(complaints) or None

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
            if topic.topic != message.topic:
                continue
            try:
                value, unit = _read_value(quantity, _text_of(message.payload, topic.field), self._units[quantity])
            except (ValueError, LookupError, TypeError, RecursionError):
                self._unusable[quantity] = bytes(message.payload[:80])
                continue
            if self._history.add(quantity, value, unit):
                self._heard.add(quantity)
                self._unusable.pop(quantity, None)
            else:
                self._unusable[quantity] = bytes(message.payload[:80])


def _configured_unit(quantity: str, topic: Topic) -> str | None:
    try:
        unit = units.named_unit(quantity, topic.unit) if topic.unit else None
    except units.UnitError as error:
        known = ", ".join(unit for unit in units.UNITS[quantity] if unit not in units.ENERGY_PER_ROW)
        raise InputError(f"weather.topics.{quantity}.unit: {error}; choose from {known}") from None
    if unit in units.ENERGY_PER_ROW:
        raise InputError(f"weather.topics.{quantity}.unit: {unit} is an amount and not a rate; use a topic in W/m2")
    return unit


def _text_of(payload: bytes | bytearray, field: str | None) -> str:
    """The payload, or the JSON value in it that a dotted `field` names."""
    content: Any = payload.decode("utf-8-sig")
    if field:
        content = json.loads(content)
        for key in [field] if field in content else field.split("."):
            content = content[int(key) if isinstance(content, list) else key]
    return str(content).strip().strip('"')


def _read_value(quantity: str, text: str, configured_unit: str | None) -> tuple[float, str | None]:
    """NaN for text that is no number, or a number in an unknown unit."""
    if len(text) > MAX_NUMBER_CHARACTERS:
        return math.nan, None
    is_in_kilowatts = (units.unit_in(quantity, text) or configured_unit) in ("kW/m2", "MJ/m2/h")
    found = split_number(text, "," if quantity == "irradiance" and not is_in_kilowatts else None)
    if found is None:
        return math.nan, None
    number, written_unit = found
    if quantity in ("rain", "leaf_wetness") or not words(written_unit).strip("o"):
        return number, configured_unit
    unit = units.unit_in(quantity, written_unit)
    return (math.nan, None) if unit is None or unit in units.ENERGY_PER_ROW else (number, unit)
