"""The sentences about one tree: when it was measured, how sure that is, and what its last irrigation did."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

from leafstation.records.irrigation import Irrigation
from leafstation.records.reading import Reading
from leafstation.records.recovery import Effect, effects_of
from leafstation.records.summary import DailySummary
from leafstation.report.language import Language
from leafstation.report.local_time import on_clock_of
from leafstation.report.overview import Tree
from leafstation.report.rows import STATE_WORDS, irrigation_text, note_of
from leafstation.settings.site import Site
from leafstation.storage.migration import with_alert_levels
from leafstation.verdicts.judging import SIGMAS
from leafstation.verdicts.summaries import USUAL_LEARNING_DAYS, progress

NO_CHANGE = 0.03
"""A smaller change in the index is told as none."""


@dataclass(frozen=True)
class Fact:
    label: str
    text: str


def tree_facts(
    tree: Tree, days: list[DailySummary], irrigations: list[Irrigation], site: Site, now: datetime, language: Language
) -> Iterator[Fact]:
    say = language.say
    summary = tree.summary
    if tree.row.state == "stressed":
        yield Fact(say("Alert"), say("On since {day}.", day=language.day(_alert_start(days, tree))))
    if tree.row.name in site.reference_trees:
        yield Fact(say("Reference"), say("This tree is kept wet, and the others are compared with it."))
    if tree.evidence and tree.evidence.cwsi is not None:
        yield Fact(say("Measured"), _when_measured(tree.evidence, now, language))
        yield Fact(say("How sure"), _how_sure(with_alert_levels(tree.evidence, site.settings.alerts), language))
    elif tree.row.state == "unknown":
        yield from _last_verdict(days, language)
    if summary and summary.learning:
        yield Fact(say("Learning"), learning_words(summary.learning, language) + ".")
    yield Fact(say("Irrigation"), _last_irrigation(tree, days, irrigations, now, language))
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


def _last_irrigation(
    tree: Tree, days: list[DailySummary], irrigations: list[Irrigation], now: datetime, language: Language
) -> str:
    if not irrigations:
        return language.say("None has been recorded in the last year.")
    when = irrigation_text(irrigations[-1], now.tzinfo, language)
    (effect,) = effects_of(irrigations[-1:], days)
    if tree.row.irrigated:
        outcome = language.say("The next whole sunny midday will show its effect.")
    else:
        outcome = _effect_words(effect, language) if effect else language.say("Its effect was not measured.")
    return f"{when[0].upper()}{when[1:]}. {outcome}"


def _effect_words(effect: Effect, language: Language) -> str:
    day = language.day(date.fromisoformat(effect.after.date))
    amount = language.number(abs(effect.change))
    if abs(effect.change) < NO_CHANGE:
        return language.say("On {day} the index was the same as before it.", day=day)
    if effect.change < 0:
        return language.say("On {day} the index was {amount} lower than before it.", day=day, amount=amount)
    return language.say("On {day} the index was {amount} higher than before it.", day=day, amount=amount)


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
