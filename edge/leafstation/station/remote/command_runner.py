"""Take the commands that come over MQTT one at a time, in a thread of their own, and answer each."""

import logging
import queue
import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import datetime, timezone
from typing import NamedTuple

from leafstation.cameras.base import CameraError
from leafstation.publishing import commands, topics
from leafstation.publishing.commands import Request, parse_request
from leafstation.publishing.link_memory import NEVER, KeptCommand
from leafstation.publishing.publisher import Publisher
from leafstation.publishing.subscription import Incoming
from leafstation.station.parts import Parts
from leafstation.station.remote.command_actions import StoppingError, carry_out, examined
from leafstation.station.remote.late_commands import as_sent
from leafstation.support.command_line import printable
from leafstation.support.errors import InputError

log = logging.getLogger(__name__)

MAX_UNANSWERED = 200
MAX_UNSENT_REPLIES = 2000
"""Beyond this a command is ignored, so that a flood cannot fill the memory."""
WAIT_FOR_CLOCK_S = 60
"""A board without a clock of its own learns the time a little after its link comes up."""


class _Job(NamedTuple):
    kept: KeptCommand
    request: Request


class CommandRunner:
    def __init__(self, parts: Parts, publisher: Publisher, known_problems: Callable[[], Mapping[str, str]]) -> None:
        """`known_problems` says what is wrong with each part that the running station knows to be failing."""
        self._parts = parts
        self._publisher = publisher
        self._known_problems = known_problems
        self._memory = publisher.memory
        self._waiting: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._picture_jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self._stopped = threading.Event()
        self._clock_awaited_s = 0
        for kept in self._memory.commands:  # The last run left these.
            kept.waited_since = kept.waited_since or kept.arrived or NEVER
            self._waiting.put(_Job(kept, parse_request(kept.payload.encode("latin-1"))))
        threading.Thread(target=self._run, name="commands", daemon=True).start()

    @property
    def wants_picture(self) -> bool:
        return not self._picture_jobs.empty()

    def on_message(self, incoming: Incoming) -> None:
        if not incoming.payload:  # That is how a retained command is removed, and how the topic is tried.
            return
        if len(self._memory.replies) >= MAX_UNSENT_REPLIES:
            log.warning("ignored a command, since the broker has not taken the earlier replies")
            return
        request = parse_request(incoming.payload)
        if incoming.is_retained:
            why = "a retained command would be obeyed at every restart; send it without that flag"
            self._publisher.reply(_refusal(request, why))
        elif request.refusal:
            self._publisher.reply(_refusal(request, request.refusal))
        elif len(self._memory.commands) >= MAX_UNANSWERED:
            self._publisher.reply(_refusal(request, "too many commands are waiting; send it again later"))
        else:
            kept = KeptCommand(incoming.payload.decode("latin-1"), incoming.waited_since, self._date())
            self._memory.commands.append(kept)
            self._memory.save()
            self._waiting.put(_Job(kept, request))

    def answer_picture_requests(self, was_sent: bool) -> None:
        topic = topics.station_topic(self._parts.config.station.id, topics.OVERLAY)
        while self.wants_picture:
            job = self._picture_jobs.get()
            if was_sent:
                self._answer(job, job.request.reply(True, f"A new picture is on {topic}.", topic=topic))
            else:
                self._answer(job, _refusal(job.request, "the cameras gave no picture; send 'doctor' to learn why"))

    def stop(self) -> None:
        """Nothing is carried out or answered after this. Commands that still come are kept for the next run."""
        with self._memory.lock:
            self._stopped.set()
        self._waiting.put(None)

    def _run(self) -> None:
        for job in iter(self._waiting.get, None):
            if job.kept.waited_since:
                self._wait_for_clock()
            # The lock holds a stop back until the reply. An examination takes minutes, and changes nothing.
            with nullcontext() if isinstance(job.request.command, commands.Doctor) else self._memory.lock:
                if self._stopped.is_set():
                    return
                try:
                    self._serve(job)
                except StoppingError:
                    return
                except (InputError, CameraError, sqlite3.Error, OSError, OverflowError) as error:
                    self._answer(job, _refusal(job.request, str(error)))
                except Exception:
                    log.exception("the command '%s' failed", job.request.name)
                    self._answer(job, _refusal(job.request, "it failed with a software error; see the station's log"))

    def _date(self) -> datetime | None:
        return datetime.now(timezone.utc) if self._parts.clock.trusted() else None

    def _wait_for_clock(self) -> None:
        while not self._date() and self._clock_awaited_s < WAIT_FOR_CLOCK_S and not self._stopped.wait(1):
            if self._publisher.state == "connected":
                self._clock_awaited_s += 1

    def _serve(self, job: _Job) -> None:
        request = job.request
        if not job.kept.arrived:
            job.kept.arrived = self._date()
            self._memory.save()
        command = as_sent(request, job.kept, self._parts.clock)
        if isinstance(command, commands.Picture):
            self._parts.capture_requested.set()
            self._picture_jobs.put(job)
        elif isinstance(command, commands.Doctor):
            text, findings = examined(self._parts, self._known_problems)
            self._answer(job, request.reply(True, text, findings=findings))
        else:
            text = carry_out(command, self._parts, self._publisher)
            log.info("%s: %s", request.name, text)
            self._answer(job, request.reply(True, text))

    def _answer(self, job: _Job, reply: str) -> None:
        with self._memory.lock:
            if not self._stopped.is_set():
                self._publisher.reply(reply)
                self._memory.commands.remove(job.kept)
                self._memory.save()


def _refusal(request: Request, why: str) -> str:
    log.warning("refused a command: %s", printable(why[:200]))
    return request.reply(False, why)
