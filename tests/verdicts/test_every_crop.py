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
        ({"crop": "lemon", "vouched_days": 8, "references": {"dry": outline(DRY)}}, {"line": LEMON}),
        ({"crop": {"name": "fig", "unstressed_resistance_s_m": 110}}, {}),
    ],
    ids=["published", "learned", "reference tree", "plate added later", "surfaces", "jones", "dry leaf", "resistance"],
)
def test_a_sound_station_is_right(site, changes, seed):
    season = MadeUpSeason(SEASON, seed=seed, **changes)
    counts = tally(season, season.days(site_with(**site)), first=len(WATERED))
    assert counts["wrong"] == 0
    assert counts["right"] >= 7


def test_learning_says_how_far_it_has_got_and_uses_only_vouched_days():
    season = MadeUpSeason([0, 0, 0, 0, 1, 1, 1, 1, 1, 1], LEMON)
    days = season.days(site_with("lemon", vouched_days=4))
    assert [day.learning[:1] for day in days] == list("0123444444")
    assert days[-1].learning == "4 of about 7 sunny days"


def test_wet_and_dry_surfaces_stand_in_for_the_weather():
    season = MadeUpSeason(SEASON)
    chain = Chain(site_with(vouched_days=8, plate=False, references=SURFACES), ByColour())
    outcomes = [chain.take(replace(capture, exposure_ev100=14), None)[1] for capture, _ in season.captures()]
    counts = tally(season, [day for day in last_summaries(outcomes) if day.region == "tree"], first=len(WATERED))
    assert (counts["wrong"], counts["right"] >= 7) == (0, True)


@pytest.mark.parametrize("method", ["energy-balance", "idso", "jackson", "jones", "reference-tree"])
def test_the_method_chooses_what_a_reading_shows_and_nothing_else(method):
    def run(method):
        season = MadeUpSeason([0] * 5 + [1], LEMON, hours=(11.5, 12.5))
        days = season.days(site_with({"name": "lemon", "method": method}, reference=True, vouched_days=5))
        return days, season.readings[-1]

    days, reading = run(method)
    assert days == run("auto")[0]
    assert (reading.method, reading.cwsi > 0.6) == (method.replace("idso", "idso-local"), True)


def test_an_untaught_lemon_says_what_would_give_it_a_verdict():
    (day,) = MadeUpSeason([0.3], LEMON).days(site_with("lemon"))
    assert (day.alert, day.reasons) == (None, ["no_watered_level"])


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


def test_a_published_line_that_does_not_fit_is_named():
    cooler_orchard = (-1.0, -1.207)
    assert "baseline_mismatch" in MadeUpSeason([0] * 4, cooler_orchard).days(site_with())[-1].reasons


def test_a_capture_at_the_very_end_of_midday_does_not_replace_the_final_summary():
    noon_utc_h = 24 - solar_hour(datetime(2026, 7, 1, 15, tzinfo=timezone.utc), 0) + 3
    seconds_around_the_end = [noon_utc_h + 3 + second / 3600 for second in range(-3, 4)]
    (day,) = MadeUpSeason([1], hours=(11.5, 12, 12.5, *seconds_around_the_end)).days(site_with())
    assert (day.state, day.readings) == ("stressed", approx(5, abs=2))


def test_a_bare_camera_s_line_is_not_trusted_a_year_on():
    site = site_with("lemon", plate=False, vouched_days=8)
    chain = Chain(site, ByColour())
    for capture, weather in MadeUpSeason([*WATERED, 0, 0], LEMON).captures():
        if capture.time.date().isoformat() >= day_text(8):
            warmer = ThermalFrame(capture.thermal.celsius + 2.5)
            capture = replace(capture, time=capture.time + timedelta(365), thermal=warmer)
        outcome = chain.take(capture, weather)[1]
        assert not any(day.alert for day in outcome.summaries)
