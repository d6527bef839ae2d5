"""The parts of a station's messages that the fleet's view uses. Anyone may have sent them, so all is checked."""

from datetime import date, datetime, timezone
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from leafstation.records.irrigation import MAX_HOURS
from leafstation.records.message import utc_text
from leafstation.records.reasons import Quality, current_codes
from leafstation.records.summary import RIDE_OUT, DailySummary, State
from leafstation.storage.migration import upgrade_summary
from leafstation.support.command_line import printable

MAX_MESSAGE_BYTES = 100_000
MAX_WORD_CHARACTERS = 64
MAX_WORDS = 12
MAX_SENTENCE_CHARACTERS = 4000

Word = Annotated[str, AfterValidator(lambda text: printable(text[:MAX_WORD_CHARACTERS]))]
Words = Annotated[list[Word], AfterValidator(lambda words: words[:MAX_WORDS])]
Codes = Annotated[Words, AfterValidator(current_codes)]
Sentence = Annotated[str, AfterValidator(lambda text: printable(text[:MAX_SENTENCE_CHARACTERS]))]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(9000, 1, 1))]
Moment = Annotated[
    AwareDatetime,
    Field(ge=datetime(1900, 1, 1, tzinfo=timezone.utc), le=datetime(9000, 1, 1, tzinfo=timezone.utc)),
]
Figure = Annotated[float, Field(ge=-1e6, le=1e6)]


class Received(BaseModel):
    """Later releases add fields, so unknown ones are ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


Kind = TypeVar("Kind", bound=Received)


def read(kind: type[Kind], payload: bytes) -> Kind | None:
    """None if the payload is not such a message."""
    try:
        return kind.model_validate_json(payload) if len(payload) <= MAX_MESSAGE_BYTES else None
    except ValueError:
        return None


class ReceivedReading(Received):
    time: Moment | None = None
    solar_hour: Figure | None = None
    reasons: Codes = []
    simulated: bool = False


class ReceivedHealth(Received):
    time: Moment | None = None
    cameras: Word | None = None
    problems: Words = []
    version: Word | None = None
    wakes_at: Moment | None = None
    timezone: Word | None = None
    solar_offset_h: Annotated[float, Field(ge=-12, le=12)] | None = None
    commands: bool | None = None


class ReceivedDay(Received):
    date: Day
    time: Moment | None = None
    quality: Quality = "good"
    cwsi: Figure | None = None
    cwsi_uncertainty: Figure | None = None
    trend_per_day: Figure | None = None
    alert: bool | None = None
    alert_date: Day | None = None
    state: Word | None = None
    reasons: Codes = []
    valid_until: Day | None = None
    simulated: bool = False
    final: bool = False
    irrigated: Moment | None = None
    irrigation_hours: Annotated[float, Field(ge=0, le=MAX_HOURS)] | None = None
    irrigation_mm: Figure | None = None
    irrigation_time_unknown: bool = False
    irrigation_pending: bool = False

    def as_summary(self, region: str) -> DailySummary:
        valid_until = self.valid_until or (self.alert_date or self.date) + RIDE_OUT
        fields: dict[str, Any] = dict(self) | {
            "date": self.date.isoformat(),
            "alert_date": self.alert_date and self.alert_date.isoformat(),
            "valid_until": valid_until.isoformat(),
            "time": self.time and utc_text(self.time),
            "irrigated": self.irrigated and utc_text(self.irrigated),
            "state": self.state if self.state in get_args(State) else "unknown",  # A later release may know more.
        }
        summary = DailySummary(
            station=None, region=region, readings=0, canopy_temp_c=None, vpd_kpa=None, method=None, **fields
        )
        return summary if self.state else upgrade_summary(summary)


class ReceivedFinding(Received):
    part: Word
    mark: Word
    text: Sentence


class ReceivedReply(Received):
    id: Word
    ok: bool
    text: Sentence
    findings: list[ReceivedFinding] = []
