"""What each command does to the running station."""

from collections.abc import Callable

from leafstation.publishing import commands
from leafstation.publishing.publisher import Publisher
from leafstation.records.frames import Capture
from leafstation.records.message import utc_text
from leafstation.settings.fields import Table
from leafstation.station.parts import Parts
from leafstation.station.remote.setting_commands import change_alerts, change_watered_days
from leafstation.storage.recording import checked_irrigation, checked_mending, checked_pruning, record
from leafstation.support.memory import return_free_memory

Finding = dict[str, str]
"""Its `part`, `mark` and `text`."""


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
            return change_watered_days(command, parts.config, parts.setup.site)
        case commands.SetAlerts():
            return change_alerts(command, parts.config, parts.setup.site)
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


def examined(parts: Parts, known: Callable[[], list[Finding]]) -> tuple[str, list[Finding]]:
    """The text and the findings of `doctor`'s reply. Whatever health names is failing here too."""
    from leafstation.doctor.examination import examine  # Most stations are never asked, so it is loaded late.

    def grab() -> Capture:
        capture = parts.sensors.capture_on_request()
        if capture is None:
            raise StoppingError
        return capture

    found = examine(parts.config, grab, parts.setup.model.opened)
    findings = [{"part": one.part, "mark": one.mark, "text": one.text} for one in found]
    return_free_memory()
    findings += [one for one in known() if one["part"] not in _failing(findings)]
    failing = _failing(findings)
    return f"Failing: {', '.join(failing)}." if failing else "No part is failing.", findings


def _failing(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys(one["part"] for one in findings if one["mark"] == "FAIL"))
