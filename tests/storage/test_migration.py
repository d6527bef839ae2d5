import shutil
from pathlib import Path

import pytest

from helpers.stored_days import summary
from leafstation.settings.alerts import Alerts
from leafstation.storage.migration import upgrade_summary, with_alert_levels
from leafstation.storage.store import open_store_to_read

OF_RELEASE_0_1_0 = Path(__file__).parents[1] / "release/v0_1_0/data/readings.sqlite3"
OWN_LEVELS = Alerts(on_above=0.8, off_below=0.7)


def test_days_of_format_1_are_read_as_today_s_are(tmp_path):
    shutil.copy(OF_RELEASE_0_1_0, tmp_path)
    with open_store_to_read(tmp_path) as store:
        days = store.days("left")
        assert store.latest_days()[-1].state == "stressed"
    assert [(day.state, day.valid_until, day.reasons) for day in days[1:4]] == [
        ("unstressed", "2026-07-17", []),
        ("stressed", "2026-07-18", []),
        ("stressed", "2026-07-18", ["earlier_verdict"]),
    ]
    with_levels = [with_alert_levels(day, OWN_LEVELS) for day in days]
    assert {(day.on_above, day.off_below) for day in with_levels} == {(0.8, 0.7)}


@pytest.mark.parametrize(("quality", "reasons"), [("good", ["too_uncertain"]), ("indicative", [])])
def test_a_day_of_format_1_without_an_alert_has_no_verdict(quality, reasons):
    day = upgrade_summary(summary(0.9, time=None, state="unknown", alert=None, alert_date=None, quality=quality))
    assert (day.state, day.reasons) == ("unknown", reasons)


def test_a_later_day_is_left_as_it_was_stored():
    day = summary(0.5, reasons=["lens_dirty"])
    assert with_alert_levels(upgrade_summary(day), OWN_LEVELS) == day
