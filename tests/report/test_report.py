import re
from dataclasses import replace
from datetime import timedelta

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from helpers.files import save_pair
from helpers.pages import PHONE, tabs
from helpers.stations import write_config
from helpers.stored_days import SQUARE, TODAY, at, make_station, plots, summary, without_verdict, words
from leafstation.cli import report

WEATHER = ("--air-temp", 30, "--humidity", 30, "--crop", "almond", "--aligned")


def test_a_station_s_report_is_one_file_with_a_table_of_its_days(leafstation, browser, tmp_path):
    name = "<i>añejo"
    days = [
        summary(0.7, 2, name),
        without_verdict(0.5, ["too_uncertain"], days_ago=1, region=name),
        summary(0.2, 0, name),
    ]
    make_station(tmp_path, days, irrigated=[at(20, TODAY - timedelta(2))], trees=[name])
    config = write_config(tmp_path, station={"timezone": "Europe/Madrid"}, regions=[{"name": name, "polygon": SQUARE}])
    leafstation.ok("report", "--config", config, "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "days ago" not in page
    with tabs(browser, PHONE) as open_tab:
        tab = open_tab((tmp_path / "r.html").as_uri())
        tab.screenshot(path=tmp_path / "page.png", full_page=True)
        expect(tab.locator(".tree h2")).to_have_text(name)
        assert [" ".join(row.split()) for row in tab.locator("tr").all_inner_texts()[1:]] == [
            "15 Jul 2026 No stress 0.20 ± 0.10",
            "14 Jul 2026 No verdict The index is too uncertain to tell stress from none. 0.50 ± 0.10",
            "13 Jul 2026 Stressed Irrigated. 0.70 ± 0.10",
        ]


def test_a_station_s_report_has_its_newest_picture_which_a_tap_enlarges(leafstation, browser, tmp_path):
    config = write_config(tmp_path)
    leafstation.ok("run", "--once", "--config", config)
    leafstation.ok("report", "--config", config, "--language", "es", "--out", tmp_path / "r.html")
    with tabs(browser, PHONE) as open_tab:
        tab = open_tab((tmp_path / "r.html").as_uri())
        expect(tab.locator("#picture h2")).to_contain_text("Imagen del")
        picture = tab.locator("img")
        width_px = picture.bounding_box()["width"]
        picture.tap()
        assert picture.bounding_box()["width"] > 2 * width_px


@pytest.fixture
def trip(noon, tmp_path):
    """Three plants of different warmth, and a file that is no picture."""
    for number in range(3):
        thermal = replace(noon.capture.thermal, celsius=noon.capture.thermal.celsius - number)
        save_pair(replace(noon.capture, thermal=thermal), tmp_path / "trip", f"plant{number}")
    (tmp_path / "trip/<b>torn.jpg").write_bytes(b"no picture")
    return tmp_path / "trip"


def report_on(leafstation, folder, *options):
    out = folder.parent / "r.html"
    assert leafstation("report", folder, *WEATHER, *options, "--out", out).exit_code == 1
    return out.read_text()


@pytest.mark.parametrize("time", ["08:54", "08:54-07:00", "13:00"])
def test_loose_files_get_no_verdict_and_no_midday(leafstation, trip, time):
    page = report_on(leafstation, trip, "--time", f"2026-07-15T{time}")
    assert words(page).count(f"15 Jul 2026, {time[:5]}") == 3
    assert not re.search(r'Midday|class="badge', page)
    assert "&lt;b&gt;torn.jpg" in page
    assert str(trip) not in page


def test_every_value_is_plotted_and_each_overlay_embedded_once_up_to_a_limit(leafstation, trip, monkeypatch):
    monkeypatch.setattr(report, "MAX_PICTURES", 2)
    halves = np.zeros((120, 160, 3), np.uint8)
    halves[30:50, 60:80] = (0, 0, 255)
    halves[30:50, 82:100] = (0, 255, 0)
    cv2.imwrite(str(trip.parent / "mask.png"), halves)
    page = report_on(leafstation, trip, "--mask", trip.parent / "mask.png")
    assert [section.count("data:image/jpeg") for section in page.split('class="file"')[1:]] == [1, 1, 0]
    assert "only the first 2 pictures are shown" in page
    points = re.findall(r'<g class="points".*?</g>', plots(page)["Temperature, °C"], re.DOTALL)
    assert [group.count("<circle") for group in points] == [6, 6]
