from dataclasses import replace

import cv2
import numpy as np
import pytest
from pytest import approx

from leafstation.measuring.measure import measure
from leafstation.records.frames import Photo, ThermalFrame
from leafstation.settings.config import Region
from leafstation.watch.watch import Watch


def shifted(image, x_px):
    matrix = np.array([[1, 0, x_px], [0, 1, 0]], float)
    return cv2.warpAffine(np.nan_to_num(image, nan=31), matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


@pytest.fixture
def station(noon, segmenter, tmp_path):
    """Takes one capture with the thermal frame or the photo changed. Each is a fresh start, as with `run --once`."""

    def capture(thermal_px=0, photo=None, celsius=None, site=noon.site):
        frames = replace(
            noon.capture,
            thermal=ThermalFrame(shifted(noon.capture.thermal.celsius, thermal_px) if celsius is None else celsius),
            photo=noon.capture.photo if photo is None else Photo.of(photo),
        )
        watch = Watch(tmp_path)
        (reading,) = measure(frames, noon.truth.weather, site, segmenter, watch.locate).readings
        watch.save()
        return reading, watch

    return capture


def test_a_small_persistent_drift_is_corrected(station, noon):
    assert station()[1].status == "holding"
    results = [station(2) for _ in range(6)]
    assert [watch.status for _, watch in results] == ["holding"] * 4 + ["corrected"] * 2
    assert results[-1][1].corrected_px == approx(2, abs=0.3)
    assert [reading.cwsi for reading, _ in results] == approx([noon.truth.cwsi] * 6, abs=0.08)


def test_wind_neither_corrects_nor_invalidates(station, noon):
    results = [station(shift_px) for shift_px in (0, 7, 0, 2, -2, 2, -2, 2, -2)]
    assert {watch.status for _, watch in results} == {"holding"}
    assert [reading.canopy_temp_c for reading, _ in results] == approx([noon.truth.canopy_temp_c] * 9, abs=0.25)


@pytest.mark.parametrize("shift_px", [8, -55])
def test_a_knock_invalidates_until_it_is_put_right(station, shift_px):
    *_, (reading, watch) = (station(shift_px) for _ in range(3))
    assert (watch.status, reading.reasons, reading.canopy_temp_c) == ("knocked", ["misaligned"], None)
    assert station()[0].quality == "good"


def test_a_new_calibration_ends_a_knock(station, noon):
    for _ in range(3):
        station(8)
    moved = np.array([[1, 0, 8], [0, 1, 0], [0, 0, 1]]) @ noon.site.alignment.matrix
    site = replace(noon.site, alignment=noon.site.alignment.model_copy(update={"homography": tuple(map(tuple, moved))}))
    assert station(8, site=site)[0].quality == "good"


def test_the_tree_is_followed_when_the_whole_housing_turns(station, noon):
    station()
    reading, watch = station(0.29 * 25, shifted(noon.capture.photo.pixels, 25))
    assert (watch.status, reading.reasons) == ("holding", [])
    assert reading.canopy_temp_c == approx(noon.truth.canopy_temp_c, abs=0.3)


def test_a_tree_that_has_left_the_view_asks_for_a_person(station, noon):
    edge = Region(name="edge", polygon=[(540, 100), (630, 100), (630, 300), (540, 300)])
    site = replace(noon.site, settings=noon.site.settings.model_copy(update={"regions": [edge]}))
    assert "camera_moved" not in station(site=site)[0].reasons
    assert station(0.29 * 90, shifted(noon.capture.photo.pixels, 90), site=site)[0].reasons == ["camera_moved"]


@pytest.mark.parametrize("gains", [(1, 0.5, 1), (1, 0, 1), (0, 1, 1)])
def test_a_photo_with_corrupt_colours_is_named(station, noon, gains):
    reading, _ = station(photo=(noon.capture.photo.pixels * gains).astype(np.uint8))
    assert (reading.canopy_temp_c, reading.reasons) == (None, ["wrong_colours"])


def test_a_dirty_lens_is_reported_once_it_lasts(station, noon):
    smeared = noon.capture.photo.pixels.copy()
    smeared[:320, 320:] = cv2.GaussianBlur(smeared[:320, 320:], (0, 0), 12)
    for _ in range(3):
        station()
    assert ["lens_dirty" in station(photo=smeared)[0].reasons for _ in range(3)] == [False, False, True]
    assert station()[0].reasons == []


def test_a_covered_thermal_lens_gives_no_temperature(station):
    reading, _ = station(celsius=np.random.default_rng(0).normal(33, 0.03, (120, 160)).astype(np.float32))
    assert (reading.canopy_temp_c, reading.reasons) == (None, ["lens_blocked"])


def test_another_camera_mode_is_rejected(station, noon):
    site = replace(noon.site, alignment=noon.site.alignment.model_copy(update={"camera_mode": "binned"}))
    assert station(site=site)[0].reasons == ["not_calibrated"]
