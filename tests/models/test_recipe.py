import shutil
from dataclasses import replace

import numpy as np
import pytest

from leafstation.simulation.canvas import Surface
from leafstation.simulation.tree import render_orchard

pytest.importorskip("torch")

LEAFLESS_SCENES = {"blossom", "tree_in_full_bloom", "empty_field", "shaded_ground", "draw"}


def test_every_kind_of_scene_is_drawn_with_its_mask():
    from leafstation_models.synthesis.scenes import Materials, Scenes
    from leafstation_models.teaching.curriculum import hard_shares, synthetic_shares, training_mix
    from leafstation_models.training.examples import Example

    canvas = render_orchard((320, 240), 0)
    trees = [Example(canvas.photo(), 255 * (canvas.surface == Surface.LEAF).astype(np.uint8))]
    textures = [canvas.photo()[180:]]
    scenes = Scenes(Materials(*[trees] * 6, ground=textures, bark=textures, fruit=textures))
    rng = np.random.default_rng(0)
    for _, source in synthetic_shares(scenes) + hard_shares(scenes):
        drawn = [source(rng) for _ in range(3)]
        assert {(scene.photo.shape, scene.leaf.shape) for scene in drawn} == {((352, 352, 3), (352, 352))}
        assert any(scene.leaf.any() for scene in drawn) == (source.__name__ not in LEAFLESS_SCENES)

    bearing = [scenes.with_fruit(rng, scenes.simulated_orchard(rng)) for _ in range(3)]
    assert any(scene.fruit.any() for scene in bearing)
    assert not any(((scene.fruit > 200) & (scene.leaf > 100)).any() for scene in bearing)
    mix = training_mix(scenes, synthetic_shares(scenes))
    assert all(mix(rng).photo.dtype == np.uint8 for _ in range(20))


def test_the_next_row_is_no_leaf_where_it_shows_through_the_first():
    from leafstation_models.synthesis.neighbours import with_next_row_in_gaps
    from leafstation_models.training.examples import Example

    photo = render_orchard((320, 240), 0).photo()
    scene = with_next_row_in_gaps(np.random.default_rng(0), Example(photo, np.full((240, 320), 255, np.uint8)))
    is_changed = np.abs(scene.photo.astype(int) - photo).max(axis=2) > 1
    assert 0.05 < np.mean(scene.leaf == 0) < 0.5
    assert is_changed[scene.leaf == 0].mean() > 0.9
    assert not is_changed[scene.leaf == 255].any()


def test_balancing_quietens_a_loud_channel_and_changes_no_mask():
    import torch

    from leafstation_models.networks.trained import Trained, shipped_weights_path
    from leafstation_models.training.balancing import balance_channels

    model = Trained.load(shipped_weights_path())
    photo = render_orchard((320, 240), 0).photo()
    stage = model.network.trunk[1]
    with torch.no_grad():
        stage[-1].pw_proj.bn.bias[0] += 500
    peaks = []
    stage.register_forward_hook(lambda _stage, _inputs, features: peaks.append(features.abs().max()))
    before = model.leaf_probability(photo)
    balance_channels(model.network, [model.input.tensor(photo)])
    np.testing.assert_allclose(model.leaf_probability(photo), before, atol=1e-3)
    assert peaks[-1] < peaks[0] / 4


def test_every_photo_in_the_list_of_views_exists(data):
    from leafstation_models.teaching.corpus import VIEWS_FILE

    names = [line.split(",")[0] for line in VIEWS_FILE.read_text().splitlines()[1:]]
    assert [name for name in names if not (data / "train" / name).exists()] == []


def test_retrain_runs_from_the_photos_to_a_model(toolkit, data, tmp_path, monkeypatch):
    """On a few photos of each folder, with a coarse teacher and a single step of each round."""
    from leafstation_models import recipe
    from leafstation_models.teaching import head, labels
    from leafstation_models.teaching.download import downloaded_backbone
    from leafstation_models.teaching.features import PatchFeatures

    if not downloaded_backbone():
        pytest.skip("the teacher has not been downloaded")
    for folder in (data / "train").iterdir():
        photos = sorted(folder.rglob("*.jpg"))
        for photo in photos[:: len(photos) // 8] if folder.name.startswith("lathort") else photos[:4]:
            for path in folder.rglob(f"{photo.stem}.*"):
                copy = tmp_path / "train" / path.relative_to(data / "train")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
    monkeypatch.setattr(labels, "PatchFeatures", lambda cache, _side=0: PatchFeatures(cache, 16))
    monkeypatch.setattr(labels, "SYNTHETIC_SCENES", 4)
    monkeypatch.setattr(head, "STEPS", 200)
    for name in ("IMITATION", "FIRST_ROUND", "SECOND_ROUND", "LAST_ROUND"):
        monkeypatch.setattr(recipe, name, replace(getattr(recipe, name), batch_size=2))
    monkeypatch.setattr(recipe, "CALIBRATION_PHOTOS", 2)
    report = toolkit.ok("retrain", tmp_path / "train", "--effort", 1e-6, "--out", tmp_path / "m.onnx")
    assert "Round 3 of 3" in report
    assert 1e6 < (tmp_path / "m.onnx").stat().st_size < 3e6
