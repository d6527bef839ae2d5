"""Each input, failing in a way that still gives plausible numbers."""

import pytest

from helpers.made_up_season import DRY, LEMON, WET, MadeUpSeason, outline, site_with, sunshine, tally

SOUND_DAYS = 7
FAULT_DAYS = range(SOUND_DAYS, SOUND_DAYS + 4)
STRESS = [0] * SOUND_DAYS + [1, 1, 0, 1] + [1, 1, 1, 0]
REFERENCE = {"crop": "lemon", "plate": False, "reference": True}
SURFACES = {"plate": False, "vouched_days": SOUND_DAYS, "references": {"wet": outline(WET), "dry": outline(DRY)}}


def setting(**changes):
    def fault(now):
        for name, value in {name: change(now) for name, change in changes.items()}.items():
            setattr(now, name, value)

    return fault


def in_the_sun(now):
    return now.true_air_c + 24 * now.sun


FAULTS = {
    "air_frozen": ({}, setting(air_c=lambda now: 31.0, humidity_pct=lambda now: 30)),
    "air_frozen without a plate": (REFERENCE, setting(air_c=lambda now: 31.0)),
    "humidity_frozen": ({}, setting(humidity_pct=lambda now: 20)),
    "humidity_frozen when wet inside": ({}, setting(humidity_pct=lambda now: 99 + now.hour % 1)),
    "air_heated": ({}, setting(air_c=lambda now: now.air_c + 3 * now.sun)),
    "air_disagrees_with_plate high": ({}, setting(air_c=lambda now: now.air_c + 2.5)),
    "air_disagrees_with_plate low": ({}, setting(air_c=lambda now: now.air_c - 2.5)),
    "plate_thermometer_slipped low": ({}, setting(thermometer_c=lambda now: now.plate_c - 3)),
    "plate_thermometer_slipped high": ({}, setting(thermometer_c=lambda now: now.plate_c + 3)),
    "plate_thermometer_stuck": ({}, setting(thermometer_c=lambda now: 30.0)),
    "plate_fault": ({}, setting(thermometer_c=lambda now: None)),
    "plate_covered": ({}, setting(plate_is_covered=lambda now: True)),
    "plate_hot": ({}, setting(plate_c=in_the_sun, thermometer_c=in_the_sun)),
    "plate_correction_jumped": ({}, setting(plate_c=lambda now: now.plate_c + 3)),
    "plate_correction_jumped in the sun": ({}, setting(plate_c=lambda now: now.plate_c + 3 * now.sun)),
    "logger_clock": ({}, setting(irradiance_w_m2=lambda now: 950 * sunshine(now.hour + 4))),
    "leaf_loss": ({}, setting(leaf_share=lambda now: 0.5, stress=lambda now: 1)),
    "reference_tree_dry": (REFERENCE, setting(neighbour_stress=lambda now: 0.9)),
    "wet_reference_dry": (SURFACES, setting(wet_c=lambda now: now.dry_c - 3)),
    "wet_reference_too_cold": (SURFACES, setting(wet_c=lambda now: -13)),
    "references_changed in shade": (SURFACES, setting(dry_c=lambda now: now.dry_c - 3)),
    "references_changed by dirt": (SURFACES, setting(dry_c=lambda now: now.dry_c + 3)),
    "references_swapped": (SURFACES, setting(wet_c=lambda now: now.dry_c, dry_c=lambda now: now.wet_c)),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_at_once_misleads_nobody_and_passes_when_mended(name):
    site, fault = FAULTS[name]
    line = {"line": LEMON} if site is REFERENCE else {}
    season = MadeUpSeason(STRESS, fault=fault, fault_days=FAULT_DAYS, **line)
    days = season.days(site_with(**site))
    code = name.split()[0]
    assert [code in day.reasons for day in days[: FAULT_DAYS.stop]] == [False] * SOUND_DAYS + [True] * len(FAULT_DAYS)
    assert tally(season, days)["wrong"] == 0
    assert [day.alert for day in days[-2:]] == [True, False]
    if code != "plate_fault":
        assert {(day.alert, day.cwsi) for day in days[SOUND_DAYS : FAULT_DAYS.stop]} == {(None, None)}


def test_a_fault_that_lasts_never_becomes_usual():
    season = MadeUpSeason([0] * 3 + [1] * 35, hours=(6.5, 11.5, 12.5), fault_days=range(3, 99))
    season.fault = FAULTS["plate_correction_jumped"][1]
    assert {day.alert for day in season.days(site_with())[3:]} == {None}


def test_an_air_sensor_that_was_never_shielded_is_caught_without_a_past():
    days = MadeUpSeason([1, 1], fault=FAULTS["air_heated"][1], fault_days=range(2)).days(site_with())
    assert [day.reasons for day in days] == [["air_heated"]] * 2


@pytest.mark.parametrize("site", [{}, REFERENCE], ids=["plate", "reference tree"])
def test_a_camera_that_has_jumped_is_believed_again_after_two_dawns(site):
    jump = setting(camera_jump_k=lambda now: 4)
    season = MadeUpSeason([0] * 7 + [1, 1, 1, 0], fault=jump, fault_days=range(7, 99))
    assert [day.alert for day in season.days(site_with(**site))[7:]] == [None, None, True, False]


def test_a_failing_plate_is_named_but_a_reference_tree_does_not_need_it():
    season = MadeUpSeason([0] * 7 + [1, 0], fault=FAULTS["plate_thermometer_slipped low"][1], fault_days=range(7, 9))
    days = season.days(site_with(reference=True))[7:]
    assert [(day.alert, "plate_fault" in day.reasons) for day in days] == [(True, True), (False, True)]


def test_cloud_does_not_clear_a_heated_air_sensor():
    season = MadeUpSeason([0] * 5, cloudy_days=(4,), fault=FAULTS["air_heated"][1], fault_days=range(3, 5))
    assert season.days(site_with())[4].reasons == ["air_heated"]


def test_a_tree_that_is_coming_into_leaf_gets_no_verdict():
    budding = setting(leaf_share=lambda now: 0.15 * (now.day + 1), stress=lambda now: 1)
    days = MadeUpSeason([0] * 4, fault=budding, fault_days=range(4)).days(site_with())
    assert [day.reasons for day in days[1:]] == [["leaf_loss"]] * 3


def test_without_any_sign_of_the_sun_only_stress_can_be_told():
    blind = setting(irradiance_w_m2=lambda now: None)
    days = MadeUpSeason([0, 1], fault=blind, fault_days=range(2)).days(site_with())
    assert [(day.alert, day.reasons[0]) for day in days] == [(None, "sunshine_unknown"), (True, "sunshine_unknown")]


@pytest.mark.parametrize(
    ("longitude", "zone", "is_wrong"),
    [
        (120, "America/Los_Angeles", True),
        (-151, "Australia/Sydney", True),
        (-120, "America/Los_Angeles", False),
        (-8.5, "Europe/Madrid", False),
        (76, "Asia/Shanghai", False),
        (-120, "UTC", False),
    ],
)
def test_a_longitude_of_the_wrong_sign(longitude, zone, is_wrong):
    season = MadeUpSeason([0], hours=(12,))
    season.days(site_with(station={"latitude": 38, "longitude": longitude, "timezone": zone}))
    assert ("wrong_longitude" in season.readings[0].reasons) == is_wrong


@pytest.mark.parametrize("offset_k", [3, -2.5])
def test_a_thermometer_that_is_wrong_from_the_first_day_is_caught_and_can_be_mended(offset_k):
    wrong = setting(thermometer_c=lambda now: now.plate_c + offset_k)
    days = MadeUpSeason([0, 1, 0, 1, 0], fault=wrong, fault_days=range(3)).days(site_with())
    assert [day.alert for day in days] == [None, None, None, True, False]


def test_shielding_an_air_sensor_better_is_no_lasting_fault():
    slightly_heated = setting(air_c=lambda now: now.air_c + 1.5 * now.sun)
    days = MadeUpSeason([0] * 7 + [1], fault=slightly_heated, fault_days=range(4)).days(site_with())
    assert [day.alert for day in days[-2:]] == [False, True]


def test_a_heated_air_sensor_teaches_the_reference_tree_s_line_nothing():
    season = MadeUpSeason([0] * 19 + [1], LEMON, fault=FAULTS["air_heated"][1], fault_days=range(7, 18))
    days = season.days(site_with(**REFERENCE))
    assert "air_reads_warm" in days[8].reasons
    assert [day.alert for day in days[-2:]] == [False, True]


def test_a_tree_far_below_its_own_baseline_is_not_cleared_afterwards():
    season = MadeUpSeason([0] * 9 + [1, 1], LEMON, fault=FAULTS["air_heated"][1], fault_days=range(8, 11))
    days = season.days(site_with("lemon", plate=False, vouched_days=8))[8:]
    assert [(day.alert, day.reasons[0]) for day in days] == [(None, "cooler_than_watered")] * 3


def test_a_seized_wind_sensor_is_named_and_a_warm_tree_ends_the_all_clear():
    seized = setting(wind_m_s=lambda now: 0)
    days = MadeUpSeason([0, 1, 1], fault=seized, fault_days=range(1, 3)).days(site_with())
    assert [(day.alert, day.reasons[0]) for day in days[1:]] == [(None, "calm"), (None, "wind_sensor_stuck")]


def test_a_sound_station_blames_no_part_at_any_hour():
    season = MadeUpSeason([0, 0, 1, 1], hours=(5.5, 6.5, 8, 11.5, 12, 12.5, 16, 18.5))
    season.days(site_with())
    assert [reason for reading in season.readings for reason in reading.causes if reason.part] == []
