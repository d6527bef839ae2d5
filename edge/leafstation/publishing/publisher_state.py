"""What outlasts any one connection to the broker."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from leafstation.publishing import topics
from leafstation.publishing.envelopes import Envelope
from leafstation.publishing.link_memory import LinkMemory
from leafstation.publishing.quarantine import Quarantine
from leafstation.publishing.subscription import Subscription
from leafstation.settings.mqtt import Mqtt
from leafstation.storage.shared_store import SharedStore


@dataclass(frozen=True, eq=False)
class RetainedMessage:
    """It is compared by identity, so that setting the same payload again has it sent again."""

    payload: str | bytes


@dataclass
class PublisherState:
    settings: Mqtt
    station_id: str
    envelope: Envelope
    store: SharedStore
    keepalive_s: int
    client_id: str
    memory: LinkMemory

    # The station's threads write these, and the connection's thread reads them.
    subscriptions: Sequence[Subscription] = ()
    live: dict[str, RetainedMessage] = field(default_factory=dict)
    """Retained messages that come from memory, by subtopic, so that health can still tell of a failed disk."""
    removed_trees: frozenset[str] = frozenset()
    refreshes: int = 0
    """Rises when the retained messages that were held back are to be sent."""
    rewinds: int = 0
    """Rises when readings have gone back into the outbox."""

    # The connection's thread writes these.
    quarantine: Quarantine = field(default_factory=Quarantine)
    next_send_s: float = 0
    """By the monotonic clock, for a server that limits its rate."""
    refused_topics: dict[str, str] | None = None
    """The broker's reason for each subscription that it refused. None until it has answered them all."""
    echo_due_s: float | None = None
    """When the empty message that tries the command topic should have come back. None until one has been sent."""

    @property
    def needs_echo(self) -> bool:
        """Whether the command topic has never been served, and this run has not tried it yet."""
        is_heard = topics.station_topic(self.station_id, topics.COMMAND) in self.memory.heard_topics
        return self.settings.commands and not is_heard and self.echo_due_s is None
