import json

import numpy as np
from pytest import approx

from helpers.stations import write_config


def test_the_offset_walk_through(calibrate, tmp_path):
    for number in range(2):
        np.save(tmp_path / f"bath-{number}.npy", np.random.default_rng(number).normal(31.6 + number, 0.05, (120, 160)))
    files = sorted(tmp_path.glob("*.npy"))
    calibrate.ok("temperature", *files, "--config", write_config(tmp_path), typed="30\n30,0\n31\n")
    saved = json.loads((tmp_path / "data/camera_offset.json").read_text())
    assert (saved["offset_k"], saved["uncertainty_k"]) == approx((1.6, 0.28), abs=0.03)
    assert len(saved["date"]) == 10


def test_an_offset_needs_an_even_surface(calibrate, tmp_path):
    np.save(tmp_path / "bath.npy", np.random.default_rng(0).normal(30, 3, (120, 160)))
    line = calibrate.error(
        "temperature", tmp_path / "bath.npy", "--thermometer", 30, "--air-temp", 25, "--out", tmp_path / "o.json"
    )
    assert "not one even temperature" in line
