"""Models that users made with release 0.1.0."""

from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from helpers.drawn_trees import write_drawn_trees
from leafstation.vision.segmenter import OnnxSegmenter
from leafstation_models.data.datasets import labelled_photos
from leafstation_models.scoring.evaluation import score_masks

OLD_ONNX = Path(__file__).parents[1] / "release/v0_1_0/leaf_segnet.onnx"
OLD_WEIGHTS = OLD_ONNX.with_suffix(".safetensors")
F1_IN_THAT_RELEASE = 94.55


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_drawn_trees(tmp_path_factory.mktemp("trees"))


def f1_of(segmenter, folder):
    return score_masks(segmenter, (item.load() for item in labelled_photos(folder))).f1


def test_an_onnx_file_gives_the_masks_it_gave(folder):
    segmenter = OnnxSegmenter(OLD_ONNX)
    assert (segmenter.input.side_px, segmenter.input.lift_shadows) == (480, False)
    assert f1_of(segmenter, folder) == approx(F1_IN_THAT_RELEASE, abs=0.1)


def test_weights_can_still_be_exported(toolkit, folder, tmp_path):
    toolkit.ok("export", OLD_WEIGHTS, "--photos", folder, "--out", tmp_path / "m.onnx")
    assert f1_of(OnnxSegmenter(tmp_path / "m.onnx"), folder) == approx(F1_IN_THAT_RELEASE, abs=0.5)


def test_weights_serve_as_a_start_and_keep_their_trunk(toolkit, folder, tmp_path, monkeypatch):
    import torch

    from leafstation_models.networks.trained import LEAF_SEGNET, Trained
    from leafstation_models.training import transplant

    monkeypatch.setattr(transplant, "MIGRATION", replace(transplant.MIGRATION, steps=30, batch_size=2))
    options = ["--steps", "1", "--batch-size", "2", "--learning-rate", "1e-9"]
    report = toolkit.ok("train", folder, "--start", OLD_WEIGHTS, *options, "--out", tmp_path / "m.onnx")
    assert "Its trunk is kept" in report

    old = Trained.load(OLD_WEIGHTS).network
    new = Trained.load(tmp_path / "m.safetensors")
    assert new.name == LEAF_SEGNET
    torch.testing.assert_close(new.network.trunk.state_dict(), old.encoder.blocks[1:].state_dict())
    torch.testing.assert_close(new.network.scene_context.state_dict(), old.scene_context.state_dict())
    assert f1_of(OnnxSegmenter(tmp_path / "m.onnx"), folder) > F1_IN_THAT_RELEASE - 5
