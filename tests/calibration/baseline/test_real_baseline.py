import re
import subprocess
import sys

import numpy as np


def test_a_fitted_baseline_ranks_three_irrigation_treatments(data, tmp_path):
    script = [sys.executable, "benchmarks/irrigation_trial.py", data / "cwsi/lirf-2019/data.xlsx", tmp_path]
    report = subprocess.run(script, check=True, capture_output=True, text=True).stdout
    water_mm, cwsi = np.array(re.findall(r"SWB_\d+: (\d+) mm, CWSI (-?[\d.]+)", report), float).T
    assert len(cwsi) == 3
    assert (np.diff(cwsi[np.argsort(water_mm)]) < 0).all()
