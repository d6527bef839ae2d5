"""The fleet's rows as they stand now, and its page."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from leafstation.fleet.listener import FleetListener
from leafstation.fleet.rows import FleetRow, fleet_rows
from leafstation.fleet.stations import StationMessages
from leafstation.report.language import ENGLISH, Language
from leafstation.report.rows import STATE_WORDS

if TYPE_CHECKING:
    import flask

NEEDS_TOKEN = "Open the whole address that 'leafstation fleet' printed, with its token."
MAX_ROWS_ON_PAGE = 300
"""A phone lays out thousands of rows slowly, and the worst come first."""


class FleetView:
    def __init__(self, listener: FleetListener, only: Sequence[str] = ()) -> None:
        """`only` names the stations to show, whether or not they have been heard. Empty means all that have."""
        self.listener = listener
        self._only = set(only)

    def rows(self, language: Language = ENGLISH) -> list[FleetRow]:
        with self.listener.stations() as stations:
            shown = {name: stations.get(name, StationMessages()) for name in self._only} if self._only else stations
            return fleet_rows(shown, datetime.now().astimezone(), language)

    def app(self) -> "flask.Flask":
        import flask  # Printing the table once needs no web server, which is slow to load.

        from leafstation.report.browser_language import browser_language

        app = flask.Flask(__name__, static_folder=None)
        app.add_url_rule("/", "fleet", lambda: self._page(browser_language(), "all" in flask.request.args))
        return app

    def _page(self, language: Language, shows_all: bool) -> str:
        from leafstation.report.pages import render

        rows = self.rows(language)
        counts = Counter(row.tree.state for row in rows)
        lost_at = self.listener.lost_at
        now = datetime.now().astimezone()
        return render(
            "fleet/page.html",
            language,
            title=language.say("All stations"),
            is_live=True,
            now=f"{language.moment(now)} {now.tzname()}",
            lost_at=language.moment(lost_at.astimezone()) if lost_at else None,
            counts=[(state, language.say(words), counts[state]) for state, words in STATE_WORDS.items()],
            stations=len({row.station for row in rows}),
            faulty=len({row.station for row in rows if row.faults}),
            rows=rows if shows_all else rows[:MAX_ROWS_ON_PAGE],
            total=len(rows),
        )
