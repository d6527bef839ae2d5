"""Answer requests for the station's status or frames, on a Unix socket in its data folder."""

import json
import logging
import os
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from leafstation.cameras.base import CameraError
from leafstation.equipment.control_client import (
    FAILED,
    FRAMES,
    SAMPLE,
    SEND_WITHIN_S,
    SOCKET_FILE,
    STATUS,
    socket_address,
)
from leafstation.records.capture_bytes import capture_to_bytes
from leafstation.station.capturing.sensors import Sensors

log = logging.getLogger(__name__)


def _capture_bytes(sensors: Sensors) -> bytes:
    try:
        taken = sensors.capture_on_request()
        if not taken or not taken.photo or not taken.thermal:
            raise CameraError("the station gave no pair of frames")
    except CameraError as error:
        return FAILED + str(error).encode()
    return capture_to_bytes(taken)


class ControlServer:
    def __init__(self, folder: Path, sensors: Sensors, status: Callable[[], object]) -> None:
        self._folder = folder
        self._answers: dict[bytes, Callable[[], bytes]] = {
            FRAMES: lambda: _capture_bytes(sensors),
            SAMPLE: lambda: sensors.sample_on_request().to_bytes(),
            STATUS: lambda: json.dumps(status()).encode(),
        }
        self._listener: socket.socket | None = None

    def listen(self) -> None:
        """Start answering, or start again if the socket's file has vanished. It fails on a full or read-only disk."""
        if self._listener and (self._folder / SOCKET_FILE).is_socket():
            return
        self.close()
        with ExitStack() as stack, socket_address(self._folder) as address:
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            (self._folder / SOCKET_FILE).unlink(missing_ok=True)
            listener.bind(address)
            os.chmod(address, 0o660)
            listener.listen()
            stack.pop_all()
        self._listener = listener
        threading.Thread(target=self._serve, args=(listener,), name="control", daemon=True).start()

    def close(self) -> None:
        if self._listener:
            with suppress(OSError), self._listener:
                self._listener.shutdown(socket.SHUT_RDWR)
                (self._folder / SOCKET_FILE).unlink()
            self._listener = None

    def _serve(self, listener: socket.socket) -> None:
        while listener.fileno() >= 0:
            try:
                with suppress(OSError), listener.accept()[0] as connection:
                    connection.settimeout(SEND_WITHIN_S)
                    answer = self._answers.get(connection.recv(1))
                    connection.sendall(answer() if answer else b"")
            except Exception:
                log.exception("a request to the station failed")
