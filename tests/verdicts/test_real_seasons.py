"""The verdict in real weather, and on a real irrigation trial. The benchmarks do the same at greater length."""

import csv
from collections import Counter

import pytest


@pytest.mark.parametrize(
    ("crop", "setup", "event", "least_right"),
    [
        ("almond", "learns", "thermometer-creeps", 0.9),
        ("lemon", "learns-dry-leaf", None, 0.85),
        ("almond", "neighbour", "reference-dries", 0.8),
    ],
)
def test_a_modelled_orchard(leafstation, data, monkeypatch, tmp_path, crop, setup, event, least_right):
    monkeypatch.syspath_prepend(data.parent / "tools")
    import orchards

    folder = tmp_path / "season"
    orchards.make(folder, crop, orchards.SETUPS[setup], data / "weather-years/madera.csv", event)
    tally = orchards.score(
        folder, leafstation.json("index", folder / "readings.csv", "--config", folder / "station.toml", "--daily")
    )
    clear_cut = sum(tally[outcome] for outcome in ("right", "near", "silent", "wrong"))
    assert tally["right"] >= least_right * clear_cut
    assert tally["wrong"] <= 0.03 * clear_cut
    assert tally["within"] >= 0.9 * tally["indexed"]


def test_a_real_trial_s_treatments_are_told_apart(leafstation, data, tmp_path):
    """From 26 July to 1 August, the driest treatment had had no water for a week or more."""
    with open(data / "cwsi/lirf-2019/hourly.csv") as file:
        hours = list(csv.DictReader(file))
    weather = ["time", "air_temp_c", "humidity_pct", "irradiance_w_m2"]
    rows = [[*map(hour.get, weather), name, hour[f"canopy_{name}_c"]] for hour in hours for name in ("40", "90")]
    with open(tmp_path / "trial.csv", "w", newline="") as file:
        csv.writer(file).writerows([[*weather, "plot", "canopy_temp_c"], *rows])
    (tmp_path / "trial.toml").write_text('[[regions]]\nname = "90"\nwell_watered = true')
    place = "--latitude", 40.45, "--longitude", -104.64, "--timezone", "-07:00"
    days = leafstation.json(
        "index", tmp_path / "trial.csv", "--config", tmp_path / "trial.toml", "--crop", "other", *place, "--daily"
    )
    states = {day["date"]: day["state"] for day in days if day["region"] == "40"}
    assert {state for day, state in states.items() if "2019-07-26" <= day <= "2019-08-01"} == {"stressed"}
    assert Counter(state for day, state in states.items() if "2019-08-04" <= day <= "2019-08-14")["stressed"] == 0
