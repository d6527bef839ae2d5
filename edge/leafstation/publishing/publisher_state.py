"""What outlasts any one connection to the broker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from leafstation.publishing.envelopes import Envelope
from leafstation.publishing.quarantine import Quarantine
from leafstation.settings.mqtt import Mqtt
from leafstation.storage.shared_store import SharedStore


class Subscription(NamedTuple):
    topic: str
    on_message: Callable[[bytes, bool], None]
    """Takes the payload, and whether it was retained. It runs in the publisher's thread, so it must be quick."""
    keeps_retain_flag: bool = False
    """Without this, a message counts as retained only if it was published before the station connected."""


@dataclass(frozen=True, eq=False)
class RetainedMessage:
    """It is compared by identity, so that setting the same payload again has it sent again."""

    payload: str | bytes


@dataclass
class PublisherState:
    """The station's threads write to this, and the connection's thread reads it."""

    settings: Mqtt
    envelope: Envelope
    store: SharedStore
    keepalive_s: int
    subscriptions: Sequence[Subscription] = ()
    quarantine: Quarantine = field(default_factory=Quarantine)
    live: dict[str, RetainedMessage] = field(default_factory=dict)
    """Retained messages that come from memory, by subtopic, so that health can still tell of a failed disk."""
    replies: dict[int, str] = field(default_factory=dict)
    """Replies to commands that the broker has not acknowledged yet, by rising number."""
    removed_trees: frozenset[str] = frozenset()
    refreshes: int = 0
    """Rises when the retained messages that were held back are to be sent."""
    rewinds: int = 0
    """Rises when readings have gone back into the outbox."""
