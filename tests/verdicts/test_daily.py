"""The rules of the daily verdict, on readings that are written down rather than measured."""

from datetime import timedelta
from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from helpers.stations import JULY_NOON, station_config
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.settings.site import Site
from leafstation.verdicts.chain import Chain, last_summaries

SPAN_K = 5
THREE_AT_NOON = (0, 0.1, 0.2)


def moment(day, hour=0.0, longitude=0):
    return utc_text(JULY_NOON + timedelta(days=day, hours=hour - longitude / 15))


def reading_at(time, hour, value, sd=0.15, **fields):
    """`value` is an index, or the reason why there is none."""
    cwsi = 0 if isinstance(value, Reason) else value
    reading = Reading(
        **{"method": "idso", "baseline": "published", "simulated": False, **fields},
        station="north-1",
        region="canopy",
        time=time,
        solar_hour=12 + hour,
        canopy_temp_c=30 + SPAN_K * cwsi,
        cwsi=cwsi,
        cwsi_uncertainty=float(np.hypot(sd, 0.2 * cwsi)),
        above_watered_sd_k=sd * SPAN_K,
        lower_limit_c=30,
        upper_limit_c=30 + SPAN_K,
        quality="good",
        valid=1,
        reasons=[],
        checks_skipped=[],
    )
    return reading.with_reason(value) if isinstance(value, Reason) else reading


def new_chain(irrigations=(), **tables):
    tables["station"] = {"longitude": 0, **tables.get("station", {})}
    chain = Chain(Site(station_config(**tables)), SimpleNamespace(name="none"))
    chain.irrigations = irrigations
    return chain


def summaries(values, hours=THREE_AT_NOON, sd=0.15, chain=None):
    chain = chain or new_chain()
    longitude = chain.site.settings.station.longitude
    outcomes = [
        chain.conclude([reading_at(moment(day, hour, longitude), hour, value, sd)])
        for day, value in enumerate(values)
        for hour in hours
    ]
    return list(last_summaries([*outcomes, chain.end_day()]))


def through_one_midday(values, chain):
    """The state after each of a day's readings, on the day after the chain's last."""
    hours = np.linspace(-0.9, 2.9, len(values))
    readings = (reading_at(moment(1, hour), hour, value) for hour, value in zip(hours, values, strict=True))
    return [chain.conclude([reading]).summaries[0].state for reading in readings]


def test_the_state_follows_the_value_with_hysteresis():
    days = summaries([0.2, 0.5, 0.7, 0.5, 0.3, 0.5, 1.0])
    assert [day.state for day in days] == [
        "unstressed",
        "mild",
        "stressed",
        "stressed",
        "unstressed",
        "mild",
        "stressed",
    ]
    assert [day.alert for day in days] == [False, False, True, True, False, False, True]


def test_a_value_that_is_too_uncertain_decides_nothing():
    days = summaries([0.0, 0.5, 1.2], sd=0.55)
    assert [(day.alert, day.reasons) for day in days] == [(None, ["too_uncertain"])] * 3


def test_a_verdict_rides_out_three_cloudy_days_and_then_expires():
    days = summaries([0.1] + [Reason.CLOUD] * 5)
    assert [day.alert for day in days] == [False] * 4 + [None] * 2
    assert (days[3].reasons, days[3].alert_date, days[3].valid_until) == (
        ["earlier_verdict", "cloud"],
        "2026-07-15",
        "2026-07-18",
    )
    assert days[4].reasons == ["cloud", "verdict_expired"]


@pytest.mark.parametrize("fault", [Reason.CAMERA_FAULT, Reason.NO_WEATHER, Reason.AIR_FROZEN])
def test_a_verdict_does_not_ride_out_a_fault(fault):
    days = summaries([0.1, fault, Reason.CLOUD, 0.1])
    assert [day.alert for day in days] == [False, None, None, False]
    assert days[1].reasons == [fault.code]


def test_a_glimpse_of_a_warm_tree_ends_an_old_all_clear():
    chain = new_chain()
    summaries([0.1], chain=chain)
    assert set(through_one_midday([Reason.CLOUD] * 20 + [1.0] + [Reason.CLOUD] * 20, chain)) == {"unstressed"}
    assert chain.end_day().finals[0].state == "unknown"


def test_a_sensor_that_turns_suspect_spoils_the_rest_of_the_day_but_one_glitch_does_not():
    chain = new_chain()
    summaries([0.1], chain=chain)
    states = through_one_midday(
        [0.1] * 9 + [Reason.AIR_HEATED] + [0.1] * 9 + [Reason.AIR_HEATED] * 2 + [0.1] * 9, chain
    )
    assert states == ["unstressed"] * 20 + ["unknown"] * 10


@given(st.sampled_from([0.1, 0.9]), st.floats(0.3, 0.8), st.integers(0, 1000))
def test_the_alert_does_not_flap_within_a_day(yesterday, today, seed):
    chain, rng = new_chain(), np.random.default_rng(seed)
    summaries([yesterday], chain=chain)
    values = [Reason.CLOUD if rng.random() < 0.2 else today + rng.normal(0, 0.06) for _ in range(48)]
    alerts = [state if state in ("stressed", "unknown") else "clear" for state in through_one_midday(values, chain)]
    runs = [alert for alert, _ in groupby(alerts)]
    assert len(runs) == len(set(runs))


@pytest.mark.parametrize("interval_s", [10, 300, 3600, 86400])
def test_the_verdict_holds_at_any_interval(interval_s):
    chain = new_chain(station={"interval_s": interval_s})
    for hour in np.arange(-0.5, 3, interval_s / 3600):
        value = 0.9 if hour < 1 else Reason.OUTSIDE_SOLAR_WINDOW
        (day,) = chain.conclude([reading_at(moment(0, hour), hour, value)]).summaries
    assert (day.state, day.cwsi) == ("stressed", 0.9)
    assert day.readings == approx(1.5 * 3600 / interval_s, abs=1)


@pytest.mark.parametrize(
    ("values", "trend"),
    [
        ([0.15, 0.25, 0.35, 0.45, 0.55, 0.65], 0.1),
        ([0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.05], -0.6),
        ([0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.05, 0.05], 0),
        ([0, 0, 0, 0, 1], 1),
        ([0.1, 0.15], None),
    ],
)
def test_the_trend_says_what_the_last_days_did(values, trend):
    assert summaries(values)[-1].trend_per_day == (None if trend is None else approx(trend))


@pytest.mark.parametrize("change", [{"crop": "olive"}, {"method": "idso-local"}, {"baseline": "file-1"}])
def test_neither_trend_nor_verdict_spans_a_change_of_scale(change):
    chain = new_chain()
    summaries([0.7, 0.8, 0.9], chain=chain)
    for hour in THREE_AT_NOON:
        (day,) = chain.conclude([reading_at(moment(3, hour), hour, 0.5, **change)]).summaries
    assert (day.trend_per_day, day.state) == (None, "mild")


def test_a_midday_that_spans_midnight_utc_is_one_day():
    (day,) = summaries([0.4], hours=(-0.5, 0, 0.5), chain=new_chain(station={"longitude": 179}))
    assert (day.date, day.readings) == ("2026-07-15", 3)


def test_a_period_has_its_own_levels_for_its_own_trees():
    deficit = {"from": "07-16", "to": "07-17", "on_above": 0.8, "off_below": 0.75}
    for region, expected in (("canopy", [True, False, False, True]), ("other", [True] * 4)):
        days = summaries([0.7] * 4, sd=0.1, chain=new_chain(alerts={"periods": [{**deficit, "region": region}]}))
        assert [day.alert for day in days] == expected


def test_a_tree_that_does_not_recover_is_flagged():
    def after_irrigation(values):
        return summaries([0.9, *values], chain=new_chain([Irrigation(moment(0, 8))]))

    assert ["no_recovery" in day.reasons for day in after_irrigation([0.9, 0.95])] == [False, False, True]
    recovering = after_irrigation([0.7, 0.65])
    assert (recovering[-1].reasons, recovering[-1].change_since_irrigation) == ([], approx(-0.25))
    assert [day.irrigated for day in recovering] == [None, moment(0, 8), moment(0, 8)]


def test_an_alert_does_not_outlive_an_irrigation():
    days = summaries([0.9, Reason.CLOUD], chain=new_chain([Irrigation(moment(0, 8), "canopy")]))
    assert (days[1].alert, days[1].reasons[0]) == (None, "irrigated_since")
