"""Name the subscriptions that the broker has refused, or has accepted and never served."""

import time
from pathlib import Path

from leafstation.publishing import home_assistant, topics
from leafstation.publishing.link_memory import LinkMemory
from leafstation.publishing.publisher_state import PublisherState
from leafstation.settings.mqtt import Mqtt

ALLOW_IT = "let the station read it in the broker's access rules"


def valve_topic_faults(link: PublisherState, stressed_trees: set[str]) -> list[str | None]:
    """A valve that has never spoken may only have stayed shut. That is a fault once one of its trees needs water."""
    settings = link.settings
    advice = ALLOW_IT if settings.has_station_topics else f"a {settings.envelope} server does not carry valves' topics"
    faults = []
    for valve in settings.valves:
        is_needed = bool(stressed_trees.intersection(valve.regions) if valve.regions else stressed_trees)
        is_silent = link.refused_topics is not None and valve.topic not in link.memory.heard_topics
        silence = _never_heard(valve.topic) if is_needed and is_silent else None
        faults.append(_refusal(link, valve.topic, advice) or silence)
    return faults


def valve_topic_notes(settings: Mqtt, data_dir: Path) -> list[str]:
    """A valve's topic cannot be tried without opening the valve, so it is in doubt until its first message."""
    heard = LinkMemory.load(settings, data_dir).heard_topics
    return [_never_heard(valve.topic) for valve in settings.valves if valve.topic not in heard]


def station_topic_faults(link: PublisherState) -> list[str | None]:
    """The station also listens to its own status, but only as a safeguard, and it works without."""
    command = topics.station_topic(link.station_id, topics.COMMAND)
    health = topics.station_topic(link.station_id, topics.HEALTH)
    faults = {topic: _refusal(link, topic, ALLOW_IT) for topic in (command, health, home_assistant.STATUS_TOPIC)}
    if link.echo_due_s and time.monotonic() > link.echo_due_s and command not in link.memory.heard_topics:
        faults[command] = faults[command] or f"the broker withholds '{command}'; {ALLOW_IT}"
    return list(faults.values())


def _never_heard(topic: str) -> str:
    check = "switch the valve once, and if this stays, check the topic's name"
    return f"nothing has ever come on '{topic}'; {check}; {ALLOW_IT}"


def _refusal(link: PublisherState, topic: str, advice: str) -> str | None:
    reason = (link.refused_topics or {}).get(topic)
    return f"the broker refuses '{topic}' ({reason}); {advice}" if reason else None
