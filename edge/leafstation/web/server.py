"""Serve a local page safely: on loopback unless asked otherwise, and on a network only with a token."""

import logging
import socket
import time
from typing import Any
from urllib.parse import parse_qsl

import cv2
import flask
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser, ParsingError
from waitress.server import create_server
from werkzeug.http import parse_cookie
from werkzeug.wrappers import Response

from leafstation.support.arrays import Array
from leafstation.web.gate import Gate
from leafstation.web.listener import Listener

THREADS = 4
MAX_REQUEST_BYTES = 32_000_000
MAX_HEADER_BYTES = 32_000
MAX_UNSENT_BYTES = 1_000_000
"""A slow download waits for its reader, rather than spilling onto the card."""
MAX_IDLE_S = 30
MAX_IDLE_WHILE_OTHERS_WAIT_S = 2
NEEDS_TOKEN = "Open the whole address that was printed at the start, with its token."


def picture(pixels: Array, suffix: str = ".jpg") -> Response:
    return flask.Response(
        cv2.imencode(suffix, pixels)[1].tobytes(), mimetype="image/png" if suffix == ".png" else "image/jpeg"
    )


def _parser_for(gate: Gate) -> type[HTTPRequestParser]:
    class Parser(HTTPRequestParser):
        """Waitress takes in a whole body before the app sees the request, so a stranger's is refused here."""

        query: str

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            token = dict(parse_qsl(self.query)).get("token")
            if self.body_rcv is not None and not gate.admits(token, parse_cookie(self.headers.get("COOKIE"))):
                raise ParsingError("this needs the page's token")

    return Parser


class _StallTimeoutChannel(HTTPChannel):
    """Drops a reader that has stopped reading. Waitress itself would hold a thread for it without end."""

    _blocked_since: float | None = None
    _activity_seen = 0.0

    def writable(self) -> bool:
        """Waitress asks this of every connection at least once a second."""
        if not self.total_outbufs_len or self.last_activity != self._activity_seen:
            self._activity_seen = self.last_activity
            self._blocked_since = None
        elif self._blocked_since is None:
            self._blocked_since = time.monotonic()
        elif time.monotonic() - self._blocked_since > self._stall_timeout_s():
            self.handle_close()
            return False
        return bool(super().writable())

    def _stall_timeout_s(self) -> float:
        server: Any = self.server
        return MAX_IDLE_WHILE_OTHERS_WAIT_S if server.task_dispatcher.queue else MAX_IDLE_S


class PageServer:
    def __init__(self, app: flask.Flask, listening: socket.socket, gate: Gate) -> None:
        gate.guard(app)
        server: Any = create_server(
            app,
            sockets=[listening],
            threads=THREADS,
            max_request_body_size=MAX_REQUEST_BYTES,
            max_request_header_size=MAX_HEADER_BYTES,
            outbuf_high_watermark=MAX_UNSENT_BYTES,
            outbuf_overflow=4 * MAX_UNSENT_BYTES,
            channel_timeout=MAX_IDLE_S,
            cleanup_interval=MAX_IDLE_WHILE_OTHERS_WAIT_S,
        )

        class Channel(_StallTimeoutChannel):
            parser_class = _parser_for(gate)

        server.channel_class = Channel
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a request that waits its turn is no news
        self._server = server

    @property
    def has_connections(self) -> bool:
        return bool(self._server.active_channels)

    def serve(self) -> None:
        """Until Ctrl-C."""
        self._server.run()

    def close(self) -> None:
        """From another thread than the one that serves."""
        self._server.trigger.pull_trigger(self._close_sockets)
        self._server.task_dispatcher.shutdown(timeout=1)

    def _close_sockets(self) -> None:
        for channel in list(self._server.active_channels.values()):
            channel.handle_close()
        self._server.close()


class Page(PageServer):
    """A page that opens its own port. Port 0 takes any free one."""

    def __init__(
        self, app: flask.Flask, host: str, port: int, token: str | None = None, needs_token: str = NEEDS_TOKEN
    ) -> None:
        """`needs_token` is the sentence shown to someone who comes without the token."""
        listener = Listener(host, port, token)
        super().__init__(app, listener.socket, Gate(listener.port, listener.token, None, needs_token))
        self.urls = listener.urls
