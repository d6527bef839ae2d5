"""What the events say about a day: what a tree was called, and when a part or a crown last changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import groupby

from leafstation.records.event import EVERY_TREE, Event
from leafstation.records.message import parse_utc
from leafstation.settings.site import Site
from leafstation.verdicts.rows import first_whole_midday, row_date

RESHAPINGS = ("pruned", "drawn")


class Timeline:
    def __init__(self, events: Sequence[Event], site: Site) -> None:
        """`events` are oldest first."""
        self._changes: dict[tuple[str, str], list[date]] = defaultdict(list)
        self._renamings: list[tuple[date, dict[str, str]]] = []
        for time_text, group in groupby(events, key=lambda event: event.time):
            time = parse_utc(time_text)
            at_once = list(group)
            # Trees may swap their names, so those of one moment are taken together.
            former_names = {event.subject: event.detail for event in at_once if event.kind == "renamed"}
            if former_names:
                self._renamings.append((row_date(time, site), former_names))
                self._changes |= {
                    (kind, name): list(self._changes[kind, former]) if former else []
                    for kind in RESHAPINGS
                    for name, former in former_names.items()
                }
            for event in at_once:
                self._changes[event.kind, event.subject].append(first_whole_midday(time, site))

    def name_on(self, tree: str, day: date) -> str:
        """What a tree of today is called in that day's row. It is empty if the tree was not yet drawn."""
        for first_day, former_names in reversed(self._renamings):
            if first_day <= day:
                break
            tree = former_names.get(tree, tree)
        return tree

    def last_mended(self, parts: Iterable[str], day: date) -> date:
        """The first day after any of these parts last changed, as of that day."""
        return self._last(day, (("mended", part) for part in parts))

    def last_reshaped(self, tree: str, day: date) -> date:
        """The same for a tree's pruning or its outline."""
        return self._last(day, ((kind, name) for kind in RESHAPINGS for name in (tree, EVERY_TREE)))

    def _last(self, day: date, keys: Iterable[tuple[str, str]]) -> date:
        return max((since for key in keys for since in self._changes.get(key, ()) if since <= day), default=date.min)
