"""What one connection still has to send, in order, and what becomes of each message that the broker takes."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from leafstation.publishing import topics
from leafstation.publishing.pacing import significant_fields
from leafstation.publishing.publisher_state import PublisherState, RetainedMessage
from leafstation.storage.rows import summary_from
from leafstation.storage.store import Store

ROWS_PER_QUERY = 20
DISK_ERRORS = (sqlite3.Error, OSError)
TREE_TOPICS = {"reading": topics.LATEST, "summary": topics.DAILY}
CLEARED = ""
"""The payload that removes a retained message."""


class Outgoing(NamedTuple):
    subtopic: str
    payload: str | bytes
    number: int = 0
    """The place of a reading, a summary or a reply in its queue."""

    @property
    def key(self) -> tuple[str, int]:
        return self.subtopic, self.number


class Outbox:
    def __init__(self, shared: PublisherState) -> None:
        self._shared = shared
        self._store = shared.store
        self._memory = shared.memory
        self._replacements = shared.store.replacements
        self._delivered: dict[str, list[int]] = {topics.READINGS: [], topics.SUMMARIES: []}
        self._cleared: set[str] = set()
        self._refreshes = shared.refreshes
        self._removed_trees = shared.removed_trees
        self.rewind()

    @property
    def store_was_replaced(self) -> bool:
        """If so, the row numbers that this outbox remembers mean nothing any more."""
        return self._store.replacements != self._replacements

    @property
    def uncommitted(self) -> int:
        """How many delivered messages the store still counts as unsent."""
        return sum(map(len, self._delivered.values()))

    def rewind(self) -> None:
        """Offer everything again that the broker has not taken."""
        self._last_offered = {topics.READINGS: 0, topics.SUMMARIES: 0, topics.REPLY: 0}
        self._last_newest = 0
        self._retained: dict[str, RetainedMessage] = {}
        self._significant_sent: dict[str, object] = {}
        self._held: dict[str, str | bytes] = {}
        self._due: dict[str, str | bytes] = {}

    def pending(self) -> Iterator[Outgoing]:
        """Retained messages and replies go before the backlog. Each counts as offered once it is yielded."""
        self._gather_retained()
        while self._due:
            subtopic = next(iter(self._due))
            yield Outgoing(subtopic, self._due.pop(subtopic))
        for number, payload in self._memory.replies.copy().items():
            if number > self._last_offered[topics.REPLY]:
                self._last_offered[topics.REPLY] = number
                yield Outgoing(topics.REPLY, payload, number)
        with suppress(*DISK_ERRORS):
            yield from self._queued(topics.SUMMARIES)
            yield from self._queued(topics.READINGS)

    def delivered(self, message: Outgoing) -> None:
        if message.subtopic in self._delivered:
            self._delivered[message.subtopic].append(message.number)
        elif message.subtopic == topics.REPLY:
            with self._memory.lock:
                self._memory.replies.pop(message.number, None)
                if not self._memory.replies:
                    self._memory.save()
        elif message.payload == CLEARED:
            self._cleared.add(message.subtopic)

    def commit(self) -> None:
        """Tell the store what was delivered. On a failing disk that is done later, or the messages are sent again."""
        if self.uncommitted or self._cleared:
            with suppress(*DISK_ERRORS):
                self._store.use(self._commit_to)

    def _commit_to(self, store: Store) -> None:
        if self.store_was_replaced:
            return
        readings = self._delivered[topics.READINGS]
        summaries = self._delivered[topics.SUMMARIES]
        store.mark_sent(readings)
        readings.clear()
        store.mark_summaries_sent(summaries)
        summaries.clear()
        for region in self._shared.removed_trees:
            if self._cleared.issuperset(_subtopics_of(region)):
                store.forget_newest(region)
                self._cleared.difference_update(_subtopics_of(region))

    def _queued(self, subtopic: str) -> Iterator[Outgoing]:
        unsent = Store.unsent if subtopic == topics.READINGS else Store.unsent_summaries
        while rows := self._store.use(lambda store: unsent(store, self._last_offered[subtopic], ROWS_PER_QUERY)):
            for row in rows:
                self._last_offered[subtopic] = row.number
                yield Outgoing(subtopic, row.payload, row.number)

    def _gather_retained(self) -> None:
        refreshes = self._shared.refreshes
        for subtopic, retained in list(self._shared.live.items()):
            if retained is not self._retained.get(subtopic):
                self._retained[subtopic] = retained
                self._send_or_hold(subtopic, retained.payload, may_wait=subtopic == topics.HEALTH)
        with suppress(*DISK_ERRORS):
            self._gather_trees()
        if refreshes != self._refreshes:
            self._refreshes = refreshes
            self._due |= self._held
            self._held.clear()

    def _gather_trees(self) -> None:
        if self._removed_trees != self._shared.removed_trees:
            self._removed_trees = self._shared.removed_trees
            self._last_newest = 0
        for newest in self._store.use(lambda store: store.newest(self._last_newest)):
            self._last_newest = newest.number
            if newest.region in self._removed_trees:
                for subtopic in _subtopics_of(newest.region):
                    self._send_or_hold(subtopic, CLEARED, may_wait=False)
            else:
                subtopic = topics.tree_subtopic(newest.region, TREE_TOPICS[newest.kind])
                self._send_or_hold(subtopic, newest.payload, may_wait=True)
                if newest.kind == "summary":
                    self._gather_evidence(newest.region, newest.payload)

    def _gather_evidence(self, region: str, payload: str) -> None:
        """A verdict that rides out a poor midday goes with the summary of the day whose index it rests on."""
        summary = summary_from(payload)
        if summary and summary.alert_date and summary.alert_date != summary.date:
            date = summary.alert_date
            subtopic = topics.tree_subtopic(region, topics.EVIDENCE)
            for day in self._store.use(lambda store: store.days(region, date, date)):
                if day.to_json() != self._significant_sent.get(subtopic):
                    self._send_or_hold(subtopic, day.to_json(), may_wait=False)

    def _send_or_hold(self, subtopic: str, payload: str | bytes, may_wait: bool) -> None:
        """Put a retained message among those that are due, or among those that wait for the next refresh."""
        significant = significant_fields(subtopic, payload)
        if may_wait and subtopic not in self._due and significant == self._significant_sent.get(subtopic):
            self._held[subtopic] = payload
        else:
            self._held.pop(subtopic, None)
            self._due[subtopic] = payload
            self._significant_sent[subtopic] = significant


def _subtopics_of(region: str) -> list[str]:
    return [topics.tree_subtopic(region, kind) for kind in (topics.LATEST, topics.DAILY, topics.EVIDENCE)]
