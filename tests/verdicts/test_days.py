"""How readings become a day's summary, on readings that are written down rather than measured."""

import random
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx

from helpers.model_trees import almond_reading
from helpers.stations import station_config
from leafstation.records.event import Event
from leafstation.records.irrigation import Irrigation
from leafstation.settings.site import Site
from leafstation.verdicts.chain import Chain, last_summaries
from leafstation.verdicts.record import RecordInMemory
from leafstation.verdicts.rows import OpenDay
from leafstation.verdicts.season import Season
from leafstation.verdicts.summaries import final_summaries

FIRST_DAY = date(2026, 7, 15)
CLOUD = {"irradiance_w_m2": 120}
NO_PICTURE = {"canopy_temp_c": None, "reasons": ["camera_fault"]}


def new_chain(irrigations=(), events=(), **tables):
    tables["station"] = {"longitude": 0, **tables.get("station", {})}
    record = RecordInMemory(events, irrigations)
    return Chain(Site(station_config(**tables)), SimpleNamespace(name="none"), record=record)


def reading(day, value, hour=12.0, **fields):
    """`value` is an index, or the fields of a reading that cannot give one."""
    index, more = (0, value) if isinstance(value, dict) else (value, {})
    return almond_reading(FIRST_DAY + timedelta(day), index, hour, **fields | more)


def summaries(values, chain=None, **fields):
    chain = chain or new_chain()
    captures = [[reading(day, value, hour, **fields)] for day, value in enumerate(values) for hour in (11.5, 12, 12.5)]
    return list(last_summaries([*map(chain.conclude, captures), chain.end_series()]))


def test_a_sound_day_has_its_index_and_no_reasons():
    (day,) = summaries([0.9])
    assert (day.state, day.alert, day.reasons, day.quality, day.readings) == ("stressed", True, [], "good", 3)
    assert (day.cwsi, day.method, day.baseline) == (approx(0.9, abs=0.02), "energy-balance", "published")


def test_a_carried_verdict_says_from_when_it_is_and_why():
    days = summaries([0.1] + [CLOUD] * 4)
    assert (days[3].reasons, days[3].alert_date, days[3].valid_until) == (
        ["earlier_verdict", "cloud"],
        "2026-07-15",
        "2026-07-18",
    )
    assert (days[4].state, days[4].reasons) == ("unknown", ["cloud"])


def test_a_fault_is_the_only_reason_that_its_day_gives():
    assert [(day.alert, day.reasons) for day in summaries([0.1, NO_PICTURE])] == [(False, []), (None, ["camera_fault"])]


def test_an_irrigation_ends_a_carried_alert_and_its_effect_is_given():
    time = "2026-07-15T20:00:00.000Z"
    days = summaries([0.9, CLOUD, 0.2], new_chain([Irrigation(time, "canopy")]))
    assert (days[1].alert, days[1].reasons[0]) == (None, "irrigated_since")
    assert (days[2].irrigated, days[2].change_since_irrigation) == (time, approx(-0.7, abs=0.03))


def test_a_period_has_its_own_levels_for_its_own_trees():
    deficit = {"from": "07-16", "to": "07-17", "on_above": 0.9, "off_below": 0.75}
    for region, expected in (("canopy", [True, False, False, True]), ("other", [True] * 4)):
        days = summaries([0.66] * 4, new_chain(alerts={"periods": [{**deficit, "region": region}]}))
        assert [day.alert for day in days] == expected


@pytest.mark.parametrize("interval_s", [10, 300, 3600, 86400])
def test_the_verdict_holds_at_any_interval(interval_s):
    chain = new_chain(station={"interval_s": interval_s})
    hours = np.arange(12, 14.9, interval_s / 3600).round(3).tolist()
    for hour in hours:
        chain.take_in([reading(0, 0.9, hour)])
    (day,) = chain.end_day().finals
    assert (day.state, day.cwsi, day.readings) == ("stressed", approx(0.9, abs=0.03), len(hours))


def test_a_midday_that_spans_midnight_utc_is_one_day():
    (day,) = summaries([0.1], new_chain(station={"longitude": 179}), longitude=179)
    assert (day.date, day.readings) == ("2026-07-15", 3)


@settings(max_examples=15)
@given(st.sampled_from([0.1, 0.9]), st.floats(0.3, 0.8), st.integers(0, 1000))
def test_the_alert_does_not_flap_within_a_day(yesterday, today, seed):
    chain, rng = new_chain(), np.random.default_rng(seed)
    summaries([yesterday], chain)
    readings = (reading(1, today + rng.normal(0, 0.06), hour) for hour in np.linspace(10, 14.9, 30).tolist())
    runs = [alert for alert, _ in groupby(chain.conclude([one]).summaries[0].alert for one in readings)]
    assert len(runs) == len(set(runs))


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_the_same_readings_in_any_order_give_the_same_verdicts(seed):
    rng = random.Random(seed)
    hours = [round(hour, 3) for hour in np.arange(9, 16, 0.06).tolist()]
    readings = [(day, reading(day, rng.gauss(0.55, 0.3), hour)) for day in range(3) for hour in rng.sample(hours, 40)]
    chain = new_chain()
    in_time = sorted((one for _, one in readings), key=lambda one: one.time)
    by_the_station = list(last_summaries([*(chain.conclude([one]) for one in in_time), chain.end_series()]))

    rng.shuffle(readings)
    days = {}
    for day, one in readings:
        days.setdefault(day, OpenDay(FIRST_DAY + timedelta(day))).add([one], chain.site)
    record = RecordInMemory()
    for open_day in days.values():
        record.end_day(open_day.day, open_day.rows().values())
    assert list(final_summaries(Season(record, chain.site))) == by_the_station


@settings(max_examples=15)
@example(1, 0.0, 11.1)
@given(
    (st.integers(-3, 3) | st.integers(-9000, 9000)).filter(bool),
    st.sampled_from([0.0, 0.5, NO_PICTURE]),
    st.floats(4, 20),
)
def test_one_misdated_capture_ends_no_alert_and_no_day(days_off, value, hour):
    def run(strays):
        chain = new_chain()
        before = [reading(0, 0.9), reading(1, 0.9, 10.5), reading(1, 0.9, 11)]
        captures = [*before, *strays, reading(1, 0.9, 12), reading(2, 0.5)]
        outcomes = [*(chain.conclude([one]) for one in captures), chain.end_series()]
        return [summary for outcome in outcomes for summary in (*outcome.finals, *outcome.summaries)]

    sound, with_stray = run([]), run([reading(1 + days_off, value, hour)])
    assert all(summary.alert for summary in with_stray)
    assert [summary for summary in with_stray if summary.final] == [summary for summary in sound if summary.final]


def test_one_odd_reading_does_not_overturn_a_verdict():
    chain = new_chain(station={"interval_s": 300})
    summaries([0.1], chain)
    captures = [reading(1, index, 10.1 + step / 12) for step, index in enumerate([1.5, 0.1, 0.1, 0.1])]
    assert {chain.conclude([one]).summaries[0].state for one in captures} == {"unstressed"}


def test_without_a_sunshine_sensor_the_exposure_tells_a_dry_tree_under_cloud():
    """Half the light of the clear days before is still bright by any fixed rule."""
    clear = {"irradiance_w_m2": None, "clearness": 1, "exposure_ev100": 14.5}
    chain = new_chain()
    summaries([0.1] * 5, chain, **clear)
    hazy = almond_reading(FIRST_DAY + timedelta(5), 0.9, sunshine_w_m2=480, **clear | {"exposure_ev100": 13.5})
    chain.take_in([hazy])
    assert chain.end_day().finals[0].cwsi == approx(0.9, abs=0.15)


def test_the_first_capture_after_a_long_stop_has_a_verdict():
    chain = new_chain()
    summaries([0.1], chain)
    assert [day.state for day in chain.conclude([reading(100, 0.9)]).summaries] == ["stressed"]


def test_a_series_with_a_capture_a_week_has_a_verdict_for_each():
    chain = new_chain()
    outcomes = [*(chain.conclude([reading(7 * week, 0.9)]) for week in range(4)), chain.end_series()]
    assert [day.state for day in last_summaries(outcomes)] == ["stressed"] * 4


def test_a_station_that_captures_once_a_day_ends_an_alert_at_once():
    chain = new_chain(station={"interval_s": 86400})
    outcomes = [chain.conclude([reading(day, index)]) for day, index in enumerate([0.9, 0.9, 0.1])]
    assert [outcome.summaries[0].alert for outcome in outcomes] == [True, True, False]


def test_a_day_s_first_capture_counts_when_stored_readings_follow_it():
    chain = new_chain()
    summaries([0.9], chain)
    chain.conclude([reading(1, 0.9, 11)])
    chain.take_in([reading(1, 0.9, 12)])
    chain.conclude([reading(1, 0.9, 13)])
    assert chain.end_series().finals[0].readings == 3


def test_a_late_reading_does_not_reopen_its_day():
    chain = new_chain()
    summaries([0.9], chain)
    assert chain.conclude([reading(0, 0.0, 14)]).summaries == []
    assert chain.end_day().finals == []


def test_a_trial_run_teaches_the_real_tree_nothing():
    chain = new_chain(crop={"well_watered": [["2026-07-15", "2026-07-22"]]})
    summaries([0.9] * 8, chain, simulated=True)
    (day,) = chain.conclude([reading(8, 0.9)]).summaries
    assert (day.simulated, day.cwsi, day.trend_per_day) == (False, approx(0.9, abs=0.02), None)


def thinned(to_fraction, events=(), **later):
    chain = new_chain(events=events)
    summaries([0.1] * 8, chain, leaf_fraction=0.6, model="first")
    for day in (8, 9):
        chain.take_in([replace(reading(day, 0.9, leaf_fraction=to_fraction, model="first"), **later)])
    return chain.end_day().finals[-1]


def test_a_thinner_crown_keeps_its_verdict_and_a_bare_one_has_none():
    assert (thinned(0.4).state, thinned(0.4).reasons) == ("stressed", ["leaf_loss"])
    assert (thinned(0.1).state, thinned(0.1).reasons) == ("unknown", ["leaf_loss", "dormant"])


def test_a_pruning_or_another_leaf_model_starts_the_leaf_area_anew():
    assert thinned(0.2, [Event("2026-07-22T18:00:00.000Z", "pruned")]).reasons == []
    assert thinned(0.2, model="second").reasons == []
    assert thinned(0.4, steady_crown=True).reasons == []


CLEAR_VIEW = {"irradiance_w_m2": None, "clearness": 1}
CLOUD_IN_VIEW = {"irradiance_w_m2": None, "clearness": 0.25, "reasons": ["cloud"]}


@pytest.mark.parametrize("exposure_ev100", [None, 14])
def test_cloud_in_view_does_not_make_a_watered_tree_in_full_sun_look_dry(exposure_ev100):
    (day,) = summaries([0.0], **CLOUD_IN_VIEW, exposure_ev100=exposure_ev100)
    assert day.cwsi == approx(0, abs=0.1)


def test_only_a_clear_sky_in_view_clears_a_tree():
    chain = new_chain()
    summaries([0.0], chain, **CLEAR_VIEW)
    chain.take_in([reading(5, 0.0, **CLOUD_IN_VIEW)])
    (cloudy,) = chain.end_day().finals
    assert (cloudy.state, cloudy.reasons) == ("unknown", ["cloud"])
    assert summaries([0.0], **CLEAR_VIEW)[0].state == "unstressed"


def test_the_readings_under_a_clear_sky_speak_for_a_day_of_passing_cloud():
    chain = new_chain()
    chain.take_in([reading(0, 0.9, 11.1, **CLEAR_VIEW)])
    for hour in (11.4, 11.7, 12.5, 13.5):
        chain.take_in([reading(0, 0.9, hour, sunshine_w_m2=250, **CLOUD_IN_VIEW)])
    (day,) = chain.end_day().finals
    assert (day.readings, day.cwsi) == (1, approx(0.9, abs=0.15))
