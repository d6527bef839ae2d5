import socket
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import flask
import ifaddr
import pytest

from helpers.processes import direct, wait_for
from leafstation.web import listener, server


@pytest.fixture
def app():
    app = flask.Flask(__name__)
    app.get("/")(lambda: "hello")
    return app


@contextmanager
def served(app):
    page = server.Page(app, "127.0.0.1", 0)
    threading.Thread(target=page.serve, daemon=True).start()
    yield page.urls[0]
    page.close()


@contextmanager
def stalled_downloads(app, count):
    """Yields the page's address, and a list that gains an item when a download lets go of what it holds."""
    started, released = [], []

    @app.get("/endless")
    def endless():
        started.append(True)
        try:
            while True:
                yield bytes(65536)
        finally:
            released.append(True)

    with served(app) as url, ExitStack() as readers:
        for _ in range(count):
            reader = readers.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
            reader.sendall(b"GET /endless HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        wait_for(lambda: len(started) == count)
        yield url, released


def test_a_loopback_page_turns_other_sites_away(app):
    with served(app) as url:
        assert url.startswith("http://127.0.0.1:")
        assert direct.open(url).status == 200
        for headers in ({"Host": "other.example"}, {"Origin": "http://other.example"}, {"Origin": "http://["}):
            with pytest.raises(urllib.error.HTTPError, match="403"):
                direct.open(urllib.request.Request(url, headers=headers))


def test_a_page_on_a_network_needs_its_token(app, monkeypatch):
    monkeypatch.setattr(listener, "is_loopback", lambda _host: False)  # so that the test itself stays on loopback
    page = server.Page(app, "127.0.0.1", 0, needs_token="Run leafstation status.")
    client = app.test_client()
    assert "Run leafstation status." in client.get("/").text
    paths = ("/", "/?token=guéss", "/?" + urlsplit(page.urls[0]).query, "/")
    assert [client.get(path).status_code for path in paths] == [403, 403, 200, 200]


def test_a_stranger_s_post_is_refused_before_its_body_is_taken_in(app, monkeypatch):
    monkeypatch.setattr(listener, "is_loopback", lambda _host: False)  # so that the test itself stays on loopback
    with served(app) as url:
        for body in (b"Content-Length: 30000000", b"Transfer-Encoding: chunked"):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=20) as stranger:
                stranger.sendall(b"POST /?token=guess HTTP/1.1\r\nHost: station\r\n" + body + b"\r\n\r\n")
                assert b" 400 " in stranger.recv(100)
        refusal = app.test_client().get("/", headers={"Accept": "text/html"})
        assert (refusal.status_code, "width=device-width" in refusal.text) == (403, True)


def test_a_page_on_a_network_is_offered_by_name_and_by_address(app, monkeypatch):
    monkeypatch.setattr(listener, "ALL_INTERFACES", "127.0.0.1")  # so that the test itself stays on loopback
    adapters = {"lo": "127.0.0.1", "wlan0": "192.0.2.7", "docker0": "192.0.2.99"}
    found = [ifaddr.Adapter(name, name, [ifaddr.IP(address, 24, name)]) for name, address in adapters.items()]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: found)
    monkeypatch.setattr(socket, "gethostname", lambda: "north")
    assert [urlsplit(url).hostname for url in server.Page(app, "127.0.0.1", 0).urls] == ["north.local", "192.0.2.7"]


def test_stalled_downloads_give_way_to_the_page(app, monkeypatch):
    monkeypatch.setattr(server, "MAX_IDLE_S", 3600)
    with stalled_downloads(app, server.THREADS) as (url, _):
        assert direct.open(url, timeout=90).read() == b"hello"


def test_a_stalled_download_lets_go_of_what_it_holds(app, monkeypatch):
    monkeypatch.setattr(server, "MAX_IDLE_S", 1)
    with stalled_downloads(app, 1) as (_, released):
        assert wait_for(lambda: released)
