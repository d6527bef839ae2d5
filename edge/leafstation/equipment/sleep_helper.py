"""Ask the root helper, deploy/sleep-helper.sh, to set the clock, or to set a Pi 5's alarm and switch the board off."""

import socket
from pathlib import Path

from leafstation.support.errors import InputError

SOCKET = Path("/run/leafstation-sleep.sock")
ANSWER_WITHIN_S = 60
MAX_ANSWER_CHARACTERS = 500
WAIT = "wait: "


class HeldOnError(InputError):
    """Nothing is broken, but something holds the board on for now, such as a person who is logged in."""


def check_helper() -> None:
    """Have it try everything but the switching off. Raises InputError with its reason if the board must stay on."""
    _ask("check")


def switch_off_by_helper(sleep_s: int) -> None:
    """Raises InputError with its reason if the board stays on."""
    _ask(str(sleep_s))


def set_clock_by_helper(time_s: int) -> None:
    """`time_s` counts from 1970. Raises InputError with its reason if the clock stays as it was."""
    _ask(f"@{time_s}")


def _ask(request: str) -> None:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(ANSWER_WITHIN_S)
            connection.connect(str(SOCKET))
            connection.sendall(f"{request}\n".encode())
            with connection.makefile(errors="replace") as answers:
                answer = answers.readline(MAX_ANSWER_CHARACTERS).strip()
    except PermissionError:
        raise InputError(f"{SOCKET}: permission denied; run this as the station's user") from None
    except OSError as error:
        raise InputError(f"the station's helper cannot be reached ({error}); install the station again") from None
    if answer.startswith(WAIT):
        raise HeldOnError(answer.removeprefix(WAIT))
    if answer != "ok":
        raise InputError(answer or "the station's helper gave no answer; if this lasts, install the station again")
