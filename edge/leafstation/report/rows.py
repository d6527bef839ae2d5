"""A tree's verdict as one row of words, for the status page, the fleet's page and the terminal."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, tzinfo

from leafstation.records.irrigation import Irrigation
from leafstation.records.message import parse_utc
from leafstation.records.reasons import Reason
from leafstation.records.recovery import AWAITED_FOR, pending_irrigation
from leafstation.records.summary import RIDE_OUT, DailySummary, State
from leafstation.report.language import Language, translatable
from leafstation.settings.config import WHOLE_VIEW

STATE_WORDS: dict[State, str] = {
    "stressed": translatable("Stressed"),
    "unknown": translatable("No verdict"),
    "mild": translatable("Mild stress"),
    "unstressed": translatable("No stress"),
}
"""Worst first. A tree without a verdict may be stressed, so it comes before those that are known not to be."""
DORMANT_WORDS = translatable("Dormant")
MISDATED_BEYOND = timedelta(hours=1)
"""A record that lies further in the future was stored under a wrong clock."""
STEADY_PER_DAY = 0.01


@dataclass(frozen=True)
class Note:
    """A reason in the reader's language, without full stops."""

    words: str
    advice: str = ""
    code: str = ""
    """The reason's, by which a page finds the control that carries the advice out."""


@dataclass(frozen=True)
class TreeRow:
    """Each text is in the reader's language, and is empty where there is nothing to say."""

    name: str
    state: State
    headline: str
    notes: list[Note]
    """Why there is no verdict, or what weakens it. The first matters most, and is shown wherever `index` is."""
    cwsi: float | None = None
    index: str = ""
    """Such as "0.62 ± 0.08"."""
    day: str = ""
    """The date on which the tree was measured, with its year."""
    age: str = ""
    """The same as "yesterday" or "3 days ago"."""
    trend: str = ""
    is_dormant: bool = False
    irrigated: str = ""
    """A sentence about an irrigation that no midday has measured yet. Whoever misses it would water twice."""
    shown_name: str = field(kw_only=True)
    """What the reader sees. `name` is what links and forms go by."""

    @property
    def look(self) -> str:
        """Its style on a page. A dormant tree has no verdict, but needs nobody."""
        return "dormant" if self.is_dormant else self.state


def severity_order(row: TreeRow) -> tuple[bool, int, float, str]:
    """The key that sorts rows worst first."""
    return row.is_dormant, list(STATE_WORDS).index(row.state), -(row.cwsi or 0), row.name


def is_from_the_future(summary: DailySummary, now: datetime) -> bool:
    """Whether the summary is dated after `now`, as happens under a wrong clock."""
    if summary.time:
        return parse_utc(summary.time) > now + MISDATED_BEYOND
    return date.fromisoformat(summary.date) > now.date() + timedelta(1)


def as_of(summary: DailySummary, now: datetime) -> DailySummary:
    """The summary as it may be acted on now: unknown, and without its index, once it is too old or if misdated."""
    if is_from_the_future(summary, now):
        return _without_verdict(summary, [Reason.CLOCK_UNVERIFIED.code])
    if summary.valid_until:
        last_day = date.fromisoformat(summary.valid_until)
    else:
        last_day = date.fromisoformat(summary.date) + RIDE_OUT
    if now.date() <= last_day:
        return summary
    if summary.state == "unknown":
        return _without_verdict(summary, summary.reasons or [Reason.VERDICT_EXPIRED.code])
    return _without_verdict(summary, [Reason.VERDICT_EXPIRED.code])


def _without_verdict(summary: DailySummary, reasons: list[str]) -> DailySummary:
    return replace(
        summary, state="unknown", alert=None, cwsi=None, cwsi_uncertainty=None, trend_per_day=None, reasons=reasons
    )


def shown_name(name: str, language: Language) -> str:
    """The name that the station gives a view without drawn trees is a word, so it is translated."""
    return language.say("canopy") if name == WHOLE_VIEW else name


def note_of(code: str, language: Language) -> Note:
    """A reason's words and advice. A code from a later release is shown as it came."""
    try:
        reason = Reason.of(code)
    except KeyError:
        return Note(language.say("The station reports: {reason}", reason=code.replace("_", " ")))
    return Note(language.say(reason.words), language.say(reason.advice), reason.code)


def misdated_note(language: Language) -> Note:
    words = language.say("A day that is dated in the future has been left out")
    return Note(words, language.say("Check the station's clock"))


def index_text(cwsi: float | None, uncertainty: float | None, language: Language) -> str:
    if cwsi is None:
        return ""
    if uncertainty is None:
        return language.number(cwsi)
    return f"{language.number(cwsi)} ± {language.number(uncertainty)}"


def notes_of(summary: DailySummary, language: Language) -> list[Note]:
    """A summary's reasons in words. If its readings had no caution in common, its quality gives one."""
    notes = [note_of(code, language) for code in summary.reasons]
    names_a_caution = any(code != Reason.EARLIER_VERDICT.code for code in summary.reasons)
    if summary.quality == "indicative" and not names_a_caution:
        notes.append(Note(language.say("The index is only a rough guide"), language.say("Check the tree by hand")))
    return notes


def amounts_text(hours: float | None, mm: float | None, language: Language) -> str:
    """Such as "4.5 h, 12 mm" or "20 min"."""
    amounts = []
    if hours:
        minutes = max(round(hours * 60), 1)
        amounts.append(f"{minutes} min" if minutes < 60 else f"{language.number(round(hours, 1), 'g')} h")
    if mm:
        amounts.append(f"{language.number(round(mm, 2), 'g')} mm")
    return ", ".join(amounts)


def irrigation_text(irrigation: Irrigation, zone: tzinfo | None, language: Language) -> str:
    """When, and how much if that is known."""
    when = language.moment(parse_utc(irrigation.time).astimezone(zone))
    if irrigation.time_unknown:
        when = language.say("at an unknown time before {when}", when=when)
    amounts = amounts_text(irrigation.hours, irrigation.mm, language)
    return f"{when} ({amounts})" if amounts else when


def irrigated_notice(pending: Irrigation | None, now: datetime, language: Language) -> str:
    if not pending or now - pending.end > AWAITED_FOR:
        return ""
    return language.say("Irrigated since: {when}.", when=irrigation_text(pending, now.tzinfo, language))


def tree_row(name: str, summary: DailySummary | None, now: datetime, language: Language) -> TreeRow:
    """`now` has the reader's zone. Raises ValueError if a date or time in the summary cannot be read."""
    shown = shown_name(name, language)
    if summary is None or is_from_the_future(summary, now):
        waiting = Note(language.say("No midday has been measured yet"), language.say("Wait for midday"))
        why = misdated_note(language) if summary else waiting
        return TreeRow(name, "unknown", language.say(STATE_WORDS["unknown"]), [why], shown_name=shown)
    summary = as_of(summary, now)
    measured = date.fromisoformat(summary.alert_date or summary.date)
    # The index of a later, poor midday is not what an earlier verdict rests on.
    cwsi = summary.cwsi if measured.isoformat() == summary.date else None
    return TreeRow(
        name,
        summary.state,
        language.say(DORMANT_WORDS if summary.is_dormant else STATE_WORDS[summary.state]),
        notes_of(summary, language),
        cwsi,
        index_text(cwsi, summary.cwsi_uncertainty, language),
        language.day(measured),
        language.age(measured, now.date()),
        _trend(summary.trend_per_day, language),
        summary.is_dormant,
        irrigated_notice(pending_irrigation(summary), now, language),
        shown_name=shown,
    )


def _trend(per_day: float | None, language: Language) -> str:
    if per_day is None:
        return ""
    if abs(per_day) < STEADY_PER_DAY:
        return language.say("steady")
    return language.say("rising") if per_day > 0 else language.say("falling")


def with_earlier_index(row: TreeRow, evidence: DailySummary, language: Language) -> TreeRow:
    """A verdict that rides out a poor midday shows the index that it rests on, and that index's own cautions."""
    notes = list(dict.fromkeys([*notes_of(evidence, language), *row.notes]))
    index = index_text(evidence.cwsi, evidence.cwsi_uncertainty, language)
    return replace(row, cwsi=evidence.cwsi, index=index, notes=notes)
