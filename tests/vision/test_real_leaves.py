import csv

import cv2
import numpy as np
import pytest
from PIL import Image
from pytest import approx

from helpers.stations import MASK_SETS
from leafstation.files.captures import read_capture, read_visible
from leafstation.files.pairs import Pair
from leafstation.measuring.measure import measure
from leafstation.records.frames import Photo
from leafstation.settings.site import Site
from leafstation.vision.segmenter import find_leaves
from leafstation_models.data.datasets import labelled_photos
from leafstation_models.scoring.evaluation import score_boxes, score_masks, score_points


def test_seedlings_match_the_author_s_masks(data, pairs):
    readings, out = pairs
    errors_k = []
    for path in (data / "pairs/e5-seedlings/masks").iterdir():
        mask = cv2.erode(cv2.imread(str(path), 0), np.ones((3, 3), np.uint8)) > 0
        errors_k.append(
            readings[path.stem]["canopy_temp_c"] - np.array(Image.open(out / f"{path.stem}.celsius.tiff"))[mask].mean()
        )
    assert len(errors_k) == 36
    assert np.abs(errors_k).mean() < 0.2


def test_the_grey_shrub_is_found_whole(data, segmenter):
    """Its author's 30.68 °C is a plain mean, with the hot soil between the shoots, which a reading leaves out."""
    capture = read_capture(Pair(data / "pairs/shrub/FLIR0530_T_SH_3_2.jpg"))
    measurement = measure(capture, None, Site(alignment="by-scene"), segmenter)
    under_mask = measurement.findings.view.leaf_share > 0.5
    assert capture.thermal.celsius[under_mask].mean() == approx(30.68, abs=0.4)
    (reading,) = measurement.readings
    assert reading.leaf_pixels > under_mask.sum() / 3
    assert reading.canopy_temp_c == approx(np.median(capture.thermal.celsius[under_mask]), abs=0.6)


@pytest.mark.parametrize("name", ["BEECH1_EOUTTREERGB_ILAC9031", "MAPLE1_EINBRGB_MKLS2031"])
def test_bare_trees_and_trunks_have_no_leaves(data, pairs, segmenter, name):
    assert (pairs[0][name]["canopy_temp_c"], pairs[0][name]["reasons"][0]) == (None, "too_few_leaves")
    assert np.mean(find_leaves(segmenter, read_visible(data / f"pairs/trees/{name}.JPG")) > 0.5) < 0.02


def test_the_leaf_model_on_orchards_it_never_saw(data, segmenter):
    scores = [
        score_masks(segmenter, (item.load() for item in labelled_photos(data / "eval" / name))).f1 for name in MASK_SETS
    ]
    assert np.mean(scores) >= 90
    assert min(scores) >= 87
    assert score_points(segmenter, data / "eval/tree-points").accuracy >= 93


def test_boxes_on_whole_trees(data, segmenter):
    called_leaf = score_boxes(segmenter, data / "eval/tree-boxes")
    assert called_leaf.pop("leaf") >= 92
    limits = {"alley": 20, "flower": 20, "fruit": 22, "far": 12, "wood": 10, "grass": 4, "soil": 2, "sky": 1}
    assert {label: share for label, share in called_leaf.items() if share > limits[label]} == {}


def test_a_crown_in_glare_is_read_but_said_to_be_doubtful(pairs):
    reading = pairs[0]["Radiation_3_img_20200814_140618_019"]
    assert "doubtful_mask" in reading["reasons"]
    assert reading["canopy_temp_c"] is not None


@pytest.mark.parametrize(
    "gains", [(0.5,) * 3, (1.4,) * 3, (1.2, 1, 0.8), (0.8, 1, 1.2)], ids=["dark", "bright", "cool", "warm"]
)
def test_the_leaf_model_across_exposure_and_white_balance(data, segmenter, gains):
    labelled = [item.load() for name in MASK_SETS for item in labelled_photos(data / "eval" / name)[::5]]
    changed = [(Photo(cv2.transform(photo.pixels, np.diag(gains)), photo.size), leaf) for photo, leaf in labelled]
    assert score_masks(segmenter, changed).f1 > score_masks(segmenter, labelled).f1 - 2


def test_canopy_temperature_on_scenes_of_known_truth(scenes, leafstation):
    with open(scenes / "truth.csv") as file:
        truth = {str(scenes / f"{row['name']}.jpg"): float(row["canopy_temp_c"]) for row in csv.DictReader(file)}
    readings = leafstation.json("analyze", scenes, "--aligned", "--emissivity", 1)
    errors_k = [
        abs(reading["canopy_temp_c"] - truth[reading["source"]]) for reading in readings if reading["canopy_temp_c"]
    ]
    assert len(errors_k) >= 0.95 * len(truth)
    assert np.mean(errors_k) <= 0.15
    assert max(errors_k) <= 0.6
