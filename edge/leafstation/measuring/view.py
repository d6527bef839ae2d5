"""Bring the photo and its leaves onto the thermal grid."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from leafstation.records.frames import Photo, ThermalFrame
from leafstation.records.reasons import Reason
from leafstation.settings.calibration import Calibration
from leafstation.settings.fields import Polygon
from leafstation.settings.outlines import Carried
from leafstation.settings.site import Site
from leafstation.support.arrays import Array, Size
from leafstation.support.geometry import corners, polygon_mask, project, rescaling, shrink_to_area, warp_by_area
from leafstation.vision.align.aligner import align
from leafstation.vision.align.edges import Scene

NOMINAL_ERROR_SHARE = 0.04
"""Of the thermal frame's side: what parallax is taken to cost a handheld camera's own alignment."""
MAX_ERROR_PX = 15
"""In thermal pixels. An alignment looser than this can put the mask on anything, so it gives no temperature."""
COLOUR_SIDE_PX = 600


@dataclass(frozen=True)
class Alignment:
    homography: Array
    error_px: float | None
    doubts: tuple[Reason, ...] = ()
    outlines: Carried = field(default_factory=dict)
    """Those that the view has carried away from where they were drawn."""
    steady_leaves: Array | None = None
    """A small picture of the photo's view, which is 255 where leaves have been on most of the last days."""


Locator = Callable[[Site, Photo, Array, ThermalFrame], Alignment | Reason | None]
"""Confirms, corrects or refuses a fixed camera's alignment, given the leaf probability too. None leaves it open."""


@dataclass(frozen=True)
class View:
    """Every array is on the thermal grid."""

    alignment: Alignment
    leaf_share: Array
    colour: Array
    """The photo, in BGR bytes."""
    shared: Array
    """True where the photo reaches."""

    @classmethod
    def of(cls, photo: Photo, leaf_probability: Array, thermal_size: Size, alignment: Alignment) -> "View":
        leaf_share, colour = (
            warp_by_area(image, photo.size, alignment.homography, thermal_size)
            for image in (leaf_probability, shrink_to_area(photo.pixels, COLOUR_SIDE_PX))
        )
        shared = polygon_mask(project(alignment.homography, corners(photo.size)), thermal_size)
        return cls(alignment, leaf_share, colour, shared)

    def inside(self, polygon: Polygon) -> Array:
        """The thermal pixels within a polygon drawn on the photo."""
        outline = project(self.alignment.homography, np.array(polygon))
        return np.asarray(polygon_mask(outline, self.shared.shape[::-1]) & self.shared)


def fixed_alignment(site: Site, photo: Photo, thermal: ThermalFrame) -> Alignment | None:
    """None if each pair has to be aligned by its own scene."""
    if isinstance(site.alignment, Calibration):
        return Alignment(site.alignment.matrix, site.alignment.error_px)
    if site.alignment == "same-view":
        return Alignment(rescaling(photo.size, thermal.size), None)
    return None


def align_by_scene(
    photo: Photo, leaf_probability: Array, thermal: ThermalFrame, nominal: Array | None
) -> Alignment | Reason:
    """`nominal` is the camera maker's own mapping, which serves as a first guess and as a last resort."""
    fit = align([Scene(photo, leaf_probability, thermal)], nominal)
    if fit:
        # This fit serves one shot, so its error matters only where the leaves are.
        rows, columns = np.nonzero(warp_by_area(leaf_probability, photo.size, fit.homography, thermal.size) > 0.5)
        points = np.column_stack([columns, rows])[:: len(rows) // 200 + 1] if len(rows) else corners(thermal.size)
        alignment = Alignment(fit.homography, float(np.sqrt(np.mean(fit.error_px(points) ** 2))))
    elif nominal is not None:
        alignment = Alignment(nominal, NOMINAL_ERROR_SHARE * max(thermal.size), (Reason.ALIGNMENT_UNVERIFIED,))
    else:
        return Reason.MISALIGNED
    return alignment if (alignment.error_px or 0) <= MAX_ERROR_PX else Reason.MISALIGNED
