import subprocess
import sys
from datetime import date

import pytest

from helpers.stations import station_config, write_config
from leafstation.settings.config_file import load_config

JULY = {"from": "07-01", "to": "07-31", "on_above": 0.8, "off_below": 0.6}


def test_paths_are_relative_to_the_file_and_case_does_not_matter(tmp_path):
    path = write_config(tmp_path, crop={"name": "Pinot Noir"}, weather={"source": "File", "path": "log.csv"})
    path.write_text(path.read_text().replace("\n", "\r\n"), "utf-8-sig")
    config = load_config(path)
    assert (config.station.data_dir, config.weather.path) == (tmp_path / "data", tmp_path / "log.csv")
    assert config.crop.name == "pinot-noir"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"station": {"intervall_s": 5}}, "station.intervall_s: unknown key; did you mean 'interval_s'?"),
        ({"mqt": {"url": "mqtt://127.0.0.1"}}, "mqt: unknown key; did you mean 'mqtt'?"),
        ({"mqtt": {"ulr": "mqtt://127.0.0.1"}}, "mqtt.ulr: unknown key; did you mean 'url'?"),
        ({"crop": {"latitude": 3}}, "it belongs under [station]"),
        ({"regions": [{"name": "a", "poligon": []}]}, "regions.1.poligon: unknown key; did you mean 'polygon'?"),
        ({"regions": [{"name": "a", "polygon": [[0, 0], [1, 0], [1, 1]]}]}, "encloses nothing"),
        ({"plate": {"polygon": [[0, 0], [9, 0], [9, 9]] * 667}}, "plate.polygon: has over 2000 corners"),
        ({"regions": [{"name": "a/#", "polygon": [[0, 0], [9, 0], [9, 9]]}]}, "goes into MQTT topics"),
        ({"regions": [{"name": "a", "polygon": [[0, 0], [9, 0], [9, 9]]}] * 2}, "same name"),
        ({"station": {"id": "north/+"}}, "station.id"),
        ({"station": {"latitude": 137}}, "station.latitude: should be less than or equal to 90"),
        ({"station": {"interval_s": 0}}, "station.interval_s"),
        ({"crop": {"name": "banana"}}, "crop.name: unknown crop 'banana'"),
        ({"crop": {"name": "fig", "method": "idso"}}, "none is published for fig"),
        ({"camera": {"thermal": "replay"}}, "camera"),
        ({"camera": {"visible": "replay", "thermal": "replay", "replay_dir": "gone"}}, "camera.replay_dir"),
        ({"weather": {"source": "file"}}, 'add path = "..."'),
        ({"weather": {"source": "mqtt", "topics": {"air_temp": {"topc": "t"}}}}, "did you mean 'topic'?"),
        ({"mqtt": {"url": "127.0.0.1:1883"}}, "mqtt.url: write it as mqtt://"),
        ({"alerts": {"on_above": 60, "off_below": 40}}, "alerts.on_above"),
        ({"alerts": {"on_above": 0.3}}, "off_below must be less"),
        ({"alerts": {"periods": [JULY, JULY]}}, "overlap"),
        ({"alerts": {"periods": [{**JULY, "to": "31-07"}]}}, "write the month and then the day"),
        ({"alerts": {"periods": [{**JULY, "regoin": "a"}]}}, "did you mean 'region'?"),
        ({"crop": {"well_watered": ["2026-06-01", "2026-06-14"]}}, "write it like [[2026-06-01, 2026-06-14]]"),
        ({"crop": {"well_watered": [["01/06/2026", "14/06/2026"]]}}, "is no date in year-month-day order"),
        ({"crop": {"well_watered": [["2026-06-14", "2026-06-01"]]}}, "swap them"),
        ({"crop": {"method": "reference-tree"}}, "well_watered = true"),
        ({"camera": {"visible": "v4l2", "thermal": "leptin"}}, "did you mean 'lepton'?"),
    ],
)
def test_a_mistake_is_named_with_its_cure(leafstation, tmp_path, changes, message):
    assert message in leafstation.error("run", "--once", "--config", write_config(tmp_path, **changes))


def test_a_password_in_the_url_is_refused_without_repeating_it(leafstation, tmp_path):
    line = leafstation.error("run", "--config", write_config(tmp_path, mqtt={"url": "mqtt://me:hunter2@127.0.0.1"}))
    assert "password file" in line
    assert "hunter2" not in line


def test_the_station_imports_neither_torch_nor_the_other_packages():
    check = (
        "import pkgutil, importlib, sys, leafstation\n"
        "for module in pkgutil.walk_packages(leafstation.__path__, "
        "'leafstation.'): importlib.import_module(module.name)\n"
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", check], text=True).split())
    assert "cv2" in loaded
    assert not loaded & {"torch", "leafstation_calibration", "leafstation_models"}


@pytest.mark.parametrize("days", ["[[2026-06-01, 2026-06-14]]", '[["2026-06-01", "2026-06-14"]]'])
def test_well_watered_days_as_dates_or_as_text(tmp_path, days):
    path = write_config(tmp_path)
    path.write_text(path.read_text().replace("[crop]", f"[crop]\nwell_watered = {days}"))
    assert load_config(path).crop.well_watered == [(date(2026, 6, 1), date(2026, 6, 14))]


def test_a_period_may_run_over_the_new_year_and_a_tree_s_own_wins():
    summer = {"from": "12-1", "to": "02-29", "on_above": 0.8, "off_below": 0.6}
    alerts = station_config(alerts={"periods": [summer, {**summer, "on_above": 0.9, "region": "north"}]}).alerts
    asked = [("south", date(2027, 1, 5)), ("north", date(2027, 1, 5)), ("north", date(2027, 3, 1))]
    assert [alerts.levels_for(*question).on_above for question in asked] == [0.8, 0.9, 0.6]
