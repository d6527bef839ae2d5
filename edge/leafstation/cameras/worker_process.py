"""The camera worker's own side: it opens the cameras and answers the station's requests, one at a time."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Literal

from leafstation.cameras.base import CameraError, Cameras, WarmingUpError
from leafstation.records.capture_bytes import capture_to_bytes
from leafstation.support.arrays import Array
from leafstation.support.errors import InputError
from leafstation.support.memory import return_free_memory, return_large_blocks

log = logging.getLogger(__name__)

Request = Literal["capture", "photo", "raw thermal"]
Answer = bytes | Array | str | float
"""A capture's bytes, the pixels that were asked for, an error's text, or the seconds to wait before asking again."""


class _Responder:
    def __init__(self) -> None:
        self._cameras: Cameras | None = None
        self._last_logged = ""

    def answer(self, open_cameras: Callable[[], Cameras], request: Request) -> Answer:
        try:
            self._cameras = self._cameras or open_cameras()
            if request == "photo":
                return self._cameras.photo()
            if request == "raw thermal":
                return self._cameras.raw_thermal()
            return capture_to_bytes(self._cameras.capture())
        except WarmingUpError as warming:
            return warming.seconds_left
        except (CameraError, InputError) as error:
            return str(error)
        except Exception as error:  # ending the process would cost the thermal camera its warm-up
            problem = f"the camera driver failed with {error!r}"
            if problem != self._last_logged:
                self._last_logged = problem
                log.exception(problem)
            return problem


def serve(descriptor: int) -> None:
    """Answer until the station closes the pipe. Each request comes with the function that opens the cameras."""
    os.set_inheritable(descriptor, False)
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    return_large_blocks()
    pipe = Connection(descriptor)
    responder = _Responder()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(responder.answer(*pipe.recv()))
            return_free_memory()
    os._exit(0)  # drivers' exit handlers can hang
