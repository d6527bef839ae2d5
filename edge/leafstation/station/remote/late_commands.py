"""When a command was meant, and whether it has waited too long."""

from datetime import datetime, timedelta, timezone

from leafstation.equipment.clock import Clock
from leafstation.publishing import commands
from leafstation.publishing.commands import STALE_AFTER_H, Request
from leafstation.publishing.link_memory import KeptCommand
from leafstation.publishing.subscription import BRIEF_WAIT
from leafstation.settings.fields import Table
from leafstation.support.errors import InputError


def as_sent(request: Request, kept: KeptCommand, clock: Clock) -> Table:
    """The command as its sender meant it then. Raises InputError if it is wrong, or may have grown stale.

    An event always gets its time. A record of what was done at a known time stays true, however late it comes.
    """
    command = request.command
    if command is None:
        raise InputError(request.refusal)
    if isinstance(command, commands.Dated) and command.time:
        return command
    is_event = isinstance(command, commands.Dated)
    if not is_event and not kept.waited_since:
        return command
    if not kept.arrived or not clock.trusted():
        advice = "give its 'time'" if is_event else "send it again"
        raise InputError(f"the station's clock is not set, so it cannot tell when this was sent; {advice}")

    earliest = kept.waited_since or kept.arrived
    if request.sent:  # A sender's wrong clock cannot move it out of the time for which the station was away.
        earliest = min(max(request.sent, earliest), kept.arrived)
        if is_event:
            return command.model_copy(update={"time": earliest})
    wait = abs((kept.arrived if is_event else datetime.now(timezone.utc)) - earliest)
    if wait > timedelta(hours=STALE_AFTER_H):
        has = "has" if request.sent else "may have"
        raise InputError(f"it is stale: it {has} waited for over {STALE_AFTER_H} hours; send it again")
    if isinstance(command, commands.Irrigated) and wait > BRIEF_WAIT:
        command = command.model_copy(update={"time_unknown": True})
    return command.model_copy(update={"time": kept.arrived}) if is_event else command
