"""A board to print at its true size."""

from pathlib import Path

from PIL import Image, ImageDraw

from leafstation.support.errors import InputError
from leafstation_calibration.align.board import Board

PAPER_MM = {"a4": (210, 297), "a3": (297, 420), "letter": (215.9, 279.4)}
MARGIN_MM = 15
MIN_SIDE_MM = 5
CIRCLE_RADIUS_SHARE = 0.3
CAPTION_MM = 3
CAPTION_ABOVE_EDGE_MM = 7
PX_PER_MM = 10
"""A whole number, so that every square is exactly as wide as every other."""
MM_PER_INCH = 25.4

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in millimetres from the paper's top left corner."""


class Sheet:
    """A board laid out on paper, with squares of as many whole millimetres as fit."""

    def __init__(self, board: Board, paper: str) -> None:
        self._board = board
        self._width_mm, self._height_mm = PAPER_MM[paper]
        self._across, self._down = sorted((board.columns + 1, board.rows + 1))
        room_across_mm = (self._width_mm - 2 * MARGIN_MM) / self._across
        room_down_mm = (self._height_mm - 2 * MARGIN_MM) / self._down
        self._side_mm = int(min(room_across_mm, room_down_mm))
        if self._side_mm < MIN_SIDE_MM:
            raise InputError(f"--board: its squares would be {self._side_mm} mm, too small to see; give fewer corners")

    @property
    def options(self) -> str:
        """What to give `align` for this sheet."""
        return f"{self._board.options} --square-mm {self._side_mm}"

    def save(self, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix == ".svg":
            path.write_text(self._svg())
        elif suffix in (".pdf", ".png"):
            dots_per_inch = PX_PER_MM * MM_PER_INCH
            self._picture().save(path, dpi=(dots_per_inch, dots_per_inch))
        else:
            raise InputError(f"{path}: cannot be written in that format; name a .pdf, .svg or .png file")

    @property
    def _caption(self) -> str:
        return f"Print at 100 %.   {self.options}"

    def _black_shapes(self) -> list[Box]:
        side_mm = self._side_mm
        radius_mm = CIRCLE_RADIUS_SHARE * side_mm
        shapes = []
        for column in range(self._across):
            for row in range(self._down):
                x = (self._width_mm - self._across * side_mm) // 2 + column * side_mm
                y = (self._height_mm - self._down * side_mm) // 2 + row * side_mm
                is_inner_corner = column > 0 and row > 0
                if self._board.circles and is_inner_corner:
                    shapes.append((x - radius_mm, y - radius_mm, x + radius_mm, y + radius_mm))
                elif not self._board.circles and (column + row) % 2 == 0:
                    shapes.append((x, y, x + side_mm, y + side_mm))
        return shapes

    def _picture(self) -> Image.Image:
        picture = Image.new("1", (round(self._width_mm * PX_PER_MM), round(self._height_mm * PX_PER_MM)), "white")
        pen = ImageDraw.Draw(picture)
        draw_shape = pen.ellipse if self._board.circles else pen.rectangle
        for shape in self._black_shapes():
            left, top, right, bottom = (round(edge_mm * PX_PER_MM) for edge_mm in shape)
            draw_shape((left, top, right - 1, bottom - 1), fill="black")  # Pillow includes the last pixel.
        caption_at = picture.width / 2, picture.height - CAPTION_ABOVE_EDGE_MM * PX_PER_MM
        pen.text(caption_at, self._caption, fill="black", anchor="ms", font_size=CAPTION_MM * PX_PER_MM)
        return picture

    def _svg(self) -> str:
        """For cutting the board from foil or sheet metal."""
        rounding_mm = CIRCLE_RADIUS_SHARE * self._side_mm if self._board.circles else 0
        shapes = [
            f'<rect x="{left:g}" y="{top:g}" width="{right - left:g}" height="{bottom - top:g}" rx="{rounding_mm:g}"/>'
            for left, top, right, bottom in self._black_shapes()
        ]
        width, height = self._width_mm, self._height_mm
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" '
            f'viewBox="0 0 {width} {height}" font-size="{CAPTION_MM}" text-anchor="middle">',
            *shapes,
            f'<text x="{width / 2:g}" y="{height - CAPTION_ABOVE_EDGE_MM:g}">{self._caption}</text>',
            "</svg>",
        ]
        return "\n".join(lines)
