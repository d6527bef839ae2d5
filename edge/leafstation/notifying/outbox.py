"""Keep messages on disk until their services have taken them."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from leafstation.notifying.answers import ADDRESS_FAULTS, Answer
from leafstation.notifying.message import Message
from leafstation.notifying.outbox_file import OutboxFile, Tray, Waiting, tray_key
from leafstation.notifying.sending import POLL_S, send, unreadable
from leafstation.settings.notify import Target
from leafstation.support.errors import InputError

log = logging.getLogger(__name__)

MAX_WAITING = 7
"""For each target. Older ones are dropped, so that a long outage does not end in a flood."""
FAILURES_TO_REPORT = 3
FIRST_PAUSE_S = 1
LONGEST_PAUSE_S = 1800
CLOSE_WITHIN_S = 5


class Outbox:
    """One for each folder. Call `add` for what is new, and `send_in_background` every so often.

    While the disk fails it carries on in memory, since that is a fault worth telling.
    """

    def __init__(self, folder: Path, targets: Sequence[Target]) -> None:
        self._file = OutboxFile(folder)
        self._targets = {tray_key(target): target for target in targets}
        stored = self._file.load()
        self._trays = {key: stored.get(key, Tray()) for key in self._targets}
        self._pauses_s: dict[str, float] = {}
        self._next_tries_s: dict[str, float] = {}
        self._disk_error: str | None = None
        self._lock = threading.Lock()
        self._sender: threading.Thread | None = None
        self._closed_at_s: float | None = None

    @property
    def is_waiting(self) -> bool:
        """Whether any message is unsent. That lasts for as long as a service fails."""
        return any(tray.waiting for tray in self._trays.values())

    def notes(self, target: Target) -> dict[str, Any]:
        """What `add` was last given for it, in this run or an earlier one."""
        return self._trays[tray_key(target)].notes

    def add(self, target: Target, message: Message | None, notes: dict[str, Any] | None = None) -> None:
        """`notes` is the caller's own record, as JSON, of what the target has been told.

        It is saved in one step with the message, so that a restart neither loses nor repeats it.
        """
        with self._lock:
            tray = self._trays[tray_key(target)]
            if not message and notes == tray.notes and not self._disk_error:
                return
            if notes is not None:
                tray.notes = notes
            if message:
                tray.waiting = [*tray.waiting, self._file.put_picture_aside(message)][-MAX_WAITING:]
                self._next_tries_s.pop(tray_key(target), None)
            self._save()

    def send_in_background(self) -> None:
        """Oldest message first. A target that fails is left alone for ever longer pauses, until it gets a new one."""
        if self.is_waiting and not self._is_sending():
            self._sender = threading.Thread(target=self._send_all, name="messages", daemon=True)
            self._sender.start()

    def flush(self, within_s: float, keep_going: Callable[[], bool] = lambda: True) -> None:
        """Try each target now, whatever its pause, and wait for the answers."""
        deadline_s = time.monotonic() + within_s

        def wait_for_sender() -> None:
            while self._is_sending() and keep_going() and time.monotonic() < deadline_s:
                time.sleep(POLL_S)

        wait_for_sender()
        self._next_tries_s.clear()
        self.send_in_background()
        wait_for_sender()

    def problems(self) -> dict[str, str]:
        """For each service that keeps failing, a part's name and what is wrong, in English."""
        answers = filter(None, map(self._lasting_failure, self._targets))
        problems = {f"messages by {one.service}": one.words() for one in answers}
        return problems | ({"outbox": self._disk_error} if self._disk_error else {})

    def close(self) -> None:
        """A message that is on its way gets a few seconds, since one that is cut off may arrive twice."""
        self._closed_at_s = time.monotonic()
        if self._sender:
            self._sender.join()

    def _is_sending(self) -> bool:
        return self._sender is not None and self._sender.is_alive()

    def _may_wait_for_answer(self) -> bool:
        return self._closed_at_s is None or time.monotonic() < self._closed_at_s + CLOSE_WITHIN_S

    def _send_all(self) -> None:
        for key, tray in self._trays.items():
            while tray.waiting and self._closed_at_s is None and time.monotonic() >= self._next_tries_s.get(key, 0):
                oldest, newest = tray.waiting[0], tray.waiting[-1]
                is_refused = self._try(key, oldest).outcome == "refused"
                # Only a service that takes another message shows that the fault lies in this one.
                if is_refused and newest is not oldest and self._try(key, newest).is_sent:
                    self._try(key, oldest, is_last_chance=True)

    def _try(self, key: str, tried: Waiting, is_last_chance: bool = False) -> Answer:
        tray = self._trays[key]
        answer = send(self._targets[key], self._file.with_picture(tried), self._may_wait_for_answer)
        if answer != tray.failure:
            log.info("message by %s: %s", answer.service, answer.words())
        with self._lock:
            tray.failure = None if answer.is_sent else answer
            tray.failures_in_a_row = 0 if answer.is_sent else min(tray.failures_in_a_row + 1, FAILURES_TO_REPORT)
            # Another try of one that was partly sent would repeat it for the recipients who have it.
            if answer.outcome in ("sent", "partly sent") or (is_last_chance and answer.outcome == "refused"):
                tray.waiting = [waiting for waiting in tray.waiting if waiting is not tried]
                self._pauses_s.pop(key, None)
                self._next_tries_s.pop(key, None)
            else:
                pause_s = self._pauses_s.get(key, FIRST_PAUSE_S)
                self._next_tries_s[key] = time.monotonic() + pause_s
                self._pauses_s[key] = min(2 * pause_s, LONGEST_PAUSE_S)
            self._save()
        return answer

    def _lasting_failure(self, key: str) -> Answer | None:
        try:
            self._targets[key].address()
        except InputError as error:
            return unreadable(self._targets[key], error)
        tray = self._trays[key]
        failure = tray.failure
        is_lasting = failure and (failure.outcome in ADDRESS_FAULTS or tray.failures_in_a_row >= FAILURES_TO_REPORT)
        return failure if is_lasting else None

    def _save(self) -> None:
        try:
            self._file.save(self._trays)
            self._disk_error = None
        except OSError as error:
            self._disk_error = str(error)
