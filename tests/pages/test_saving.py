"""What saving a drawing or an alignment says first, and the way back."""

import json
from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from helpers.editor_phone import box
from helpers.keeper import KEEPING, Keeper
from helpers.processes import wait_for
from helpers.stations import write_config
from helpers.stored_days import words
from leafstation.aligning import from_points
from leafstation.aligning.frames import Frames
from leafstation.aligning.from_points import fit_points
from leafstation.pages.editor.routes import segmenter_of
from leafstation.pages.station import Station
from leafstation.records.frames import Photo
from leafstation.simulation.rig import DRY_POLYGON, HOMOGRAPHY, PLATE_POLYGON
from leafstation.support.errors import InputError
from leafstation.support.geometry import corner_gap_px, project
from leafstation.vision.segmenter import OnnxSegmenter

OAK = {"kind": "tree", "name": "oak", "polygon": box(90, 50, 200, 250)}
ELM = {"kind": "tree", "name": "elm", "polygon": box(350, 50, 200, 250), "well_watered": True}
PLATE = {"kind": "plate", "name": "plate", "polygon": PLATE_POLYGON}
DRY = {"kind": "dry", "name": "dry", "polygon": DRY_POLYGON}
CHECK = f"/check?waiting=1&token={KEEPING}"
POINTS = np.array([(90, 60), (560, 50), (570, 400), (80, 410)], float)
NAMING_THE_OAK = {
    "alerts": {"periods": [{"from": "07-01", "to": "07-31", "on_above": 0.8, "off_below": 0.6, "region": "oak"}]},
    "mqtt": {"url": "mqtt://127.0.0.1:9", "valves": [{"topic": "valve", "region": "oak"}]},
}


class Editor(Keeper):
    def ask(self, method, path, body=None):
        query = {"token": KEEPING}
        query["picture"] = self.client.get("/editor/state", query_string=query).json["picture"]
        query["base"] = self.client.get(f"/editor/{path}", query_string=query).json["version"]
        return self.client.open(f"/editor/{path}", method=method, query_string=query, json=body)

    def consequences(self, *shapes):
        return self.ask("POST", "regions", {"shapes": shapes}).json["consequences"]

    def draw(self, *shapes):
        assert self.ask("PUT", "regions", {"shapes": shapes, "accepted": self.consequences(*shapes)}).status_code == 200

    def on_file(self, name):
        return json.loads((self.config_path.parent / "data" / name).read_text())


@pytest.fixture
def editor_of(tmp_path, noon, monkeypatch):
    def editor_of(capture=noon.capture, **tables):
        monkeypatch.setattr(Station, "capture", lambda _: capture)
        return Editor(write_config(tmp_path, simulator={"plate": False}, **tables))

    return editor_of


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ([OAK, ELM, PLATE, DRY], []),
        ([OAK, ELM | {"name": "ash"}, PLATE, DRY], []),
        ([OAK, ELM, DRY], ["The plate is no longer drawn"]),
        ([OAK, ELM, PLATE], ["The dry leaf is no longer drawn"]),
        (
            [OAK | {"name": "ash"}, ELM, PLATE, DRY],
            ["An alert period names oak", "A valve in the config file names oak"],
        ),
        ([OAK | {"well_watered": True}, ELM, PLATE, DRY], ["Every tree is now compared with oak, elm"]),
        ([OAK, PLATE, DRY], ["its verdicts may end", "no reference tree any more", "elm is no longer measured"]),
    ],
)
def test_a_drawing_is_saved_only_once_its_consequences_are_accepted(editor_of, shapes, expected):
    editor = editor_of(crop={"name": "lemon"}, **NAMING_THE_OAK)
    editor.draw(OAK, ELM, PLATE, DRY)
    before = editor.on_file("regions.json")
    said = editor.consequences(*shapes)
    assert all(words in sentence for words, sentence in zip(expected, said, strict=True))
    if expected:
        assert editor.ask("PUT", "regions", {"shapes": shapes, "accepted": said[1:]}).status_code == 400
        assert editor.on_file("regions.json") == before
    editor.draw(*shapes)


def test_a_drawing_without_leaves_and_a_plate_that_shifts_much_are_told(editor_of, noon):
    editor = editor_of(replace(noon.capture, plate_temp_c=noon.capture.plate_temp_c + 3))
    assert "No tree can be measured" in editor.consequences(OAK | {"polygon": box(150, 370, 120, 50)})[0]
    assert "shifts every temperature by +2." in editor.consequences(OAK, PLATE)[0]


def test_the_drawing_and_the_alignment_before_can_be_brought_back(editor_of):
    editor = editor_of()
    calibrations = []
    for shapes, shift_px in (([OAK], 0), ([OAK, PLATE], 1)):
        editor.draw(*shapes)
        pairs = np.hstack([POINTS, project(HOMOGRAPHY, POINTS) + shift_px]).tolist()
        for _ in range(2):  # The second is a repeat, as after a lost reply.
            assert editor.ask("PUT", "points", {"pairs": pairs}).status_code == 200
        calibrations.append(editor.on_file("calibration.json"))
    assert calibrations[1]["error_px"] >= 1.2
    for expected in calibrations:
        editor.saves("/align", {"back": "1"})
        assert editor.on_file("calibration.json") == expected
    assert "The plate is no longer drawn" in editor.reads("/draw")
    editor.saves("/draw", {"back": "1"})
    assert editor.on_file("regions.json")["plate"] is None


def test_points_that_no_scene_can_check_do_not_replace_the_alignment_unasked(editor_of, noon):
    editor = editor_of(replace(noon.capture, photo=Photo.of(np.zeros_like(noon.capture.photo.pixels))))
    body = {"pairs": np.hstack([POINTS, project(HOMOGRAPHY, POINTS) - 8]).tolist()}
    (said,) = editor.ask("POST", "points", body).json["consequences"]
    assert "11 px from the alignment in use" in said
    assert editor.ask("PUT", "points", body).status_code == 400
    assert editor.ask("PUT", "points", body | {"accepted": [said]}).status_code == 200


def test_the_whole_scene_is_searched_once_for_any_number_of_tries(editor_of):
    editor = editor_of()
    with patch.object(from_points, "align", wraps=from_points.align) as align:
        for shift_px in (0, 0.5, 1):
            pairs = np.hstack([POINTS, project(HOMOGRAPHY, POINTS) + shift_px]).tolist()
            assert editor.ask("POST", "points", {"pairs": pairs}).status_code == 200
    assert [len(call.args) for call in align.call_args_list].count(1) == 1


def test_the_check_shares_the_editor_s_model_and_names_a_damaged_one(editor_of, tmp_path):
    def findings(editor):
        return wait_for(lambda: 'class="list findings"' in (page := editor.client.get(CHECK).text) and words(page))

    segmenter_of.cache_clear()
    editor = editor_of()
    with patch.object(OnnxSegmenter, "__init__", autospec=True, side_effect=OnnxSegmenter.__init__) as opening:
        editor.draw(OAK)
        assert "✓ Finding leaves" in findings(editor)
    assert opening.call_count == 1
    (tmp_path / "damaged.onnx").write_text("x")
    assert "✗ Finding leaves" in findings(editor_of(model={"path": "damaged.onnx"}))


def test_four_points_state_an_error_that_holds(noon):
    frames = Frames.of(noon.capture, "noon")
    rng = np.random.default_rng(1)
    is_within = []
    for _ in range(60):
        with suppress(InputError):
            result = fit_points(frames, POINTS, project(HOMOGRAPHY, POINTS) + rng.normal(0, 0.8, (4, 2)))
            is_within.append(corner_gap_px(result.homography, HOMOGRAPHY, (160, 120)) <= result.error_px)
    assert len(is_within) > 45
    assert np.mean(is_within) > 0.7
