"""The shipped network is a SegNet in what it does, and not only in the operators that it holds."""

import functools

import numpy as np
import pytest

from leafstation.records.frames import Photo
from leafstation.simulation.canvas import Surface
from leafstation.simulation.tree import render_orchard
from leafstation.vision.segmenter import OnnxSegmenter, shipped_model_path
from leafstation_models.scoring.evaluation import score_masks

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")


@pytest.fixture(scope="module")
def trees():
    canvases = [render_orchard((480, 352), seed) for seed in range(2)]
    return [(Photo.of(canvas.photo()), canvas.surface == Surface.LEAF) for canvas in canvases]


def test_the_switches_are_those_of_max_unpooling():
    from leafstation_models.networks.pooling import max_pool_switches, max_unpool

    features = torch.randn(2, 3, 8, 8, generator=torch.Generator().manual_seed(0))
    pooled, indices = torch.nn.functional.max_pool2d(features, 2, return_indices=True)
    ours = max_unpool(pooled, max_pool_switches(features))
    assert torch.equal(ours, torch.nn.functional.max_unpool2d(pooled, indices, 2))


@pytest.mark.parametrize(
    ("stages", "spoiled", "least_growth"),
    [
        (["first_pool"], "scrambled", 1.04),
        (["second_pool"], "scrambled", 1.3),
        (["first_pool", "second_pool"], "constant", 1.2),
    ],
)
def test_spoiled_switches_make_the_error_grow(trees, stages, spoiled, least_growth):
    from leafstation_models.networks.pooling import max_pool_switches
    from leafstation_models.networks.trained import Trained, shipped_weights_path

    def spoil(_stage, _inputs, outputs):
        pooled, switches = outputs
        noise = torch.rand(switches.shape, generator=torch.Generator().manual_seed(0))
        return pooled, max_pool_switches(noise) if spoiled == "scrambled" else torch.full_like(noise, 0.25)

    model = Trained.load(shipped_weights_path())
    error = 100 - score_masks(model, trees).f1
    for stage in stages:
        model.network.get_submodule(stage).register_forward_hook(spoil)
    assert 100 - score_masks(model, trees).f1 > least_growth * error


@pytest.mark.parametrize("stage", ["corners", "second_pool"])
def test_no_path_leads_around_the_unpooling(trees, tmp_path, stage):
    """With one stage's switches all off, the int8 model can no longer tell leaves from the rest."""
    model = onnx.load(shipped_model_path())
    for node in model.graph.node:
        if node.op_type == "Equal" and stage in node.output[0]:
            node.op_type = "Greater"  # no feature is greater than its maximum
    onnx.save(model, tmp_path / "blocked.onnx")
    photo, leaf = trees[0]
    probability = OnnxSegmenter(tmp_path / "blocked.onnx").leaf_probability(photo.pixels)
    assert abs(probability[leaf].mean() - probability[~leaf].mean()) < 0.1
    whole = OnnxSegmenter().leaf_probability(photo.pixels)
    assert whole[leaf].mean() - whole[~leaf].mean() > 0.7


def test_rounded_weights_are_those_that_int8_keeps():
    from leafstation_models.networks.leaf_segnet import LeafSegNet
    from leafstation_models.training.rounding import rounded_weights

    network = LeafSegNet()
    names = set(network.state_dict())
    with rounded_weights(network):
        network(torch.randn(2, 3, 64, 64))[0].sum().backward()
    weight = network.to_trunk[0].conv.weight
    levels = (64 * weight / weight.abs().amax(dim=(1, 2, 3), keepdim=True)).detach().numpy()
    np.testing.assert_allclose(levels, levels.round(), atol=1e-3)
    assert weight.grad.any()
    assert set(network.state_dict()) == names


@pytest.fixture(scope="module")
def export(trees, tmp_path_factory):
    """A function that exports the shipped weights, without the named steps."""
    from leafstation_models.exporting import to_onnx
    from leafstation_models.networks.trained import Trained, shipped_weights_path

    folder = tmp_path_factory.mktemp("exports")
    model = Trained.load(shipped_weights_path())
    to_onnx.export_float(model.network, model.input, model.threshold, folder / "float.onnx")

    @functools.cache
    def export_without(*steps):
        path = folder / f"{'-'.join(('int8', *steps))}.onnx"
        with pytest.MonkeyPatch.context() as patch:
            for step in steps:
                patch.setattr(to_onnx, step, lambda *_: None)
            to_onnx.quantize(folder / "float.onnx", model.network.float_layers, [trees[0][0].pixels], path)
        return path

    return export_without


def operators(path):
    return [node.op_type for node in onnx.load(path).graph.node]


@pytest.mark.parametrize(
    ("step", "tolerance"), [("double_by_copying", 0), ("compare_bytes", 0), ("pool_by_corners", 1e-6)]
)
def test_rewriting_the_graph_changes_no_answer(trees, export, step, tolerance):
    rewritten, plain = export(), export(step)
    assert operators(plain) != operators(rewritten)
    assert "Resize" not in operators(rewritten)
    upright = trees[0][0].pixels.swapaxes(0, 1).copy()
    answers = (OnnxSegmenter(path).leaf_probability(upright) for path in (rewritten, plain))
    np.testing.assert_allclose(*answers, rtol=0, atol=tolerance)


def test_the_shipped_model_has_the_graph_that_export_makes(export):
    assert operators(shipped_model_path()) == operators(export())
