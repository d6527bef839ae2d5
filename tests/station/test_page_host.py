import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import flask
import pytest

from helpers.processes import direct
from leafstation.settings.config import PageSettings
from leafstation.station import page_host
from leafstation.web import listener
from leafstation.web.server import PageServer


def hello(held_port):
    app = flask.Flask(__name__)
    app.get("/")(lambda: "hello")
    return PageServer(app, held_port)


def test_the_first_visitor_waits_for_the_page_and_an_unvisited_port_is_given_back(tmp_path):
    with closing(page_host.PageHost(PageSettings(port=0), tmp_path, hello)) as unvisited:
        port = urlsplit(unvisited.urls[0]).port
    with closing(page_host.PageHost(PageSettings(port=port), tmp_path, hello)) as host:
        assert direct.open(host.urls[0], timeout=90).read() == b"hello"


@pytest.mark.parametrize("damaged", [b"", b"Zk", b"\0" * 16, b"\xff\xfeZk3-pagetoken"])
def test_a_damaged_token_is_replaced_and_the_new_one_lasts(tmp_path, monkeypatch, damaged):
    for module in (page_host, listener):
        monkeypatch.setattr(module, "is_loopback", lambda _host: False)  # so that the test itself stays on loopback
    path = tmp_path / "page_token"
    path.write_bytes(damaged)
    queries = []
    for _ in range(2):
        with closing(page_host.PageHost(PageSettings(port=0), tmp_path, hello)) as host:
            queries.append(urlsplit(host.urls[0]).query)
    assert queries == [f"token={path.read_text()}"] * 2
    assert (len(path.read_text()), path.stat().st_mode & 0o777) == (16, 0o600)


def test_the_station_loads_no_library_that_it_may_never_need():
    code = "import sys, leafstation.station.startup; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"flask", "jinja2", "waitress", "flyr", "dateutil", "charset_normalizer", "rich"} == set()
