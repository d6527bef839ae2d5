"""Serving the page: its port, its token and its download."""

import socket
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np

from helpers.pages import Server
from helpers.stations import station_config, stored, write_config
from helpers.stored_days import app_at, at, make_station, page_at, reading, summary, words
from leafstation.measuring.overlay import USED_BGR
from leafstation.records.message import parse_utc
from leafstation.report.language import ENGLISH
from leafstation.settings.config_file import ConfigFile
from leafstation.station.daemon import Daemon
from leafstation.station.schedule import StopFlag
from leafstation.storage.layout import STORE_FILE


def test_a_busy_port_does_not_stop_the_station(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config_file = ConfigFile(write_config(tmp_path, page={"port": taken.getsockname()[1]}))
        with closing(Daemon(config_file.load(), StopFlag(), config_file)) as daemon:
            daemon.run(2)
            assert daemon.health.problems == ["status page"]
    assert len(stored(tmp_path)) == 2


def test_a_download_without_a_store_says_so(tmp_path):
    response = app_at(station_config(tmp_path), at(12)).test_client().get("/readings.csv")
    assert response.status_code == 503
    assert "The stored readings cannot be read" in response.text


def test_stalled_downloads_block_neither_the_page_nor_the_log_s_checkpoint(tmp_path):
    readings = [reading(at(0) - timedelta(minutes=number), source="x" * 2000) for number in range(1, 6000)]
    config = make_station(tmp_path, [summary(0.8)], readings)
    server = Server()
    url = server.start(app_at(config, at(20)))
    with ExitStack() as stack:
        stack.callback(server.stop)
        answers = []
        for _ in range(6):
            phone = stack.enter_context(socket.socket())
            phone.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            phone.connect(("127.0.0.1", urlsplit(url).port))
            phone.sendall(b"GET /readings.csv HTTP/1.1\r\nHost: localhost\r\n\r\n")
            answer = stack.enter_context(phone.makefile("rb")).read(12)
            answers.append(int(answer.split()[1]))
        assert answers == [200, 200, 503, 503, 503, 503]
        assert "Stressed" in urllib.request.urlopen(url).read().decode()
        make_station(tmp_path, readings=[reading(at(20))])
        with closing(sqlite3.connect(config.station.data_dir / STORE_FILE, timeout=20)) as db:
            is_blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        assert not is_blocked


def test_a_finished_download_makes_way_for_the_next(tmp_path):
    client = app_at(make_station(tmp_path, readings=[reading(at(12))]), at(20)).test_client()
    for _ in range(4):
        with client.get("/readings.csv") as response:
            assert len(response.text.splitlines()) == 2


def test_after_a_restart_the_picture_is_the_archive_s_newest_that_can_be_read(leafstation, tmp_path):
    leafstation.ok("run", "--once", "--config", write_config(tmp_path))
    (tmp_path / "data/archive/00000002.zip").write_bytes(b"torn by a power cut")
    config = station_config(tmp_path)
    taken = parse_utc(stored(tmp_path)[0]["time"])
    client = app_at(config, taken + timedelta(days=2)).test_client()
    assert f"Picture of {ENGLISH.moment(taken)} The cameras have given no newer" in words(client.get("/").text)
    picture = cv2.imdecode(np.frombuffer(client.get("/overlay.jpg").data, np.uint8), cv2.IMREAD_COLOR)
    assert np.count_nonzero(np.abs(picture - np.array(USED_BGR)).max(axis=2) < 40) > 1000
    assert "no newer" not in page_at(config, taken + timedelta(hours=16))
    assert "Picture of" not in page_at(config, taken - timedelta(days=2))


def test_the_plain_pages_load_no_library_that_only_other_pages_need(leafstation, tmp_path):
    leafstation.ok("run", "--once", "--config", write_config(tmp_path))
    visit = f"""
import pathlib, sys
import leafstation.pages.__main__
from helpers.keeper import KEEPING, Keeper
keeper = Keeper(pathlib.Path({str(tmp_path / "station.toml")!r}))
for page in ("/", "/overlay.jpg", "/watered", "/settings"):
    assert keeper.client.get(page, query_string={{"token": KEEPING}}).status_code == 200
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", visit], cwd=Path(__file__).parents[1], text=True).split()
    assert set(loaded) & {"onnxruntime", "apprise", "paho", "leafstation.doctor"} == set()
