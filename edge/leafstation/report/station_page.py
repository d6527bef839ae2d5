"""A station's page: every tree's verdict first, worst first, and the details below. Live or saved as one file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from leafstation.report.advice import control_of, what_to_do
from leafstation.report.condition import LONGEST_NIGHT, Status, alarms, health_facts
from leafstation.report.controls import Control, Links
from leafstation.report.failing_parts import failing_words, translated_problems
from leafstation.report.language import Language
from leafstation.report.overview import SEASON, Tree, current_trees
from leafstation.report.pages import render
from leafstation.report.tree_details import TreeDetails, tree_details
from leafstation.settings.site import Site
from leafstation.storage.store import Store

MAX_ROWS_ON_A_SCREEN = 5
"""With more trees than this, the first screen has only their names, under their states."""
MAX_LARGE_NAMES = 20
MAX_DETAILED_TREES = 6
"""On the live page. Each tree also has a page of its own, so that a view stays quick with 64 trees."""
MAX_TABLE_ROWS = 25_000


@dataclass(frozen=True)
class Picture:
    address: str
    taken: datetime | None


@dataclass(frozen=True)
class StationPage:
    site: Site
    status: Status
    """Empty if the station is not running."""
    picture: Picture | None
    now: datetime
    """In the station's zone."""
    language: Language
    links: Links = field(default_factory=Links)
    resume: Control | None = None
    """The step at which setting up was left."""

    def live(self, store: Store, only_tree: str | None = None) -> str:
        trees = current_trees(store, self.site, self.now, self.language)
        trees = [tree for tree in trees if only_tree in (None, tree.row.name)]
        details = tree_details(store, self.site, trees[:MAX_DETAILED_TREES], self.now, self.language)
        return self._render(trees, details, is_live=True, is_one_tree=only_tree is not None)

    def live_without_store(self, error: str) -> str:
        """The page of a station whose store cannot be read, for the reason in `error`."""
        return self._render([], [], is_live=True, store_error=error)

    def saved(self, store: Store) -> str:
        trees = current_trees(store, self.site, self.now, self.language)
        table_days = max(SEASON.days, MAX_TABLE_ROWS // len(trees))
        details = tree_details(store, self.site, trees, self.now, self.language, table_days)
        return self._render(trees, details, is_live=False)

    def _render(
        self,
        trees: Sequence[Tree],
        details: Iterable[TreeDetails],
        is_live: bool,
        is_one_tree: bool = False,
        store_error: str | None = None,
    ) -> str:
        site, now, language = self.site, self.now, self.language
        problems = dict(self.status.get("problems") or {})
        if store_error:
            problems.setdefault("store", store_error)
        taken = self.picture.taken if self.picture else None
        found_alarms = alarms(trees, site, self.status, now, language)
        to_do = [note for note in what_to_do(trees, site, language) if note not in found_alarms]
        return render(
            "report/templates/station.html",
            language,
            title=site.settings.station.id,
            now=now,
            links=self.links,
            resume=self.resume,
            control_of=control_of,
            has_controls=any(map(control_of, found_alarms + to_do)),
            is_live=is_live,
            is_one_tree=is_one_tree,
            is_crowded=len(trees) > MAX_ROWS_ON_A_SCREEN,
            has_room_for_fingers=len(trees) <= MAX_LARGE_NAMES,
            has_store=store_error is None,
            simulated=any(record.simulated for tree in trees for record in (tree.reading, tree.summary) if record),
            alarms=found_alarms,
            rows=[tree.row for tree in trees],
            to_do=to_do,
            details=details,
            names=[tree.row.name for tree in trees],
            picture=self.picture,
            taken=taken.astimezone(now.tzinfo) if taken else None,
            is_picture_old=taken is not None and now - taken > LONGEST_NIGHT,
            health=health_facts(self.status, language),
            failing=failing_words(problems, language),
            problems=translated_problems(problems, language),
        )
