import json
import signal

import cv2
import numpy as np
import pytest

from helpers.files import centikelvin
from helpers.processes import running, wait_for
from helpers.stations import stored, write_config
from leafstation.aligning.frames import Frames
from leafstation.aligning.from_points import fit_points
from leafstation.simulation.rig import HOMOGRAPHY
from leafstation.support.errors import InputError
from leafstation.support.geometry import centred_similarity, corner_gap_px, project

SIZE = (160, 120)


def gap_px(path, truth):
    saved = json.loads(path.read_text())
    return corner_gap_px(np.array(saved["homography"]), truth, saved["thermal_size"])


@pytest.mark.parametrize(
    ("zoom", "roll_deg", "leaves_hot"), [(1, 0, False), (2.1, -4, True), (1.4, 183, False), (1.5, 88, True)]
)
def test_the_scene_gives_the_mapping(calibrate, noon, pair, tmp_path, zoom, roll_deg, leaves_hot):
    size = SIZE[::-1] if 45 < roll_deg < 135 else SIZE
    change = centred_similarity(SIZE, size, zoom, (4, -3), roll_deg)
    celsius = cv2.warpPerspective(
        np.nan_to_num(noon.capture.thermal.celsius, nan=31), change, size, borderMode=cv2.BORDER_REPLICATE
    )
    cv2.imwrite(str(pair.with_suffix(".tiff")), centikelvin(60 - celsius if leaves_hot else celsius))
    calibrate.ok("align", pair, "--out", tmp_path / "c.json")
    assert gap_px(tmp_path / "c.json", change @ HOMOGRAPHY) < 2
    assert cv2.imread(str(tmp_path / "c.check.jpg")) is not None


@pytest.mark.parametrize("kind", ["featureless", "unrelated"])
def test_a_scene_that_proves_nothing_leaves_the_old_file(calibrate, pair, tmp_path, kind):
    noise = np.random.default_rng(0).normal(0, 1, (120, 160))
    celsius = 30 + (0.05 * noise if kind == "featureless" else 20 * cv2.GaussianBlur(noise, (0, 0), 3))
    cv2.imwrite(str(pair.with_suffix(".tiff")), centikelvin(celsius))
    (tmp_path / "c.json").write_text("old")
    assert "nothing in the photo clearly matches" in calibrate.error("align", pair, "--out", tmp_path / "c.json")
    assert (tmp_path / "c.json").read_text() == "old"


def test_calibrating_beside_the_running_station(calibrate, tmp_path):
    folder = tmp_path / ("deep" * 30)
    folder.mkdir()
    config = write_config(folder, station={"interval_s": 0.5})
    with running("leafstation", "run", "--config", config) as daemon:
        wait_for(lambda: stored(folder))
        # Were the tool to open cameras of its own, it would find none.
        other = folder / "other.toml"
        other.write_text(
            config.read_text()
            .replace('"simulated"', '"replay"', 2)
            .replace("[camera]", '[camera]\nreplay_dir = "none"')
        )
        calibrate.ok("align", "--config", other)
        error_px = json.loads((folder / "data/calibration.json").read_text())["error_px"]
        wait_for(lambda: stored(folder)[-1]["alignment_error_px"] == error_px)
        daemon.send_signal(signal.SIGINT)
        assert daemon.wait(60) == 0
    assert gap_px(folder / "data/calibration.json", HOMOGRAPHY) < 1
    assert {reading["quality"] for reading in stored(folder)} == {"good"}


def picked(noon, points, sd_px, truth=HOMOGRAPHY):
    visible = np.array(points, float)
    thermal = project(truth, visible) + np.random.default_rng(1).normal(0, sd_px, visible.shape)
    return fit_points(Frames("tree", noon.capture.photo, noon.capture.thermal), visible, thermal)


SPREAD = [(90, 60), (560, 50), (570, 400), (80, 410), (320, 230), (320, 50), (90, 240), (560, 240), (330, 410)]


def test_points_choose_the_simplest_transform_that_they_support(noon):
    tilted = np.array([[1, 0, 0], [0, 1, 0], [1.2e-3, 0, 1]]) @ HOMOGRAPHY
    plain, perspective = picked(noon, SPREAD, 0.5), picked(noon, SPREAD, 0.5, tilted)
    assert (plain.transform, perspective.transform) == ("similarity", "homography")
    assert corner_gap_px(perspective.homography, tilted, SIZE) < 2 * perspective.error_px < 4


@pytest.mark.parametrize(
    ("points", "sd_px", "message"),
    [
        ([(100 + 60 * n, 100 + 40 * n) for n in range(7)], 0.2, "in a line"),
        ([(x / 4 + 100, y / 4 + 80) for x, y in SPREAD[:7]], 1, "out at the corners"),
        (SPREAD, 15, "out at the corners"),
        (SPREAD[:3], 0, "pick 4"),
    ],
)
def test_points_that_do_not_hold_at_the_corners_are_refused(noon, points, sd_px, message):
    with pytest.raises(InputError, match=message):
        picked(noon, points, sd_px)


@pytest.mark.parametrize("circles", [False, True])
def test_the_printed_board_gives_the_mapping_at_the_canopy_s_distance(calibrate, tmp_path, circles):
    kind = ["--circles"] if circles else []
    square_mm = int(calibrate.ok("target", "--out", tmp_path / "board.png", *kind).split()[-1].rstrip("."))
    sheet = cv2.resize(cv2.imread(str(tmp_path / "board.png"), 0), (420, 594), interpolation=cv2.INTER_AREA)
    photo_camera = np.array([[900, 0, 479.5], [0, 900, 359.5], [0, 0, 1]])
    thermal_camera = np.array([[-720, 0, 319.5], [0, -720, 239.5], [0, 0, 1]])  # upside down, and four times too fine
    baseline_m, rng = np.array([0.06, 0.01, 0]), np.random.default_rng(2)
    for side in ("visible", "thermal"):
        (tmp_path / side).mkdir()
    for number, depth_m in enumerate(np.linspace(0.6, 1.1, 8)):
        turn = cv2.Rodrigues(rng.normal(0, 0.28, 3))[0]
        origin = np.array(
            [*(rng.uniform(-1, 1, 2) * (0.3 * depth_m - 0.13, 0.25 * depth_m - 0.14)), depth_m]
        ) - turn @ [0.105, 0.1485, 0]
        photo, thermal = (
            cv2.warpPerspective(
                sheet, camera @ np.column_stack([turn[:, :2] / 2000, origin - shift]), size, borderValue=150
            )
            for camera, shift, size in ((photo_camera, 0, (960, 720)), (thermal_camera, baseline_m, (640, 480)))
        )
        cv2.imwrite(str(tmp_path / f"visible/{number}.jpg"), photo)
        cv2.imwrite(
            str(tmp_path / f"thermal/{number}.png"), 255 - cv2.resize(thermal, SIZE, interpolation=cv2.INTER_AREA)
        )
    report = calibrate.ok(
        "align",
        tmp_path,
        "--board",
        "4x6",
        *kind,
        "--square-mm",
        square_mm,
        "--distance",
        3,
        "--out",
        tmp_path / "c.json",
    )
    coarser = np.array([[0.25, 0, -0.375], [0, 0.25, -0.375], [0, 0, 1]])
    truth = coarser @ thermal_camera @ (np.eye(3) - np.outer(baseline_m, [0, 0, 1 / 3])) @ np.linalg.inv(photo_camera)
    assert "8 of 8" in report
    assert gap_px(tmp_path / "c.json", truth) < 1


def test_a_scene_without_the_board_says_so(calibrate, pair, tmp_path):
    """Of circles, since the search for squares takes twenty times as long to find nothing."""
    assert "in 0 photos and 0 thermal frames" in calibrate.error(
        "align", pair, "--board", "4x6", "--circles", "--out", tmp_path / "c.json"
    )
