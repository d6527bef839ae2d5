import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from pytest import approx

from helpers.drawn_trees import write_drawn_trees
from leafstation_models.data.datasets import labelled_photos
from leafstation_models.scoring.evaluation import Scores

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_drawn_trees(tmp_path_factory.mktemp("trees"))


def f1_of(toolkit, folder, model):
    return toolkit.json("evaluate", folder, "--model", model)[0]["f1"]


def test_scores():
    scores = Scores.of(np.array([1, 1, 1, 0, 0], bool), np.array([1, 1, 0, 1, 0], bool))
    assert scores[:5] == approx((60, 66.67, 66.67, 66.67, 50), abs=0.01)


def test_evaluate_compares_segmenters_and_draws_errors(toolkit, folder, tmp_path):
    shipped, green = toolkit.json(
        "evaluate", folder, "--model", "shipped", "--model", "excess-green", "--out", tmp_path
    )
    assert shipped["f1"] > 90
    assert green["f1"] != shipped["f1"]
    assert len(list(tmp_path.rglob("*.errors.jpg"))) == 10
    assert "Precision" in toolkit.ok("evaluate", folder)


def test_hybrid_channels_match_opencv(noon):
    from leafstation_models.paper.colour_clusters import UNIT_RGB, hybrid_channels

    pixels = noon.capture.photo.pixels
    _, a_star, b_star, hue = hybrid_channels(torch.from_numpy(UNIT_RGB.normalise(pixels))[None])[0].numpy()
    lab, hsv = (cv2.cvtColor(pixels.astype(np.float32) / 255, code) for code in (cv2.COLOR_BGR2Lab, cv2.COLOR_BGR2HSV))
    np.testing.assert_allclose(100 * np.dstack([a_star, b_star]), lab[..., 1:], atol=0.6)
    assert np.percentile(np.abs(360 * hue - hsv[..., 0]), 99) < 0.1


def test_the_svm_trains_and_runs_on_the_station(toolkit, leafstation, folder, tmp_path):
    toolkit.ok("train", folder, "--method", "svm", "--splits", 2, "--out", tmp_path / "svm.onnx")
    assert f1_of(toolkit, folder, tmp_path / "svm.onnx") > 85
    leafstation.ok("segment", folder / "0.jpg", "--model", tmp_path / "svm.onnx", "--out", tmp_path)
    assert Scores.of(cv2.imread(str(tmp_path / "0.png")) > 0, cv2.imread(str(folder / "masks/0.png")) > 0).f1 > 85


def test_the_paper_s_segnet_learns(toolkit, folder, tmp_path):
    options = "--depth 2 --optimizer rmsprop --learning-rate 0.002 --steps 40 --crop-px 64 --clahe --validate-every 40"
    report = toolkit.ok("train", folder, "--method", "paper-segnet", *options.split(), "--out", tmp_path / "p.onnx")
    assert float(report.split("int8  F1")[1].split()[0]) > 75


@pytest.mark.parametrize("depth", [2, 6])
def test_the_paper_s_segnet_keeps_the_size_at_any_depth(depth):
    from leafstation_models.paper.segnet import PaperSegNet

    assert PaperSegNet(depth)(torch.zeros(2, 3, 96, 96))[0].shape == (2, 1, 96, 96)


def test_the_eight_views_differ_and_have_no_blank_corners():
    from leafstation_models.paper.eightfold import view

    views = [view(np.random.default_rng(0).integers(1, 256, (300, 500), np.uint8), number) for number in range(8)]
    assert len({one.tobytes() for one in views}) == 8
    assert all(one.shape == (480, 480) and one.min() > 0 for one in views)


def test_fine_tuning_learns_the_user_s_own_meaning(toolkit, folder, tmp_path):
    (tmp_path / "masks").mkdir()
    for photo in folder.glob("*.jpg"):  # this user counts the soil as well
        mask = cv2.imread(str(folder / f"masks/{photo.stem}.png"), 0)
        mask[160:] = 255
        cv2.imwrite(str(tmp_path / f"masks/{photo.stem}.png"), mask)
        (tmp_path / photo.name).write_bytes(photo.read_bytes())
    toolkit.ok(
        "train", tmp_path, "--steps", 30, "--batch-size", 4, "--learning-rate", 0.002, "--out", tmp_path / "out/m.onnx"
    )
    assert f1_of(toolkit, tmp_path, tmp_path / "out/m.onnx") > f1_of(toolkit, tmp_path, "shipped") + 5
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"m.onnx", "m.safetensors"}


@pytest.mark.parametrize("averaged", [False, True])
def test_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch, averaged):
    from leafstation.vision.segmenter import ModelInput
    from leafstation_models.paper.svm import ColourSvm
    from leafstation_models.training import loop
    from leafstation_models.training.examples import Example

    def run(checkpoint, stop_at=None):
        def source(rng):
            photo = rng.integers(256, size=(8, 8, 3), dtype=np.uint8)
            return Example(photo, photo[..., 1])

        def report(progress):
            steps.append(progress.step)
            if progress.step == stop_at:
                raise KeyboardInterrupt

        torch.manual_seed(0)
        network, steps = ColourSvm(), []
        schedule = loop.Schedule(6, batch_size=2, averaged=averaged)
        loop.train(network, ModelInput(), source, schedule, tmp_path / checkpoint, report=report)
        return network.hyperplane.weight, steps

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        run("broken", stop_at=4)
    (resumed, steps), (whole, _) = run("broken"), run("whole")
    assert steps == [5, 6]
    assert torch.equal(resumed, whole)


def test_averaged_training_ends_with_the_mean_of_its_later_steps():
    from leafstation.vision.segmenter import ModelInput
    from leafstation_models.paper.svm import ColourSvm
    from leafstation_models.training import loop
    from leafstation_models.training.examples import Example

    def source(rng):
        photo = rng.integers(256, size=(8, 8, 3), dtype=np.uint8)
        return Example(photo, photo[..., 1])

    network = ColourSvm()
    weight = network.hyperplane.weight
    seen = []
    schedule = loop.Schedule(10, batch_size=2, learning_rate=0.1, averaged=True)
    loop.train(network, ModelInput(), source, schedule, report=lambda _: seen.append(weight.detach().cpu().clone()))
    assert torch.allclose(weight, torch.stack(seen[3:]).mean(dim=0), atol=1e-5)
    assert not torch.allclose(weight, seen[-1], atol=1e-3)


def test_adapting_needs_no_labels(toolkit, folder, tmp_path, monkeypatch):
    from huggingface_hub import snapshot_download

    from leafstation_models.teaching.download import BACKBONE

    try:
        snapshot_download(BACKBONE, allow_patterns=["*.json", "*.safetensors"])
    except OSError:
        pytest.skip("the teacher cannot be downloaded")
    (tmp_path / "0.jpg").write_bytes((folder / "0.jpg").read_bytes())
    assert "Labelling 1 photos" in toolkit.ok("adapt", tmp_path, "--steps", 3, "--out", tmp_path / "out/a.onnx")
    assert f1_of(toolkit, folder, tmp_path / "out/a.onnx") > 90


def test_export_reports_the_cost_of_int8(toolkit, folder, tmp_path):
    from leafstation_models.networks.trained import shipped_weights_path

    report = toolkit.ok("export", shipped_weights_path(), "--photos", folder, "--out", tmp_path / "m.onnx")
    exact, quantized = (float(line.split()[2]) for line in report.splitlines()[1:3])
    assert quantized == approx(exact, abs=0.5)
    assert exact == approx(f1_of(toolkit, folder, "shipped"), abs=0.5)


def test_a_scene_stays_on_one_side_of_every_split(folder, tmp_path):
    from leafstation_models.training.splits import load_examples, split_by_scene

    (tmp_path / "masks").mkdir()
    rng = np.random.default_rng(0)
    for scene in range(4):
        view = cv2.resize(rng.integers(200, size=(6, 8, 3), dtype=np.uint8), (160, 120))
        for shot in range(3):
            cv2.imwrite(str(tmp_path / f"{shot}{scene}.png"), view + 20 * shot)
            cv2.imwrite(str(tmp_path / f"masks/{shot}{scene}.png"), view[..., 0] // 100)
    examples = load_examples([tmp_path])
    assert [example.scene for example in examples] == ["0", "1", "2", "3"] * 3
    for seed in range(5):
        training, held_out = ({example.scene for example in part} for part in split_by_scene(examples, 0.2, seed))
        assert held_out
        assert not training & held_out
    (tmp_path / "manifest.csv").write_text(
        "File;Group\n" + "".join(f"{shot}{scene}.png;{shot}\n" for shot in range(3) for scene in range(4))
    )
    assert [example.scene for example in load_examples([tmp_path])] == ["0"] * 4 + ["4"] * 4 + ["8"] * 4


def test_labelme_files(toolkit, folder, tmp_path):
    (tmp_path / "0.jpg").write_bytes((folder / "0.jpg").read_bytes())
    shapes = [
        {"label": "Leaf_1", "shape_type": "polygon", "points": [[0, 0], [99, 0], [99, 99], [0, 99]]},
        {"label": "fruit", "shape_type": "rectangle", "points": [[0, 0], [9, 9]]},
    ]
    (tmp_path / "0.json").write_text(json.dumps({"shapes": shapes, "imageData": None}))
    assert labelled_photos(tmp_path)[0].load()[1].sum() == 100 * 100 - 10 * 10
    (tmp_path / "0.json").write_text(json.dumps({"shapes": shapes[1:]}))
    assert "no shape is labelled 'leaf' (found fruit)" in toolkit.error("evaluate", tmp_path)


def test_scratch_training_starts_from_imagenet(toolkit, folder, tmp_path, monkeypatch):
    from leafstation.support.errors import InputError
    from leafstation_models import workflows
    from leafstation_models.networks.mobilenet import imagenet_mobilenet
    from leafstation_models.networks.trained import Trained

    try:
        imagenet = imagenet_mobilenet()
    except InputError:
        pytest.skip("the ImageNet weights cannot be downloaded")
    monkeypatch.setattr(workflows, "SCRATCH_IMITATION", replace(workflows.SCRATCH_IMITATION, steps=2))
    toolkit.ok("train", folder, "--method", "scratch", "--steps", 1, "--batch-size", 2, "--out", tmp_path / "m.onnx")
    trunk = Trained.load(tmp_path / "m.safetensors").network.trunk
    assert torch.allclose(trunk[0][0].conv.weight, imagenet.blocks[1][0].conv.weight, atol=0.01)
