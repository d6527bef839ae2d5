"""A topic that the station listens to, and a message that came on it."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

BRIEF_WAIT = timedelta(minutes=15)
"""A message that waited no longer than this counts as sent when it arrives."""


class Incoming(NamedTuple):
    payload: bytes
    is_retained: bool = False
    waited_since: datetime | None = None
    """None for a live message. One that waited at the broker carries no time, and this is the earliest it can have."""

    @property
    def is_live(self) -> bool:
        return not self.is_retained and self.waited_since is None


class Subscription(NamedTuple):
    topic: str
    on_message: Callable[[Incoming], None]
    """It runs in the publisher's thread, so it must be quick."""
    waits: bool = False
    """Whether the broker is to keep its messages while the station is away."""
    keeps_retain_flag: bool = False
    """Without this, a message counts as retained only if it was published before the station connected."""
    on_long_absence: Callable[[], None] = lambda: None
    """Called before the first message after one. A broker need not have kept those that were sent at QoS 0."""
