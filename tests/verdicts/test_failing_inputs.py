"""Each input, failing in a way that still gives plausible numbers."""

import pytest

from helpers.made_up_season import ALMOND, DRY, LEMON, WET, MadeUpSeason, day_text, outline, site_with, sunshine, tally
from leafstation.records.event import Event
from leafstation.report.controls import BY_REASON

SOUND_DAYS = 7
FAULT_DAYS = range(SOUND_DAYS, SOUND_DAYS + 4)
STRESS = [0] * SOUND_DAYS + [1, 1, 0, 1] + [1, 1, 1, 0]
REFERENCE = {"crop": "lemon", "plate": False, "reference": True}
BARE = {"plate": False, "vouched_days": SOUND_DAYS}
DRY_LEAF = {"vouched_days": SOUND_DAYS, "references": {"dry": outline(DRY)}}
SURFACES = {"plate": False, "vouched_days": SOUND_DAYS, "references": {"wet": outline(WET), "dry": outline(DRY)}}


def setting(**changes):
    def fault(now):
        for name, value in {name: change(now) for name, change in changes.items()}.items():
            setattr(now, name, value)

    return fault


def in_the_sun(now):
    return now.true_air_c + 24 * now.sun


def half_shaded(now):
    return now.plate_c + 4 * now.sun


GOES_ON, WITHHOLDS = True, False
FAULTS = {
    "air_frozen": (WITHHOLDS, {}, setting(air_c=lambda now: 31.0, humidity_pct=lambda now: 30)),
    "air_frozen without a plate": (WITHHOLDS, REFERENCE, setting(air_c=lambda now: 31.0)),
    "air_frozen in its humidity": (GOES_ON, {}, setting(humidity_pct=lambda now: 20)),
    "air_frozen when wet inside": (WITHHOLDS, {}, setting(humidity_pct=lambda now: 99 + now.hour % 1)),
    "air_heated": (GOES_ON, {}, setting(air_c=lambda now: now.air_c + 3 * now.sun)),
    "air_disagrees_with_plate high": (GOES_ON, {}, setting(air_c=lambda now: now.air_c + 2.5)),
    "air_disagrees_with_plate low": (GOES_ON, {}, setting(air_c=lambda now: now.air_c - 2.5)),
    "plate_thermometer_slipped low": (GOES_ON, {}, setting(thermometer_c=lambda now: now.plate_c - 3)),
    "plate_thermometer_slipped high": (GOES_ON, {}, setting(thermometer_c=lambda now: now.plate_c + 3)),
    "plate_thermometer_slipped stuck": (GOES_ON, {}, setting(thermometer_c=lambda now: 32.0)),
    "plate_fault": (GOES_ON, {}, setting(thermometer_c=lambda now: None)),
    "plate_covered": (GOES_ON, {}, setting(plate_is_covered=lambda now: True)),
    "plate_hot": (GOES_ON, {}, setting(plate_c=in_the_sun, thermometer_c=in_the_sun)),
    "plate_hot by half its shade": (GOES_ON, {}, setting(plate_c=half_shaded, thermometer_c=half_shaded)),
    "camera_jumped on the plate alone": (WITHHOLDS, {}, setting(plate_c=lambda now: now.plate_c + 3)),
    "camera_jumped in the sun": (WITHHOLDS, {}, setting(plate_c=lambda now: now.plate_c + 3 * now.sun)),
    "camera_jumped bare": (WITHHOLDS, BARE, setting(camera_jump_k=lambda now: -2.5)),
    "logger_clock": (WITHHOLDS, {}, setting(irradiance_w_m2=lambda now: 950 * sunshine(now.hour + 4))),
    "reference_tree_dry": (GOES_ON, REFERENCE, setting(neighbour_stress=lambda now: 0.9)),
    "dry_leaf_changed in shade": (GOES_ON, DRY_LEAF, setting(dry_c=lambda now: now.dry_c - 3.5 * now.sun)),
    "dry_leaf_changed by dirt": (GOES_ON, DRY_LEAF, setting(dry_c=lambda now: now.dry_c + 3.5 * now.sun)),
    "wet_reference_dry": (GOES_ON, SURFACES, setting(wet_c=lambda now: now.dry_c - 3)),
    "references_fault too cold": (GOES_ON, SURFACES, setting(wet_c=lambda now: -13)),
    "references_fault swapped": (GOES_ON, SURFACES, setting(wet_c=lambda now: now.dry_c, dry_c=lambda now: now.wet_c)),
}


def named_parts(day):
    return [reason.code for reason in day.causes if reason.part]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_alone_is_named_at_once_misleads_nobody_and_passes_when_put_right(name):
    goes_on, site, fault = FAULTS[name]
    line = {"line": LEMON} if site is REFERENCE else {}
    season = MadeUpSeason(STRESS, fault=fault, fault_days=FAULT_DAYS, **line)
    days = season.days(site_with(**site))
    code = name.split()[0]
    named_days = FAULT_DAYS[1:] if code == "dry_leaf_changed" else FAULT_DAYS  # Its first day may be a calm one.
    assert list(map(named_parts, days)) == [[code] if day in named_days else [] for day in range(len(STRESS))]
    assert tally(season, days)["wrong"] == 0
    assert [day.alert for day in days[-2:]] == [True, False]
    if goes_on:
        assert [day.alert for day in days[SOUND_DAYS : FAULT_DAYS.stop]] == [True, True, False, True]


@pytest.mark.parametrize(("method", "has_index"), [("idso", False), ("auto", True)])
def test_a_reading_loses_its_index_only_if_its_method_needs_the_suspect_sensor(method, has_index):
    season = MadeUpSeason([0] * 4 + [1], fault=FAULTS["air_heated"][2], fault_days=range(4, 5))
    assert season.days(site_with({"name": "almond", "method": method}))[-1].alert
    reading = season.readings[-3]
    assert (reading.reasons, reading.cwsi is not None) == (["air_heated"], has_index)


def test_a_block_that_dries_slowly_with_its_reference_is_never_cleared():
    stress = [0] * 21 + [day / 25 for day in range(25)] + [1] * 12
    together = setting(neighbour_stress=lambda now: now.stress)
    season = MadeUpSeason(stress, hours=(6.5, 11.5, 12.5), fault=together, fault_days=range(99))
    days = season.days(site_with(plate=False, reference=True))[-12:]
    assert {(day.state, *day.reasons) for day in days} == {("stressed", "reference_tree_dry")}


def test_a_slow_fault_never_becomes_the_usual_until_the_part_is_mended():
    fading = setting(dry_c=lambda now: now.dry_c - min(0.08 * now.day, 2.5) * now.sun)
    season = MadeUpSeason([0] * 60, hours=(11.5, 12.5), fault=fading, fault_days=range(99))
    days = season.days(site_with(**DRY_LEAF), events=[Event(f"{day_text(54)}T18:00:00.000Z", "mended", "dry-leaf")])
    assert [day.reasons for day in days[35:]] == [["dry_leaf_changed"]] * 20 + [[]] * 5
    assert {day.state for day in days[35:]} == {"unstressed"}


def test_mending_does_not_make_the_impossible_usual():
    season = MadeUpSeason([0] * 8, fault=FAULTS["air_disagrees_with_plate high"][2], fault_days=range(99))
    days = season.days(site_with(), events=[Event(f"{day_text(2)}T18:00:00.000Z", "mended", "air-sensor")])
    assert all(map(named_parts, days))


@pytest.mark.parametrize("site", [{}, REFERENCE], ids=["plate", "reference tree"])
def test_a_camera_s_jump_does_no_harm_where_something_in_view_cancels_it(site):
    jump = setting(camera_jump_k=lambda now: 4)
    season = MadeUpSeason([0] * 7 + [1, 1, 0], LEMON if site else ALMOND, fault=jump, fault_days=range(7, 99))
    assert [day.alert for day in season.days(site_with(**site))[7:]] == [True, True, False]


@pytest.mark.parametrize(
    "events", [[], [Event(f"{day_text(9)}T18:00:00.000Z", "mended", "camera")]], ids=["left", "mended"]
)
def test_a_bare_camera_that_has_jumped_is_put_right_by_the_dawns(events):
    season = MadeUpSeason([0] * 7 + [1] * 6 + [0] * 2, fault=FAULTS["camera_jumped bare"][2], fault_days=range(7, 99))
    days = season.days(site_with(**BARE), events=events)
    assert tally(season, days)["wrong"] == 0
    assert (days[-3].alert, days[-1].alert) == (True, False)
    assert named_parts(days[-1]) == ([] if events else ["camera_jumped"])


@pytest.mark.parametrize("site", [BARE, REFERENCE], ids=["watered days", "reference tree"])
def test_a_bare_camera_that_wanders_is_no_fault_and_misleads_nobody(site):
    wandering = setting(camera_jump_k=lambda now: -0.12 * now.day)
    line = LEMON if site is REFERENCE else ALMOND
    season = MadeUpSeason([0] * 30 + [1, 0], line, hours=(6.5, 11.5, 12.5), fault=wandering, fault_days=range(99))
    days = season.days(site_with(**site))
    assert not any(map(named_parts, days))
    assert [day.alert for day in days[-2:]] == [True, False]


@pytest.mark.parametrize("extra_k", [2, 4])
def test_a_plate_that_is_given_better_shade_raises_no_alert_and_asks_to_be_recorded_as_mended(extra_k):
    def in_some_sun(now):
        now.plate_c = now.thermometer_c = now.plate_c + extra_k * now.sun

    season = MadeUpSeason([0] * 22, hours=(6.5, 11.5, 12.5), fault=in_some_sun, fault_days=range(14))
    days = season.days(site_with(vouched_days=14), events=[Event(f"{day_text(20)}T18:00:00.000Z", "mended", "plate")])
    assert not any(day.alert for day in days)
    assert {BY_REASON[reason].part for day in days[17:21] for reason in day.causes if reason.part} == {"plate"}
    assert (days[-1].state, days[-1].reasons) == ("unstressed", [])


def test_a_dirty_sunshine_sensor_is_named_after_a_week_and_the_dry_leaf_stands_in():
    dirty = setting(irradiance_w_m2=lambda now: now.irradiance_w_m2 / 2)
    season = MadeUpSeason([0] * 14 + [1, 0, 0], hours=(6.5, 11.5, 12.5), fault=dirty, fault_days=range(7, 16))
    days = season.days(site_with(**DRY_LEAF))[-3:]
    assert [(day.alert, day.reasons) for day in days] == [
        (True, ["logger_clock"]),
        (False, ["logger_clock"]),
        (False, []),
    ]


@pytest.mark.parametrize("fault", ["air_heated", "plate_thermometer_slipped high", "plate_thermometer_slipped low"])
def test_a_sensor_that_was_never_sound_is_caught_by_physics(fault):
    season = MadeUpSeason([1, 0] * 3, fault=FAULTS[fault][2], fault_days=range(99))
    days = season.days(site_with())
    assert (tally(season, days)["wrong"], bool(named_parts(days[-1]))) == (0, True)


def test_without_any_sign_of_the_sun_only_stress_can_be_told_unless_there_is_a_dry_leaf():
    season = MadeUpSeason([0, 1], fault=setting(irradiance_w_m2=lambda now: None), fault_days=range(2))
    assert [(day.alert, day.reasons) for day in season.days(site_with())] == [(None, ["sunshine_unknown"]), (True, [])]
    assert [day.alert for day in season.days(site_with(references={"dry": outline(DRY)}))] == [False, True]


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


def test_a_seized_wind_sensor_clears_no_dry_tree_and_is_named():
    days = MadeUpSeason([0] + [1] * 5, fault=setting(wind_m_s=lambda now: 0), fault_days=range(1, 9)).days(site_with())
    assert ([day.alert for day in days[1:]], days[-1].reasons) == ([True] * 5, ["wind_sensor_stuck"])


def test_fog_that_lifts_and_a_bright_low_sun_blame_no_part():
    def odd_morning(now):
        if now.hour < 10:
            now.humidity_pct = 100
            now.irradiance_w_m2 *= 1.4

    season = MadeUpSeason(
        [0] * 6, hours=(5.5, 6.5, 7.5, 8.5, 9.5, 11.5, 12.5, 14, 16, 18.5), fault=odd_morning, fault_days=range(9)
    )
    season.days(site_with())
    assert [reason for reading in season.readings for reason in reading.causes if reason.part] == []
