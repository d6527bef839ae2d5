"""The newest picture in a station's archive, for a report, or for a page whose station has just started."""

import heapq
import os
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from leafstation.files.archived import Facts, read_archived, read_archived_leaves, read_facts
from leafstation.measuring.measure import Measurement, measure
from leafstation.records.frames import Capture
from leafstation.records.message import parse_utc
from leafstation.report.rows import MISDATED_BEYOND
from leafstation.settings.site import Site
from leafstation.storage.archive import FILE_NAME
from leafstation.support.arrays import Array

MAX_CAPTURES_TRIED = 20
"""A power cut can damage the newest captures, and a wrong clock can misdate them."""


@dataclass
class _ArchivedMask:
    """Gives the leaves that the station found at the time, so that no model has to be loaded or run."""

    path: Path
    name: str = "archived"
    threshold: float = 0.5

    def leaf_probability(self, pixels: Array) -> Array:
        leaves = read_archived_leaves(self.path)
        return np.zeros(pixels.shape[:2], np.float32) if leaves is None else leaves.astype(np.float32)


def newest_archived(data_dir: Path, site: Site, now: datetime) -> tuple[Capture, Measurement] | None:
    """Only its picture and its time are to be shown: the readings have not been through the station's checks."""
    for path, facts in _newest_first(data_dir, now):
        with suppress(ValueError, OSError, zipfile.BadZipFile):
            capture = read_archived(path, facts)
            aligned_as_it_was = replace(site, alignment=facts.alignment)
            return capture, measure(capture, facts.weather, aligned_as_it_was, _ArchivedMask(path))
    return None


def _newest_first(data_dir: Path, now: datetime) -> Iterator[tuple[Path, Facts]]:
    folder = data_dir / "archive"
    names: list[str] = []
    with suppress(OSError), os.scandir(folder) as entries:
        names = heapq.nlargest(MAX_CAPTURES_TRIED, (entry.name for entry in entries if FILE_NAME.fullmatch(entry.name)))
    for name in names:
        try:
            facts = read_facts(folder / name)
            is_misdated = parse_utc(facts.time) > now + MISDATED_BEYOND
        except ValueError:
            continue
        if not is_misdated:
            yield folder / name, facts
