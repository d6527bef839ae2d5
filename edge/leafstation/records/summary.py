"""The daily summary: one tree's verdict for one day. docs/readings.md explains each field."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from leafstation.records.message import Message
from leafstation.records.reasons import Quality, Reason

State = Literal["unstressed", "mild", "stressed", "unknown"]
RIDE_OUT = timedelta(days=3)
"""How long a verdict stands when no midday renews it."""


@dataclass(frozen=True, kw_only=True)
class DailySummary(Message):
    """New fields go last and have a default, so that exported columns keep their places and stored days open."""

    station: str | None
    region: str
    date: str
    readings: int
    quality: Quality
    cwsi: float | None
    cwsi_uncertainty: float | None
    canopy_temp_c: float | None
    vpd_kpa: float | None
    method: str | None
    trend_per_day: float | None
    alert: bool | None
    alert_date: str | None
    """The day on which the evidence behind `state` and `alert` was measured."""
    simulated: bool
    state: State = "unknown"
    reasons: list[str] = field(default_factory=list)
    """Why the state is unknown, or what weakens it. The first matters most."""
    above_watered_k: float | None = None
    canopy_minus_air_k: float | None = None
    on_above: float | None = None
    """The alert levels in force, on the scale of `cwsi`."""
    off_below: float | None = None
    valid_until: str | None = None
    """The last day on which `state` and `alert` may be acted on, if no newer summary comes."""
    time: str | None = None
    """The newest midday capture of this day, in UTC."""
    final: bool = False
    """Whether the midday is over, so that the day's summary will not change again. The retained message does."""
    crop: str | None = None
    baseline: str | None = None
    learning: str | None = None
    """How far the station has got with its own baseline, such as "4 of about 7 sunny days"."""
    irrigated: str | None = None
    """The last recorded irrigation, in UTC."""
    change_since_irrigation: float | None = None
    """`cwsi` less its last value before that irrigation, once a midday has begun after the water."""
    watered_cwsi: float | None = None
    """What a well-watered tree reads on the scale of `cwsi`, if that is known. It is 0 for most methods."""
    irrigation_hours: float | None = None
    irrigation_mm: float | None = None
    irrigation_time_unknown: bool = False
    """Whether `irrigated` is only when the station heard of an irrigation that came some time before."""
    irrigation_pending: bool = False
    """Whether that irrigation still waits for a whole midday to measure its effect."""

    @property
    def is_dormant(self) -> bool:
        return self.reasons[:1] == [Reason.DORMANT.code]

    @property
    def causes(self) -> list[Reason]:
        """The reasons behind the codes in `reasons`."""
        return [Reason.of(code) for code in self.reasons]
