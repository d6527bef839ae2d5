"""The base of every table of settings, and the kinds of value that several tables share."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

MAX_CORNERS = 2000
"""Four times what a page can draw. Checking that an outline does not cross itself grows with their square."""


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ".")) / path.expanduser()


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _topic_level(name: str) -> str:
    if not 0 < len(name) <= 64 or not name.isprintable() or set(name) & set("/+#") or name != name.strip():
        raise ValueError(f"{name!r} goes into MQTT topics; use 1 to 64 characters without / + # or outer spaces")
    return name


def _has_few_corners(points: Any) -> Any:
    if isinstance(points, list) and len(points) > MAX_CORNERS:
        raise ValueError(f"has over {MAX_CORNERS} corners; simplify it, since a few dozen outline a tree")
    return points


def _has_area(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    x, y = np.array(points).reshape(-1, 2).T
    if abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) < 8:
        raise ValueError("encloses nothing; list three or more [x, y] corners in order, in the photo's pixels")
    return points


AnyCase = BeforeValidator(_lower_case)
LocalPath = Annotated[Path, AfterValidator(_beside_config)]
Name = Annotated[str, AfterValidator(_topic_level)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]
"""One name or several."""
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Polygon = Annotated[list[tuple[Coordinate, Coordinate]], BeforeValidator(_has_few_corners), AfterValidator(_has_area)]
Emissivity = Annotated[float, Field(ge=0.5, le=1)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
