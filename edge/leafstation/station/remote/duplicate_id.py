"""Notice another station with this station's id, by its health messages on this station's topic."""

import json
import time
from collections import deque

MAX_HEALTH_BYTES = 20_000
OWN_MESSAGES_KEPT = 20
MIN_MEMORY_S = 60
REFRESHES_REMEMBERED = 3


class DuplicateIdDetector:
    def __init__(self, station_id: str, refresh_s: float) -> None:
        self._station_id = station_id
        self._memory_s = max(MIN_MEMORY_S, REFRESHES_REMEMBERED * refresh_s)
        self._own: deque[bytes] = deque(maxlen=OWN_MESSAGES_KEPT)
        self._heard_s: float | None = None

    @property
    def problem(self) -> str | None:
        if self._heard_s is None or time.monotonic() - self._heard_s > self._memory_s:
            return None
        return f"another station also publishes as '{self._station_id}'; give each its own name"

    def remember_own(self, health: str) -> None:
        """Remember a health message of this station's own, since a 3.1.1 broker sends it back."""
        self._own.append(health.encode())

    def on_message(self, payload: bytes) -> bool:
        """True if a duplicate is newly noticed. The message must be live, or it may be from an earlier run."""
        if payload in list(self._own) or not self._is_health(payload):
            return False
        is_new = self.problem is None
        self._heard_s = time.monotonic()
        return is_new

    def _is_health(self, payload: bytes) -> bool:
        try:
            return len(payload) <= MAX_HEALTH_BYTES and json.loads(payload)["station"] == self._station_id
        except (ValueError, LookupError, TypeError, RecursionError):
            return False
