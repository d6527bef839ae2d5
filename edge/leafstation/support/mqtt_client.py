"""A paho client set up from the [mqtt] table."""

import os
import ssl
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from leafstation.support.documents import read_text
from leafstation.support.errors import InputError

KEEPALIVE_S = 30
MAX_KEPT_BYTES = 300_000
"""Of one incoming packet. It is more than any reader accepts, so a payload that was cut is refused as too long."""
READ_BYTES = 16_384


class Broker(Protocol):
    """Where a broker is and how to log in, as the [mqtt] table gives it."""

    url: str
    username: str | None
    password_file: Path | None
    ca_file: Path | None
    cert_file: Path | None
    key_file: Path | None

    @property
    def password_is_username(self) -> bool: ...


class _BoundedClient(Client):
    """Throws away the middle of a huge packet as it arrives. Only MQTT 5 can ask a broker not to send one."""

    def _sock_recv(self, bufsize: int) -> bytes:
        del self._in_packet["packet"][MAX_KEPT_BYTES:]
        return super()._sock_recv(min(bufsize, READ_BYTES))


def broker_address(settings: Broker) -> tuple[str, int]:
    url = urlsplit(settings.url)
    return url.hostname or "", url.port or (8883 if url.scheme == "mqtts" else 1883)


def _credential(configured: Path | None, name: str) -> Path | None:
    """The file in the config, or else what systemd's LoadCredential has handed over."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    if configured or not folder:
        return configured
    handed = Path(folder, name)
    return handed if handed.exists() and handed.stat().st_size else None


def new_client(
    settings: Broker,
    protocol: MQTTProtocolVersion,
    reconnect: bool = True,
    client_id: str = "",
    keeps_session: bool = False,
) -> Client:
    """Under MQTT 5, a session that is to be kept is asked for when connecting instead."""
    clean_session = None if protocol == MQTTv5 else not keeps_session
    client = _BoundedClient(
        CallbackAPIVersion.VERSION2, client_id, clean_session, protocol=protocol, reconnect_on_failure=reconnect
    )
    password_file = _credential(settings.password_file, "mqtt-password")
    password = read_text(password_file).rstrip("\r\n") if password_file else None
    if settings.username:
        client.username_pw_set(settings.username, password)
    elif settings.password_is_username:
        client.username_pw_set(password)
    if urlsplit(settings.url).scheme == "mqtts":
        client.tls_set_context(_tls_context(settings))
    return client


def _tls_context(settings: Broker) -> ssl.SSLContext:
    advice = "give readable PEM files, with no passphrase"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise InputError(f"mqtt.ca_file: {error.strerror}; {advice}") from None
    try:
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, _credential(settings.key_file, "mqtt-key"), password="")
    except OSError as error:
        raise InputError(f"mqtt.cert_file or key_file: {error.strerror}; {advice}") from None
    return context
