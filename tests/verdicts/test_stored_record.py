"""The verdict on a station's own store: through restarts, damage, new names and new settings."""

from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta, timezone
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from helpers.model_trees import almond_reading
from helpers.stations import station_config
from leafstation.records.event import Event
from leafstation.records.irrigation import Irrigation
from leafstation.settings.site import Site
from leafstation.storage.store import Store
from leafstation.storage.stored_record import StoredRecord
from leafstation.verdicts.chain import Chain, Outcome
from leafstation.verdicts.record import RecordInMemory
from leafstation.verdicts.season import Season

FIRST_DAY = date(2026, 7, 1)
LATER = datetime(2026, 12, 1, tzinfo=timezone.utc)
WATERED_DAYS = 8
OWN_LEVEL = 0.45
"""What this orchard's watered trees read by the published line, so that a lost lesson shows."""
LEFT, RIGHT = ([[x, 0], [x + 300, 0], [x + 300, 300], [x, 300]] for x in (0, 320))
PLATE = [[0, 400], [40, 400], [40, 440], [0, 440]]


def day_of(number):
    return FIRST_DAY + timedelta(number)


def site_with(spans=((0, WATERED_DAYS - 1),), trees=(), plate=PLATE, solar_hour="clock"):
    config = station_config(
        station={"longitude": 0},
        crop={"well_watered": [[day_of(first), day_of(last)] for first, last in spans]},
        regions=[{"name": name, "polygon": polygon} for name, polygon in dict(trees).items()],
        plate={"polygon": plate},
        simulator={"solar_hour": solar_hour},
    )
    return Site(config)


class Station:
    """Each `start` is a restart, with the site that it is given."""

    def __init__(self, store):
        self.store = store

    def start(self, site):
        record = StoredRecord(lambda action: action(self.store), site)
        record.note_set_up(LATER)
        self.chain = Chain(site, SimpleNamespace(name="none"), record=record)
        record.reopen_last_day(self.chain)
        return self

    def capture(self, day, hour, indices, **fields):
        trees = zip(self.chain.site.region_names, indices, strict=True)
        readings = [
            almond_reading(day_of(day), OWN_LEVEL + (1 - OWN_LEVEL) * index, hour, region=name, **fields)
            for name, index in trees
        ]
        outcome = self.chain.conclude(readings)
        self.store.add(outcome)
        return outcome

    def day(self, day, *indices, **fields):
        """The final summaries."""
        for hour in (11.5, 12.5):
            self.capture(day, hour, indices, **fields)
        return self.capture(day, 16, indices, **fields).finals

    def learn(self, **fields):
        for day in range(WATERED_DAYS):
            self.day(day, *[0] * len(self.chain.site.region_names), **fields)
        return self


@contextmanager
def new_station(folder, site=None):
    with closing(Store(folder, create=True)) as store:
        yield Station(store).start(site or site_with())


@pytest.fixture
def station(tmp_path):
    with new_station(tmp_path) as station:
        yield station


def is_cleared_by_its_lesson(summary):
    return (summary.state, summary.baseline, summary.cwsi) == ("unstressed", "learned", approx(0, abs=0.15))


@settings(max_examples=6)
@given(st.sets(st.integers(0, 29), max_size=8))
def test_restarts_change_no_summary(tmp_path_factory, restarts):
    def run(restarts):
        with new_station(tmp_path_factory.mktemp("store")) as station:
            summaries = []
            for step in range(30):
                if step in restarts:
                    station.start(site_with())
                day, capture = divmod(step, 3)
                outcome = station.capture(day, (11, 12, 16)[capture], [{8: 0.9, 9: 0.5}.get(day, 0)])
                summaries += [*outcome.finals, *outcome.summaries]
            return summaries

    assert run(restarts) == run(set())


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM tree_days",
        "UPDATE tree_days SET sealed_payload = replace(sealed_payload, ',3', ',4')",
        "UPDATE tree_days SET sealed_payload = x'ff00'",
        "UPDATE events SET detail = 'x'",
    ],
)
def test_a_damaged_row_is_made_again_from_the_readings(tmp_path_factory, damage):
    def dry_day(damage):
        with new_station(tmp_path_factory.mktemp("store")) as station:
            station.learn()
            with station.store.connection as db:
                assert db.execute(damage).rowcount
            return station.start(site_with()).day(WATERED_DAYS, 0.9)

    (day,) = dry_day(damage)
    assert [day] == dry_day("UPDATE tree_days SET date = date")
    assert day.state == "stressed"


@settings(max_examples=6)
@given(st.integers(-400, 400), st.integers(0, 900))
def test_vouching_for_more_days_erases_nothing(tmp_path_factory, first, length):
    with new_station(tmp_path_factory.mktemp("store")) as station:
        station.learn().start(site_with([(0, WATERED_DAYS - 1), (first, first + length)]))
        assert is_cleared_by_its_lesson(*station.day(WATERED_DAYS, 0))


def test_days_that_are_vouched_for_afterwards_are_learned(tmp_path):
    with new_station(tmp_path, site_with(spans=())) as station:
        station.learn().start(site_with())
        assert is_cleared_by_its_lesson(*station.day(WATERED_DAYS, 0))


@pytest.mark.parametrize("trees", [{"north": LEFT}, {"north": LEFT, "south": RIGHT}])
def test_trees_that_are_drawn_in_the_whole_view_take_over_its_past(station, trees):
    station.learn().start(site_with(trees=trees))
    assert list(map(is_cleared_by_its_lesson, station.day(WATERED_DAYS, *[0] * len(trees)))) == [True] * len(trees)


@pytest.mark.parametrize("names", [("new", "b"), ("b", "a")], ids=["renamed", "swapped"])
def test_a_tree_keeps_its_alert_its_days_and_its_irrigations_under_a_new_name(tmp_path, names):
    with new_station(tmp_path, site_with(trees={"a": LEFT, "b": RIGHT})) as station:
        store = station.store
        store.add_irrigations([Irrigation("2026-07-02T05:00:00.000Z", "a")])
        station.learn().day(WATERED_DAYS, 0.9, 0)
        moved_a_little = [[x + 10, y] for x, y in LEFT]
        station.start(site_with(trees=zip(names, (moved_a_little, RIGHT), strict=True)))
        left, right = names
        assert {day.region: day.state for day in store.latest_days() if day.region in names} == {
            left: "stressed",
            right: "unstressed",
        }
        held, cleared = station.day(WATERED_DAYS + 1, 0.5, 0)
        assert (held.region, held.state, held.irrigated) == (left, "stressed", "2026-07-02T05:00:00.000Z")
        assert (is_cleared_by_its_lesson(cleared), cleared.irrigated) == (True, None)
        assert [day.alert for day in store.days(left)][WATERED_DAYS - 1 :] == [False, True, True]
        assert len(store.days(left)) == WATERED_DAYS + 2


def test_a_tree_that_is_renamed_during_the_midday_keeps_its_morning(tmp_path):
    with new_station(tmp_path, site_with(trees={"a": LEFT})) as station:
        station.capture(0, 10.5, [0])
        (day,) = station.start(site_with(trees={"b": LEFT})).day(0, 0)
        assert (day.region, day.readings) == ("b", 3)


def test_under_a_standing_sun_a_tree_that_is_renamed_in_the_evening_keeps_its_day(tmp_path):
    with new_station(tmp_path, site_with(trees={"a": LEFT}, solar_hour=12)) as station:
        station.capture(0, 12, [0.9], time="2026-07-01T19:00:00.000Z")
        station.start(site_with(trees={"b": LEFT}, solar_hour=12))
        station.capture(0, 12, [0.9], time="2026-07-01T19:05:00.000Z")
        (day,) = station.store.days("b")
        assert (day.readings, day.state) == (2, "stressed")


@pytest.mark.parametrize(
    ("plate", "reasons"), [(PLATE, ["air_disagrees_with_plate"]), ([[x + 200, y] for x, y in PLATE], [])]
)
def test_a_plate_that_was_moved_and_drawn_again_blames_no_sensor(station, plate, reasons):
    station.learn(plate_temp_c=39.6).start(site_with(plate=plate))
    assert [station.day(WATERED_DAYS + day, 0.9, plate_temp_c=37)[0].reasons for day in range(5)] == [reasons] * 5


def test_a_boot_without_a_clock_leaves_the_last_verdict_alone(station):
    station.learn().day(WATERED_DAYS, 0.9)
    before = station.store.days("canopy"), station.store.latest_days()
    station.start(site_with())
    for day in (WATERED_DAYS, WATERED_DAYS + 1):
        undated = almond_reading(day_of(day), 0, reasons=["clock_unverified"])
        station.store.add(station.chain.conclude([replace(undated, solar_hour=None)]))
    station.store.add(station.chain.end_day())
    assert (station.store.days("canopy"), station.store.latest_days()) == before
    assert station.start(site_with()).day(WATERED_DAYS + 1, 0.9)[0].readings == 2


def test_the_store_never_rewrites_a_final_summary(station):
    outcome = station.capture(0, 12, [0])
    (final,) = station.capture(0, 16, [0]).finals
    station.store.add(replace(outcome, readings=[], finals=[replace(final, state="stressed")]))
    assert station.store.days("canopy") == station.store.latest_days() == [final]
    assert len(station.store.unsent_summaries(0, 9)) == 1


def test_a_capture_s_work_does_not_grow_with_the_past(tmp_path_factory):
    def steps_after(day_count):
        with new_station(tmp_path_factory.mktemp("store")) as station:
            station.store.connection.execute("PRAGMA synchronous = OFF")
            times = (f"{day_of(day)}T05:00:00.000Z" for day in range(day_count))
            station.store.add_irrigations(Irrigation(time, "canopy") for time in times)
            station.store.add(Outcome(readings=[almond_reading(day_of(day), 0.5) for day in range(day_count)]))
            station.start(site_with()).capture(day_count, 11, [0.9])
            steps = []
            station.store.connection.set_progress_handler(lambda: steps.append(1), 100)
            station.start(site_with()).capture(day_count, 12, [0.9])
            return len(steps)

    assert steps_after(3000) < 1.2 * steps_after(1100)


@pytest.mark.parametrize("first_wanted", [3, 360, 400, 3500, 3640, 4000])
def test_the_first_days_with_a_part_are_found_without_reading_every_year(first_wanted):
    record = RecordInMemory()
    for number in range(3650):
        record.end_day(day_of(number), [])
    asked = set()

    def is_wanted(day):
        asked.add(day.date)
        return day.date >= day_of(first_wanted)

    found = Season(record, site_with()).day(day_of(3650)).first_days(21, date.min, is_wanted)
    assert [day.date for day in found] == list(map(day_of, range(first_wanted, 3650)[:21]))
    assert len(asked) < 2 * 365


def test_a_pruning_still_counts_after_the_tree_is_renamed(tmp_path):
    with new_station(tmp_path, site_with(trees={"a": LEFT})) as station:
        station.learn(leaf_fraction=0.7)
        station.store.add_events([Event("2026-07-08T18:00:00.000Z", "pruned", "a")])
        station.start(site_with(trees={"a": LEFT}))
        for day in range(8, 12):
            station.day(day, 0.9, leaf_fraction=0.3)
        (summary,) = station.start(site_with(trees={"b": LEFT})).day(12, 0.9, leaf_fraction=0.3)
    assert (summary.state, summary.reasons) == ("stressed", [])


def test_a_new_tree_that_takes_a_name_over_takes_no_alert_with_it(tmp_path):
    with new_station(tmp_path, site_with(trees={"a": LEFT})) as station:
        station.learn().day(8, 0.9)
        station.start(site_with(trees={"b": LEFT, "a": RIGHT}))
        assert [(one.region, one.alert) for one in station.store.latest_days()] == [("b", True)]
        assert {one.region: one.baseline == "learned" for one in station.day(9, 0.9, 0)} == {"b": True, "a": False}


@pytest.mark.parametrize("restarts", [False, True])
def test_a_capture_dated_tomorrow_ends_neither_today_nor_tomorrow(station, restarts):
    station.learn().day(8, 0.9)
    station.capture(9, 10.1, [0.9])
    station.capture(9, 10.2, [0.9])
    station.capture(10, 10.4, [0.9])
    if restarts:
        station.start(site_with())
    assert [(one.date, one.readings) for one in station.day(9, 0.9)] == [(day_of(9).isoformat(), 4)]
    (summary,) = station.day(10, 0)
    assert (summary.date, summary.state) == (day_of(10).isoformat(), "unstressed")


def test_a_misdated_capture_just_before_nightfall_ends_no_alert(station):
    station.learn().day(8, 0.9)
    station.capture(400, 12, [0.1], sunshine_w_m2=50)
    station.store.add(station.chain.end_day())
    assert [(one.date, one.alert) for one in station.store.latest_days()] == [(day_of(8).isoformat(), True)]


def test_a_restart_does_not_lend_an_old_state_to_a_day_long_after(station):
    station.learn().day(8, 0.9)
    station.start(site_with())
    station.capture(18, 9, [0.55])
    station.capture(18, 9.5, [0.55])
    assert [one.state for one in station.capture(18, 11, [0.55]).summaries] != ["stressed"]
