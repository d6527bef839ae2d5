import json

import cv2
import numpy as np
import pytest
from repeating_scenes import PATTERNS, THERMAL_SIZE, repeating_pair, rig

from helpers.files import centikelvin
from leafstation.support.geometry import centred_similarity, corner_gap_px
from leafstation.vision.align.aligner import align
from leafstation.vision.align.edges import Scene


def scene_of(frames):
    """Green stands in for the leaf model, so that these tests are of the alignment alone."""
    _, green, red = cv2.split(frames.photo.pixels.astype(np.float32))
    return Scene(frames.photo, (green > red + 30).astype(np.float32), frames.thermal)


@pytest.mark.parametrize("period_px", [21, 50, 110])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_alone_gives_no_mapping(pattern, period_px):
    rng = np.random.default_rng(period_px)
    truth = rig(rng)
    scene = scene_of(repeating_pair(pattern, period_px, truth, rng))
    assert align([scene]) is None
    assert align([scene], nominal=centred_similarity(THERMAL_SIZE, THERMAL_SIZE, 1, (9, 4)) @ truth) is None


@pytest.mark.parametrize("upside_down", [False, True])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_leaves_behind_a_pattern_single_out_the_true_repeat(pattern, upside_down):
    rng = np.random.default_rng(7)
    truth = rig(rng, upside_down)
    fit = align([scene_of(repeating_pair(pattern, 60, truth, rng, leaf_count=100))])
    assert corner_gap_px(fit.homography, truth, THERMAL_SIZE) < 1.5


@pytest.mark.parametrize("seed", range(10))
def test_a_few_leaves_give_the_true_mapping_or_none(seed):
    rng = np.random.default_rng(seed)
    truth = rig(rng, upside_down=seed % 3 == 0)
    frames = repeating_pair(PATTERNS[seed % len(PATTERNS)], int(rng.uniform(18, 120)), truth, rng, leaf_count=6)
    fit = align([scene_of(frames)])
    assert fit is None or corner_gap_px(fit.homography, truth, THERMAL_SIZE) < 2.5


def save(folder, pairs):
    folder.mkdir()
    for number, (photo, celsius) in enumerate(pairs):
        cv2.imwrite(str(folder / f"{number}.jpg"), photo)
        cv2.imwrite(str(folder / f"{number}.tiff"), centikelvin(celsius))
    return folder


def leafy_pair(homography, seed):
    frames = repeating_pair("posts", 300, homography, np.random.default_rng(seed), leaf_count=150)
    return frames.photo.pixels, frames.thermal.celsius


TRUTH = rig(np.random.default_rng(0))


def test_the_installer_is_told_that_the_scene_repeats(calibrate, tmp_path):
    frames = repeating_pair("trellis", 50, TRUTH, np.random.default_rng(0))
    folder = save(tmp_path / "pairs", [(frames.photo.pixels, frames.thermal.celsius)] * 3)
    assert "repeating patterns" in calibrate.error("align", folder, "--out", tmp_path / "c.json")
    assert not (tmp_path / "c.json").exists()


def test_pairs_from_before_and_after_a_knock_are_refused(calibrate, tmp_path):
    knocked = centred_similarity(THERMAL_SIZE, THERMAL_SIZE, 1, (25, 0)) @ TRUTH
    pairs = [leafy_pair(TRUTH if seed < 3 else knocked, seed) for seed in range(5)]
    line = calibrate.error("align", save(tmp_path / "pairs", pairs), "--out", tmp_path / "c.json")
    assert "do not agree" in line
    assert "3.jpg shows another" in line


def test_one_pair_in_four_is_not_agreement(calibrate, tmp_path):
    pairs = [leafy_pair(TRUTH, 0)]
    pairs += [(leafy_pair(TRUTH, seed)[0], leafy_pair(TRUTH, seed + 10)[1]) for seed in (1, 2, 3)]
    assert "1 of 4 pairs" in calibrate.error("align", save(tmp_path / "pairs", pairs), "--out", tmp_path / "c.json")


def test_pairs_taken_at_night_have_no_vote(calibrate, tmp_path):
    photo, celsius = leafy_pair(TRUTH, 0)
    pairs = [(photo // 60, celsius)] * 3 + [leafy_pair(TRUTH, 1), leafy_pair(TRUTH, 2)]
    assert "2 of 2 pairs" in calibrate.ok("align", save(tmp_path / "pairs", pairs), "--out", tmp_path / "c.json")
    saved = np.array(json.loads((tmp_path / "c.json").read_text())["homography"])
    assert corner_gap_px(saved, TRUTH, THERMAL_SIZE) < 1


def test_the_board_of_bulbs_is_refused(data, calibrate, tmp_path):
    assert "--board" in calibrate.error("align", data / "reported/bulb-board", "--out", tmp_path / "c.json")
