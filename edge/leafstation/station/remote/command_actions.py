"""What each command does to the running station."""

from collections.abc import Callable, Mapping

from leafstation.publishing import commands
from leafstation.publishing.publisher import Publisher
from leafstation.records.frames import Capture
from leafstation.records.message import utc_text
from leafstation.settings.alerts import Alerts
from leafstation.settings.changing import set_alerts, set_watered_days, settings_in_force
from leafstation.settings.config import Crop, StationConfig
from leafstation.settings.fields import Table
from leafstation.settings.remote_changes import alerts_in_words, days_in_words
from leafstation.settings.site import Site
from leafstation.station.parts import Parts
from leafstation.storage.recording import checked_irrigation, checked_mending, checked_pruning, record
from leafstation.support.documents import validate
from leafstation.support.memory import return_free_memory


class StoppingError(Exception):
    """The command is left for the station's next run."""


def carry_out(command: Table, parts: Parts, publisher: Publisher) -> str:
    """Any command that is over at once. Returns the text of its reply."""
    match command:
        case commands.CaptureNow():
            parts.capture_requested.set()
            return "A capture is on its way."
        case commands.Resend():
            count = parts.store.use(lambda store: store.requeue(utc_text(command.start), utc_text(command.end)))
            publisher.rewind()
            return f"Sending {count} readings again."
        case commands.Dated():
            return _record(command, parts)
        case commands.WellWatered():
            return _change_watered_days(command, parts.config, parts.setup.site)
        case commands.SetAlerts():
            return _change_alerts(command, parts.config, parts.setup.site)
    raise TypeError(f"no action for {type(command).__name__}")


def _record(command: commands.Dated, parts: Parts) -> str:
    from leafstation.report.local_time import on_local_clock  # Loaded late, to spare memory.

    assert command.time
    site = parts.setup.site
    moment = on_local_clock(command.time, parts.config.station)
    if isinstance(command, commands.Irrigated):
        recording = checked_irrigation(site, command.regions, moment, command.hours, command.mm, command.time_unknown)
    elif isinstance(command, commands.Pruned):
        recording = checked_pruning(site, command.regions, moment)
    else:
        assert isinstance(command, commands.Mended)
        recording = checked_mending(command.part, moment)
    parts.store.use(lambda store: record(store, recording))
    return recording.confirmation(moment.tzinfo)


def _change_watered_days(command: commands.WellWatered, config: StationConfig, site: Site) -> str:
    days = command.days
    if command.first is not None:
        spans = [*settings_in_force(config).crop.well_watered, (command.first, command.last)]
        days = validate(Crop, {"well_watered": spans}, None).well_watered
    set_watered_days(days, config, site)
    return f"Well-watered days: {days_in_words(settings_in_force(config).crop.well_watered)}."


def _change_alerts(command: commands.SetAlerts, config: StationConfig, site: Site) -> str:
    in_force = settings_in_force(config).alerts.model_dump(by_alias=True)
    set_alerts(None if command.reset else validate(Alerts, in_force | command.given, None), config, site)
    return f"Alerts: {alerts_in_words(settings_in_force(config).alerts)}."


def examined(parts: Parts, known_problems: Callable[[], Mapping[str, str]]) -> tuple[str, list[dict[str, str]]]:
    """The text and the findings of `doctor`'s reply. Whatever health names is failing here too."""
    from leafstation.doctor.examination import Finding, examine  # Most stations are never asked, so it is loaded late.

    def grab() -> Capture:
        capture = parts.sensors.capture_on_request()
        if capture is None:
            raise StoppingError
        return capture

    findings = list(examine(parts.config, grab, parts.setup.model.opened))
    return_free_memory()
    found = {finding.part for finding in findings if finding.mark == "FAIL"}
    findings += [Finding(part, "FAIL", text) for part, text in known_problems().items() if part not in found]
    failing = dict.fromkeys(finding.part for finding in findings if finding.mark == "FAIL")
    text = f"Failing: {', '.join(failing)}." if failing else "No part is failing."
    return text, [{"part": finding.part, "mark": finding.mark, "text": finding.text} for finding in findings]
