import pytest

from helpers.stations import write_config
from leafstation.measuring.measure import measure
from leafstation.records.reasons import Reason
from leafstation.storage.store import open_store_to_write
from leafstation.verdicts.chain import Outcome


def test_doctor_passes_a_sound_station(leafstation, mosquitto, tmp_path):
    flags = (
        "--id=a",
        "--latitude=1",
        "--longitude=1",
        "--crop=almond",
        "--visible=simulated",
        "--broker",
        mosquitto.start().url,
    )
    leafstation.ok("init", "--config", tmp_path / "s.toml", *flags)
    assert {line.split()[0] for line in leafstation.ok("doctor", "--config", tmp_path / "s.toml").splitlines()} == {
        "ok"
    }


def test_doctor_says_how_to_mend_each_part(leafstation, mosquitto, tmp_path):
    config = write_config(
        tmp_path,
        camera={
            "visible": "v4l2",
            "thermal": "lepton",
            "visible_device": f"{tmp_path}/none",
            "thermal_device": f"{tmp_path}/none",
        },
        weather={"source": "sensor", "sensor": "."},
        model={"provider": "tensorrt"},
        mqtt={"url": mosquitto.url},
    )
    result = leafstation("doctor", "--config", config)
    failures = {line.split()[1]: line for line in result.stdout.splitlines() if line.startswith("FAIL")}
    cures = {
        "model": "choose cpu",
        "cameras": "check its cable",
        "weather": "switch the station off and on",
        "calibration": "calibrate align",
        "broker": "check the address",
    }
    assert result.exit_code == 1
    assert failures.keys() == cures.keys()
    assert all(cure in failures[part] for part, cure in cures.items())


def lines_of(leafstation, config):
    result = leafstation("doctor", "--config", config)
    return result.exit_code, result.stdout.splitlines()


def test_doctor_fails_a_plate_that_is_drawn_on_soil(leafstation, tmp_path):
    on_soil = [[200, 400], [240, 400], [240, 430], [200, 430]]
    status, lines = lines_of(leafstation, write_config(tmp_path, plate={"polygon": on_soil}))
    assert status == 1
    assert any(line.startswith("FAIL shapes") and "plate" in line for line in lines)
    assert "there will be none" in lines[-1]


def test_doctor_names_a_damaged_file(leafstation, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/regions.json").touch()
    status, lines = lines_of(leafstation, write_config(tmp_path))
    assert (status, "regions.json" in lines[0]) == (1, True)


def test_doctor_names_a_sensor_that_the_station_has_found_out(leafstation, noon, segmenter, tmp_path):
    (reading,) = measure(noon.capture, noon.truth.weather, noon.site, segmenter).readings
    with open_store_to_write(tmp_path / "data") as store:
        store.add(Outcome(readings=[reading.with_reason(Reason.AIR_HEATED)]))
    status, lines = lines_of(leafstation, write_config(tmp_path))
    (line,) = (line for line in lines if line.startswith("FAIL"))
    assert status == 1
    assert all(words in line for words in ("air sensor", "air_heated", "radiation shield"))


@pytest.mark.parametrize(
    ("crop", "ending"),
    [
        ({"name": "almond"}, "at the next sunny midday"),
        ({"name": "lemon"}, "well_watered"),
        ({"name": "lemon", "well_watered": [["2090-06-01", "2090-06-14"]]}, "about 2090-06-08"),
        ({"name": "lemon", "well_watered": [["2020-06-01", "2020-06-14"]]}, "are past"),
    ],
)
def test_doctor_ends_with_whether_and_when_there_will_be_a_verdict(leafstation, tmp_path, crop, ending):
    status, lines = lines_of(leafstation, write_config(tmp_path, crop=crop))
    assert (status, lines[-1].split()[1]) == (0, "verdict")
    assert ending in lines[-1]
