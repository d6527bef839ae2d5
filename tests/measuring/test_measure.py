import json
from dataclasses import replace
from datetime import date, timedelta
from typing import get_args

import cv2
import numpy as np
import pytest
from pytest import approx

from helpers.made_up_season import MadeUpSeason, site_with
from helpers.stations import JULY_NOON, simulated, station_config
from leafstation.measuring.correction import camera_sd_k
from leafstation.measuring.index import index_reading
from leafstation.measuring.measure import measure
from leafstation.measuring.methods import METHODS
from leafstation.measuring.situation import LeafTemperature, Situation, Sun
from leafstation.physics.air import Weather
from leafstation.physics.idso import Baseline, Line
from leafstation.records.frames import Capture, Photo, ThermalFrame
from leafstation.settings.config import Crop
from leafstation.settings.site import CameraOffset, Site
from leafstation.simulation.backdrop import paint_grass, paint_sky, paint_soil
from leafstation.simulation.canvas import Canvas, Surface
from leafstation.simulation.plant_parts import bark_texture, leaf_sprite
from leafstation.simulation.tree import grow, paint_foliage, paint_limbs

REFERENCES = {
    "wet": [[500, 380], [540, 380], [540, 410], [500, 410]],
    "dry": [[545, 380], [585, 380], [585, 410], [545, 410]],
}


def read(scene, segmenter, weather="true", **changes):
    weather = scene.truth.weather if weather == "true" else weather
    (reading,) = measure(replace(scene.capture, **changes), weather, scene.site, segmenter).readings
    json.loads(reading.to_json())
    return reading


@pytest.mark.parametrize("true_cwsi", [0.0, 0.5, 1.0])
def test_the_simulated_tree_is_read_right(segmenter, true_cwsi):
    scene = simulated(station_config(simulator={"cwsi": true_cwsi, "seed": 3}))
    reading = read(scene, segmenter)
    assert abs(scene.cameras.orchard.errors.camera_k) > 3
    assert reading.camera_correction_k == approx(-scene.cameras.orchard.errors.camera_k, abs=0.2)
    assert reading.canopy_temp_c == approx(scene.truth.canopy_temp_c, abs=0.2)
    assert reading.sunlit_temp_c == approx(scene.truth.sunlit_temp_c, abs=0.3)
    assert reading.cwsi == approx(true_cwsi, abs=0.08)
    assert (reading.method, reading.leaves, reading.simulated) == ("idso", "sunlit", True)


def test_the_stated_band_holds_the_truth_of_seasons_that_know_nothing_of_it():
    """The seasons' errors are their own: gain, a wandering offset, noisy sensors, and a tree's good and bad days."""
    misses = []
    for seed in range(6):
        season = MadeUpSeason(list(np.linspace(0, 1, 4)), seed=seed, hours=(12,))
        season.days(site_with())
        readings = zip(season.readings, season.stress, strict=True)
        misses += [abs(reading.cwsi - truth) / reading.cwsi_uncertainty for reading, truth in readings]
    assert max(misses) < 2
    assert np.mean(misses) > 0.1


def test_only_a_corrected_camera_is_good(segmenter, noon):
    assert read(noon, segmenter).quality == "good"
    lost_plate = read(noon, segmenter, plate_temp_c=None)
    assert (lost_plate.quality, lost_plate.reasons) == ("indicative", ["plate_fault"])
    assert read(noon, segmenter, plate_temp_c=5.0).camera_correction_k is None


def test_a_stored_offset_corrects_the_camera(segmenter):
    scene = simulated(station_config(simulator={"seed": 3, "plate": False}))
    offset = CameraOffset(
        format=1, offset_k=scene.cameras.orchard.errors.camera_k, uncertainty_k=0.3, date=date.today()
    )
    bare, stored = (
        read(scene, segmenter),
        read(replace(scene, site=replace(scene.site, camera_offset=offset)), segmenter),
    )
    assert abs(bare.canopy_temp_c - scene.truth.canopy_temp_c) > 3
    assert stored.canopy_temp_c == approx(scene.truth.canopy_temp_c, abs=0.25)
    assert stored.cwsi_uncertainty < bare.cwsi_uncertainty / 1.8


def test_an_enclosure_window_is_undone(segmenter):
    scene = simulated(station_config(thermal={"window_transmission": 0.6}, simulator={"cwsi": 1.0}))
    assert read(scene, segmenter).canopy_temp_c == approx(scene.truth.canopy_temp_c, abs=0.25)


def test_reference_surfaces_cancel_the_offset_and_need_no_weather(segmenter):
    scene = simulated(station_config(references=REFERENCES, simulator={"seed": 3, "plate": False}))
    reading = read(scene, segmenter, None)
    assert (reading.method, reading.quality) == ("references", "good")
    assert reading.cwsi == approx(scene.truth.cwsi, abs=0.04)
    assert reading.ig == approx(1 / reading.cwsi - 1, abs=0.01)


def test_the_method_is_the_best_available_and_never_switches(segmenter, noon):
    local = Baseline((Line(3, -1.5),))
    with_references = station_config(references={**REFERENCES, "wet": [[0, 0], [9, 0], [9, 9]]})
    assert Site(station_config(crop={"name": "fig"})).method == "jackson"
    assert Site(station_config(), local_baseline=local).method == "idso-local"
    site = replace(noon.site, settings=with_references, local_baseline=local)
    reading = read(replace(noon, site=site), segmenter)
    assert (reading.method, reading.cwsi, reading.reasons) == ("references", None, ["no_reference"])


def case_w(crop):
    """Leaves at 32 °C, in air of 30 °C and 30 %, with 2 m/s of wind and 800 W/m² of sun."""
    site = Site(station_config(crop=crop))
    situation = Situation(site, Weather(30, 30, 2, 800), Sun(11.55), cloudy=False)
    return index_reading("canopy", LeafTemperature(32, 32, 0.2, 0.3), situation, time=None, simulated=False)


@pytest.mark.parametrize(
    ("crop", "lower_k", "upper_k"),
    [
        ({"name": "almond"}, -0.166, 4.513),
        ({"name": "olive"}, 1.431, 5),
        ({"name": "pistachio"}, -1.510, 3.279),
        ({"name": "pinot-noir"}, -2.621, 6.747),
        ({"name": "grapevine"}, -2.565, 6.783),
        # Rn = 514.7 and G = 51.5 W/m², ra = 9.965 and rcp = 70 s/m, and the air holds 1174 J/m³/K.
        ({"name": "lemon"}, -1.079, 3.930),
        # Rni = 257.3 W/m², and rH = 15.81 s/m for a leaf of 5 cm.
        ({"name": "apple", "method": "jones"}, -8.648, 3.193),
    ],
    ids=str,
)
def test_each_method_s_limits_match_the_published_equations(crop, lower_k, upper_k):
    reading = case_w(crop)
    assert (reading.lower_limit_c - 30, reading.upper_limit_c - 30) == approx((lower_k, upper_k), abs=0.02)
    assert reading.cwsi == approx((2 - lower_k) / (upper_k - lower_k), abs=0.01)


@pytest.mark.parametrize(
    ("latitude", "month", "is_in_season"),
    [(41, 8, True), (41, 5, False), (41, 10, False), (-34, 2, True), (-34, 8, False)],
)
def test_a_vine_s_line_is_less_sure_outside_its_growth_stages(latitude, month, is_in_season):
    site = Site(station_config(crop={"name": "syrah"}, station={"latitude": latitude}))
    sun = Sun.at(JULY_NOON.replace(month=month), site.settings.station)
    situation = Situation(site, Weather(30, 30, 2, 800), sun, cloudy=False)
    reading = index_reading("canopy", LeafTemperature(32, 32, 0.2, 0.3), situation, time=None, simulated=False)
    assert reading.above_watered_sd_k == approx(0.65 if is_in_season else 1.63, abs=0.05)


def test_every_method_of_the_config_is_in_the_table_and_an_unknown_one_is_no_other(monkeypatch):
    assert set(get_args(Crop.model_fields["method"].annotation)) - {"auto"} <= set(METHODS)
    monkeypatch.delitem(METHODS, "jones")
    with pytest.raises(KeyError):
        case_w({"name": "apple", "method": "jones"})


def test_jackson_is_good_only_with_the_canopy_s_own_resistance():
    assert "no_watered_level" in case_w({"name": "lemon"}).reasons
    assert "no_watered_level" not in case_w({"name": "lemon", "unstressed_resistance_s_m": 150}).reasons


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"humidity_pct": 80}, "low_vpd"),
        ({"irradiance_w_m2": 300}, "cloud"),
        ({"lowest_recent_irradiance_w_m2": 200}, "cloud"),
        ({"air_temp_c": 55, "humidity_pct": 5}, "high_vpd"),
        ({"wind_m_s": 0.1}, "calm"),
        ({"wind_m_s": 9}, "windy"),
        ({"recently_wet": True}, "wet_leaves"),
        ({"air_temp_c": 45, "humidity_pct": 20}, "implausible_index"),
        (None, "no_weather"),
    ],
)
def test_bad_weather_leaves_a_temperature_and_no_index(segmenter, noon, change, reason):
    reading = read(noon, segmenter, change and replace(noon.truth.weather, **change))
    assert (reading.quality, reading.cwsi, reading.cwsi_uncertainty, reading.valid) == ("invalid", None, None, 0)
    assert reason in reading.reasons
    assert reading.canopy_temp_c == approx(noon.truth.canopy_temp_c, abs=1)


@pytest.mark.parametrize(("hours_later", "reasons"), [(0, []), (2, ["outside_solar_window"])])
def test_the_window_goes_by_true_solar_time(segmenter, noon, hours_later, reasons):
    assert read(noon, segmenter, solar_hour=None, time=JULY_NOON + timedelta(hours=hours_later)).reasons == reasons


def test_checks_without_input_are_skipped_and_listed(segmenter, noon):
    reading = read(noon, segmenter, Weather(30, 30), solar_hour=None, time=None)
    assert reading.quality == "good"
    assert set(reading.checks_skipped) == {"solar_window", "wind", "wet_leaves"}


def test_without_a_radiation_sensor_the_sky_or_the_exposure_tells(segmenter, noon):
    sky_c = noon.capture.thermal.celsius
    photo = noon.capture.photo.pixels.copy()
    photo[noon.cameras.orchard.canvas.surface == Surface.SKY] = 215
    grey_sky = {"photo": Photo.of(photo), "thermal": ThermalFrame(np.maximum(sky_c, 18))}
    no_sky = {"thermal": ThermalFrame(np.maximum(sky_c, 28))}
    assert read(noon, segmenter, Weather(30, 30), **grey_sky).reasons == ["cloud"]
    assert read(noon, segmenter, Weather(30, 30), **no_sky).reasons == ["sunshine_unknown"]
    assert read(noon, segmenter, Weather(30, 30), **no_sky, exposure_ev100=14).reasons == []
    assert read(noon, segmenter, Weather(30, 30), **no_sky, exposure_ev100=10).reasons == ["cloud"]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda photo: photo // 20, "dark"),
        (lambda photo: np.full_like(photo, 120), "lens_blocked"),
        (lambda photo: cv2.GaussianBlur(photo, (0, 0), 14) // 2 + 110, "lens_fogged"),
    ],
)
def test_an_unusable_photo_gives_no_temperature(segmenter, noon, spoil, reason):
    reading = read(noon, segmenter, photo=Photo.of(spoil(noon.capture.photo.pixels)))
    assert (reading.canopy_temp_c, reading.cwsi, reading.reasons) == (None, None, [reason])


def test_each_region_gets_its_own_temperature(segmenter, noon):
    regions = [
        {"name": "left", "polygon": [[0, 0], [280, 0], [280, 479], [0, 479]]},
        {"name": "right", "polygon": [[360, 0], [639, 0], [639, 479], [360, 479]]},
        {"name": "soil", "polygon": [[130, 380], [270, 380], [270, 430], [130, 430]]},
    ]
    celsius = noon.capture.thermal.celsius.copy()
    celsius[:, 80:] += 3
    site = replace(noon.site, settings=station_config(regions=regions))
    left, right, soil = measure(replace(noon.capture, thermal=ThermalFrame(celsius)), None, site, segmenter).readings
    assert right.canopy_temp_c - left.canopy_temp_c == approx(3, abs=0.25)
    assert (soil.region, soil.canopy_temp_c, soil.reasons[0]) == ("soil", None, "too_few_leaves")


@pytest.mark.parametrize(("leaves", "leaf_c", "grass_c"), [(700, 38, 27), (90, 38, 27), (90, 27, 45), (0, 30, 30)])
def test_leaves_need_not_be_the_coldest_or_commonest_thing(segmenter, leaves, leaf_c, grass_c):
    rng, canvas = np.random.default_rng(5), Canvas(640, 480)
    paint_sky(canvas, rng, (235, 160, 85), 0.1)
    paint_soil(canvas, rng, 90, (90, 130, 140))
    paint_grass(canvas, rng, 90, (60, 140, 100), 1.2)
    limbs = list(grow(rng, np.array([320, 470]), 0, 150, 20, forks=3))
    paint_limbs(canvas, bark_texture(canvas, rng, (78, 98, 122)), limbs)
    paint_foliage(canvas, rng, limbs[2:], [leaf_sprite(rng, (52, 128, 84), 1.8)], leaves, 55, (0.3, 1))
    surfaces_c = np.select([canvas.surface == Surface.LEAF, canvas.surface == Surface.SKY], [leaf_c, -20], grass_c)
    celsius = cv2.GaussianBlur(
        cv2.resize(surfaces_c.astype(np.float32), (160, 120), interpolation=cv2.INTER_AREA), (0, 0), 0.7
    )
    celsius = np.roll(celsius, 1, axis=1)
    celsius[::17, ::13] = np.nan
    capture = Capture(Photo.of(canvas.photo()), ThermalFrame(celsius), None)
    (reading,) = measure(capture, None, Site(alignment="same-view"), segmenter).readings
    assert reading.canopy_temp_c == (approx(leaf_c, abs=0.5) if leaves else None)


def test_a_polygon_drawn_beside_the_simulated_plate_does_not_find_one(segmenter):
    on_soil = [[200, 400], [240, 400], [240, 430], [200, 430]]
    reading = read(simulated(station_config(plate={"polygon": on_soil})), segmenter)
    assert (reading.corrected_by, reading.reasons[0]) == (None, "plate_fault")


def test_a_hot_plate_s_gain_error_is_in_the_uncertainty(noon):
    shaded_k, sunlit_k = (camera_sd_k(noon.site, 32, plate_c, 10) for plate_c in (33, 56))
    assert shaded_k < 0.55
    assert sunlit_k > 0.05 * 24
