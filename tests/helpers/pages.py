"""Servers that can be stopped and started again, and browser tabs, for the tests of the editing pages."""

import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from leafstation.web.server import Page

expect.set_options(timeout=25_000)

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


class Server:
    """Serves one app after another at the same address."""

    def __init__(self):
        self.url = None
        self._page = None

    def start(self, app):
        self.stop()
        self._page = Page(app, "127.0.0.1", urlsplit(self.url).port if self.url else 0)
        self.url = self._page.urls[0]
        self._thread = threading.Thread(target=self._page.serve, daemon=True)
        self._thread.start()
        return self.url

    def stop(self):
        if self._page:
            self._page.close()
            self._thread.join()
            self._page = None


@contextmanager
def tabs(browser, device):
    """Yields a function that opens an address in a new tab. No tab may raise an error."""
    context = browser.new_context(**device)
    context.set_default_timeout(60_000)
    errors = []

    def open_tab(url):
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("dialog", lambda dialog: dialog.accept())
        tab.goto(url)
        return tab

    yield open_tab
    context.close()
    assert not errors


def hold(tab, pattern, method):
    """Holds such requests back. Returns a function that lets them, and all later ones, through."""
    held = []
    released = []

    def intercept(route):
        if released or route.request.method != method:
            route.continue_()
        else:
            held.append(route)

    def release():
        while not held:
            tab.wait_for_timeout(20)
        released.append(True)
        for route in held:
            route.continue_()

    tab.route(pattern, intercept)
    return release


def expect_said(tab, text):
    expect(tab.locator("#status")).to_contain_text(text)
    expect(tab.locator("#status")).to_be_in_viewport(ratio=1)
