"""The page's list of shapes: read from the station's files, tried on the present frames, and made into a drawing."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from leafstation.measuring.shape_checks import (
    CROSSES_ITSELF,
    Kind,
    ShapeCheck,
    ShapeTrial,
    crosses_itself,
    drawn_shapes,
)
from leafstation.pages.editor.consequences import consequences
from leafstation.pages.editor.session import Session
from leafstation.report.language import Language
from leafstation.settings.config import Region, Settings
from leafstation.settings.fields import Table
from leafstation.settings.outlines import outline_key
from leafstation.settings.site import Drawing, Site
from leafstation.support.arrays import Array
from leafstation.support.documents import validate
from leafstation.support.errors import InputError
from leafstation.support.geometry import project, rescaling
from leafstation.vision.segmenter import Segmenter
from leafstation.watch.watch import last_carried_outlines

MAX_CORNERS = 500
MAX_SHAPES = 100


class PageShape(Table):
    kind: Kind
    name: str
    polygon: list[tuple[float, float]] = Field(max_length=MAX_CORNERS)
    well_watered: bool = False


class PageShapes(Table):
    shapes: list[PageShape] = Field(max_length=MAX_SHAPES)
    accepted: list[str] = []
    """The consequences that were shown before it was saved."""


@dataclass
class Verdict:
    """What one shape reads on the present frames, and what is wrong with it."""

    reads: str | None = None
    problem: str | None = None
    prevents_saving: bool = False


@dataclass
class Trial:
    """The outcome of trying a whole drawing on the present frames."""

    drawn: list[Verdict]
    configured: list[Verdict] = field(default_factory=list)
    drawing: Drawing | None = None
    refusal: str | None = None
    """Why the drawing cannot be saved, if it cannot."""
    consequences: list[str] = field(default_factory=list)
    """In the reader's language."""


def shapes_in(settings: Settings) -> list[PageShape]:
    return [PageShape(**vars(shape)) for shape in drawn_shapes(settings)]


def stored_shapes(session: Session) -> list[PageShape]:
    """Where the station last saw them. Those from a photo of another size are scaled to this one."""
    drawing = session.stored_drawing()
    if not drawing:
        return []
    shapes = shapes_in(drawing.added_to(Settings()))
    size = session.shot.frames.photo.size
    if drawing.visible_size == size:
        assert session.config
        carried = last_carried_outlines(session.config.station.data_dir)
        now = [carried.get(outline_key(shape.polygon), shape.polygon) for shape in shapes]
        return [
            shape if np.allclose(polygon, shape.polygon, atol=1) else _with_polygon(shape, np.clip(polygon, 0, size))
            for shape, polygon in zip(shapes, now, strict=True)
        ]
    scaling = rescaling(drawing.visible_size, size)
    return [_with_polygon(shape, project(scaling, np.array(shape.polygon))) for shape in shapes]


def _with_polygon(shape: PageShape, corners: Array) -> PageShape:
    return shape.model_copy(update={"polygon": [(x, y) for x, y in corners.round(1).tolist()]})


def drawing_of(shapes: list[PageShape], session: Session) -> Drawing:
    surfaces = {shape.kind: shape.polygon for shape in shapes if shape.kind != "tree"}
    content = {
        "format": 1,
        "visible_size": session.shot.frames.photo.size,
        "regions": [shape.model_dump(exclude={"kind"}) for shape in shapes if shape.kind == "tree"],
        "plate": surfaces.get("plate"),
        "references": {"wet": surfaces.get("wet"), "dry": surfaces["dry"]} if "dry" in surfaces else None,
    }
    return validate(Drawing, content, None)


def _geometry_fault(shape: PageShape, shapes: list[PageShape]) -> str | None:
    """What is wrong with a shape before any frame is looked at."""
    try:
        validate(Region, {"name": shape.name, "polygon": shape.polygon}, None)
    except InputError as error:
        if not str(error).startswith("polygon"):
            return str(error)
        # The two loops of a crossed outline cancel, so it too can seem to enclose nothing.
        is_crossed = len(shape.polygon) >= 4 and crosses_itself(shape.polygon)
        return CROSSES_ITSELF if is_crossed else "encloses next to nothing; draw it larger"
    if sum((other.kind, other.name) == (shape.kind, shape.name) for other in shapes) > 1:
        return "another has the same name; rename one"
    if shape.kind == "wet" and not any(other.kind == "dry" for other in shapes):
        return "needs a dry leaf to go with it; draw that too, or remove this one"
    return None


def try_shapes(shapes: list[PageShape], session: Session, segmenter: Segmenter, language: Language) -> Trial:
    faults = [_geometry_fault(shape, shapes) for shape in shapes]
    trial = Trial([Verdict(problem=fault, prevents_saving=bool(fault)) for fault in faults])
    sound = [shape for shape, fault in zip(shapes, faults, strict=True) if not fault]
    try:
        _require_usable_frames(session)
        trial.drawing = drawing_of(sound, session)
        _require_method_shapes(trial.drawing, session)
        site = session.site_with(trial.drawing)
        measured = ShapeTrial.of(site, session.shot.capture, session.shot.weather, segmenter)
        stored = stored_shapes(session)
        _note_checks(trial, measured.checks(), shapes, stored, session)
        before = _site_on_file(stored, session)
        if before:
            trial.consequences = consequences(before, site, measured.measurement.readings, language)
    except InputError as error:
        trial.refusal = str(error)
    for shape, verdict in zip(shapes, trial.drawn, strict=True):
        if verdict.prevents_saving:
            trial.refusal = f"{shape.name}: {verdict.problem}"
            break
    return trial


def _require_usable_frames(session: Session) -> None:
    calibration = session.calibration()
    problem = session.foreign_photo() or (calibration and session.shot.frames.mismatch_with(calibration))
    if problem:
        raise InputError(problem)
    if not session.shot.capture.thermal:
        raise InputError("this thermal picture holds no temperatures; give a radiometric file, or use the cameras")


def _require_method_shapes(drawing: Drawing, session: Session) -> None:
    assert session.config
    settings = drawing.added_to(session.config)
    method = settings.crop.method
    if method == "references" and not (settings.references and settings.references.wet):
        raise InputError("the config file's method needs a wet and a dry surface; draw both")
    if method == "reference-tree" and not any(region.well_watered for region in settings.regions):
        raise InputError("the config file's method needs a reference tree; mark one")


def _site_on_file(stored: list[PageShape], session: Session) -> Site | None:
    """With its outlines where the page shows them. None while its method lacks shapes, so that it cannot run."""
    try:
        return session.site_with(drawing_of(stored, session))
    except InputError:
        return None


def _note_checks(
    trial: Trial, found: list[ShapeCheck], shapes: list[PageShape], stored: list[PageShape], session: Session
) -> None:
    assert session.config and trial.drawing
    drawing = trial.drawing
    checks = {(check.shape.kind, check.shape.name): check for check in found}
    configured = shapes_in(session.config)
    for shape in configured:
        check = checks[shape.kind, shape.name]
        trial.configured.append(Verdict(check.reads, check.problem))

    is_rescaled = (session.stored_drawing() or drawing).visible_size != drawing.visible_size
    for shape, verdict in zip(shapes, trial.drawn, strict=True):
        # An outline that is already on file does not stop other changes, such as a new name after dusk.
        is_new = is_rescaled or not any((old.kind, old.polygon) == (shape.kind, shape.polygon) for old in stored)
        if verdict.problem:
            continue
        if any(other.kind == shape.kind for other in configured):
            verdict.problem = "is ignored while the config file has its own; remove one of them"
            verdict.prevents_saving = is_new
        elif (shape.kind, shape.name) in checks:
            check = checks[shape.kind, shape.name]
            verdict.reads = check.reads
            verdict.problem = check.problem
            verdict.prevents_saving = is_new and bool(check.problem) and not check.may_be_drawn_right
