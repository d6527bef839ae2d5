import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.stations import simulated, station_config
from leafstation.equipment.site import station_site
from leafstation.measuring.shape_checks import ShapeTrial, crosses_itself
from leafstation.records.frames import Photo
from leafstation.records.reasons import Reason
from leafstation.simulation.rig import DRY_POLYGON, HOMOGRAPHY, PLATE_POLYGON, WET_POLYGON
from leafstation.support.geometry import polygon_mask, project


def check_shapes(*arguments):
    return ShapeTrial.of(*arguments).checks()


def box(left, top, width=32, height=28):
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]


CROWN = box(90, 50, 460, 260)
SOIL = box(160, 350)
LEAVES = box(440, 200)
TRUNK = box(310, 340, 24, 24)
SURFACES = {"wet": WET_POLYGON, "dry": DRY_POLYGON}


@pytest.fixture
def check(noon, segmenter):
    def check(capture=noon.capture, **tables):
        site = station_site(station_config(**tables))
        return {found.shape.name: found for found in check_shapes(site, capture, noon.truth.weather, segmenter)}

    return check


def test_sound_shapes_say_what_they_read(check, noon):
    found = check(regions=[{"name": "oak", "polygon": CROWN}], references=SURFACES)
    assert {name: each.problem for name, each in found.items()} == dict.fromkeys(["oak", "plate", "wet", "dry"])
    assert "CWSI 0." in found["oak"].reads
    assert float(found["plate"].reads.split()[0]) == pytest.approx(noon.truth.plate_temp_c, abs=1)


@pytest.mark.parametrize("seed", range(5, 8))
def test_a_plate_drawn_well_inside_its_edges_passes_with_imperfect_sensors(segmenter, seed):
    simulator = {"seed": seed, "imperfect_sensors": True}
    station = simulated(station_config(simulator=simulator, plate={"polygon": box(80, 377, 28, 24)}))
    assert check_shapes(station.site, station.capture, None, segmenter)[0].problem is None


@pytest.mark.parametrize(
    ("polygon", "cause"),
    [
        (box(2, 440), "outside the thermal view"),
        (box(90, 385, 8, 8), "too small"),
        (SOIL, "soil"),
        (box(480, 25), "sky"),
        (LEAVES, "lies on leaves"),
        ([PLATE_POLYGON[0], PLATE_POLYGON[2], PLATE_POLYGON[1], (74, 420)], "crosses itself"),
    ],
)
def test_a_misplaced_plate(check, polygon, cause):
    found = check(plate={"polygon": polygon})["plate"]
    assert cause in found.problem
    assert not found.may_be_drawn_right


def test_a_plate_and_its_thermometer(check, noon):
    loose = replace(noon.capture, plate_temp_c=noon.capture.plate_temp_c - 9)
    assert "K from its thermometer" in check(loose)["plate"].problem
    unread = check(replace(noon.capture, plate_temp_c=None))["plate"]
    assert "no thermometer reading" in unread.problem
    assert unread.may_be_drawn_right


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"references": {"wet": DRY_POLYGON, "dry": WET_POLYGON}}, "swapped"),
        ({"references": {"wet": WET_POLYGON, "dry": WET_POLYGON}}, "overlaps the wet"),
        ({"references": {"wet": WET_POLYGON, "dry": box(532, 380, 50, 30)}}, "overlaps the wet"),
        ({"references": {"wet": WET_POLYGON, "dry": PLATE_POLYGON}}, "overlaps the plate"),
        ({"references": {"wet": WET_POLYGON, "dry": TRUNK}}, "wood"),
        ({"references": {"wet": WET_POLYGON, "dry": SOIL}}, "soil"),
        ({"references": {"wet": WET_POLYGON, "dry": LEAVES}}, "lies on leaves"),
        ({"references": {"dry": WET_POLYGON}}, "cooler than the leaves"),
        ({"references": {"dry": SOIL}}, "soil"),
    ],
)
def test_unusable_wet_and_dry_surfaces(check, tables, cause):
    assert cause in check(**tables)["dry"].problem


def warmed(capture, polygon, by_k):
    celsius = capture.thermal.celsius.copy()
    celsius[polygon_mask(project(HOMOGRAPHY, np.array(polygon)), capture.thermal.size)] += by_k
    return replace(capture, thermal=replace(capture.thermal, celsius=celsius))


def test_a_plate_in_the_sun_and_a_wet_surface_that_has_dried(check, noon):
    hot = replace(warmed(noon.capture, PLATE_POLYGON, 12), plate_temp_c=noon.capture.plate_temp_c + 12)
    assert Reason.PLATE_HOT.advice[1:] in check(hot)["plate"].problem
    dried = warmed(noon.capture, WET_POLYGON, 10)
    assert Reason.WET_REFERENCE_DRY.advice[1:] in check(dried, references=SURFACES)["wet"].problem


def test_trees(check):
    polygons = {"beyond": box(0, 0, 25, 300), "speck": box(440, 200, 8, 8), "bare": box(130, 350, 150, 50)}
    found = check(regions=[{"name": name, "polygon": polygon} for name, polygon in polygons.items()])
    assert "outside the thermal view" in found["beyond"].problem
    assert "too small" in found["speck"].problem
    assert found["bare"].problem
    assert [found[name].may_be_drawn_right for name in polygons] == [False, False, True]


def test_at_night_nothing_is_called_sound(check, noon):
    night = replace(noon.capture, photo=Photo.of(noon.capture.photo.pixels // 20))
    found = check(night, regions=[{"name": "oak", "polygon": CROWN}])
    assert all("too dark" in each.problem for each in found.values())


@given(st.sets(st.integers(0, 179), min_size=4), st.data())
def test_corners_on_a_circle_cross_unless_they_are_in_order(steps, data):
    angles = np.radians(2 * np.array(sorted(steps)))
    corners = list(zip(100 * np.cos(angles), 100 * np.sin(angles), strict=True))
    assert not crosses_itself(corners)
    first = data.draw(st.integers(0, len(corners) - 2))
    corners[first], corners[first + 1] = corners[first + 1], corners[first]
    assert crosses_itself(corners)


def test_a_long_outline_is_tried_to_its_last_corner_in_little_memory():
    angles = np.linspace(0, 6.28, 2000)
    corners = list(zip(100 * np.cos(angles), 100 * np.sin(angles), strict=True))
    tracemalloc.start()
    found = [crosses_itself(one) for one in (corners, [*corners[:-2], corners[-1], corners[-2]], [*corners, (0, 200)])]
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == [False, True, True]
    assert peak_bytes < 5_000_000


def test_two_trees_on_one_crown_are_refused_and_neighbours_are_not(check):
    twice = check(regions=[{"name": "oak", "polygon": CROWN}, {"name": "elm", "polygon": box(200, 80, 200, 200)}])
    assert "same crown as elm" in twice["oak"].problem
    halves = [{"name": "oak", "polygon": box(90, 50, 240, 260)}, {"name": "elm", "polygon": box(310, 50, 240, 260)}]
    assert [found.problem for found in check(regions=halves).values()] == [None] * 3


@pytest.mark.parametrize("corner", [(192, 421), (278, 424), (583, 265)])
def test_soil_at_the_edge_of_the_thermal_view_is_no_dry_leaf(check, corner):
    found = check(references={"dry": box(*corner, 21, 21)})["dry"]
    assert ("touches the edge" in found.problem, found.may_be_drawn_right) == (True, False)


def test_a_surface_far_hotter_than_a_leaf_can_be_is_no_dry_leaf(check, noon):
    celsius = noon.capture.thermal.celsius + 15 * polygon_mask(
        project(HOMOGRAPHY, np.array(box(535, 370, 60, 50))), (160, 120)
    )
    capture = replace(noon.capture, thermal=replace(noon.capture.thermal, celsius=celsius.astype(np.float32)))
    assert "above the air" in check(capture, references={"dry": DRY_POLYGON})["dry"].problem


@pytest.mark.parametrize(("thermometer_off_k", "is_refused"), [(-6.5, True), (-5, True), (-2, False), (3, False)])
def test_a_plate_that_makes_every_index_impossible_is_refused(check, noon, thermometer_off_k, is_refused):
    plate = check(replace(noon.capture, plate_temp_c=noon.capture.plate_temp_c + thermometer_off_k))["plate"]
    assert (bool(plate.problem) and not plate.may_be_drawn_right) == is_refused


def test_shapes_have_an_index_in_all_the_hours_of_a_verdict(check):
    afternoon = simulated(station_config(simulator={"solar_hour": 14}))
    assert "CWSI" in check(afternoon.capture, regions=[{"name": "oak", "polygon": CROWN}])["oak"].reads


def test_a_right_plate_passes_beside_a_lemon_that_is_cooler_than_expected(segmenter):
    lemon = simulated(station_config(crop={"name": "lemon"}, simulator={"cwsi": 0}))
    thermal = replace(lemon.capture.thermal, celsius=lemon.capture.thermal.celsius + 3)
    capture = replace(lemon.capture, thermal=thermal, plate_temp_c=lemon.capture.plate_temp_c - 1.5)
    assert check_shapes(lemon.site, capture, lemon.truth.weather, segmenter)[0].problem is None
