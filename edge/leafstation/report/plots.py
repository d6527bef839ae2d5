"""The project's one way to draw a plot, as SVG. A plotting library would cost the station a fifth of its memory."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from leafstation.report.language import ENGLISH, Language
from leafstation.report.pages import render

PHONE_SIZE_PX = (350, 190)
DOCUMENT_SIZE_PX = (640, 400)
FONT_PX = 12
LETTER_WIDTH_PX = 6.6
"""A generous average, for leaving room for text."""
LINE_PX = 18
INSET_PX = 8
KEY_WIDTH_PX = 22
TICK_SPACING_PX = (90, 36)
"""The least room for a tick, across and down."""
MANY_POINTS = 60
MERGE_FROM_POINTS = 2000
MERGE_CELL_PX = 3
LINE_COLOURS = ("#b3261e", "#1f62b0", "#a86400", "#7b3fa0", "#007a7a", "#333333")


class Point(NamedTuple):
    x: float
    y: float
    sd: float = 0
    kind: str = "good"


class Dot(NamedTuple):
    """How one kind of point looks. With a label it is in the legend."""

    colour: str
    is_hollow: bool = False
    label: str = ""


class Line(NamedTuple):
    label: str
    start: tuple[float, float]
    end: tuple[float, float]
    dashed: bool = False


class Trace(NamedTuple):
    """Straight strokes that share a look and one entry in the legend."""

    label: str
    colour: str
    strokes: Sequence[Sequence[tuple[float, float]]]
    dashed: bool = False


class Marks(NamedTuple):
    """Events, as upright lines at these places on the x axis."""

    label: str
    colour: str
    places: Sequence[float]
    dashed: bool = False


class Axis(NamedTuple):
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]


GOOD_DOT = Dot("#2f6b2a")
OTHER_DOT = Dot("#6b6b6b", is_hollow=True)


@dataclass(frozen=True)
class Plot:
    title: str
    points: Sequence[Point]
    dots: Mapping[str, Dot] = field(default_factory=lambda: {"good": GOOD_DOT})
    """By a point's kind. Any other kind is hollow and grey."""
    traces: Sequence[Trace] = ()
    marks: Sequence[Marks] = ()
    x_axis: Axis | None = None
    """None gives round numbers that span what is drawn."""
    y_includes: Sequence[float] = ()
    x_title: str = ""
    y_title: str = ""
    size_px: tuple[int, int] = PHONE_SIZE_PX
    """Without the legend, which goes underneath."""


def round_axis(values: Sequence[float], most_steps: int, language: Language = ENGLISH) -> Axis:
    """From a round number to a round number, with every value inside."""
    low = min(values, default=0)
    high = max(values, default=1)
    if math.isclose(low, high, abs_tol=1e-9):
        low, high = low - 0.5, high + 0.5
    rough_step = (high - low) / most_steps
    decade = 10 ** math.floor(math.log10(rough_step))
    step = next(factor * decade for factor in (1, 2, 2.5, 5, 10, 20) if factor * decade >= rough_step)
    ticks = [step * number for number in range(math.floor(low / step), math.ceil(high / step) + 1)]
    return Axis(ticks[0], ticks[-1], [(tick, language.number(tick, "g")) for tick in ticks])


class _Frame:
    """The rectangle between the axes, and the way from values to pixels."""

    def __init__(self, plot: Plot, language: Language) -> None:
        width_px, height_px = plot.size_px
        corners = [corner for trace in plot.traces for stroke in trace.strokes for corner in stroke]
        x_values = [point.x for point in plot.points] + [x for x, _ in corners]
        y_values = [*plot.y_includes, *(y for _, y in corners)]
        y_values += [point.y + side * point.sd for point in plot.points for side in (-1, 1)]
        self.x_axis = plot.x_axis or round_axis(x_values, width_px // TICK_SPACING_PX[0], language)
        self.y_axis = round_axis(y_values, height_px // TICK_SPACING_PX[1], language)

        widest_tick_px = LETTER_WIDTH_PX * max(len(label) for _, label in self.y_axis.ticks)
        self.left = round(widest_tick_px) + 6 + (LINE_PX if plot.y_title else 0)
        self.right = width_px - 14
        self.top = LINE_PX + 12
        self.bottom = height_px - LINE_PX - (LINE_PX if plot.x_title else 0)

    def across(self, x: float) -> float:
        share = (x - self.x_axis.low) / (self.x_axis.high - self.x_axis.low)
        return round(self.left + INSET_PX + share * (self.right - self.left - 2 * INSET_PX), 1)

    def down(self, y: float) -> float:
        share = (y - self.y_axis.low) / (self.y_axis.high - self.y_axis.low)
        return round(self.bottom - share * (self.bottom - self.top), 1)


class _PlacedPoint(NamedTuple):
    x: float
    y: float
    bar_top: float
    bar_bottom: float


class _Key(NamedTuple):
    """An entry of the legend."""

    x: float
    y: float
    look: Dot | Trace | Marks


def _placed_points(plot: Plot, frame: _Frame) -> dict[Dot, list[_PlacedPoint]]:
    """Of very many points, those that would cover each other are drawn once, so that no outlier is lost."""
    placed = defaultdict(list)
    taken_cells = set()
    for x, y, sd, kind in plot.points:
        point = _PlacedPoint(frame.across(x), frame.down(y), frame.down(y + sd), frame.down(y - sd))
        cell = (point.x // MERGE_CELL_PX, point.y // MERGE_CELL_PX, kind)
        if len(plot.points) < MERGE_FROM_POINTS or cell not in taken_cells:
            taken_cells.add(cell)
            placed[plot.dots.get(kind, OTHER_DOT)].append(point)
    return placed


def _legend(plot: Plot, drawn_dots: Sequence[Dot]) -> list[_Key]:
    """Only what is drawn is named."""
    looks: list[Dot | Trace | Marks] = [dot for dot in dict.fromkeys(plot.dots.values()) if dot in drawn_dots]
    looks += [trace for trace in plot.traces if trace.strokes]
    looks += [marks for marks in plot.marks if marks.places]
    width_px, height_px = plot.size_px
    keys = []
    x: float = 0
    y = height_px + LINE_PX
    for look in looks:
        if not look.label:
            continue
        needed_px = KEY_WIDTH_PX + LETTER_WIDTH_PX * len(look.label)
        if x and x + needed_px > width_px:
            x = 0
            y += LINE_PX
        keys.append(_Key(round(x), y, look))
        x += needed_px + INSET_PX
    return keys


def plot_svg(plot: Plot, language: Language = ENGLISH) -> str:
    """It needs no style sheet, so it serves both inside a page and as a file."""
    frame = _Frame(plot, language)
    points = _placed_points(plot, frame)
    legend = _legend(plot, list(points))
    return render(
        "report/templates/plot.svg",
        language,
        plot=plot,
        frame=frame,
        points=points,
        legend=legend,
        radius=3.5 if len(plot.points) < MANY_POINTS else 1.8,
        width=plot.size_px[0],
        height=(legend[-1].y if legend else plot.size_px[1]) + 6,
        font_px=FONT_PX,
        key_width=KEY_WIDTH_PX,
    )


def scatter_svg(title: str, x_title: str, y_title: str, points: Sequence[Point], lines: Sequence[Line]) -> str:
    """A whole SVG document of points and named lines. Points of the kind "good" are filled, and others hollow."""
    traces = [
        Trace(line.label, LINE_COLOURS[number % len(LINE_COLOURS)], [(line.start, line.end)], line.dashed)
        for number, line in enumerate(lines)
    ]
    return plot_svg(Plot(title, points, traces=traces, x_title=x_title, y_title=y_title, size_px=DOCUMENT_SIZE_PX))
