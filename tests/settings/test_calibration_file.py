import json

import pytest

from leafstation.settings.calibration import Calibration
from leafstation.support.documents import load_json
from leafstation.support.errors import InputError

SOUND = {
    "format": 1,
    "homography": [[0.3, 0, -16], [0, 0.3, -12], [0, 0, 1]],
    "visible_size": [640, 480],
    "thermal_size": [160, 120],
    "error_px": 0.5,
}


def loaded(folder, **changes):
    (folder / "calibration.json").write_text(json.dumps(SOUND | changes))
    return load_json(Calibration, folder / "calibration.json")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("error_px", 1e5),
        ("error_px", 1e308),
        ("error_px", 100),
        ("error_px", float("nan")),
        ("error_px", -1),
        ("thermal_size", [10**400, 120]),
        ("visible_size", [1, 1]),
        ("homography", [[1e308, 0, 1e308], [0, 1e308, 0], [1e308, 0, 1e308]]),
        ("homography", [[1e-320, 0, 0], [0, 1e-320, 0], [0, 0, 1e-320]]),
        ("homography", [[0, 0, 0]] * 3),
        ("homography", [[1e-5, 0, 0], [0, 1e-5, 0], [0, 0, 1]]),
        ("homography", [[30, 0, 0], [0, 30, 0], [0, 0, 1]]),
        ("homography", [[0.3, 0, 0], [0, 0.3, 0], [-0.002, 0, 1]]),
        ("homography", [[0.3, 0, 5000], [0, 0.3, 0], [0, 0, 1]]),
    ],
)
def test_a_value_that_no_cameras_could_have_is_refused_by_name(tmp_path, key, value):
    with pytest.raises(InputError, match=f"calibration.json: {key}"):
        loaded(tmp_path, **{key: value})


@pytest.mark.parametrize(
    "changes",
    [
        {"error_px": 0},
        {"error_px": 10},
        {"homography": [[-0.3, 0, 175], [0, -0.3, 131], [0, 0, 1]]},
        {"homography": [[-0.3, 0, 175], [0, 0.3, -12], [0, 0, 1]]},
        {"homography": [[-3, 0, 160], [0, -3, 120], [0, 0, -10]]},
        {"homography": [[2, 0, -560], [0, 2, -420], [2e-4, 0, 1]]},
        {"visible_size": [9248, 6944], "homography": [[0.02, 0, -10], [0, 0.02, -10], [0, 0, 1]]},
    ],
)
def test_unusual_but_sound_files_open(tmp_path, changes):
    assert loaded(tmp_path, **changes).matrix.tolist() == (SOUND | changes)["homography"]
