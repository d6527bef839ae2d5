from datetime import datetime

from helpers.stations import station_config
from leafstation.equipment import clock as clock_module
from leafstation.equipment.clock import Clock

HARDWARE = {"camera": {"visible": "v4l2", "thermal": "lepton"}, "weather": {"source": "none"}}


def test_an_rtc_without_a_battery_is_not_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr(clock_module, "_kernel_is_synchronised", lambda: False)
    monkeypatch.setattr(clock_module, "RTC_SECONDS", tmp_path / "rtc")
    clock = Clock(station_config(**HARDWARE))
    (tmp_path / "rtc").write_text("35\n")
    assert not clock.trusted()
    assert Clock(station_config(station={"trust_clock": True}, **HARDWARE)).trusted()
    (tmp_path / "rtc").write_text(f"{datetime.now().timestamp():.0f}\n")
    assert clock.trusted()
