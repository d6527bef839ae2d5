"""Slow steps that always give the same answer to the same input, and that hundreds of tests would repeat."""

import hashlib
import pickle
from functools import partial

from leafstation.simulation import orchard, row
from leafstation.simulation.cameras import SimulatedCameras
from leafstation.support.atomic import write_atomically


def _render_row_once(folder, size, seed, tree_count):
    path = folder / f"{size[0]}x{size[1]}-{seed}-{tree_count}.pickle"
    if not path.exists():
        write_atomically(path, pickle.dumps(row.render_row(size, seed, tree_count)))
    return pickle.loads(path.read_bytes())


def _open_cameras_in_worker(folder, planting):
    orchard.render_row = partial(_render_row_once, folder)
    return SimulatedCameras(planting)


def cache_drawn_trees(monkeypatch, folder):
    """For this process and its camera workers. A station that runs as a command of its own draws for itself."""
    from leafstation.simulation.configured import planting_of  # Camera workers import this module.

    monkeypatch.setattr(orchard, "render_row", partial(_render_row_once, folder))
    monkeypatch.setattr(
        SimulatedCameras, "opener", lambda config: partial(_open_cameras_in_worker, folder, planting_of(config))
    )


def cache_network_answers(monkeypatch):
    """The real network still runs on every input that it has not seen. A model's name holds its file's hash."""
    from leafstation.vision.segmenter import OnnxSegmenter  # Camera workers import this module, and need no network.

    run = OnnxSegmenter.run
    answers = {}

    def run_once(segmenter, tensor):
        key = segmenter.name, tensor.shape, hashlib.sha1(tensor.tobytes()).digest()
        if key not in answers:
            answers[key] = run(segmenter, tensor)
        return answers[key].copy()

    monkeypatch.setattr(OnnxSegmenter, "run", run_once)


def cache_shipped_model(monkeypatch):
    """Every other model file is loaded each time, since tests damage and replace them."""
    import onnxruntime

    from leafstation.vision.segmenter import shipped_model_path

    load = onnxruntime.InferenceSession
    sessions = {}

    def load_once(path, *options, **named_options):
        if path != shipped_model_path():
            return load(path, *options, **named_options)
        if path not in sessions:
            sessions[path] = load(path, *options, **named_options)
        return sessions[path]

    monkeypatch.setattr(onnxruntime, "InferenceSession", load_once)
