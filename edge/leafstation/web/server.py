"""Serve a local page safely: on loopback unless asked otherwise, and on a network only with a token."""

import logging
import secrets
import time
from typing import Any
from urllib.parse import urlsplit

import cv2
import flask
from waitress.channel import HTTPChannel
from waitress.server import create_server
from werkzeug.wrappers import Response

from leafstation.support.arrays import Array
from leafstation.support.errors import InputError
from leafstation.web.listener import Listener, is_loopback

THREADS = 4
MAX_REQUEST_BYTES = 32_000_000
MAX_UNSENT_BYTES = 1_000_000
"""A slow download waits for its reader, rather than spilling onto the card."""
MAX_IDLE_S = 30
MAX_IDLE_WHILE_OTHERS_WAIT_S = 2
NEEDS_TOKEN = "Open the whole address that was printed at the start, with its token."


def picture(pixels: Array, suffix: str = ".jpg") -> Response:
    return flask.Response(
        cv2.imencode(suffix, pixels)[1].tobytes(), mimetype="image/png" if suffix == ".png" else "image/jpeg"
    )


def _guard(app: flask.Flask, token: str | None, port: int, needs_token: str) -> None:
    cookie = f"leafstation_token_{port}"

    @app.before_request
    def admit() -> Response | None:
        request = flask.request
        # Another site open in the same browser must not be able to post here, or to read here by renaming itself.
        if request.origin and urlsplit(request.origin).netloc != request.host:
            flask.abort(403)
        if token is None:
            if not is_loopback(urlsplit(request.host_url).hostname or ""):
                flask.abort(403)
        elif not secrets.compare_digest(
            request.args.get("token", request.cookies.get(cookie, "")).encode(), token.encode()
        ):
            flask.abort(403, needs_token)
        return None

    @app.after_request
    def finish(response: Response) -> Response:
        if token and flask.request.args.get("token") == token:
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        response.headers["Content-Security-Policy"] = (
            "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
        )
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        return response

    @app.errorhandler(InputError)
    def explain(error: InputError) -> Response:
        return flask.Response(str(error), 400, mimetype="text/plain")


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
    """`needs_token` is the sentence shown to someone who comes without the token."""

    def __init__(self, app: flask.Flask, listener: Listener, needs_token: str = NEEDS_TOKEN) -> None:
        self._listener = listener
        _guard(app, listener.token, listener.port, needs_token)
        server: Any = create_server(
            app,
            sockets=[listener.socket],
            threads=THREADS,
            max_request_body_size=MAX_REQUEST_BYTES,
            outbuf_high_watermark=MAX_UNSENT_BYTES,
            outbuf_overflow=4 * MAX_UNSENT_BYTES,
            channel_timeout=MAX_IDLE_S,
        )
        server.channel_class = _StallTimeoutChannel
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a request that waits its turn is no news
        self._server = server

    @property
    def urls(self) -> list[str]:
        return self._listener.urls

    @property
    def url(self) -> str:
        return self.urls[0]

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
        super().__init__(app, Listener(host, port, token), needs_token)
