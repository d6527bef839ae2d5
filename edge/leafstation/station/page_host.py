"""Hold the status page's port, and load the page at the first visit. Its libraries are a twentieth of the memory."""

import logging
import select
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from leafstation.settings.config import PageSettings
from leafstation.web.listener import Listener, is_loopback
from leafstation.web.tokens import station_token

if TYPE_CHECKING:
    from leafstation.web.server import PageServer


log = logging.getLogger(__name__)

RETRY_S = 10


class PageHost:
    def __init__(self, settings: PageSettings, folder: Path, load_page: Callable[[Listener], "PageServer"]) -> None:
        token = None if is_loopback(settings.host) else station_token(folder)
        self._listener = Listener(settings.host, settings.port, token)
        self._load_page = load_page
        self._server: PageServer | None = None
        self._closed = threading.Event()
        self._loading = threading.Lock()
        threading.Thread(target=self._serve, name="page", daemon=True).start()

    @property
    def urls(self) -> list[str]:
        return self._listener.urls

    def close(self) -> None:
        with self._loading:
            self._closed.set()
            if self._server:
                self._server.close()
            else:
                with suppress(OSError), self._listener.socket:
                    self._listener.socket.shutdown(socket.SHUT_RDWR)  # This ends the wait for a visitor.

    def _serve(self) -> None:
        while not self._closed.is_set() and not self._server:
            try:
                self._load_once_visited()
            except Exception:
                if not self._closed.is_set():
                    log.exception("the status page could not be loaded")
                    self._closed.wait(RETRY_S)
        if self._server:
            self._server.serve()

    def _load_once_visited(self) -> None:
        select.select([self._listener.socket], [], [])
        with self._loading:
            if not self._closed.is_set():
                self._server = self._load_page(self._listener)
