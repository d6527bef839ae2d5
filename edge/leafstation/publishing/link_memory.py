"""What the station knows of its link, and has yet to finish, from one run to the next.

A message is written here before the broker is told that it has arrived, so a power cut cannot lose it.
"""

import hashlib
import logging
import threading
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, PrivateAttr

from leafstation.settings.mqtt import Mqtt, Valve
from leafstation.support.atomic import write_if_changed

log = logging.getLogger(__name__)

MEMORY_FILE = "broker_link.json"
NEVER = datetime(1970, 1, 1, tzinfo=timezone.utc)
SAVE_CONTACT_EVERY = timedelta(minutes=30)
BOARD_IDENTITY_FILES = (Path("/sys/firmware/devicetree/base/serial-number"), Path("/etc/machine-id"))


def client_id_of(station_id: str, data_dir: Path) -> str:
    """The same at every connection, so that the broker drops the last one at once and hands over what has waited.

    It differs on another board, even with a cloned card, or two stations with one id would throw each other out.
    Every broker takes 23 letters and digits.
    """
    identity = hashlib.sha256(station_id.encode() + bytes(data_dir.resolve()))
    for path in BOARD_IDENTITY_FILES:
        with suppress(OSError):
            identity.update(path.read_bytes())
    return "leafstation" + identity.hexdigest()[:12]


@dataclass(eq=False)
class KeptCommand:
    payload: str
    """In Latin-1, which keeps any bytes."""
    waited_since: AwareDatetime | None
    arrived: AwareDatetime | None
    """None until the date is known. An event is dated by it, so to record one twice records it once."""


@dataclass
class Switching:
    """A valve's opening or closing."""

    valve: Valve
    is_open: bool
    is_exact: bool
    """Whether it was heard as it happened."""
    time_unknown: bool
    time: AwareDatetime | None = None
    """None until the date is known."""
    heard_s: Annotated[float | None, Field(exclude=True)] = None
    """By the monotonic clock, which means nothing to a later run."""


@dataclass
class OpenValve:
    opening: Switching
    last_heard: AwareDatetime


class LinkMemory(BaseModel):
    """Several threads change it, each while it holds `lock`."""

    model_config = ConfigDict(defer_build=True)

    login: str = ""
    last_contact: AwareDatetime = NEVER
    """All that was published for the station before this has reached it."""
    heard_topics: list[str] = []
    """Those on which this broker has ever served this user a message."""
    heard_messages: list[str] = []
    """A digest of each of the last ones, by which a repeat is known."""
    commands: list[KeptCommand] = []
    """Those that have no reply yet."""
    replies: dict[int, str] = {}
    """Those that the broker has not acknowledged yet, by rising number."""
    switchings: list[Switching] = []
    """Those that wait for the date or the disk."""
    open_valves: list[OpenValve] = []

    _path: Path = PrivateAttr()
    _saved_contact: datetime = NEVER
    _lock: AbstractContextManager[object] = PrivateAttr(default_factory=threading.RLock)

    @classmethod
    def load(cls, settings: Mqtt, data_dir: Path) -> "LinkMemory":
        try:
            memory = cls.model_validate_json((data_dir / MEMORY_FILE).read_bytes())
        except (OSError, ValueError):
            memory = cls()
        memory._path = data_dir / MEMORY_FILE
        login = f"{settings.username or ''} at {settings.url}"
        if memory.login != login:
            memory.login = login
            memory.last_contact = NEVER
            memory.heard_topics = []
        return memory

    @property
    def lock(self) -> AbstractContextManager[object]:
        return self._lock

    def note_contact(self) -> None:
        self.last_contact = datetime.now(timezone.utc)
        if abs(self.last_contact - self._saved_contact) > SAVE_CONTACT_EVERY:
            self.save()

    def save(self) -> None:
        with self._lock:
            self._saved_contact = self.last_contact
            try:
                write_if_changed(self._path, self.model_dump_json().encode())
            except OSError as error:
                log.warning("%s: %s", self._path, error.strerror)
