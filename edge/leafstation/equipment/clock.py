"""Whether this computer's date can be trusted, and setting it."""

import ctypes
import time
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

from leafstation.equipment.sleep_helper import set_clock_by_helper
from leafstation.settings.config import StationConfig
from leafstation.support.atomic import write_atomically

RTC_SECONDS = Path("/sys/class/rtc/rtc0/since_epoch")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
SET_BY_TIMESYNCD = Path("/run/systemd/timesync/synchronized")
TRUSTED_BOOT_FILE = "clock_trusted_in_boot"
EARLIEST = datetime(2026, 1, 1, tzinfo=timezone.utc)
MAX_RTC_GAP_S = 120
TIME_ERROR = 5
TIMEX_BYTES = 512


def _kernel_is_synchronised() -> bool:
    """The kernel knows whichever time service is running. A zeroed request to adjtimex sets nothing."""
    return 0 <= ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(TIMEX_BYTES)) < TIME_ERROR


def _rtc_agrees() -> bool:
    """A Pi 5 or Jetson has an RTC even with no battery. It then starts at 1970, and the system guesses the date."""
    try:
        rtc_s = int(RTC_SECONDS.read_text())
    except (OSError, ValueError):
        return False
    return rtc_s > EARLIEST.timestamp() and abs(rtc_s - time.time()) < MAX_RTC_GAP_S


class Clock:
    def __init__(self, config: StationConfig) -> None:
        self._trusted = config.station.trust_clock or not config.camera.is_hardware
        self._trusted_boot_file = config.station.data_dir / TRUSTED_BOOT_FILE

    def trusted(self) -> bool:
        """Once set, a clock stays good for months, though the kernel stops vouching for it after hours offline."""
        self._trusted = self._trusted or self._was_trusted_in_this_boot()
        if not self._trusted and (_kernel_is_synchronised() or SET_BY_TIMESYNCD.exists() or _rtc_agrees()):
            self._trusted = True
            self._remember_for_this_boot()
        return self._trusted

    def set(self, time_s: int) -> None:
        """To so many seconds since 1970. The running station then trusts it too."""
        set_clock_by_helper(time_s)
        if not self.trusted():  # Nothing else tells of it on a board without a clock chip.
            write_atomically(self._trusted_boot_file, BOOT_ID.read_bytes())

    @staticmethod
    def since_boot() -> tuple[str, float]:
        """This boot's id, and the seconds since it began, which setting the date does not move."""
        return BOOT_ID.read_text().strip(), time.clock_gettime(time.CLOCK_BOOTTIME)

    def _was_trusted_in_this_boot(self) -> bool:
        try:
            return self._trusted_boot_file.read_bytes() == BOOT_ID.read_bytes()
        except OSError:
            return False

    def _remember_for_this_boot(self) -> None:
        # `doctor` asks too, and a folder that root made would be one that the station cannot write.
        if self._trusted_boot_file.parent.is_dir():
            with suppress(OSError):
                write_atomically(self._trusted_boot_file, BOOT_ID.read_bytes())
