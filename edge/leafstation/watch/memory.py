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
from leafstation.watch.crown import Crown
from leafstation.watch.dirt import Dirt
from leafstation.watch.drift import Drift

WATCH_FILE = "drift.json"


class Memory(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    calibration: Calibration | None = None
    """The installer's, which is never changed. A new one starts the drift afresh."""
    drift: Drift = Field(default_factory=Drift)
    aim: Aim = Field(default_factory=Aim)
    dirt: Dirt = Field(default_factory=Dirt)
    crown: Crown = Field(default_factory=Crown)
    day_began_s: float | None = None


def _checksum(content: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def save_memory(memory: Memory, path: Path) -> None:
    """With a checksum, since a flipped bit in a correction would move every mask and still look sound."""
    content = memory.model_dump(mode="json")
    write_if_changed(path, json.dumps({**content, "checksum": _checksum(content)}, separators=(",", ":")).encode())


def _upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """Up to release 0.2.0 the view was kept too coarsely to follow. Only a finding that it had moved carries over."""
    aim = content.get("aim", {})
    if "reference" not in aim:
        return content
    was_lost = aim.get("unrecognised_for_s", 0) > 25 * 3600 and aim.get("captures_unrecognised", 0) >= 3
    return content | {"aim": {"is_lost": was_lost or aim.get("captures_shifted", 0) >= 3}}


def load_memory(path: Path) -> Memory:
    """Raises InputError if the file is damaged. Those of release 0.1.0 have no checksum."""
    try:
        content = dict(json.loads(read_text(path)))
        checksum = content.pop("checksum", None)
        if checksum in (None, _checksum(content)):
            return validate(Memory, _upgraded(content), path)
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(f"{path}: damaged; the station makes it again by itself")
