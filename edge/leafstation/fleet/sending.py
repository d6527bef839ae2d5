"""Send one command to some stations, and collect their replies."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import MQTTMessage

from leafstation.fleet.received import ReceivedReply, read
from leafstation.publishing import topics
from leafstation.publishing.probe import listen_until, log_in, subscribe
from leafstation.settings.mqtt import Mqtt

MAX_PICTURE_BYTES = 250_000
JPEG_START = b"\xff\xd8"


@dataclass
class Answer:
    reply: ReceivedReply | None = None
    picture: bytes | None = None


def send_command(
    settings: Mqtt, station_ids: Sequence[str], name: str, arguments: dict[str, Any], wait_s: float
) -> dict[str, Answer]:
    """Each station's answer, by its id. One that has not answered within `wait_s` has no reply."""
    request_id = secrets.token_hex(6)
    answers = {station_id: Answer() for station_id in station_ids}

    def on_message(_client: Any, _userdata: Any, message: MQTTMessage) -> None:
        _root, station_id, subtopic = message.topic.split("/")
        payload = bytes(message.payload)
        if message.retain:
            return
        if subtopic == topics.REPLY:
            reply = read(ReceivedReply, payload)
            if reply and reply.id == request_id:
                answers[station_id].reply = reply
        elif payload.startswith(JPEG_START) and len(payload) <= MAX_PICTURE_BYTES:
            answers[station_id].picture = payload

    client = log_in(settings)
    client.on_message = on_message
    try:
        for station_id in answers:
            subscribe(client, topics.station_topic(station_id, topics.REPLY))
            if name == "picture":
                subscribe(client, topics.station_topic(station_id, topics.OVERLAY))
        command = json.dumps({**arguments, "command": name, "id": request_id})
        for station_id in answers:
            client.publish(topics.station_topic(station_id, topics.COMMAND), command, qos=1)
        listen_until(client, lambda: all(answer.reply for answer in answers.values()), wait_s)
    finally:
        client.disconnect()
    return answers
