"""Name the subscriptions that the broker has refused, or has accepted and never served."""

from leafstation.publishing import home_assistant, topics
from leafstation.publishing.publisher import Publisher
from leafstation.settings.mqtt import Mqtt

ALLOW_IT = "let the station read it in the broker's access rules"


def problem_with_valve_topics(settings: Mqtt, publisher: Publisher, stressed_trees: set[str]) -> str | None:
    """A valve that has never spoken may only have stayed shut. That is a fault once one of its trees needs water."""
    advice = ALLOW_IT if settings.has_station_topics else f"a {settings.envelope} server does not carry valves' topics"
    complaints = []
    for valve in settings.valves:
        is_needed = bool(stressed_trees.intersection(valve.regions) if valve.regions else stressed_trees)
        if refusal := publisher.refusal_of(valve.topic):
            complaints.append(f"the broker refuses '{valve.topic}' ({refusal}); {advice}")
        elif is_needed and publisher.was_never_served(valve.topic):
            complaints.append(_never_heard(valve.topic))
    return "; ".join(dict.fromkeys(complaints)) or None


def note_on_valves(settings: Mqtt, publisher: Publisher) -> str | None:
    """A valve's topic cannot be tried without opening the valve, so it is in doubt until its first message."""
    valve_topics = dict.fromkeys(valve.topic for valve in settings.valves)
    return "; ".join(_never_heard(topic) for topic in valve_topics if publisher.was_never_served(topic)) or None


def _never_heard(topic: str) -> str:
    check = "switch the valve once, and if this stays, check the topic's name"
    return f"nothing has ever come on '{topic}'; {check}; {ALLOW_IT}"


def problem_with_station_topics(station_id: str, publisher: Publisher) -> str | None:
    """The station also listens to its own status, but only as a safeguard, and it works without."""
    command_topic = topics.station_topic(station_id, topics.COMMAND)
    complaints = []
    for topic in (command_topic, topics.station_topic(station_id, topics.HEALTH), home_assistant.STATUS_TOPIC):
        if refusal := publisher.refusal_of(topic):
            complaints.append(f"the broker refuses '{topic}' ({refusal}); {ALLOW_IT}")
        elif topic == command_topic and publisher.echo_is_due and publisher.was_never_served(topic):
            complaints.append(f"the broker withholds '{topic}'; {ALLOW_IT}")
    return "; ".join(complaints) or None
