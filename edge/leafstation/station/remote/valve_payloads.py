"""Read a valve's state from what valves, relays and flow meters publish."""

import json
import math
from typing import Any

MAX_PAYLOAD_BYTES = 50_000
OPEN_WORDS = {"on", "open", "opened", "opening", "true", "yes", "running", "watering", "active", "abierto", "abierta"}
CLOSED_WORDS = {"off", "close", "closed", "closing", "false", "no", "stopped", "idle", "inactive", "cerrado", "cerrada"}
NO_STATE_WORDS = {"", "unknown", "unavailable", "none"}
"""Home Assistant publishes these while it has lost touch with a valve."""
USUAL_FIELDS = ("state", "power", "output", "valve", "value", "status")
"""Zigbee2MQTT, Tasmota and Shelly use the first three."""


def is_open(payload: bytes, field: str | None) -> bool | None:
    """None if the payload tells of something else. Raises ValueError if it cannot be understood."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError("too long")
    text = payload.decode("utf-8-sig")
    try:
        content = json.loads(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except ValueError:
        content = text
    word = str(_state_in(content, field)).strip().lower()
    if word in NO_STATE_WORDS:
        return None
    if word in OPEN_WORDS | CLOSED_WORDS:
        return word in OPEN_WORDS
    opening = float(word.rstrip("% ").replace(",", "."))
    if not 0 <= opening < math.inf:
        raise ValueError("not an opening or a flow")
    return opening > 0


def _state_in(content: Any, field: str | None) -> Any:
    if field:
        try:
            for key in [field] if field in content else field.split("."):
                content = content[int(key) if isinstance(content, list) else key]
        except (LookupError, TypeError):
            raise ValueError("no such field") from None
        return content
    if not isinstance(content, dict):
        return content
    by_lower_case = {key.lower(): value for key, value in content.items()}
    for name in USUAL_FIELDS:
        if name in by_lower_case:
            return by_lower_case[name]
    raise ValueError("no usual field")
