import cv2
import numpy as np
import pytest

from helpers.files import write_flir
from helpers.processes import running
from leafstation.records.frames import Photo
from leafstation.simulation.backdrop import paint_grass, paint_sky, paint_soil
from leafstation.simulation.canvas import Canvas, Surface
from leafstation.vision.segmenter import find_leaves, is_dark, shipped_model_path
from leafstation.vision.shadows import with_lifted_shadows
from leafstation.vision.white_balance import without_warm_cast
from leafstation_models.scoring.evaluation import Scores


@pytest.mark.parametrize("size", [(640, 480), (4000, 3000), (333, 251)])
def test_the_mask_has_the_size_of_the_photo(leafstation, noon, tmp_path, size):
    cv2.imwrite(str(tmp_path / "tree.JPG"), cv2.resize(noon.capture.photo.pixels, size))
    leafstation.ok("segment", tmp_path, "--out", tmp_path / "masks")
    mask = cv2.imread(str(tmp_path / "masks/tree.png"), cv2.IMREAD_UNCHANGED)
    truth = cv2.resize((noon.cameras.orchard.canvas.surface == Surface.LEAF).astype(np.uint8), size) > 0
    assert set(np.unique(mask)) == {0, 255}
    assert Scores.of(mask > 0, truth).f1 > 93


def test_a_flir_file_is_segmented_by_its_photo(leafstation, noon, tmp_path):
    write_flir(tmp_path / "ir.jpg", noon.capture.thermal.celsius, noon.capture.photo.pixels)
    leafstation.ok("segment", tmp_path / "ir.jpg", "--out", tmp_path / "masks")
    assert cv2.imread(str(tmp_path / "masks/ir.png")).shape[:2] == (480, 640)


def test_a_mask_never_replaces_its_photo(leafstation, noon, tmp_path):
    cv2.imwrite(str(tmp_path / "tree.png"), noon.capture.photo.pixels)
    assert "would replace this file" in leafstation.error("segment", tmp_path, "--out", tmp_path)
    np.testing.assert_array_equal(cv2.imread(str(tmp_path / "tree.png")), noon.capture.photo.pixels)


def leaf_share(segmenter, pixels):
    assert not is_dark(pixels), "the model would not be asked"
    return np.mean(find_leaves(segmenter, Photo.of(pixels)) > 0.5)


@pytest.mark.parametrize("scene", ["clouds", "blown-out sky", "soil", "dark soil", "lawn"])
def test_scenes_without_a_tree_have_no_leaves(segmenter, scene):
    rng = np.random.default_rng(1)
    canvas = Canvas(640, 480)
    paint_sky(canvas, rng, (400, 330, 290) if scene == "blown-out sky" else (235, 160, 85), 0.4)
    if scene not in ("clouds", "blown-out sky"):
        paint_soil(canvas, rng, 0, (28, 36, 44) if scene == "dark soil" else (110, 150, 180))
    if scene == "lawn":
        paint_grass(canvas, rng, 0, (60, 150, 90), 1.5)
    assert leaf_share(segmenter, canvas.photo()) < 0.01


def test_the_model_finds_no_leaves_in_fog_or_in_the_noise_of_a_night(segmenter, noon):
    tree = noon.capture.photo.pixels
    noise = np.random.default_rng(0).normal(12, 8, tree.shape)
    assert leaf_share(segmenter, np.clip(tree / 100 + noise, 0, 255).astype(np.uint8)) < 0.01
    assert leaf_share(segmenter, cv2.GaussianBlur(tree, (0, 0), 12) // 3 + 140) < 0.01


def test_a_nearly_black_photo_has_no_leaves_whatever_the_model_says(segmenter, noon):
    night = noon.capture.photo.pixels // 12
    assert (segmenter.leaf_probability(night) > 0.5).any()
    assert not find_leaves(segmenter, Photo.of(night)).any()


def test_a_crown_exposed_for_the_sky_is_brightened_and_a_bright_one_is_left():
    photo = np.full((60, 60, 3), 255, np.uint8)
    photo[40:] = (20, 35, 25)
    lifted = with_lifted_shadows(photo)
    assert (lifted[0, 0, 1], lifted[-1, 0, 1]) == (255, 90)
    for plain in (lifted, photo[:30], 0 * photo):
        np.testing.assert_array_equal(with_lifted_shadows(plain), plain)


def test_a_warm_cast_is_taken_out_but_brown_or_green_scenes_are_left():
    def scene(ground_bgr, highlight_bgr):
        return np.repeat(np.array([[highlight_bgr] + 9 * [ground_bgr]], np.uint8), 12, axis=1)

    orchard = scene((60, 110, 100), (200, 200, 200))
    warm = cv2.transform(orchard, np.diag([1 / 1.2, 1, 1.2]))
    np.testing.assert_allclose(without_warm_cast(warm), orchard, atol=2)
    for plain in (scene((70, 100, 140), (250, 250, 250)), scene((40, 120, 80), (120, 230, 190)), 0 * orchard):
        np.testing.assert_array_equal(without_warm_cast(plain), plain)


def test_the_shipped_model_is_small_and_int8():
    onnx = pytest.importorskip("onnx")
    graph = onnx.load(shipped_model_path()).graph
    kernels = [onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer if len(tensor.dims) == 4]
    assert shipped_model_path().stat().st_size < 3e6
    int8 = np.concatenate([kernel.ravel() for kernel in kernels if kernel.dtype == np.int8])
    assert int8.size > 0.95 * sum(kernel.size for kernel in kernels)
    assert np.abs(int8.astype(int)).max() <= 64, "AVX2 would overflow and differ from ARM"


def test_onnxruntime_keeps_no_telemetry(pair, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI"):
        monkeypatch.delenv(name, raising=False)
    with running("leafstation", "segment", pair, "--out", tmp_path / "masks", environment={"HOME": str(home)}) as run:
        assert run.wait() == 0
    assert list(home.rglob("*")) == []
