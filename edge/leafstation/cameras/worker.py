"""Run cameras in their own process, so that a driver that hangs or crashes cannot stop the station."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

from leafstation.cameras.base import CameraError, Cameras
from leafstation.cameras.sample import CameraSample
from leafstation.cameras.worker_process import Answer, Request, serve
from leafstation.records.capture_bytes import capture_from_bytes
from leafstation.records.frames import Capture
from leafstation.settings.config import StationConfig
from leafstation.support.arrays import Array
from leafstation.support.errors import InputError

log = logging.getLogger(__name__)

POLL_S = 0.1
EXIT_WITHIN_S = 5
POWER_CYCLE_WITHIN_S = 30
POWER_CYCLE_AT_FAILURES = (2, 4, 8)
POWER_CYCLE_THEN_EVERY = 16
# multiprocessing would start a third interpreter beside the two, to track resources that are never made.
WORKER_CODE = f"import sys; sys.path[:] = sys.argv[2:]; from {serve.__module__} import serve; serve(int(sys.argv[1]))"

KeepWaiting = Callable[[], bool]
"""Asked ten times a second during every wait. False gives the request up."""


class _RunningWorker(NamedTuple):
    process: subprocess.Popen[bytes]
    pipe: Connection


class CameraWorker:
    def __init__(self, config: StationConfig, cameras: type[Cameras]) -> None:
        self._settings = config.camera
        self._make_opener = partial(cameras.opener, config)
        self._opener: Callable[[], Cameras] | None = None
        self._running: _RunningWorker | None = None
        self._lock = threading.RLock()
        self._failures = 0

    def start(self) -> Connection:
        """The pipe to the worker, which is started if it is not running."""
        if self._running and self._running.process.poll() is not None:
            self.close()
        if not self._running:
            ours, theirs = Pipe()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-c", WORKER_CODE, str(theirs.fileno()), *sys.path],
                    stdin=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # out of reach of Ctrl-C, and killable together with a driver's children
                )
            self._running = _RunningWorker(process, ours)
        return self._running.pipe

    def capture(self, keep_waiting: KeepWaiting = lambda: True) -> Capture | None:
        """None if the request was given up. Every wait has a limit."""
        if not self._acquire_lock(keep_waiting):
            return None
        try:
            answer = self._ask("capture", keep_waiting)
            if isinstance(answer, float):
                log.info("the thermal camera is warming up for %.0f s", answer)
                answer = self._ask("capture", keep_waiting, after_s=answer)
            if answer is None:
                return None
            if isinstance(answer, bytes):
                self._failures = 0
                return capture_from_bytes(answer)
            self._count_failure()
            raise CameraError(
                answer if isinstance(answer, str) else "the thermal camera restarted while it was warming up"
            )
        finally:
            self._lock.release()

    def sample(self, keep_waiting: KeepWaiting = lambda: True) -> CameraSample:
        """Each camera is asked on its own, so that one that is broken, hangs or crashes costs only its own part."""

        def pixels(request: Request) -> Array | str:
            given_up = "the station was stopping"
            if not self._acquire_lock(keep_waiting):
                return given_up
            try:
                answer = self._ask(request, keep_waiting)
            finally:
                self._lock.release()
            assert not isinstance(answer, bytes | float), "only a capture is answered so"
            return given_up if answer is None else answer

        return CameraSample(raw_thermal=pixels("raw thermal"), photo=pixels("photo"))

    def switch_off(self) -> None:
        """Switch the cameras off, unless a calibration is using them just now."""
        if self._lock.acquire(blocking=False):
            self.close()
            self._lock.release()

    def close(self) -> None:
        running = self._running
        self._running = None
        self._opener = None
        if running:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(running.process.pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):  # a process stuck in the kernel outlives even that
                running.process.wait(EXIT_WITHIN_S)
            running.pipe.close()

    def _acquire_lock(self, keep_waiting: KeepWaiting) -> bool:
        """True once this thread holds the lock, and False if it gave up."""
        while not self._lock.acquire(timeout=POLL_S):
            if not keep_waiting():
                return False
        return True

    def _ask(self, request: Request, keep_waiting: KeepWaiting, after_s: float = 0) -> Answer | None:
        ask_at_s = time.monotonic() + after_s
        while time.monotonic() < ask_at_s and keep_waiting():
            time.sleep(POLL_S)
        if not keep_waiting():
            return None
        timeout_s = self._settings.timeout_s
        try:
            pipe = self.start()
            # The simulator's is made from the calibration files, which are in order by the first request.
            self._opener = self._opener or self._make_opener()
            pipe.send((self._opener, request))
            while not pipe.poll(POLL_S):
                if not keep_waiting() or time.monotonic() > ask_at_s + timeout_s:
                    raise TimeoutError
            return pipe.recv()
        except InputError as error:
            return str(error)
        except (EOFError, OSError) as error:
            self.close()
            what = f"hung for {timeout_s:g} s" if isinstance(error, TimeoutError) else "crashed"
            return f"the camera driver {what} and was restarted" if keep_waiting() else None

    def _count_failure(self) -> None:
        self._failures += 1
        command = self._settings.power_cycle_command
        if command and (self._failures in POWER_CYCLE_AT_FAILURES or self._failures % POWER_CYCLE_THEN_EVERY == 0):
            self.close()
            try:
                subprocess.run(command, check=True, capture_output=True, timeout=POWER_CYCLE_WITHIN_S)
                log.warning("cycled the cameras' power after %d failures", self._failures)
            except (OSError, subprocess.SubprocessError) as error:
                log.error("camera.power_cycle_command: %s", error)
