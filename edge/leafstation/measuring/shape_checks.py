"""Try each drawn shape on one capture: what it reads now and, if it is unusable, why."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from leafstation.measuring.correction import correct
from leafstation.measuring.measure import Measurement, measure
from leafstation.measuring.surface_looks import why_no_surface
from leafstation.measuring.surfaces import SWAPPED_BEYOND_K
from leafstation.measuring.view import View
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.settings.config import Settings
from leafstation.settings.fields import Polygon
from leafstation.settings.site import Site
from leafstation.support.arrays import Array, size_of
from leafstation.support.geometry import polygon_mask, project
from leafstation.vision.canopy import MIN_LEAF_PIXELS, surface_temp_c
from leafstation.vision.segmenter import Segmenter

Kind = Literal["tree", "plate", "wet", "dry"]

MIN_SURFACE_PIXELS = 20
EDGE_PX = 2
EDGES_AT_A_TIME = 32
MAX_PLATE_GAP_K = 7
"""A Lepton's rated 5 K, and some drift. A plate that starts further off than this is something else."""
MAX_DRY_BELOW_LEAVES_K = 1.5
MAX_DRY_ABOVE_AIR_K = 15
"""A thin leaf that does not transpire stays within this of the air, even in still sunshine. Soil does not."""
MAX_SHARED_CROWN = 0.3
"""Neighbours' outlines may overlap where their crowns meet."""
BLAMELESS_CORRECTION_K = 1
MAX_OFF_SCALE_K = 2.5
"""A tree that the station has not learned yet can lie this far beyond its watered or its closed temperature."""
CROSSES_ITSELF = "its outline crosses itself; put the corners in order around it"


@dataclass(frozen=True)
class Shape:
    kind: Kind
    name: str
    """A tree's own name, or else the kind."""
    polygon: Polygon
    well_watered: bool = False


@dataclass(frozen=True)
class ShapeCheck:
    shape: Shape
    reads: str | None = None
    """Such as "31.2 °C, 64 % leaf, CWSI 0.35"."""
    problem: str | None = None
    """The cause and the way forward, to follow the shape's name."""
    may_be_drawn_right: bool = False
    """True if the problem can pass with no change to the outline, as when a tree is not yet in leaf."""


def drawn_shapes(settings: Settings) -> list[Shape]:
    shapes = [Shape("tree", region.name, region.polygon, region.well_watered) for region in settings.regions]
    if settings.plate and settings.plate.polygon:
        shapes.append(Shape("plate", "plate", settings.plate.polygon))
    if settings.references:
        shapes += [Shape(kind, kind, polygon) for kind, polygon in settings.references.polygons.items()]
    return shapes


def crosses_itself(polygon: Polygon) -> bool:
    """Each edge is tried against the later ones, a few edges at a time to spare memory."""
    starts = np.array(polygon, float)
    edges = np.stack([starts, np.roll(starts, -1, axis=0)], axis=1)
    for first in range(0, len(edges), EDGES_AT_A_TIME):
        few, later = edges[first : first + EDGES_AT_A_TIME], edges[first:]
        if (_straddling(few, later) & _straddling(later, few).T).any():
            return True
    return False


def _straddling(edges: Array, others: Array) -> Array:
    """At [i, j], whether the ends of `others[j]` lie on opposite sides of the line through `edges[i]`."""
    x, y = edges[:, :1, 0], edges[:, :1, 1]
    run, rise = edges[:, 1:, 0] - x, edges[:, 1:, 1] - y
    start_side, end_side = (run * (others[:, end, 1] - y) - rise * (others[:, end, 0] - x) for end in (0, 1))
    return np.asarray(start_side * end_side < 0)


def _is_impossible(reading: Reading) -> bool:
    if reading.cwsi is None or reading.lower_limit_c is None or reading.upper_limit_c is None:
        return Reason.IMPLAUSIBLE_INDEX in reading.causes
    off_scale = max(-reading.cwsi, reading.cwsi - 1)
    return off_scale * (reading.upper_limit_c - reading.lower_limit_c) > MAX_OFF_SCALE_K


def _edge_of(view: View) -> Array:
    """The pixels of which not every side can be seen."""
    side_px = 2 * EDGE_PX + 1
    kernel = np.ones((side_px, side_px), np.uint8)
    return np.asarray(cv2.erode(view.shared.astype(np.uint8), kernel, borderValue=(0,)) == 0)


def _share_in_view(view: View, polygon: Polygon) -> float:
    """Of the polygon's area, how much the thermal camera sees."""
    outline = project(view.alignment.homography, np.array(polygon))
    width, height = size_of(view.shared)
    # The margin is as wide as the frame, which is more than any outline that matters sticks out.
    whole = polygon_mask(outline + np.array([width, height]), (3 * width, 3 * height))
    return int(view.inside(polygon).sum()) / max(1, int(whole.sum()))


@dataclass(frozen=True)
class ShapeTrial:
    """One capture, measured once under a site's shapes."""

    site: Site
    capture: Capture
    weather: Weather | None
    measurement: Measurement

    @classmethod
    def of(cls, site: Site, capture: Capture, weather: Weather | None, segmenter: Segmenter) -> "ShapeTrial":
        site = site.as_on_its_first_day()
        return cls(site, capture, weather, measure(capture, weather, site, segmenter))

    def checks(self) -> list[ShapeCheck]:
        """One for each tree and surface of the site. If the capture is unusable, each of them says why."""
        return [self._check(shape) for shape in drawn_shapes(self.site.settings)]

    def _check(self, shape: Shape) -> ShapeCheck:
        findings = self.measurement.findings
        if crosses_itself(shape.polygon):
            return ShapeCheck(shape, problem=CROSSES_ITSELF)
        if not findings.view or not findings.temperatures:
            # A tree may be drawn roughly and unseen. A surface sets every tree's reading, so it must be seen to work.
            problem = f"cannot be tried: {self._why_unmeasured()}"
            return ShapeCheck(shape, problem=problem, may_be_drawn_right=shape.kind == "tree")
        if shape.kind == "tree":
            return self._tree(shape, findings.view)
        return self._surface(shape, findings.view)

    def _why_unmeasured(self) -> str:
        findings = self.measurement.findings
        faults = [leaves.fault for leaves in findings.regions.values() if leaves.fault]
        return findings.misfit or faults[0].sentences

    def _tree(self, shape: Shape, view: View) -> ShapeCheck:
        pixel_count = np.count_nonzero(view.inside(shape.polygon))
        if pixel_count < MIN_LEAF_PIXELS:
            if _share_in_view(view, shape.polygon) < 0.5:
                return ShapeCheck(shape, problem="lies outside the thermal view; draw it inside, or turn the station")
            return ShapeCheck(
                shape, problem=f"is too small, at {pixel_count} thermal pixels; draw around the whole crown"
            )
        if other := self._tree_on_same_crown(shape):
            return ShapeCheck(shape, problem=f"lies on the same crown as {other.name}; draw each around its own")
        leaves = self.measurement.findings.regions[shape.name]
        leaf_share = f"{100 * (leaves.fraction or 0):.0f} % leaf"
        if not leaves.canopy:
            problem = (leaves.fault or Reason.TOO_FEW_LEAVES).sentences
            return ShapeCheck(shape, leaf_share, problem, may_be_drawn_right=True)
        reading = next(reading for reading in self.measurement.readings if reading.region == shape.name)
        temp_c = leaves.canopy.temp_c
        if reading.cwsi is None or Reason.IMPLAUSIBLE_INDEX in reading.causes:
            return ShapeCheck(shape, f"{temp_c:.1f} °C, {leaf_share}, no index now")
        return ShapeCheck(shape, f"{temp_c:.1f} °C, {leaf_share}, CWSI {reading.cwsi:.2f}")

    def _tree_on_same_crown(self, shape: Shape) -> Shape | None:
        """Judged by the smaller of the two, and by leaves alone, since outlines may share any amount of sky."""
        leaves = self._leaves_by_tree
        own = leaves[shape.name]
        for other in drawn_shapes(self.site.settings):
            if other.kind == "tree" and other.name != shape.name:
                smaller = min(np.count_nonzero(own), np.count_nonzero(leaves[other.name]))
                if np.count_nonzero(own & leaves[other.name]) > max(MAX_SHARED_CROWN * smaller, MIN_LEAF_PIXELS):
                    return other
        return None

    @cached_property
    def _leaves_by_tree(self) -> dict[str, Array]:
        view = self.measurement.findings.view
        assert view
        is_leaf = view.leaf_share > 0.5
        return {region.name: view.inside(region.polygon) & is_leaf for region in self.site.settings.regions}

    def _surface(self, shape: Shape, view: View) -> ShapeCheck:
        pixels = view.inside(shape.polygon)
        celsius = self._celsius_for(shape.kind)
        seen = surface_temp_c(celsius, pixels)
        if _share_in_view(view, shape.polygon) < (0.5 if seen else 1):
            return ShapeCheck(shape, problem="lies outside the thermal view; move the surface inside its edge")
        if not seen or np.count_nonzero(pixels) < MIN_SURFACE_PIXELS:
            problem = (
                f"is too small, at {np.count_nonzero(pixels)} thermal pixels where 4 by 5 are needed; "
                "draw it larger, or bring the surface nearer"
            )
            return ShapeCheck(shape, problem=problem)
        temp_c, _ = seen
        check = ShapeCheck(shape, f"{temp_c:.1f} °C")
        if other := self._overlapped_surface(shape, view):
            return replace(check, problem=f"overlaps the {other.name} surface; draw each just inside its own edges")
        if shape.kind == "plate" and self.measurement.findings.plate_is_overgrown:
            return replace(check, problem="lies on leaves; draw it just inside the plate, or clear the leaves away")
        if cause := why_no_surface(view, celsius, pixels, is_plate=shape.kind == "plate"):
            return replace(check, problem=f"{cause}; draw it just inside the edges of the surface")
        if (pixels & _edge_of(view)).any():
            problem = "touches the edge of the thermal view, where it cannot be told from soil; move it further in"
            return ShapeCheck(shape, problem=problem)
        if shape.kind == "plate":
            return self._against_thermometer(check, temp_c)
        if problem_of_both := self._wet_and_dry_problem(shape.kind):
            return replace(check, problem=problem_of_both)
        return self._against_leaves(check, temp_c) if shape.kind == "dry" else check

    def _against_leaves(self, check: ShapeCheck, dry_c: float) -> ShapeCheck:
        """In sunshine, no leaf is much warmer than one that does not transpire."""
        above_air_k = dry_c - self.weather.air_temp_c if self.weather else 0
        if above_air_k > MAX_DRY_ABOVE_AIR_K:
            return replace(check, problem=f"is {above_air_k:.0f} K above the air, as soil is and no leaf can be")
        sunny = [reading for reading in self.measurement.readings if Reason.CLOUD not in reading.causes]
        coolest_c = min((reading.leaf_temp_c for reading in sunny if reading.leaf_temp_c is not None), default=None)
        if coolest_c is None or dry_c > coolest_c - MAX_DRY_BELOW_LEAVES_K:
            return check
        problem = f"is {coolest_c - dry_c:.1f} K cooler than the leaves; keep it dry and in full sun, like the crown"
        return replace(check, problem=problem, may_be_drawn_right=True)

    def _overlapped_surface(self, shape: Shape, view: View) -> Shape | None:
        pixels = view.inside(shape.polygon)
        others = [other for other in drawn_shapes(self.site.settings) if other.kind not in ("tree", shape.kind)]
        return next((other for other in others if (pixels & view.inside(other.polygon)).any()), None)

    def _celsius_for(self, kind: Kind) -> Array:
        """The plate is read at its own emissivity, and before it has corrected the camera."""
        settings = self.site.settings
        assert self.capture.thermal and self.measurement.findings.temperatures
        if kind != "plate" or not settings.plate:
            return self.measurement.findings.temperatures.celsius
        thermal = settings.thermal.model_copy(update={"emissivity": settings.plate.emissivity})
        as_plate = replace(self.site, settings=settings.model_copy(update={"thermal": thermal}))
        return correct(self.capture.thermal, as_plate, self.weather, None, self.capture.plate_temp_c).celsius

    def _against_thermometer(self, check: ShapeCheck, seen_c: float) -> ShapeCheck:
        true_c = self.measurement.readings[0].plate_temp_c
        if true_c is None:
            problem = "has no thermometer reading to compare with; connect it, and choose it among the sensors"
            return replace(check, problem=problem, may_be_drawn_right=True)
        check = replace(check, reads=f"{check.reads}, thermometer {true_c:.1f} °C")
        if BLAMELESS_CORRECTION_K < abs(seen_c - true_c) <= MAX_PLATE_GAP_K and self._is_every_index_impossible():
            problem = (
                f"reads {abs(seen_c - true_c):.1f} K from its thermometer, and corrected by that the leaves would be "
                "colder or warmer than any tree; draw it on the plate that the thermometer is stuck to"
            )
            return replace(check, problem=problem)
        if abs(seen_c - true_c) <= MAX_PLATE_GAP_K:
            return replace(check, problem=self._reported(Reason.PLATE_HOT), may_be_drawn_right=True)
        problem = (
            f"reads {abs(seen_c - true_c):.1f} K from its thermometer; draw it on the plate, and check that the "
            "thermometer is stuck to it. If both are right, have the thermal camera calibrated or replaced"
        )
        return replace(check, problem=problem)

    def _is_every_index_impossible(self) -> bool:
        judged = [one for one in self.measurement.readings if one.cwsi is not None or _is_impossible(one)]
        return bool(judged) and all(map(_is_impossible, judged))

    def _wet_and_dry_problem(self, kind: Kind) -> str | None:
        surfaces = self.measurement.findings.surfaces
        if not surfaces.wet_c or not surfaces.dry_c:
            return None
        if surfaces.wet_c.value - surfaces.dry_c.value > SWAPPED_BEYOND_K:
            return "the wet surface is warmer than the dry one, so they are swapped; draw each on the other"
        return self._reported(Reason.WET_REFERENCE_DRY, Reason.REFERENCES_FAULT) if kind == "wet" else None

    def _reported(self, *faults: Reason) -> str | None:
        """The first of these that a reading gives, in words."""
        codes = {code for reading in self.measurement.readings for code in reading.reasons}
        return next((fault.sentences for fault in faults if fault.code in codes), None)
