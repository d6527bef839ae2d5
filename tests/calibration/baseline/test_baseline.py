import json
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

from helpers.stations import JULY_NOON, write_config
from leafstation.physics.air import vpd_kpa
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.storage.store import Store
from leafstation.verdicts.chain import Outcome


def season(humidity_range=(15, 60), slope=-1.5):
    """Rows of time, air, humidity and canopy for a line of 2.5 + slope × VPD, with one in six spoilt by cloud."""
    rng = np.random.default_rng(0)
    for day in range(20):
        air_c, humidity = 32, rng.uniform(*humidity_range)
        for hour in np.arange(-1, 3, 0.25):
            above_k = 2.5 + slope * vpd_kpa(air_c, humidity) + rng.normal(0, 0.3) - 4 * (rng.random() < 1 / 6)
            yield JULY_NOON + timedelta(days=day, hours=hour), air_c, humidity, air_c + above_k


def write_table(folder, rows):
    lines = [
        f"{time:%d/%m/%Y %H:%M};{air};{humidity:.1f};{canopy:.2f}".replace(".", ",")
        for time, air, humidity, canopy in rows
    ]
    (folder / "season.csv").write_text("\n".join(["Time;Air temp;RH;Canopy temp", *lines]))
    return folder / "season.csv"


def lines_in(path):
    return json.loads(path.read_text())["baseline"]["lines"]


def test_a_line_from_a_csv_ignores_outliers_and_is_used(calibrate, leafstation, pair, tmp_path):
    calibrate.ok("baseline", write_table(tmp_path, season()), "--out", tmp_path / "b.json")
    (line,) = lines_in(tmp_path / "b.json")
    assert (line["intercept_k"], line["slope_k_kpa"]) == approx((2.5, -1.5), abs=0.15)
    assert "leaf - air = 2." in "".join(ElementTree.parse(tmp_path / "b.svg").getroot().itertext())
    (reading,) = leafstation.json(
        "analyze", pair, "--baseline", tmp_path / "b.json", "--air-temp", 30, "--humidity", 30
    )
    assert (reading["method"], reading["leaves"]) == ("idso-local", "all")
    assert reading["lower_limit_c"] == approx(30 + 2.5 - 1.5 * 2.97, abs=0.1)


@pytest.mark.parametrize("method", ["idso", "references", "reference-tree"])
def test_a_line_is_fitted_whatever_the_config_s_method_still_lacks(calibrate, tmp_path, method):
    config = write_config(tmp_path, crop={"name": "other", "method": method})
    calibrate.ok("baseline", write_table(tmp_path, season()), "--config", config, "--timezone", "UTC")
    assert lines_in(tmp_path / "data/baseline.json")


def test_a_fitted_file_gives_the_verdicts_that_the_same_days_would_have_taught(calibrate, leafstation, tmp_path):
    place = "--latitude", 38, "--longitude", -1.13, "--timezone", "UTC"
    watered = list(season())
    dry = [(time + timedelta(20), air_c, humidity, air_c + 3) for time, air_c, humidity, _ in watered[: 3 * 16]]
    calibrate.ok("baseline", write_table(tmp_path, watered), *place, "--out", tmp_path / "b.json")
    table = write_table(tmp_path, watered + dry)
    (tmp_path / "vouched.toml").write_text('[crop]\nname = "other"\nwell_watered = [[2026-07-15, 2026-08-03]]')
    by_file, by_days = (
        leafstation.json("index", table, "--daily", "--uncertainty", 0.3, *place, *source)[-3:]
        for source in (("--baseline", tmp_path / "b.json"), ("--config", tmp_path / "vouched.toml"))
    )
    assert [day["state"] for day in by_file] == ["stressed"] * 3
    assert [day["cwsi"] for day in by_file] == approx([day["cwsi"] for day in by_days], abs=0.1)


@pytest.mark.parametrize(
    ("rows", "message"), [({"humidity_range": (30, 40)}, "VPD spans only"), ({"slope": 0.5}, "do not cool")]
)
def test_data_that_cannot_give_a_line(calibrate, tmp_path, rows, message):
    assert message in calibrate.error("baseline", write_table(tmp_path, season(**rows)), "--out", tmp_path / "b.json")
    assert not (tmp_path / "b.json").exists()


@pytest.mark.parametrize(
    ("column", "value", "cause", "remedy"),
    [
        ("Solar radiation", 0.85, "with sunshine under", "--unit irradiance="),
        ("Wind speed (m/s)", 12, "with wind outside", "--unit wind="),
    ],
)
def test_a_wrong_unit_is_named_as_the_remedy(calibrate, tmp_path, column, value, cause, remedy):
    table = write_table(tmp_path, season())
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([f"{header};{column}", *(f"{row};{value}".replace(".", ",") for row in rows)]))
    unit = "irradiance=W/m2" if "Solar" in column else "wind=m/s"
    line = calibrate.error("baseline", table, "--unit", unit, "--out", tmp_path / "b.json")
    assert f"320 {cause}" in line
    assert remedy in line
    assert "add more days" not in line


def test_days_that_the_table_lacks_are_named_as_the_remedy(calibrate, tmp_path):
    table = write_table(tmp_path, season())
    line = calibrate.error(
        "baseline", table, "--from", "2025-07-01", "--to", "2025-07-09", "--out", tmp_path / "b.json"
    )
    assert "it has 2026-07-15 to 2026-08-03" in line


def readings(camera_error_k=0.0, **fields):
    """The season as a station stores it, by a camera that reads too high and is corrected as `fields` say."""
    left_k = camera_error_k + (fields.get("camera_correction_k") or 0)
    return [
        Reading(
            station="north-1",
            region="canopy",
            time=utc_text(time),
            solar_hour=12.5,
            air_temp_c=air_c,
            humidity_pct=humidity,
            vpd_kpa=vpd_kpa(air_c, humidity),
            sunlit_temp_c=canopy_c + left_k,
            quality="invalid",
            valid=0,
            checks_skipped=[],
            simulated=False,
            **{"reasons": ["no_crop"], **fields},
        )
        for time, air_c, humidity, canopy_c in season()
    ]


def station_with(folder, stored_readings):
    (folder / "data").mkdir()
    with closing(Store(folder / "data", create=True)) as store:
        store.add(Outcome(readings=stored_readings))
    return write_config(folder)


def fitted(path):
    baseline = json.loads(path.read_text())["baseline"]
    (line,) = baseline["lines"]
    return baseline["camera"], line["intercept_k"] + 3 * line["slope_k_kpa"]


TRUE_K = 2.5 - 1.5 * 3
BY_PLATE = {"camera_error_k": 2.5, "camera_correction_k": -2.5, "corrected_by": "plate"}
BY_OLD_OFFSET = {"camera_error_k": 2.5, "camera_correction_k": -1, "corrected_by": "offset"}
SEASON = "--from", "2026-07-15", "--to", "2026-08-03"
A_DAY = 16


def test_only_the_named_days_are_fitted(calibrate, tmp_path):
    thirsty = [replace(reading, sunlit_temp_c=reading.sunlit_temp_c + 5) for reading in readings(**BY_PLATE)]
    config = station_with(tmp_path, readings(**BY_PLATE)[: 10 * A_DAY] + thirsty[10 * A_DAY :])
    assert "say when the tree was well watered" in calibrate.error("baseline", "--config", config)
    assert "newest is of 2026-08-03" in calibrate.error("baseline", "--config", config, "--to", "2025-01-01")
    assert "160 observations" in calibrate.ok(
        "baseline", "--config", config, "--from", "2026-07-15", "--to", "2026-07-24"
    )
    assert fitted(tmp_path / "data/baseline.json") == ("corrected", approx(TRUE_K, abs=0.15))


@pytest.mark.parametrize("from_export", [False, True])
@pytest.mark.parametrize(
    ("early", "late", "late_days", "camera", "at_3_kpa"),
    [
        ({"camera_error_k": 2.5}, BY_PLATE, 8, "corrected", TRUE_K),
        ({"camera_error_k": 2.5}, BY_PLATE, 1, "bare", TRUE_K + 2.5),
        ({"camera_error_k": 2.5}, BY_OLD_OFFSET, 12, "bare", TRUE_K + 2.5),
        ({"camera_error_k": 2.5}, {**BY_PLATE, "corrected_by": None}, 8, "corrected", TRUE_K),
    ],
)
def test_a_line_remembers_how_the_camera_was_corrected(
    calibrate, leafstation, tmp_path, early, late, late_days, camera, at_3_kpa, from_export
):
    change = -late_days * A_DAY
    config = station_with(tmp_path, readings(**early)[:change] + readings(**late)[change:])
    table = []
    if from_export:
        table = [tmp_path / "export.csv"]
        table[0].write_text(leafstation.ok("export", "--config", config))
    calibrate.ok("baseline", *table, "--config", config, *SEASON)
    assert fitted(tmp_path / "data/baseline.json") == (camera, approx(at_3_kpa, abs=0.2))


def test_an_old_reading_on_a_station_without_a_plate_was_corrected_by_its_offset(calibrate, tmp_path):
    config = station_with(tmp_path, readings(**{**BY_OLD_OFFSET, "corrected_by": None}))
    config.write_text(config.read_text().partition("[plate]")[0])
    offset = {"format": 1, "offset_k": 1, "uncertainty_k": 0.3, "date": "2026-05-01"}
    (tmp_path / "data/camera_offset.json").write_text(json.dumps(offset))
    calibrate.ok("baseline", "--config", config, *SEASON)
    assert fitted(tmp_path / "data/baseline.json") == ("bare", approx(TRUE_K + 2.5, abs=0.2))


def test_a_faulty_plate_is_named_as_the_remedy(calibrate, tmp_path):
    config = station_with(tmp_path, readings(reasons=["plate_fault", "high_uncertainty"]))
    line = calibrate.error("baseline", "--config", config, *SEASON)
    assert "left out 320 with plate_fault" in line
    assert Reason.PLATE_FAULT.advice[1:] in line
    assert "add more days" not in line


def test_what_was_left_out_is_counted_and_a_suspect_sensor_spoils_its_day(calibrate, tmp_path):
    stored = readings(**BY_PLATE)
    stored[:2] = readings(reasons=["air_frozen"])[:2]
    stored[-5:] = readings(reasons=["cloud"])[-5:]
    report = calibrate.ok("baseline", "--config", station_with(tmp_path, stored), *SEASON)
    assert "Left out 16 with air_frozen, 5 with cloud." in report
