import json
import re

import cv2
import numpy as np

from leafstation.support.geometry import centred_similarity, corner_gap_px, rescaling


def test_alignment_on_scenes_of_known_transform(scenes, calibrate, tmp_path):
    rng, gaps_px = np.random.default_rng(0), []
    for photo in sorted(scenes.glob("*.jpg"))[::4]:
        frame = cv2.imread(str(photo.with_suffix(".tiff")), cv2.IMREAD_UNCHANGED)
        size, zoom = frame.shape[::-1], rng.uniform(1, 2)
        change = centred_similarity(
            size,
            size,
            zoom,
            tuple(rng.uniform(-0.3, 0.3, 2) * (1 - 1 / zoom) * size),
            rng.uniform(-4, 4) + rng.choice([0, 180]),
        )
        cv2.imwrite(str(tmp_path / "t.tiff"), cv2.warpPerspective(frame, change, size, borderMode=cv2.BORDER_REPLICATE))
        if calibrate("align", photo, "--thermal", tmp_path / "t.tiff", "--out", tmp_path / "c.json").exit_code:
            gaps_px.append(np.nan)
            continue
        saved = json.loads((tmp_path / "c.json").read_text())
        gaps_px.append(
            corner_gap_px(np.array(saved["homography"]), change @ rescaling(saved["visible_size"], size), size)
        )
    assert np.mean(np.array(gaps_px) <= 2.5) >= 0.8
    assert np.nanmax(gaps_px) <= 5


def test_the_heated_board(data, calibrate, tmp_path):
    report = calibrate.ok("align", data / "checkerboard", "--board", "4x6", "--out", tmp_path / "c.json")
    within_px, with_parallax_px, without_px = map(float, re.findall(r"(\d\.\d\d) px", report))
    assert "18 of 18" in report
    assert within_px <= 0.4
    assert with_parallax_px < without_px / 2
