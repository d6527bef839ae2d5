"""An envelope turns a station's message into what one kind of server expects on the wire."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from leafstation.publishing import topics
from leafstation.publishing.home_assistant import discovery_topic
from leafstation.settings.mqtt import Mqtt


class Packet(NamedTuple):
    topic: str
    payload: str | bytes
    retain: bool
    pause_after_s: float = 0
    """For a server that limits its rate."""


class Envelope(ABC):
    def __init__(self, settings: Mqtt, station_id: str) -> None:
        self._settings = settings
        self._station_id = station_id

    @abstractmethod
    def wrap(self, subtopic: str, payload: str | bytes) -> Packet | None:
        """None for a message that this kind of server has no place for. An empty payload clears a retained one."""


class OwnTopics(Envelope):
    """For a plain broker: each message as it is, under leafstation/<station>/."""

    def wrap(self, subtopic: str, payload: str | bytes) -> Packet:
        if subtopic == topics.DISCOVERY:
            return Packet(discovery_topic(self._station_id), payload, retain=True)
        topic = topics.station_topic(self._station_id, subtopic)
        return Packet(topic, payload, retain=subtopic not in topics.NOT_RETAINED)
