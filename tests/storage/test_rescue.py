import json
import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from helpers.stations import JULY_NOON, station_config, write_config
from leafstation.doctor.damaged_files import damaged_files
from leafstation.records.event import Event
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import utc_text
from leafstation.storage.layout import STORE_FILE
from leafstation.storage.shared_store import SharedStore
from leafstation.storage.store import Held, Store
from leafstation.verdicts.chain import Chain, Outcome

PAGE = 4096
DAYS = 20
READINGS = 10 * DAYS
SENT = 150


@pytest.fixture(scope="module")
def original(tmp_path_factory, noon, segmenter):
    """A closed store with something in every table."""
    folder = tmp_path_factory.mktemp("store")
    _, outcome = Chain(noon.site, segmenter).take(noon.capture, noon.truth.weather)
    with closing(Store(folder, create=True)) as store:
        for day in range(DAYS):
            times = [JULY_NOON + timedelta(days=day, minutes=step) for step in range(10)]
            readings = [replace(outcome.readings[0], id=f"id {time}", time=utc_text(time)) for time in times]
            final = replace(outcome.summaries[0], date=times[0].date().isoformat(), final=True)
            store.add(Outcome([final], readings))
        store.mark_sent(range(1, SENT + 1))
        store.mark_summaries_sent(range(1, DAYS - 1))
        store.add_irrigations([Irrigation(utc_text(JULY_NOON)), Irrigation(utc_text(JULY_NOON), "canopy")])
        store.add_events([Event(utc_text(JULY_NOON), "mended", "plate")])
        store.hold([Held("boot", 5.0, outcome.readings[0])])
    return folder


@pytest.fixture
def data(original, tmp_path):
    return shutil.copytree(original, tmp_path / "data")


def contents(store):
    return {
        "readings": list(store.readings()),
        "outbox": store.unsent(0, 999),
        "days": store.days("canopy"),
        "summary_outbox": [queued.payload for queued in store.unsent_summaries(0, 999)],
        "irrigations": store.irrigations(),
        "events": store.events(),
        "held": store.held(),
        "newest": sorted(row.payload for row in store.newest(0)),
    }


def contents_of(folder):
    with closing(SharedStore(folder)) as shared:
        return shared.use(contents)


def overwrite(folder, offset, content):
    with (folder / STORE_FILE).open("r+b") as file:
        file.seek(offset)
        file.write(content)


def root_page(folder, table):
    with closing(sqlite3.connect(folder / STORE_FILE)) as db:
        return db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()[0]


@pytest.mark.parametrize(
    "table", ["readings", "outbox", "days", "summary_outbox", "irrigations", "events", "held", "newest"]
)
def test_a_destroyed_root_page_costs_at_most_its_own_table(original, data, table):
    overwrite(data, PAGE * (root_page(data, table) - 1), b"\xff" * PAGE)
    (damaged,) = damaged_files(station_config(data.parent))
    assert STORE_FILE in damaged.problem
    if table == "irrigations":
        with closing(SharedStore(data)) as shared:
            shared.use(lambda store: store.add_irrigations([Irrigation(utc_text(JULY_NOON), "right")]))
            assert len(shared.use(Store.irrigations)) == 3
    before, after = contents_of(original), contents_of(data)
    assert len(list(data.glob(f"corrupt-*/{STORE_FILE}"))) == 1
    assert {**after, table: None} == {**before, table: None}
    if table in ("readings", "newest"):
        assert after[table] == before[table]
    if table.endswith("outbox"):
        assert set(after[table]) >= set(before[table])
    if table == "days":
        assert len(after[table]) >= DAYS - 4


def test_without_its_header_the_readings_days_and_irrigations_are_still_found(original, data):
    overwrite(data, 0, bytes(PAGE))
    before, after = contents_of(original), contents_of(data)
    for table in ("readings", "days", "irrigations", "events", "newest"):
        assert after[table] == before[table]
    assert set(after["outbox"]) >= set(before["outbox"])
    assert set(after["summary_outbox"]) >= set(before["summary_outbox"])


def test_a_store_that_was_cut_short_keeps_its_first_half(original, data):
    content = (data / STORE_FILE).read_bytes()
    (data / STORE_FILE).write_bytes(content[: len(content) // 2])
    readings = contents_of(data)["readings"]
    assert len(readings) > READINGS / 3
    assert readings == contents_of(original)["readings"][: len(readings)]


def test_a_removed_store_comes_back_whole(original, data):
    with closing(SharedStore(data)) as shared:
        before = shared.use(contents)
        for path in data.iterdir():
            path.unlink()
        assert shared.use(contents) == before
    assert contents_of(data) == before


def test_a_damaged_row_blocks_nothing_and_is_not_sent(data, leafstation):
    content = (data / STORE_FILE).read_bytes()
    with closing(Store(data)) as store:
        first_unsent = store.unsent(0, 1)[0].payload.encode()
    overwrite(data, content.index(first_unsent), b"\xfb")
    after = contents_of(data)
    assert [queued.number for queued in after["outbox"]] == list(range(SENT + 2, READINGS + 1))
    result = leafstation("export", "--config", write_config(data.parent), "--format", "jsonl")
    assert len([json.loads(line) for line in result.stdout.splitlines()]) == READINGS - 1
    assert (result.exit_code, "1 damaged rows were left out" in result.stderr) == (1, True)


@pytest.mark.parametrize("seed", range(40))
def test_after_any_flipped_bit_or_lost_page_the_store_works_and_keeps_nearly_all(original, data, seed):
    rng = random.Random(seed)
    content = (data / STORE_FILE).read_bytes()
    page = rng.randrange(len(content) // PAGE if seed % 2 else 14)
    if seed % 4 == 3:
        overwrite(data, page * PAGE, rng.randbytes(PAGE))
    else:
        offset = page * PAGE + rng.choice([rng.randrange(120), PAGE - 1 - rng.randrange(1500)])
        overwrite(data, offset, bytes([content[offset] ^ 1 << rng.randrange(8)]))
    new = replace(contents_of(original)["readings"][-1], id="new")
    with closing(SharedStore(data)) as shared:
        shared.use(lambda store: store.add(Outcome(readings=[new])))
        after = shared.use(contents)
    assert len(after["readings"]) >= READINGS - 5
    assert after["outbox"][-1].payload == new.to_json()


def test_a_stalled_reader_does_not_hold_the_log(data):
    with closing(Store(data)) as reader, closing(Store(data)) as writer:
        stalled = [reader.payloads(), reader.day_payloads()]
        assert all(next(payloads) for payloads in stalled)
        writer.mark_sent([READINGS])
        is_blocked, _, _ = writer.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    assert not is_blocked
