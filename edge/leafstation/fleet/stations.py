"""The last that each station of a fleet has said. It is held in memory only."""

from dataclasses import dataclass, field
from datetime import datetime

from leafstation.fleet.received import ReceivedDay, ReceivedHealth, ReceivedReading, read
from leafstation.publishing import topics

MAX_STATIONS = 10_000
MAX_TREES_PER_STATION = 128
MAX_NAME_CHARACTERS = 64

ANY_STATION = "+"
SUBTOPICS = [
    topics.STATUS,
    topics.HEALTH,
    *(topics.tree_subtopic("+", kind) for kind in (topics.DAILY, topics.LATEST, topics.EVIDENCE)),
]


@dataclass
class StationMessages:
    status: str | None = None
    health: ReceivedHealth | None = None
    health_is_unreadable: bool = False
    days: dict[str, ReceivedDay | None] = field(default_factory=dict)
    """By region, as is `readings`. None stands for a message that could not be read."""
    readings: dict[str, ReceivedReading | None] = field(default_factory=dict)
    evidence: dict[str, ReceivedDay] = field(default_factory=dict)
    """The day that a tree's verdict rests on, or last did. It is heard after that tree's `days`."""
    last_live_message_at: datetime | None = None
    """When a message last came that was not a retained one, by the listener's own clock."""

    @property
    def regions(self) -> set[str]:
        return {*self.days, *self.readings}

    @property
    def is_heard(self) -> bool:
        return bool(self.status or self.health or self.health_is_unreadable or self.days or self.readings)

    @property
    def has_unreadable(self) -> bool:
        return self.health_is_unreadable or not all([*self.days.values(), *self.readings.values()])

    @property
    def problems(self) -> list[str]:
        """The failing parts."""
        if not self.health:
            return []
        camera = ["camera"] if self.health.cameras == "fault" else []
        return list(dict.fromkeys([*self.health.problems, *camera]))

    @property
    def obeys_commands(self) -> bool | None:
        """None if it does not say."""
        return self.health.commands if self.health else None

    def on_message(self, subtopic: str, payload: bytes) -> None:
        """An empty payload removes what the subtopic held."""
        region = topics.region_of(subtopic)
        kind = topics.kind_of(subtopic)
        if subtopic == topics.STATUS:
            self.status = payload[:MAX_NAME_CHARACTERS].decode(errors="replace")
        elif subtopic == topics.HEALTH:
            self.health = read(ReceivedHealth, payload)
            self.health_is_unreadable = bool(payload) and not self.health
        elif not self._has_room_for(region):
            return
        elif kind == topics.EVIDENCE:
            self._keep_evidence(region, read(ReceivedDay, payload))
        elif kind == topics.DAILY and payload:
            self.days[region] = read(ReceivedDay, payload)
            self._keep_evidence(region, self.days[region])
        elif kind == topics.DAILY:
            self.days.pop(region, None)
            self.evidence.pop(region, None)
        elif payload:
            self.readings[region] = read(ReceivedReading, payload)
        else:
            self.readings.pop(region, None)

    def _keep_evidence(self, region: str, day: ReceivedDay | None) -> None:
        current = self.days.get(region)
        if day and current and day.date == current.alert_date:
            self.evidence[region] = day

    def _has_room_for(self, region: str) -> bool:
        regions = self.regions
        return 0 < len(region) <= MAX_NAME_CHARACTERS and (region in regions or len(regions) < MAX_TREES_PER_STATION)


def record_message(
    stations: dict[str, StationMessages], topic: str, payload: bytes, received_at: datetime | None
) -> None:
    """Add a message to the station that its topic names. The station named in its payload is not trusted.

    `received_at` is None for a retained message, which may be of any age.
    """
    _root, station_id, subtopic = topic.split("/", 2)
    has_room = station_id in stations or len(stations) < MAX_STATIONS
    if not has_room or not 0 < len(station_id) <= MAX_NAME_CHARACTERS:
        return
    station = stations.setdefault(station_id, StationMessages())
    station.on_message(subtopic, payload)
    if received_at and payload and subtopic != topics.STATUS:  # The broker itself sends a dead station's status.
        station.last_live_message_at = received_at
    if not station.is_heard:
        del stations[station_id]
