"""What the watch remembers, and its file."""

import json
import zlib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from leafstation.settings.calibration import Calibration
from leafstation.support.atomic import write_if_changed
from leafstation.support.documents import read_text, validate
from leafstation.support.errors import InputError
from leafstation.watch.aim import Aim
from leafstation.watch.dirt import Dirt
from leafstation.watch.drift import Drift

WATCH_FILE = "drift.json"


class Memory(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    calibration: Calibration | None = None
    """The installer's, which is never changed. A new one starts the watch afresh."""
    drift: Drift = Field(default_factory=Drift)
    aim: Aim = Field(default_factory=Aim)
    dirt: Dirt = Field(default_factory=Dirt)


def _checksum(content: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def save_memory(memory: Memory, path: Path) -> None:
    """With a checksum, since a flipped bit in a correction would move every mask and still look sound."""
    content = memory.model_dump(mode="json")
    write_if_changed(path, json.dumps({**content, "checksum": _checksum(content)}, separators=(",", ":")).encode())


def load_memory(path: Path) -> Memory:
    """Raises InputError if the file is damaged. Those of release 0.1.0 have no checksum."""
    try:
        content = dict(json.loads(read_text(path)))
        checksum = content.pop("checksum", None)
        if checksum in (None, _checksum(content)):
            return validate(Memory, content, path)
    except (ValueError, TypeError, RecursionError):
        pass
    raise InputError(f"{path}: damaged; the station makes it again by itself")
