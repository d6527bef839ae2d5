"""A site's outlines, carried to where the view has taken them since they were drawn."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import replace

from leafstation.settings.fields import Polygon
from leafstation.settings.site import Site
from leafstation.support.arrays import Size
from leafstation.support.geometry import corners

Carried = Mapping[str, Polygon]
"""Where each outline lies now, by its `outline_key`."""


def outline_key(polygon: Polygon) -> str:
    """An outline that is drawn again gets another key, and so starts from the view that it was drawn on."""
    return f"{zlib.crc32(json.dumps([[float(x), float(y)] for x, y in polygon]).encode()):08x}"


def whole_photo(size: Size) -> Polygon:
    return [(x, y) for x, y in corners(size).tolist()]


def drawn_outlines(site: Site, photo_size: Size) -> list[Polygon]:
    """A site that names no trees has the whole photo as its one tree."""
    settings = site.settings
    surfaces = [*settings.references.polygons.values()] if settings.references else []
    plate = [settings.plate.polygon] if settings.plate and settings.plate.polygon else []
    trees = [region.polygon for region in settings.regions] or [whole_photo(photo_size)]
    return [*trees, *plate, *surfaces]


def with_carried_outlines(site: Site, carried: Carried) -> Site:
    def now(polygon: Polygon | None) -> Polygon | None:
        return polygon and carried.get(outline_key(polygon), polygon)

    if not carried:
        return site
    settings = site.settings
    plate, references = settings.plate, settings.references
    changes = {
        "regions": [region.model_copy(update={"polygon": now(region.polygon)}) for region in settings.regions],
        "plate": plate and plate.model_copy(update={"polygon": now(plate.polygon)}),
        "references": references
        and references.model_copy(update={"wet": now(references.wet), "dry": now(references.dry)}),
    }
    return replace(site, settings=settings.model_copy(update=changes))
