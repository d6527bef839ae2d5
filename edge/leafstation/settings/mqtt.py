"""The [mqtt] table."""

from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, AliasChoices, Field, model_validator

from leafstation.settings.fields import AnyCase, LocalPath, Names, Table
from leafstation.support.errors import suggest

MAX_VALVES = 64


class EnvelopeEntry(NamedTuple):
    wrapper: str
    """Its class, which is loaded when a station uses it."""
    has_station_topics: bool
    """Whether the server carries the topics under leafstation/<station>/, which commands need."""
    password_is_username: bool
    """Whether the server takes one secret token, in the place of the user name."""


ENVELOPES = {
    "leafstation": EnvelopeEntry(
        "leafstation.publishing.envelopes:OwnTopics", has_station_topics=True, password_is_username=False
    ),
    "thingsboard": EnvelopeEntry(
        "leafstation.publishing.thingsboard:ThingsBoard", has_station_topics=False, password_is_username=True
    ),
}


def _broker_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname or parts.port == 0:
        raise ValueError("write it as mqtt://host:1883, or mqtts://host:8883 for TLS")
    if parts.username or parts.password:
        raise ValueError("leave credentials out of the URL; give a user name and a password file instead")
    return url


def _known_envelope(name: str) -> str:
    if name not in ENVELOPES:
        raise ValueError(f"unknown envelope '{name}'; {suggest(name, ENVELOPES)}")
    return name


def _one_topic(topic: str) -> str:
    if not 0 < len(topic) <= 500 or not topic.isprintable() or set(topic) & set("+#"):
        raise ValueError("write one topic in full, without + or #")
    return topic


OneTopic = Annotated[str, AfterValidator(_one_topic)]
TreeNames = Annotated[Names, Field(max_length=64, validation_alias=AliasChoices("regions", "region"))]
"""Under the key `region` or `regions`."""


class Valve(Table):
    topic: OneTopic
    field: str | None = None
    """Where the state is in a JSON payload, with dots between the levels."""
    regions: TreeNames = []
    """Empty means every tree."""


class Mqtt(Table):
    url: Annotated[str, AfterValidator(_broker_url)]
    username: str | None = None
    password_file: LocalPath | None = None
    ca_file: LocalPath | None = None
    cert_file: LocalPath | None = None
    key_file: LocalPath | None = None
    envelope: Annotated[str, AnyCase, AfterValidator(_known_envelope)] = "leafstation"
    telemetry_topic: OneTopic = "v1/devices/me/telemetry"
    home_assistant: bool = True
    overlay_every_s: float = Field(default=0, ge=0)
    commands: bool = False
    refresh_s: float | None = Field(default=None, ge=0, le=7200)
    """How long a retained message with no news in it may wait. None chooses by the station's interval."""
    keepalive_s: int | None = Field(default=None, ge=5, le=1200)
    valves: list[Valve] = Field(default=[], max_length=MAX_VALVES)

    @property
    def has_station_topics(self) -> bool:
        return ENVELOPES[self.envelope].has_station_topics

    @property
    def password_is_username(self) -> bool:
        return ENVELOPES[self.envelope].password_is_username

    @model_validator(mode="after")
    def _options_agree(self) -> "Mqtt":
        if (self.ca_file or self.cert_file) and not self.url.lower().startswith("mqtts"):
            raise ValueError("certificates are only used over TLS; start the address with mqtts://")
        if self.commands and not self.has_station_topics:
            raise ValueError(f"commands do not work with the {self.envelope} envelope; remove one")
        return self
