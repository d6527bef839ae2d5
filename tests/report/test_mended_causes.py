"""A day's summary keeps what went wrong earlier that day. What has been set up since is not told again."""

from contextlib import closing

import pytest

from helpers.stored_days import at, make_station, page_at, reading, row_words, without_verdict
from leafstation.records.event import Event
from leafstation.records.message import utc_text
from leafstation.records.reasons import Reason
from leafstation.storage.store import Store


@pytest.mark.parametrize(
    ("cause", "is_redrawn", "is_measured_now", "is_told"),
    [
        (Reason.NOT_CALIBRATED, False, True, False),
        (Reason.NOT_CALIBRATED, False, False, True),
        (Reason.TOO_FEW_LEAVES, True, True, False),
        (Reason.TOO_FEW_LEAVES, True, False, True),
        (Reason.TOO_FEW_LEAVES, False, True, True),
        (Reason.LENS_FOGGED, True, True, True),
    ],
)
def test_a_cause_ends_with_the_setting_up_that_mends_it(tmp_path, cause, is_redrawn, is_measured_now, is_told):
    newest = reading(at(18), canopy_temp_c=31.0 if is_measured_now else None)
    config = make_station(tmp_path, [without_verdict(0.3, [cause.code])], [newest])
    with closing(Store(config.station.data_dir, create=True)) as store:
        store.add_events([Event(utc_text(at(17.5)), "drawn", "canopy")] * is_redrawn)
    (row,) = row_words(page_at(config, at(18)))
    assert (cause.words in row, "No midday has been measured yet" in row) == (is_told, not is_told)
