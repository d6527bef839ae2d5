"""The sentences about one tree: when it was measured, how sure that is, and what its last irrigation did."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.summary import DailySummary
from leafstation.report.language import Language
from leafstation.report.local_time import on_clock_of
from leafstation.report.overview import Tree, is_irrigated_since
from leafstation.report.rows import STATE_WORDS, note_of
from leafstation.settings.site import Site
from leafstation.verdicts.judging import SIGMAS
from leafstation.verdicts.summaries import USUAL_LEARNING_DAYS, progress

NO_CHANGE = 0.03
"""A smaller change in the index is told as none."""


@dataclass(frozen=True)
class Fact:
    label: str
    text: str


def tree_facts(
    tree: Tree, days: list[DailySummary], irrigations: list[datetime], site: Site, now: datetime, language: Language
) -> Iterator[Fact]:
    say = language.say
    summary = tree.summary
    if tree.row.state == "stressed":
        yield Fact(say("Alert"), say("On since {day}.", day=language.day(_alert_start(days, tree))))
    if tree.row.name in site.reference_trees:
        yield Fact(say("Reference"), say("This tree is kept wet, and the others are compared with it."))
    if tree.evidence and tree.evidence.cwsi is not None:
        yield Fact(say("Measured"), _when_measured(tree.evidence, now, language))
        yield Fact(say("How sure"), _how_sure(tree.evidence, language))
    elif tree.row.state == "unknown":
        yield from _last_verdict(days, language)
    if summary and summary.learning:
        yield Fact(say("Learning"), learning_words(summary.learning, language) + ".")
    yield Fact(say("Irrigation"), _since_irrigation(tree.evidence, irrigations, language))
    if tree.reading:
        yield Fact(say("Last reading"), _last_reading(tree.reading, now, language))


def _alert_start(days: list[DailySummary], tree: Tree) -> date:
    """The first of the stressed days that lead up to this one."""
    assert tree.summary
    start = tree.summary.alert_date or tree.summary.date
    for day in reversed(days):
        if day.state != "stressed" or (day.valid_until or day.date) < start:
            break
        start = min(start, day.alert_date or day.date)
    return date.fromisoformat(start)


def _when_measured(evidence: DailySummary, now: datetime, language: Language) -> str:
    if not evidence.time:
        return language.day(date.fromisoformat(evidence.date)) + "."
    measured = on_clock_of(now, evidence.time)
    text = language.say(
        "{day}, until {time}. Readings used: {count}.",
        day=language.day(measured),
        time=measured.strftime("%H:%M"),
        count=evidence.readings,
    )
    if not evidence.final and measured.date() == now.date():
        text += " " + language.say("The rest of the midday may still change it.")
    return text


def _how_sure(evidence: DailySummary, language: Language) -> str:
    assert evidence.cwsi is not None and evidence.on_above is not None and evidence.off_below is not None
    margin = SIGMAS * (evidence.cwsi_uncertainty or 0)
    sentences = [] if evidence.quality == "good" else [language.say("Only a rough guide") + "."]
    sentences.append(
        language.say(
            "The index is very likely between {low} and {high}.",
            low=language.number(evidence.cwsi - margin),
            high=language.number(evidence.cwsi + margin),
        )
    )
    if evidence.state != "unknown":
        sentences.append(
            language.say(
                "The alert starts above {on} and ends below {off}.",
                on=language.number(evidence.on_above),
                off=language.number(evidence.off_below),
            )
        )
    return " ".join(sentences)


def _last_verdict(days: list[DailySummary], language: Language) -> Iterator[Fact]:
    last = next((day for day in reversed(days) if day.state != "unknown"), None)
    if last:
        text = language.say(
            "{state} on {day}. Do not go by it now.",
            state=language.say(STATE_WORDS[last.state]),
            day=language.day(date.fromisoformat(last.alert_date or last.date)),
        )
        yield Fact(language.say("Last verdict"), text)


def learning_words(learning: str, language: Language) -> str:
    """Translate a summary's `learning`, which is English text as `progress` writes it."""
    count = re.match(r"\d+", learning)
    if not count or learning != progress(int(count[0])):
        return learning
    return language.say("{count} of about {usual} sunny days", count=count[0], usual=USUAL_LEARNING_DAYS)


def _since_irrigation(evidence: DailySummary | None, irrigations: list[datetime], language: Language) -> str:
    if not irrigations:
        return language.say("None has been recorded.")
    irrigated = irrigations[-1]
    when = language.moment(irrigated) + "."
    if not evidence:
        return when
    if is_irrigated_since(evidence, irrigated):
        return f"{when} " + language.say("The next sunny midday will show its effect.")
    change = _change_since(irrigated, evidence)
    if change is None:
        return when
    if abs(change) < NO_CHANGE:
        return f"{when} " + language.say("The index is the same as before it.")
    amount = language.number(abs(change))
    if change < 0:
        return f"{when} " + language.say("The index is {amount} lower than before it.", amount=amount)
    return f"{when} " + language.say("The index is {amount} higher than before it.", amount=amount)


def _change_since(irrigated: datetime, evidence: DailySummary) -> float | None:
    """The change in the index since this irrigation. None if the summary was made before it was recorded."""
    is_the_same = evidence.irrigated == utc_text(irrigated)
    return evidence.change_since_irrigation if is_the_same else None


def temperatures_text(reading: Reading, language: Language) -> str:
    parts = []
    if reading.canopy_temp_c is not None:
        parts.append(language.say("leaves {value} °C", value=language.number(reading.canopy_temp_c, ".1f")))
    if reading.air_temp_c is not None:
        parts.append(language.say("air {value} °C", value=language.number(reading.air_temp_c, ".1f")))
    return ", ".join(parts).replace(" °", "\N{NO-BREAK SPACE}°")


def _last_reading(reading: Reading, now: datetime, language: Language) -> str:
    """Its time and temperatures, or why it has none. Its index would compete with the day's verdict."""
    parts = [language.moment(on_clock_of(now, reading.time or "")), temperatures_text(reading, language)]
    sentences = [": ".join(filter(None, parts))]
    if reading.canopy_temp_c is None and reading.reasons:
        sentences.append(note_of(reading.reasons[0], language).words)
    return ". ".join(sentences) + "."
