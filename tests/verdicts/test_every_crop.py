"""Sound stations, through whole seasons."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from pytest import approx

from helpers.made_up_season import DRY, LEMON, WET, ByColour, MadeUpSeason, day_text, outline, site_with, tally
from leafstation.physics.idso import Baseline, Line
from leafstation.physics.sun import solar_hour
from leafstation.records.frames import ThermalFrame
from leafstation.verdicts.chain import Chain, last_summaries

WATERED = [0.0] * 8
DROUGHT_AND_FAILED_VALVE = [0.3, 0.6, 0.9, 1, 0, 0, 1, 0.95, 0.05, 0]
SEASON = WATERED + DROUGHT_AND_FAILED_VALVE
SURFACES = {"wet": outline(WET), "dry": outline(DRY)}


def before_the_plate(now):
    now.thermometer_c = None
    now.plate_is_covered = True


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("site", "changes"),
    [
        ({}, {}),
        ({"crop": "lemon", "vouched_days": 8}, {"line": LEMON}),
        ({"crop": "lemon", "plate": False, "reference": True}, {"line": LEMON}),
        ({"crop": "lemon", "vouched_days": 8}, {"line": LEMON, "fault": before_the_plate, "fault_days": range(9)}),
        (
            {"vouched_days": 8, "plate": False, "references": SURFACES, "alerts": {"on_above": 0.4, "off_below": 0.3}},
            {},
        ),
        ({"crop": {"name": "fig", "method": "jones"}, "vouched_days": 8}, {}),
    ],
    ids=["published", "learned", "reference tree", "plate added later", "surfaces", "jones"],
)
def test_a_sound_station_is_right(site, changes, seed):
    season = MadeUpSeason(SEASON, seed=seed, **changes)
    counts = tally(season, season.days(site_with(**site)), first=len(WATERED))
    assert counts["wrong"] == 0
    assert counts["right"] >= 7


def test_learning_says_how_far_it_has_got_and_uses_only_vouched_sunny_days():
    season = MadeUpSeason([0, 0, 0, 0, 1, 1, 1, 1, 1, 1], LEMON, cloudy_days=(1,))
    days = season.days(site_with("lemon", vouched_days=4))
    assert [day.learning[:1] for day in days] == list("0112333333")
    assert days[-1].learning == "3 of about 7 sunny days"
    assert {(day.alert, day.reasons[0]) for day in days} == {(None, "learning_baseline")}


def test_days_that_are_vouched_for_afterwards_are_learned_from_the_store():
    season, stored = MadeUpSeason([*WATERED, 1], LEMON), []

    def recall(start, end):
        return [reading for reading in stored if start.isoformat()[:16] <= reading.time[:16] < end.isoformat()[:16]]

    chain = Chain(site_with("lemon"), ByColour(), recall=recall)
    for capture, weather in season.captures():
        if capture.time.date().isoformat() == day_text(8):
            chain.follow(site_with("lemon", vouched_days=8))
        outcome = chain.take(capture, weather)[1]
        stored += outcome.readings
    assert [(day.method, day.state) for day in outcome.finals] == [
        ("idso-local", "stressed"),
        ("idso-local", "unstressed"),
    ]


@pytest.mark.parametrize(
    "site",
    [{"crop": "lemon"}, {"crop": {"name": "almond", "method": "jones"}}, {"references": SURFACES}],
    ids=["jackson", "jones", "surfaces"],
)
def test_a_method_whose_zero_is_not_a_watered_tree_gives_no_verdict_alone(site):
    days = MadeUpSeason([0, 1], LEMON).days(site_with(**site))
    assert [(day.alert, day.reasons[0]) for day in days] == [(None, "no_watered_level")] * 2
    assert days[1].cwsi > days[0].cwsi


def test_a_flat_line_still_tells_a_drought():
    def far_past_the_line(now):
        now.stress *= 2

    season = MadeUpSeason([*WATERED, 1, 1, 1], (3, -0.35), fault=far_past_the_line, fault_days=range(99))
    days = season.days(site_with("orange", vouched_days=8))[-3:]
    assert [day.state for day in days] == ["stressed"] * 3
    assert all(day.above_watered_k > 2 for day in days)


def test_degrees_above_the_reference_come_before_any_index():
    (day,) = MadeUpSeason([1], LEMON).days(site_with("lemon", plate=False, reference=True))
    assert (day.cwsi, day.state, day.learning) == (None, "unknown", "0 of about 7 sunny days")
    assert 2 < day.above_watered_k < 5


def test_a_bare_camera_gives_no_verdict_on_a_published_line():
    for seed in range(4):
        season = MadeUpSeason([0, 1, 0, 1], seed=seed)
        assert tally(season, season.days(site_with(plate=False)))["wrong"] == 0


def test_a_baseline_fitted_on_a_bare_camera_holds_with_a_plate():
    probe = MadeUpSeason([0.7])
    probe.days(site_with())
    offset_k = -probe.readings[3].camera_correction_k
    as_the_camera_read = Baseline((Line(3.419 + offset_k, -1.207),), camera="bare")
    days = MadeUpSeason([0.7] * 3).days(replace(site_with(), local_baseline=as_the_camera_read))
    assert abs(offset_k) > 1.8
    assert [day.cwsi for day in days] == approx([0.7] * 3, abs=0.15)


def test_a_published_line_that_does_not_fit_is_named_and_clears_no_thirsty_tree():
    cooler_orchard = (1.0, -1.207)
    days = MadeUpSeason([0, 0, 0, 0, 1, 1], cooler_orchard).days(site_with())
    assert all("baseline_mismatch" in day.reasons for day in days)
    assert [day.alert for day in days[3:]] == [False, None, None]


def test_a_restart_changes_no_summary():
    site, season = site_with("lemon", vouched_days=8), MadeUpSeason([*WATERED, 1, 0.5], LEMON)
    checkpoint, since, outcomes = None, [], []
    for capture, weather in season.captures():
        chain = Chain(site, ByColour(), recall=lambda start, end: [])
        chain.resume(checkpoint, since)
        outcomes.append(chain.take(capture, weather)[1])
        if outcomes[-1].checkpoint:
            checkpoint, since = outcomes[-1].checkpoint, []
        since.append(outcomes[-1].readings)
    restarted = [day for day in last_summaries(outcomes) if day.region == "tree"]
    assert restarted == season.days(site)
    assert restarted[-2].state == "stressed"


def test_a_capture_at_the_very_end_of_midday_does_not_replace_the_final_summary():
    noon_utc_h = 24 - solar_hour(datetime(2026, 7, 1, 15, tzinfo=timezone.utc), 0) + 3
    seconds_around_the_end = [noon_utc_h + 3 + second / 3600 for second in range(-3, 4)]
    (day,) = MadeUpSeason([1], hours=(11.5, 12, 12.5, *seconds_around_the_end)).days(site_with())
    assert (day.state, day.readings) == ("stressed", 3)


def test_a_learned_line_keeps_its_crop_s_published_upper_limit():
    season = MadeUpSeason([*WATERED, 0], (2.5, -0.36))
    season.days(site_with("olive", vouched_days=8))
    reading = season.readings[-4]
    assert (reading.method, reading.upper_limit_c - reading.air_temp_c) == ("idso-local", approx(5, abs=0.01))


def test_a_bare_camera_s_line_is_not_trusted_a_year_on():
    site = site_with("lemon", plate=False, vouched_days=8)
    chain = Chain(site, ByColour())
    for capture, weather in MadeUpSeason([*WATERED, 0, 0], LEMON).captures():
        if capture.time.date().isoformat() >= day_text(8):
            warmer = ThermalFrame(capture.thermal.celsius + 2.5)
            capture = replace(capture, time=capture.time + timedelta(365), thermal=warmer)
        outcome = chain.take(capture, weather)[1]
        assert not any(day.alert for day in outcome.summaries)
    assert outcome.finals[0].reasons[0] == "too_uncertain"


def test_a_renamed_tree_keeps_its_baseline():
    site = site_with("lemon", vouched_days=8)
    regions = [region.model_copy(update={"name": f"row-{region.name}"}) for region in site.settings.regions]
    chain = Chain(site, ByColour())
    for capture, weather in MadeUpSeason([*WATERED, 1], LEMON).captures():
        if capture.time.date().isoformat() == day_text(8):
            chain.follow(replace(site, settings=site.settings.model_copy(update={"regions": regions})))
        outcome = chain.take(capture, weather)[1]
    assert (outcome.finals[0].region, outcome.finals[0].state) == ("row-tree", "stressed")
