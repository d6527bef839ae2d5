"""`leafstation-model evaluate`: segmenters side by side on labelled folders."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Table

from leafstation.files.images import write_image
from leafstation.support.arrays import Array
from leafstation.vision.segmenter import OnnxSegmenter, Segmenter
from leafstation_models.data.boxes import BOXES_FILE
from leafstation_models.data.datasets import labelled_photos
from leafstation_models.paper.excess_green import ExcessGreen
from leafstation_models.scoring.evaluation import Scores, score_boxes, score_masks, score_points
from leafstation_models.teaching.teacher import Teacher

TITLES = ("Accuracy", "Precision", "Recall", "F1", "IoU", "ms")


def open_segmenter(name: str) -> Segmenter:
    if name == "excess-green":
        return ExcessGreen()
    if name == "teacher":
        return Teacher()
    if name.endswith(".safetensors"):
        from leafstation_models.networks.trained import Trained

        return Trained.load(Path(name))
    return OnnxSegmenter(None if name == "shipped" else Path(name))


def _score_mask_set(segmenter: Segmenter, folder: Path, overlays: Path | None) -> Scores:
    items = labelled_photos(folder)

    def save(index: int, picture: Array) -> None:
        assert overlays
        overlays.mkdir(parents=True, exist_ok=True)
        write_image(overlays / f"{items[index].photo_path.stem}.errors.jpg", picture)

    return score_masks(segmenter, (item.load() for item in items), save if overlays else None)


def _print_json(model: str, name: str, figures: dict[str, Any]) -> None:
    click.echo(json.dumps({"model": model, "set": name, **figures}))


def _rounded(figures: dict[str, float]) -> dict[str, float]:
    return {key: round(value, 2) for key, value in figures.items()}


def _print_table(headings: Sequence[str], titles: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for title in titles:
        table.add_column(title, justify="right")
    for row in rows:
        table.add_row(*row)
    if rows:
        Console(markup=False, highlight=False).print(table)


@dataclass
class Scoreboard:
    """Each row is a model's name, a set's name, and its result."""

    scores: list[tuple[str, str, Scores]] = field(default_factory=list)
    boxes: list[tuple[str, str, dict[str, float]]] = field(default_factory=list)

    def add(self, model: str, folders: Sequence[Path], overlays: Path | None) -> None:
        segmenter = open_segmenter(model)
        model_name = Path(model).name
        of_masks = []
        for folder in folders:
            name = folder.resolve().name
            if (folder / BOXES_FILE).exists():
                self.boxes.append((model_name, name, score_boxes(segmenter, folder)))
            elif (folder / "points.csv").exists():
                self.scores.append((model_name, name, score_points(segmenter, folder)))
            else:
                scores = _score_mask_set(segmenter, folder, overlays / Path(model).stem / name if overlays else None)
                self.scores.append((model_name, name, scores))
                of_masks.append(scores)
        if len(of_masks) > 1:
            self.scores.append((model_name, "mean of mask sets", Scores.mean(of_masks)))

    def print_json(self) -> None:
        for model, name, scores in self.scores:
            _print_json(model, name, _rounded(scores._asdict()))
        for model, name, shares in self.boxes:
            _print_json(model, name, {"called_leaf": _rounded(shares)})

    def print_tables(self) -> None:
        rows = [(model, name, *(f"{value:.1f}" for value in scores)) for model, name, scores in self.scores]
        _print_table(("Model", "Set"), TITLES, rows)
        box_rows = [
            (model, name, label, f"{share:.1f}")
            for model, name, shares in self.boxes
            for label, share in shares.items()
        ]
        if rows and box_rows:
            click.echo()
        _print_table(("Model", "Set", "Boxes"), ("Called leaf, %",), box_rows)


def evaluate(folders: Sequence[Path], models: Sequence[str], overlays: Path | None, as_json: bool) -> None:
    scoreboard = Scoreboard()
    for model in models:
        scoreboard.add(model, folders, overlays)
    if as_json:
        scoreboard.print_json()
    else:
        scoreboard.print_tables()
