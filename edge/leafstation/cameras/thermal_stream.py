"""Keep a thermal camera streaming between captures.

A Lepton cools down when its stream stops, some boards drop off USB after a dozen reopenings, and frames that
nobody takes queue up and go stale.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from leafstation.cameras.base import BadFrameError, CameraError, ThermalDriver, VideoFrame, WarmingUpError
from leafstation.support.arrays import Array

log = logging.getLogger(__name__)

FIRST_REOPEN_S = 1
LONGEST_REOPEN_S = 30
MAX_BAD_FRAMES = 45
"""In a row: five seconds of a Lepton 3.5's video."""
RAW_FRAMES = 90
"""Ten seconds of a Lepton 3.5's video, which outlasts a shutter correction."""
RAW_BYTES = 8_000_000


def _next_valid_frame(driver: ThermalDriver) -> VideoFrame:
    """A bad frame is passed over. A run of them is refused, with the complaint that most of them drew."""
    complaints: Counter[str] = Counter()
    for _ in range(MAX_BAD_FRAMES):
        try:
            return driver.read()
        except BadFrameError as error:
            complaints[str(error)] += 1
    raise CameraError(max(complaints, key=lambda complaint: complaints[complaint]))


class ThermalStream:
    def __init__(self, open_driver: Callable[[], ThermalDriver], warm_up_s: float) -> None:
        self._open_driver = open_driver
        self._warm_up_s = warm_up_s
        self._driver: ThermalDriver | None = None
        self._warm_at_s = 0.0
        self._driver_lock = threading.Lock()
        self._may_drain = threading.Event()
        self._may_drain.set()
        threading.Thread(target=self._drain, name="thermal", daemon=True).start()

    @contextmanager
    def video(self) -> Iterator[Iterator[VideoFrame]]:
        """Sound frames from now on."""
        with self._driver_with_drain_paused() as driver:
            # A camera that will never give temperatures is refused now, not after its warm-up.
            _next_valid_frame(driver)
            seconds_left = self._warm_at_s - time.monotonic()
            if seconds_left > 0:
                raise WarmingUpError(seconds_left)
            yield iter(partial(_next_valid_frame, driver), None)

    def raw_burst(self) -> Array:
        """The next frames as the camera sends them, whether it is warm and they are sound or not."""
        with self._driver_with_drain_paused() as driver:
            first = driver.read_raw()
            burst = np.empty((min(RAW_FRAMES, RAW_BYTES // first.nbytes), *first.shape), first.dtype)
            burst[0] = first
            for number in range(1, len(burst)):
                burst[number] = driver.read_raw()
            return burst

    @contextmanager
    def _driver_with_drain_paused(self) -> Iterator[ThermalDriver]:
        self._may_drain.clear()
        try:
            with self._locked_driver() as driver:
                yield driver
        finally:
            self._may_drain.set()

    @contextmanager
    def _locked_driver(self) -> Iterator[ThermalDriver]:
        """The driver, for one thread at a time. After any failure the camera is opened afresh."""
        with self._driver_lock:
            if not self._driver:
                self._driver = self._open_driver()
                self._warm_at_s = time.monotonic() + self._warm_up_s
            driver = self._driver
            try:
                yield driver
            except WarmingUpError:
                raise
            except Exception:
                self._driver = None
                driver.close()
                raise

    def _drain(self) -> None:
        delay_s = FIRST_REOPEN_S
        while True:
            self._may_drain.wait()
            try:
                with self._locked_driver() as driver:
                    driver.skip()
                delay_s = FIRST_REOPEN_S
            except Exception as error:  # if this thread ended, every later capture would begin with stale frames
                # The next capture meets a CameraError too, and reports it.
                if not isinstance(error, CameraError) and delay_s == FIRST_REOPEN_S:
                    log.exception("the thermal driver failed between captures")
                time.sleep(delay_s)
                delay_s = min(2 * delay_s, LONGEST_REOPEN_S)
