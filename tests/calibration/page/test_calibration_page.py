"""Picking points. test_regions_page.py covers drawing."""

import json
import socket
from dataclasses import replace

import flask
import numpy as np
import pytest
from playwright.sync_api import expect

from helpers.editor_phone import on_screen, phone_on, ready, save, slide, tap
from helpers.files import save_pair
from helpers.pages import expect_said
from leafstation.records.frames import Photo, ThermalFrame
from leafstation.simulation.rig import HOMOGRAPHY
from leafstation.support.geometry import corner_gap_px, project
from leafstation.web import editor

POINTS = np.array([(90, 60), (560, 50), (570, 400), (80, 410), (320, 230), (330, 60)], float)


@pytest.fixture
def phone(browser):
    with phone_on(browser) as phone:
        yield phone


@pytest.fixture
def out(tmp_path):
    return tmp_path / "c.json"


def pick(tab, points, wrong=None):
    """The point of index `wrong` is tapped 12 px too far to the left in the thermal frame."""
    for index, (visible, thermal) in enumerate(zip(points, project(HOMOGRAPHY, points), strict=True)):
        tap(tab, "#visible", visible)
        tap(tab, "#thermal", thermal - (12, 0) if index == wrong else thermal)


def gap_px(out):
    return corner_gap_px(np.array(json.loads(out.read_text())["homography"]), HOMOGRAPHY, (160, 120))


def test_a_wrong_point_is_named_refused_and_dragged_right(phone, pair, out):
    tab = phone.serve("points", pair, out=out).open()
    pick(tab, POINTS[:5], wrong=4)
    expect_said(tab, "point 5 is 12 px")
    tab.tap("#save")
    expect_said(tab, "Not saved.")
    right = project(HOMOGRAPHY, POINTS)[4]
    start, end = on_screen(tab, "#thermal", right - (12, 0)), on_screen(tab, "#thermal", right)
    slide(tab, start, end, lambda: expect(tab.locator("#loupe")).to_be_visible())
    expect_said(tab, "within about")
    tab.reload()
    expect(tab.locator("#mark")).to_have_text("Unsaved")
    expect(tab.locator("#warped")).to_be_visible()
    save(tab)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    assert gap_px(out) < 1.5


def test_any_one_point_can_be_removed_and_brought_back(phone, pair, out):
    tab = phone.serve("points", pair, out=out).open()
    pick(tab, POINTS, wrong=1)
    expect_said(tab, "point 2 is")
    tab.get_by_label("Remove point 2").dblclick()
    expect(tab.locator("#chips button")).to_have_count(5)
    tab.tap("#undo")
    expect_said(tab, "point 2 is")
    tab.get_by_label("Remove point 2").press("Enter")
    pick(tab, POINTS[1:2])
    save(tab)
    assert gap_px(out) < 1.5


def test_points_belong_to_their_pair(phone, noon, pair, out, tmp_path):
    other = save_pair(replace(noon.capture, photo=Photo.of(noon.capture.photo.pixels[::-1])), tmp_path / "b", "tree")
    tab = phone.serve("points", pair, out=out).open()
    pick(tab, POINTS)
    expect_said(tab, "within about")
    phone.serve("points", other, out=out)
    tab.tap("#save")
    expect_said(tab, "now shows another picture")
    tab.reload()
    expect_said(tab, "Tap a leaf tip")
    assert not out.exists()
    phone.serve("points", pair, out=out)
    tab.reload()
    expect_said(tab, "Saved.")
    assert gap_px(out) < 1.5


def test_points_do_not_overwrite_a_newer_calibration_unasked(phone, pair, out):
    tab = phone.serve("points", pair, out=out).open()
    pick(tab, POINTS)
    out.write_text("newer")
    tab.tap("#save")
    expect_said(tab, "This tab is out of date")
    assert out.read_text() == "newer"
    tab.tap("#discard")
    expect_said(tab, "Tap a leaf tip")
    pick(tab, POINTS)
    save(tab)


def test_points_that_agree_only_with_each_other_are_refused(phone, pair, out):
    tab = phone.serve("points", pair, out=out).open()
    points = POINTS * (1, 0.8)
    for visible, thermal in zip(points, project(HOMOGRAPHY, points) + np.array([0, 17]), strict=True):
        tap(tab, "#visible", visible)
        tap(tab, "#thermal", thermal)
    tab.tap("#save")
    expect_said(tab, "lie 17 px from where the pictures themselves line up")
    assert not out.exists()


def test_a_point_is_nudged_by_two_pixels_under_a_magnifier_that_stays_in_view(phone, pair, out):
    tab = phone.serve("points", pair, out=out).open()
    tap(tab, "#visible", (400, 300))
    x, y = on_screen(tab, "#visible", (400, 300))
    point = tab.locator("#visible circle").first
    before = float(point.get_attribute("cx"))
    slide(tab, (x + 6, y), (x + 8, y))
    assert float(point.get_attribute("cx")) - before == pytest.approx(
        2 * 640 / tab.locator("#visible").bounding_box()["width"], abs=0.3
    )

    tab.context.new_cdp_session(tab).send("Input.synthesizePinchGesture", {"x": x, "y": y + 40, "scaleFactor": 3})
    left, top, pinch = tab.evaluate("[visualViewport.offsetLeft, visualViewport.offsetTop, visualViewport.scale]")
    assert pinch > 2

    def expect_whole_magnifier():
        expect(tab.locator("#loupe")).to_be_visible()
        seen = tab.evaluate("document.getElementById('loupe').getBoundingClientRect().toJSON()")
        assert left <= seen["left"] < seen["right"] <= left + 390 / pinch
        assert top <= seen["top"] < seen["bottom"] <= top + 720 / pinch

    slide(tab, (x + 2 - left, y - top), (x + 6 - left, y - top), expect_whole_magnifier)


@pytest.mark.parametrize("turns", [0, 1])
def test_both_frames_are_in_view_and_points_stay_inside(phone, noon, out, tmp_path, turns):
    photo = Photo.of(np.rot90(noon.capture.photo.pixels, turns).copy())
    thermal = ThermalFrame(np.rot90(noon.capture.thermal.celsius, turns).copy())
    pair = save_pair(replace(noon.capture, photo=photo, thermal=thermal), tmp_path, "turned")
    tab = phone.serve("points", pair, out=out).open()
    tap(tab, "#visible", (200, 200))
    tap(tab, "#thermal", (60, 60))
    for part in ("#visible", "#thermal", "#chips", "#save"):
        expect(tab.locator(part)).to_be_in_viewport(ratio=0.99)
    slide(tab, on_screen(tab, "#thermal", (60, 60)), (1, 719))
    point = ready(tab).locator("#thermal circle").first
    expect(point).to_have_attribute("cx", "0")
    expect(point).to_have_attribute("cy", str(thermal.size[1] - 1))


def test_a_page_comes_back_at_the_same_address(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for module in ("listener", "editor"):  # so that a token is needed while the test itself stays on loopback
        monkeypatch.setattr(f"leafstation.web.{module}.is_loopback", lambda _host: False)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        usual_port = probe.getsockname()[1]
    first = editor.open_editor(flask.Flask(__name__), "127.0.0.1", None, usual_port)
    second = editor.open_editor(flask.Flask(__name__), "127.0.0.1", None, usual_port)
    assert first.urls[0].startswith(f"http://127.0.0.1:{usual_port}/?token=")
    assert first.urls[0] != second.urls[0]
    assert first.urls[0].partition("?")[2] == second.urls[0].partition("?")[2]
