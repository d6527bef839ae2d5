"""The calibration page, as a finger uses it."""

import json
from contextlib import ExitStack, contextmanager

from playwright.sync_api import expect

from helpers.pages import PHONE, Server, expect_said, tabs
from leafstation_calibration.job import Job
from leafstation_calibration.page import page_app


class Phone:
    def __init__(self, open_tab, apps):
        self.open_tab = open_tab
        self._apps = apps
        self.server = Server()

    def serve(self, mode, *paths, config=None, out=None):
        """Starts the program, or starts it again at the same address."""
        self.server.start(self._apps.enter_context(page_app(Job(paths, None, config, out), mode)))
        return self

    def open(self):
        return ready(self.open_tab(self.server.url))


@contextmanager
def phone_on(browser):
    with ExitStack() as apps, tabs(browser, PHONE) as open_tab:
        phone = Phone(open_tab, apps)
        yield phone
        phone.server.stop()


def ready(tab):
    expect(tab.locator("#visible")).to_be_visible()
    return tab


def on_screen(tab, view, point):
    """Where a pixel of the camera's lies."""
    box = tab.locator(view).bounding_box()
    width = float(tab.locator(view).get_attribute("viewBox").split()[2])
    return box["x"] + (point[0] + 0.5) * box["width"] / width, box["y"] + (point[1] + 0.5) * box["width"] / width


def tap(tab, view, point):
    tab.touchscreen.tap(*on_screen(tab, view, point))


def slide(tab, start, end, meanwhile=lambda: None):
    """One finger, from one place on the screen to another."""
    devtools = tab.context.new_cdp_session(tab)
    for kind, (x, y) in (("touchStart", start), ("touchMove", end)):
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    meanwhile()
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def box(left, top, width=32, height=28):
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]


def draw(tab, name, polygon):
    for point in polygon:
        tap(tab, "#visible", point)
    is_surface = name in ("plate", "wet", "dry")
    tab.select_option("#kind", name if is_surface else "tree")
    if not is_surface:
        tab.fill("#name", name)
    tab.tap("#finish")


def save(tab):
    tab.tap("#save")
    expect_said(tab, "Saved.")


def on_file(config):
    return json.loads((config.parent / "data/regions.json").read_text())


def trees_on_file(config):
    return [region["name"] for region in on_file(config)["regions"]]
