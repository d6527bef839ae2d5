"""What the events say about a day: what a tree was called, and when a part or a crown last changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from leafstation.records.event import EVERY_TREE, Event
from leafstation.records.message import parse_utc
from leafstation.settings.site import Site
from leafstation.verdicts.rows import first_whole_midday, row_date


class Timeline:
    def __init__(self, events: Sequence[Event], site: Site) -> None:
        """`events` are oldest first."""
        self._changes: dict[tuple[str, str], list[date]] = defaultdict(list)
        self._renamings: dict[str, tuple[date, dict[str, str]]] = {}
        for event in events:
            time = parse_utc(event.time)
            if event.kind == "renamed":
                # Trees may swap their names, so those of one moment are taken together.
                self._renamings.setdefault(event.time, (row_date(time, site), {}))[1][event.subject] = event.detail
            else:
                self._changes[event.kind, event.subject].append(first_whole_midday(time, site))

    def name_on(self, tree: str, day: date) -> str:
        """What a tree of today is called in that day's row."""
        for first_day, former_names in reversed(self._renamings.values()):
            if first_day <= day:
                break
            tree = former_names.get(tree, tree)
        return tree

    def last_mended(self, parts: Iterable[str], day: date) -> date:
        """The first day after any of these parts last changed, as of that day."""
        return self._last(day, (("mended", part) for part in parts))

    def last_reshaped(self, tree: str, day: date) -> date:
        """The same for a tree's pruning or its outline."""
        names = {tree, self.name_on(tree, day), EVERY_TREE}
        return self._last(day, ((kind, name) for kind in ("pruned", "drawn") for name in names))

    def _last(self, day: date, keys: Iterable[tuple[str, str]]) -> date:
        return max((since for key in keys for since in self._changes.get(key, ()) if since <= day), default=date.min)
