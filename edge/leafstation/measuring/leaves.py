"""Find each region's leaves in one capture, and their temperature."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from leafstation.measuring.correction import Corrected, correct
from leafstation.measuring.surface_looks import why_no_surface
from leafstation.measuring.surfaces import Surfaces, is_overgrown, read_surfaces
from leafstation.measuring.view import Alignment, Locator, View, align_by_scene, fixed_alignment
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture, Photo, ThermalFrame
from leafstation.records.reasons import Reason
from leafstation.settings.calibration import Calibration
from leafstation.settings.config import WHOLE_VIEW
from leafstation.settings.outlines import outline_key, whole_photo, with_carried_outlines
from leafstation.settings.site import SURFACE_MASKS, Site
from leafstation.support.arrays import Array, size_of
from leafstation.support.geometry import shrink_to_area, warp_by_area
from leafstation.vision import canopy, lens
from leafstation.vision.canopy import Canopy
from leafstation.vision.colours import green_share, has_corrupt_colours
from leafstation.vision.segmenter import Segmenter, find_leaves, is_dark
from leafstation.vision.shadows import is_shadow_on_soil, mean_colour

DRAWN_MASK_SIDE_PX = 800
MIN_SHARE_IN_VIEW = 0.5
SAME_PLACE_SHARE = 0.8
MIN_STEADY_SHARE = 0.5


@dataclass(frozen=True)
class RegionLeaves:
    fraction: float | None = None
    canopy: Canopy | None = None
    fault: Reason | None = None
    """Why there is no canopy."""
    green_share: float | None = None
    is_steady: bool = False
    """Whether only the places that have been leaf for days were counted."""
    mask_sd_k: float = 0
    """What doubt about the mask adds to the uncertainty of the leaves' temperature."""
    doubts: tuple[Reason, ...] = ()
    """Cautions that go into the reading beside its temperature."""


@dataclass
class LeafFindings:
    """Filled in as far as the capture allows."""

    regions: dict[str, RegionLeaves] = field(default_factory=dict)
    leaf_probability: Array | None = None
    location: Alignment | Reason | None = None
    """How the two frames lined up, or why they did not. None if measuring stopped before that."""
    view: View | None = None
    temperatures: Corrected | None = None
    surfaces: Surfaces = field(default_factory=Surfaces)
    plate_is_overgrown: bool = False
    misfit: str | None = None
    """Why the calibration or mask does not fit these frames."""


def find_region_leaves(
    capture: Capture,
    weather: Weather | None,
    site: Site,
    segmenter: Segmenter,
    locate: Locator | None,
    leaf_probability: Array | None,
) -> LeafFindings:
    """`leaf_probability` is the segmenter's answer for this photo, if the caller has it already."""
    findings = LeafFindings()
    thermal = capture.thermal
    if thermal is None:
        fault: Reason | None = Reason.CAMERA_FAULT
    elif site.masks and not site.masks_are_on_photo and size_of(next(iter(site.masks.values()))) == thermal.size:
        fault = _by_thermal_masks(findings, thermal, weather, site, site.masks)
    else:
        fault = _why_unusable(findings, capture, site, is_fixed=locate is not None)
        if not fault and capture.photo:
            findings.leaf_probability = _leaf_probability(capture.photo, site, segmenter, leaf_probability)
            fault = _by_photo(findings, capture, weather, site, locate)
    if fault:
        findings.regions = dict.fromkeys(site.region_names, RegionLeaves(fault=fault))
    finds_none = all(leaves.fault == Reason.TOO_FEW_LEAVES for leaves in findings.regions.values())
    if finds_none and capture.photo and not site.masks and has_corrupt_colours(capture.photo.pixels):
        findings.regions = dict.fromkeys(site.region_names, RegionLeaves(fault=Reason.WRONG_COLOURS))
    return findings


def _by_thermal_masks(
    findings: LeafFindings, thermal: ThermalFrame, weather: Weather | None, site: Site, masks: dict[str, Array]
) -> Reason | None:
    if not canopy.is_live(thermal.celsius):
        return Reason.CAMERA_FAULT
    findings.temperatures = correct(thermal, site, weather, None, None)
    celsius = findings.temperatures.celsius
    findings.surfaces = read_surfaces(celsius, masks.get("wet"), masks.get("dry"))
    for name in site.region_names:
        leaves = canopy.plain_mean(celsius, masks[name])
        findings.regions[name] = RegionLeaves(1.0, leaves) if leaves else RegionLeaves(fault=Reason.TOO_FEW_LEAVES)
    return None


def _misfit(capture: Capture, thermal: ThermalFrame, site: Site) -> str | None:
    photo_size = capture.photo.size if capture.photo else None
    if site.masks:
        width, height = size_of(next(iter(site.masks.values())))
        if (width, height) != photo_size:
            return (
                f"the thermal frame is {thermal.size[0]}×{thermal.size[1]}, but the mask is {width}×{height}; "
                "draw the mask at the size of the thermal frame or of the photo, "
                "or give --mask-on thermal for one drawn on an enlarged thermal picture"
            )
    if photo_size is None:
        return None
    if site.alignment is None:
        return "there is no calibration; align the cameras"
    if site.drawn_on not in (None, photo_size):
        return "the regions were drawn on a photo of another size; draw them again"
    if isinstance(site.alignment, Calibration):
        return site.alignment.mismatch(photo_size, thermal.size, capture.camera_mode)
    return None


def _why_unusable(findings: LeafFindings, capture: Capture, site: Site, is_fixed: bool) -> Reason | None:
    assert capture.thermal
    findings.misfit = _misfit(capture, capture.thermal, site)
    if findings.misfit:
        return Reason.NOT_CALIBRATED
    if not capture.photo:
        return Reason.NO_PHOTO
    if is_dark(capture.photo.pixels):
        return Reason.DARK
    if not canopy.is_live(capture.thermal.celsius):
        return Reason.CAMERA_FAULT
    grey = lens.small_grey(capture.photo.pixels)
    if lens.is_blank(grey):
        return Reason.LENS_BLOCKED
    if lens.is_fogged(grey):
        return Reason.LENS_FOGGED
    if is_fixed and not site.masks and has_corrupt_colours(capture.photo.pixels):
        return Reason.WRONG_COLOURS
    # Only a fixed camera's lens can be covered unnoticed. In a loose file, an even frame is the user's own doing.
    if is_fixed and lens.is_thermal_blank(capture.thermal.celsius):
        return Reason.LENS_BLOCKED
    return None


def _as_shares(mask: Array) -> Array:
    return shrink_to_area(255 * mask.astype(np.uint8), DRAWN_MASK_SIDE_PX).astype(np.float32) / 255


def _leaf_probability(photo: Photo, site: Site, segmenter: Segmenter, known: Array | None) -> Array:
    if site.masks:
        leaves = np.zeros(photo.size[::-1], bool)
        for name in site.region_names:
            leaves |= site.masks[name]
        return _as_shares(leaves)
    return find_leaves(segmenter, photo) if known is None else known


def _by_photo(
    findings: LeafFindings, capture: Capture, weather: Weather | None, site: Site, locate: Locator | None
) -> Reason | None:
    photo, thermal, probability = capture.photo, capture.thermal, findings.leaf_probability
    assert photo and thermal and probability is not None
    location = locate(site, photo, probability, thermal) if locate else fixed_alignment(site, photo, thermal)
    if not location:
        location = align_by_scene(photo, probability, thermal, capture.nominal_homography)
        has_sure_leaves = np.mean(probability >= canopy.PURE_LEAF_SHARE) >= canopy.MIN_LEAF_FRACTION
        if isinstance(location, Reason) and not has_sure_leaves:
            location = Reason.TOO_FEW_LEAVES
    findings.location = location
    if isinstance(location, Reason):
        return location
    findings.view = View.of(photo, probability, thermal.size, location)
    _measure_regions(findings, findings.view, capture, weather, site)
    return None


def _outlines(view: View, photo: Photo, site: Site) -> tuple[dict[str, Array], dict[str, Array]]:
    """The thermal pixels of each region, and of each reference surface, by name."""
    settings = site.settings
    surfaces = {}
    if settings.plate and settings.plate.polygon:
        surfaces["plate"] = view.inside(settings.plate.polygon)
    if settings.references:
        surfaces |= {name: view.inside(polygon) for name, polygon in settings.references.polygons.items()}
    if not site.masks:
        regions = {region.name: view.inside(region.polygon) for region in settings.regions}
        return regions or {WHOLE_VIEW: view.shared}, surfaces
    regions = {}
    for name, mask in site.masks.items():
        drawn = warp_by_area(_as_shares(mask), photo.size, view.alignment.homography, size_of(view.shared)) > 0.5
        if name in SURFACE_MASKS:
            surfaces[name] = drawn
        else:
            regions[name] = drawn
    return regions, surfaces


def _measure_regions(findings: LeafFindings, view: View, capture: Capture, weather: Weather | None, site: Site) -> None:
    assert capture.photo and capture.thermal
    drawn_regions, drawn_surfaces = regions, surfaces = _outlines(view, capture.photo, site)
    if view.alignment.outlines:
        regions, surfaces = _outlines(view, capture.photo, with_carried_outlines(site, view.alignment.outlines))
        whole_view = view.alignment.outlines.get(outline_key(whole_photo(capture.photo.size)))
        if whole_view and not site.settings.regions and not site.masks:
            regions = {WHOLE_VIEW: view.inside(whole_view)}
        surfaces = _surfaces_that_look_right(view, capture.thermal.celsius, surfaces, drawn_surfaces)
    brightness = cv2.cvtColor(view.colour, cv2.COLOR_BGR2GRAY)
    plate = surfaces.get("plate")
    findings.plate_is_overgrown = plate is not None and is_overgrown(plate, view.leaf_share, view.colour)
    usable_plate = None if findings.plate_is_overgrown else plate
    findings.temperatures = correct(capture.thermal, site, weather, usable_plate, capture.plate_temp_c)
    celsius = findings.temperatures.celsius
    findings.surfaces = read_surfaces(celsius, surfaces.get("wet"), surfaces.get("dry"))

    pure = canopy.pure_leaf_pixels(view.leaf_share, celsius, view.alignment.error_px or 0)
    for surface in surfaces.values():
        pure &= ~surface
    around = mean_colour(view.colour, view.shared & (view.leaf_share < 1 - canopy.PURE_LEAF_SHARE))
    steady = _steady_leaves(view, capture.photo)
    for name, area in regions.items():
        leaves = _region_leaves(area, view, celsius, pure, brightness, steady)
        if leaves.canopy and not site.masks and is_shadow_on_soil(mean_colour(view.colour, leaves.canopy.used), around):
            leaves = RegionLeaves(0.0, fault=Reason.TOO_FEW_LEAVES)
        if np.count_nonzero(area) < MIN_SHARE_IN_VIEW * np.count_nonzero(drawn_regions[name]):
            leaves = RegionLeaves(fault=Reason.CAMERA_MOVED)
        elif leaves.fault and Reason.VIEW_HIDDEN in view.alignment.doubts:
            leaves = RegionLeaves(fault=Reason.VIEW_HIDDEN)
        findings.regions[name] = leaves


def _surfaces_that_look_right(
    view: View, celsius: Array, carried: dict[str, Array], as_drawn: dict[str, Array]
) -> dict[str, Array]:
    """A surface among the trees moves with the view, and one on the station's own post does not."""

    def looks_right(name: str, pixels: Array) -> bool:
        is_readable = canopy.surface_temp_c(celsius, pixels) is not None
        return is_readable and not why_no_surface(view, celsius, pixels, is_plate=name == "plate")

    found = {}
    for name, pixels in carried.items():
        has_hardly_moved = np.count_nonzero(pixels & as_drawn[name]) >= SAME_PLACE_SHARE * np.count_nonzero(
            as_drawn[name]
        )
        place = next((one for one in (pixels, as_drawn[name]) if looks_right(name, one)), None)
        if place is not None or has_hardly_moved:
            found[name] = pixels if place is None else place
    return found


def _steady_leaves(view: View, photo: Photo) -> Array | None:
    steady = view.alignment.steady_leaves
    if steady is None:
        return None
    shares = steady.astype(np.float32) / 255
    return warp_by_area(shares, photo.size, view.alignment.homography, size_of(view.shared)) > 0.5


def _region_leaves(
    area: Array, view: View, celsius: Array, pure: Array, brightness: Array, steady: Array | None
) -> RegionLeaves:
    """From the places that have been leaf for days, unless the crown is too new to have many of those."""
    if not area.any():
        return RegionLeaves(fault=Reason.TOO_FEW_LEAVES)
    area_px = int(np.count_nonzero(area))
    if steady is not None:
        todays_fraction = canopy.pixels_over(0.5, view.leaf_share, area) / area_px
        leaves = _leaves_within(area & steady, area_px, view, celsius, pure, brightness)
        if leaves.canopy and (leaves.fraction or 0) > MIN_STEADY_SHARE * todays_fraction:
            return replace(leaves, is_steady=True)
    return _leaves_within(area, area_px, view, celsius, pure, brightness)


def _leaves_within(
    area: Array, region_px: int, view: View, celsius: Array, pure: Array, brightness: Array
) -> RegionLeaves:
    fraction = canopy.pixels_over(0.5, view.leaf_share, area) / region_px
    leaves = canopy.measure_canopy(celsius, pure & area, brightness) if fraction >= canopy.MIN_LEAF_FRACTION else None
    if not leaves:
        return RegionLeaves(fraction, fault=Reason.TOO_FEW_LEAVES)
    if leaves.sd_k > canopy.MAX_SPREAD_K:
        return RegionLeaves(fraction, fault=Reason.MISALIGNED)
    mask_sd_k = canopy.mask_sd_k(view.leaf_share, area, leaves.used)
    doubts = view.alignment.doubts
    if mask_sd_k > canopy.DOUBTFUL_MASK_SD_K:
        doubts = (*doubts, Reason.DOUBTFUL_MASK)
    colours = np.compress(leaves.used.ravel(), view.colour.reshape(-1, 3), axis=0)  # Indexing is five times slower.
    return RegionLeaves(fraction, leaves, green_share=green_share(colours), mask_sd_k=mask_sd_k, doubts=doubts)
