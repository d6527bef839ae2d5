from dataclasses import replace

import numpy as np
import pytest

from helpers.stations import simulated, station_config
from leafstation.measuring import outlines
from leafstation.measuring.lettering import text_band
from leafstation.measuring.measure import measure
from leafstation.measuring.overlay import PANEL_WIDTH_PX, draw_overlay
from leafstation.simulation import rig
from leafstation.support.geometry import project

TITLE_PX = 34


@pytest.fixture
def names(monkeypatch):
    """Each name that is written, with where on its panel."""
    written = []
    write = outlines.write

    def note_and_write(panel, text, left, top, *look):
        written.append((text, left, top))
        write(panel, text, left, top, *look)

    monkeypatch.setattr(outlines, "write", note_and_write)
    return written


def has_colour_near(picture, colour, x, y):
    patch = picture[round(y) + TITLE_PX - 3 : round(y) + TITLE_PX + 4, round(x) - 3 : round(x) + 4]
    return bool((np.abs(patch.astype(int) - colour).max(axis=2) < 30).any())


def test_trees_plate_and_surfaces_are_outlined_and_named_in_both_panels(segmenter, names):
    tree = {"name": "añejo", "polygon": [[150, 60], [450, 60], [450, 300], [150, 300]]}
    scene = simulated(station_config(regions=[tree], references={"wet": rig.WET_POLYGON, "dry": rig.DRY_POLYGON}))
    picture = draw_overlay(scene.capture, measure(scene.capture, scene.truth.weather, scene.site, segmenter))
    assert [name for name, _, _ in names] == ["añejo", "plate", "wet", "dry"] * 2
    for polygon, colour in (
        (tree["polygon"], outlines.TREE_BGR),
        (rig.PLATE_POLYGON, outlines.PLATE_BGR),
        (rig.WET_POLYGON, outlines.WET_BGR),
        (rig.DRY_POLYGON, outlines.DRY_BGR),
    ):
        on_bottom_edge = np.mean(polygon[2:], axis=0)
        assert has_colour_near(picture, colour, *on_bottom_edge)
        x, y = 4 * project(rig.HOMOGRAPHY, on_bottom_edge[None])[0] + 1.5
        assert has_colour_near(picture, colour, PANEL_WIDTH_PX + x, y)


@pytest.mark.parametrize(("scale", "panels"), [(1, 1), (4, 2)], ids=["thermal", "photo"])
def test_a_drawn_mask_s_regions_are_named(noon, segmenter, names, scale, panels):
    masks = {name: np.zeros((120 * scale, 160 * scale), bool) for name in ("left", "right", "wet", "empty")}
    for name, column in (("left", 40), ("right", 90), ("wet", 125)):
        masks[name][30 * scale : 60 * scale, column * scale : (column + 20) * scale] = True
    site = replace(noon.site, masks=masks, settings=noon.site.settings.model_copy(update={"plate": None}))
    draw_overlay(noon.capture, measure(noon.capture, noon.truth.weather, site, segmenter))
    assert [name for name, _, _ in names] == ["left", "right", "wet"] * panels
    _, left_px, top_px = names[0]
    assert 160 < left_px < 240
    assert 120 <= top_px < 240


def test_a_plate_is_not_drawn_in_the_wrong_place_on_a_thermal_mask(noon, segmenter, names):
    site = replace(noon.site, masks={"all": np.ones((120, 160), bool)})
    plate = site.settings.plate.model_copy(update={"polygon": [(10, 10), (40, 10), (40, 40)]})
    site = replace(site, settings=site.settings.model_copy(update={"plate": plate}))
    draw_overlay(noon.capture, measure(noon.capture, noon.truth.weather, site, segmenter))
    assert [name for name, _, _ in names] == ["all"]


def test_accents_are_drawn():
    pictures = {text_band([letter], 60, 22).tobytes() for letter in ("n", "ñ", "é", "?", "??")}
    assert len(pictures) == 5
