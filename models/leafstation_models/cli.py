"""The `leafstation-model` command."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from leafstation.support.command_line import PATH, page_options, printable, program
from leafstation.support.errors import InputError

POSITIVE = click.FloatRange(min=0, min_open=True)
COUNT = click.IntRange(min=1)
PAPER_ONLY = ("depth", "clahe", "no_augment", "crop_px")
LABELLING_PORT = 8190


@contextmanager
def _train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}; in leafstation's folder, run: pip install '.[train]'") from None


def _model_file(_ctx: click.Context, _param: click.Parameter, path: Path) -> Path:
    if path.suffix != ".onnx":
        raise click.BadParameter(f"name the model file, such as {path.stem or 'leaves'}.onnx")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


out_option = click.option(
    "--out", type=PATH, required=True, callback=_model_file, metavar="FILE.onnx", help="The model to write."
)
steps_option = click.option("--steps", type=COUNT, help="Stop after this many batches.")
minutes_option = click.option("--minutes", type=POSITIVE, help="Or after this long.")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _print_skipped_files(folders: tuple[Path, ...]) -> None:
    from leafstation_models.data.datasets import notes_on

    for note in notes_on(folders):
        click.echo(note, err=True)


@program
def main() -> None:
    """Label photos, and train, adapt, export and score leaf models."""


@main.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="FOLDER")
@click.option("--model", type=PATH, metavar="FILE", help="The model to start masks from. Default: the shipped one.")
@page_options
def label(paths: tuple[Path, ...], model: Path | None, host: str, port: int | None) -> None:
    """Draw leaf masks in a browser. They go to FOLDER/masks.

    FOLDER holds photos, or is a station's data folder or its archive. Files of one folder can be named instead.
    """
    with _train_extra():
        from leafstation.web.editor import serve_editor
        from leafstation_models.labelling.app import labelling_app
        from leafstation_models.labelling.workspace import Workspace

    workspace = Workspace(paths)
    for note in workspace.notes():
        click.echo(printable(note), err=True)
    serve_editor(labelling_app(workspace, model), host, port, LABELLING_PORT)


@main.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="FOLDER...")
@out_option
@click.option(
    "--method",
    type=click.Choice(["fine-tune", "scratch", "paper-segnet", "svm"]),
    default="fine-tune",
    show_default=True,
)
@click.option("--start", type=PATH, metavar="FILE", help="Weights to fine-tune. Default: the shipped ones.")
@steps_option
@minutes_option
@click.option("--splits", type=COUNT, default=1, help="Repeat on this many random splits and keep the best.")
@click.option("--batch-size", type=COUNT)
@click.option("--optimizer", "optimiser", type=click.Choice(["sgdm", "rmsprop", "adam"]))
@click.option("--learning-rate", type=POSITIVE)
@click.option("--weight-decay", type=click.FloatRange(min=0))
@click.option("--validate-every", "validate_every_steps", type=COUNT, metavar="STEPS")
@click.option("--patience", type=COUNT, help="Stop after this many validations without a new best.")
@click.option("--depth", type=click.IntRange(2, 6), help="paper-segnet: encoder depth. Default: 5.")
@click.option("--clahe", is_flag=True, help="paper-segnet: equalise brightness first.")
@click.option("--no-augment", is_flag=True, help="paper-segnet: leave out the eightfold augmentation.")
@click.option("--crop-px", type=click.IntRange(64, 480), help="paper-segnet: train on parts of each 480×480 view.")
def train(folders: tuple[Path, ...], out: Path, method: str, start: Path | None, splits: int, **options: Any) -> None:
    """Train on photos with masks or LabelMe files. Run it again to resume."""
    paper_options = {name: options.pop(name) for name in PAPER_ONLY}
    if any(paper_options.values()) and method != "paper-segnet":
        raise InputError("--depth, --clahe, --no-augment and --crop-px need --method paper-segnet")
    if start and method != "fine-tune":
        raise InputError("--start needs --method fine-tune")
    _print_skipped_files(folders)
    with _train_extra():
        from leafstation_models import workflows
        from leafstation_models.networks.trained import shipped_weights_path

        if method == "svm":
            workflows.train_svm(folders, splits, out)
            return
        paper = None
        if method == "paper-segnet":
            paper = workflows.PaperOptions(**_given(paper_options))
            schedule = workflows.PAPER
        elif method == "scratch":
            schedule = workflows.FROM_SCRATCH
        else:
            schedule = workflows.FINE_TUNING
            start = start or shipped_weights_path()
        workflows.train_network(folders, start, paper, replace(schedule, **_given(options)), splits, out)


@main.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@click.option("--out", type=PATH, default="adapted.onnx", show_default=True, callback=_model_file, metavar="FILE.onnx")
@steps_option
@minutes_option
def adapt(paths: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Fit the shipped model to a station's own photos, with no labels."""
    with _train_extra():
        from leafstation_models import workflows

        workflows.adapt(paths, replace(workflows.ADAPTING, **_given(options)), out)


@main.command()
@click.argument("weights", type=PATH)
@click.option(
    "--photos", type=PATH, required=True, metavar="FOLDER", help="To set int8 ranges by; with masks, to score on too."
)
@out_option
def export(weights: Path, photos: Path, out: Path) -> None:
    """Quantize a .safetensors file to int8 ONNX, and report what that cost."""
    with _train_extra():
        from leafstation_models import workflows

        workflows.export(weights, photos, out)


@main.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="FOLDER...")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=["shipped"],
    help="shipped, teacher, excess-green or a file. Repeat to compare.",
)
@click.option("--out", type=PATH, metavar="DIR", help="Draw errors here: false positives blue, false negatives red.")
@click.option("--json", "as_json", is_flag=True)
def evaluate(folders: tuple[Path, ...], models: tuple[str, ...], out: Path | None, as_json: bool) -> None:
    """Score segmenters against masks, LabelMe files, points or boxes."""
    _print_skipped_files(folders)
    with _train_extra():
        from leafstation_models.scoring import scoreboard

        scoreboard.evaluate(folders, models, out, as_json)


@main.command()
@click.argument("folder", type=PATH)
@out_option
@click.option(
    "--effort", type=POSITIVE, default=1.0, show_default=True, help="Train for this share of the recipe's steps."
)
def retrain(folder: Path, out: Path, effort: float) -> None:
    """Make the shipped model again from its training photos, as the model card describes."""
    with _train_extra():
        from leafstation_models import workflows

        workflows.retrain(folder, effort, out)
