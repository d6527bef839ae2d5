"""Run `leafstation run` through one day on a stepped clock, and print its connection's TCP counters as JSON.

bytes_sent.py starts this under libfaketime.
"""

import gc
import json
import os
import runpy
import select
import socket
import struct
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import paho.mqtt.client as paho

from leafstation.publishing.publisher import Publisher
from leafstation.station import daemon

DAY_S = 86400
STEP_S = 10
DELAYED_ACK_S = 0.06
"""Linux holds a bare acknowledgement back for 40 ms, and on a real day nothing would follow soon enough to carry it."""
MOBILE_SEGMENT_BYTES = 1360
TCP_COUNTERS = struct.Struct("120x QQII")
"""Of Linux's struct tcp_info: bytes acknowledged and received, and segments sent and received."""


class WatchedConnection:
    """Puts paho on the stepped clock, and keeps hold of its socket."""

    def __init__(self) -> None:
        self.elapsed_s = 0
        self.connections = 0
        self._turns = 0
        check_keepalive = paho.Client._check_keepalive

        def count_turn(client: paho.Client) -> None:
            check_keepalive(client)
            self._turns += 1

        paho.time_func = lambda: 1 + self.elapsed_s
        paho.Client._check_keepalive = count_turn
        paho.Client._create_socket_connection = lambda client: self._connect(client)

    def counters(self) -> tuple[int, ...]:
        info = self._client.socket().getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, TCP_COUNTERS.size)
        return TCP_COUNTERS.unpack(info)

    def wait_until_quiet(self, publisher: Publisher) -> None:
        before = self.counters()
        for _ in range(2):  # The first turn may have begun before the clock was stepped.
            turns = self._turns
            publisher.wake()
            while self._turns == turns:
                time.sleep(0.001)
        while self.counters() != before or self._client._ping_t or self._client._out_messages:
            before = self.counters()
            time.sleep(DELAYED_ACK_S)

    def _connect(self, client: paho.Client) -> socket.socket:
        self.connections += 1
        self._client = client
        connection = socket.socket()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, MOBILE_SEGMENT_BYTES)
        connection.connect((client.host, client.port))
        return connection


def stepped_ticks(watched: WatchedConnection, interval_s: float, *_: object) -> Iterator[None]:
    """Takes the place of the station's schedule."""
    clock_file = Path(os.environ["FAKETIME_TIMESTAMP_FILE"])
    midnight_offset_s = int(clock_file.read_text())
    started_s = time.monotonic()
    publisher = None
    while watched.elapsed_s < DAY_S:
        if watched.elapsed_s % interval_s == 0:
            step = clock_file.with_suffix(".next")
            step.write_text(f"{midnight_offset_s + watched.elapsed_s - round(time.monotonic() - started_s):+d}")
            step.replace(clock_file)
            yield
        publisher = publisher or next(one for one in gc.get_objects() if type(one) is Publisher)
        while publisher.state != "connected":
            time.sleep(0.01)
        watched.wait_until_quiet(publisher)
        watched.elapsed_s += STEP_S
    print(json.dumps([watched.connections, *watched.counters()]))


if __name__ == "__main__":
    time.sleep = partial(select.select, [], [], [])  # libfaketime 0.9.10 breaks Python's own sleep.
    daemon.ticks = partial(stepped_ticks, WatchedConnection())
    runpy.run_module("leafstation", run_name="__main__")
