"""Recording and undoing, from another connection than the running station's."""

from datetime import timedelta

import pytest

from helpers.hand_turned import hand_turned
from helpers.model_trees import almond_reading
from helpers.stations import JULY_NOON, write_config
from helpers.stored_days import at, make_station, page_at, row_words, summary
from leafstation.equipment.site import station_site
from leafstation.records.event import Event
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import utc_text
from leafstation.storage.recording import (
    checked_irrigation,
    checked_mending,
    checked_pruning,
    recent_recordings,
    record,
    undo,
)
from leafstation.storage.store import open_store_to_write


def test_one_tap_is_one_entry_and_the_last_to_be_recorded_comes_first(tmp_path):
    config = make_station(tmp_path, trees=["a", "b", "c"])
    site = station_site(config)
    recordings = [
        checked_irrigation(site, ["a", "b"], at(6), "2,5", 12),
        checked_pruning(site, [], at(9)),
        checked_mending("dry leaf", at(9)),
        checked_irrigation(site, ["c"], at(6), "", None, time_unknown=True),
        checked_pruning(site, ["b", "c"], at(-500)),
    ]
    with open_store_to_write(config.station.data_dir) as store:
        store.add_irrigations([Irrigation(utc_text(at(7)), "a")])
        store.add_events([Event(utc_text(at(7)), "mended", "plate"), Event(utc_text(at(7)), "renamed", "a", "1")])
        by_the_station = store.irrigations(), store.events()
        for recording in recordings:
            record(store, recording)
        assert recent_recordings(store) == recordings[::-1]
        assert recent_recordings(store, 2) == recordings[:2:-1]
        assert (recordings[0].hours, recordings[0].id.isdigit()) == (2.5, True)

        for unknown in ("", "1", "' OR 1 --"):
            undo(store, unknown)
        assert recent_recordings(store) == recordings[::-1]
        undo(store, recordings[0].id)
        undo(store, recordings[0].id)
        assert recent_recordings(store) == recordings[:0:-1]
        for recording in recordings[1:]:
            undo(store, recording.id)
        assert (store.irrigations(), store.events()) == by_the_station


@pytest.mark.parametrize(
    ("events", "reached"),
    [
        ([("renamed", "b", "a")], {"b": ["a6", "b7", "a13", "b14"]}),
        ([("renamed", "b", "a"), ("renamed", "a", "b")], {"b": ["a6", "b14"], "a": ["b7", "a13"]}),
        ([("renamed", "b", "a"), ("drawn", "a")], {"b": ["a6", "b7", "b14"]}),
    ],
    ids=["renamed", "swapped", "name used again"],
)
def test_an_irrigation_on_the_other_side_of_a_renaming_reaches_its_tree(tmp_path, events, reached):
    with open_store_to_write(tmp_path) as store:
        store.add_events([Event(utc_text(at(12)), *event) for event in events])
        irrigations = {
            label: Irrigation(utc_text(at(int(label[1:]))), label[0]) for label in ("a6", "b7", "a13", "b14")
        }
        store.add_irrigations(irrigations.values())
        for tree, labels in reached.items():
            assert store.irrigations(region=tree) == [irrigations[label] for label in labels]


@pytest.mark.parametrize("amount", ["0", "-1", "nan", "inf", "2000", "four"])
@pytest.mark.parametrize("name", ["hours", "mm"])
def test_an_amount_that_cannot_be_is_refused(leafstation, tmp_path, name, amount):
    result = leafstation("irrigated", "--config", write_config(tmp_path), f"--{name}", amount)
    assert result.exit_code and f"{name}: " in result.stderr
    assert not list(tmp_path.rglob("*.sqlite3"))


def test_the_amounts_and_an_unknown_time_are_shown(leafstation, tmp_path):
    config = make_station(tmp_path, [summary(0.8)])
    typed = "--time", at(18).isoformat(), "--hours", "2,5", "--mm", "12"
    assert "(2.5 h, 12 mm)" in leafstation.ok("irrigated", "--config", write_config(tmp_path), *typed)
    assert "15 Jul 2026, 18:00 (2.5 h, 12 mm)." in row_words(page_at(config, at(21)))[0]
    with open_store_to_write(config.station.data_dir) as store:
        record(store, checked_irrigation(station_site(config), [], at(20), time_unknown=True))
    assert "at an unknown time before 15 Jul 2026, 20:00." in row_words(page_at(config, at(21)))[0]


@pytest.fixture
def running(tmp_path):
    """A station and a second connection to its store. `station.day` gives it a day's readings as they are given."""
    with hand_turned(tmp_path) as station, open_store_to_write(tmp_path / "data") as store:
        station.night()
        chain = station.daemon._chain
        longitude = chain.site.settings.station.longitude

        def day(number, index, hours=(11.5, 12.5, 16), **fields):
            for hour in hours:
                chain.follow_setup()
                reading = almond_reading(JULY_NOON + timedelta(number), index, hour, longitude, **fields)
                store.add(chain.conclude([reading]))

        station.day = day
        yield station, store, chain.site


def test_an_irrigation_and_its_undoing_reach_the_verdict_at_night(running):
    station, store, site = running
    station.day(0, 0.9)
    station.day(1, 0.9, sunshine_w_m2=100)
    (carried,) = store.latest_days()
    assert (carried.state, carried.final) == ("stressed", True)

    recording = checked_irrigation(site, [], JULY_NOON + timedelta(hours=8), hours=3)
    record(store, recording)
    assert store.latest_days()[0].irrigation_pending
    station.night()
    (watered,) = store.latest_days()
    assert (watered.state, watered.reasons[0], watered.irrigation_hours) == ("unknown", "irrigated_since", 3)
    assert store.days("canopy")[-1] == carried

    undo(store, recording.id)
    station.night()
    assert store.latest_days() == [carried]


@pytest.mark.parametrize("hours", [(11.5, 12.5), (11.5, 12.5, 16)], ids=["at midday", "at night"])
def test_a_pruning_and_its_undoing_reach_the_verdict(running, hours):
    station, store, site = running

    def after_the_next_cycle():
        if 16 in hours:
            station.night()
        else:
            station.day(7, 0.9, [13], leaf_fraction=0.3)
        return store.latest_days()[0]

    for number in range(7):
        station.day(number, 0.9, leaf_fraction=0.7 if number < 6 else 0.3)
    station.day(7, 0.9, hours, leaf_fraction=0.3)
    before = after_the_next_cycle()
    assert "leaf_loss" in before.reasons

    recording = checked_pruning(site, ["canopy"], JULY_NOON + timedelta(5, hours=7))
    record(store, recording)
    assert "leaf_loss" not in after_the_next_cycle().reasons
    undo(store, recording.id)
    after = after_the_next_cycle()
    assert (after.state, after.reasons) == (before.state, before.reasons)


def test_an_irrigation_is_pending_until_a_whole_later_midday_has_been_measured(running):
    station, store, site = running

    def current():
        (day,) = store.latest_days()
        return day.irrigation_pending, day.change_since_irrigation is not None

    station.day(0, 0.9)
    station.day(1, 0.9, [10.5])
    record(store, checked_irrigation(site, [], JULY_NOON + timedelta(1, hours=-1)))
    assert current() == (True, False)
    station.day(1, 0.95)
    assert current() == (True, False)
    station.day(2, 0.2, sunshine_w_m2=100)
    assert current() == (True, False)
    station.day(3, 0.2, [11])
    assert current() == (True, True)
    station.day(3, 0.2)
    assert current() == (False, True)
    station.day(4, 0.2, sunshine_w_m2=100)
    assert current() == (False, False)
