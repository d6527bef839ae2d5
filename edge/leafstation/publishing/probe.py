"""Log in to a broker for a command at a terminal, with errors that say what to check."""

import ssl
import time
from collections.abc import Callable

from paho.mqtt.client import MQTT_ERR_SUCCESS, Client, MQTTv311
from paho.mqtt.reasoncodes import ReasonCode

from leafstation.settings.mqtt import Mqtt
from leafstation.support.errors import InputError
from leafstation.support.mqtt_client import KEEPALIVE_S, broker_address, new_client

ANSWER_WITHIN_S = 10
POLL_S = 0.05


def listen_until(client: Client, is_done: Callable[[], object], timeout_s: float) -> bool:
    """False if the time ran out or the connection was lost first."""
    deadline_s = time.monotonic() + timeout_s
    while not is_done():
        if time.monotonic() > deadline_s or client.loop(POLL_S) != MQTT_ERR_SUCCESS:
            return bool(is_done())
    return True


def log_in(settings: Mqtt) -> Client:
    """A connected client, which its caller drives. It speaks 3.1.1, which every broker does."""
    answers: list[ReasonCode] = []
    client = new_client(settings, MQTTv311, reconnect=False)
    client.on_connect = lambda _client, _userdata, _flags, reason, _properties: answers.append(reason)
    try:
        client.connect(*broker_address(settings), KEEPALIVE_S)
    except ssl.SSLCertVerificationError as error:
        raise InputError(
            f"{settings.url}: {error.verify_message}; check the date, the host name and mqtt.ca_file"
        ) from None
    except OSError as error:
        raise InputError(
            f"{settings.url}: {error.strerror or error}; check the address, the port and the network"
        ) from None
    except UnicodeError:
        raise InputError(f"{settings.url}: that is no host name; check the address") from None
    if not listen_until(client, lambda: answers, ANSWER_WITHIN_S):
        client.disconnect()
        raise InputError(
            f"{settings.url}: no MQTT answer; check whether that port wants mqtts:// or a client certificate"
        )
    if answers[0].is_failure:
        raise InputError(f"{settings.url}: {answers[0]}; check the username and its password")
    return client


def subscribe(client: Client, topic: str, timeout_s: float = ANSWER_WITHIN_S) -> None:
    """Wait until the broker has taken the subscription. Raises InputError if it does not."""
    answers: list[ReasonCode] = []
    client.on_subscribe = lambda _client, _userdata, _id, reasons, _properties: answers.extend(reasons)
    client.subscribe(topic)
    if not listen_until(client, lambda: answers, timeout_s):
        raise InputError("the broker stopped answering; check the network")
    if answers[0].is_failure:
        raise InputError(f"the broker will not let this user read {topic}; check its access rules")


def probe_broker(settings: Mqtt) -> str:
    """Try the broker without publishing anything."""
    log_in(settings).disconnect()
    return f"{settings.url} lets the station in"
