"""One capture to its readings. A series of captures goes through `verdicts.chain`, which calls this."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leafstation.measuring.correction import camera_sd_k
from leafstation.measuring.index import index_reading, rounded
from leafstation.measuring.leaves import LeafFindings, RegionLeaves, find_region_leaves
from leafstation.measuring.situation import LeafTemperature, Situation, Sun
from leafstation.measuring.surfaces import plate_is_hot
from leafstation.measuring.validity import clearness_of, is_cloudy
from leafstation.measuring.view import Locator
from leafstation.physics.air import Weather
from leafstation.physics.radiometry import TYPICAL_VAPOUR_KPA, clear_sky_c
from leafstation.physics.stress import Estimate
from leafstation.records.frames import Capture
from leafstation.records.message import utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.settings.outlines import with_carried_outlines
from leafstation.settings.site import Site
from leafstation.support.arrays import Array, median
from leafstation.support.clock import with_zone
from leafstation.vision.segmenter import Segmenter
from leafstation.vision.sky import cloud_cover

PIXEL_CHOICE_SD_K = 0.2
"""What the mask and the choice of pixels cost; docs/performance.md has the measurement."""
PIXELS_PER_LEAF = 9
"""Neighbouring pixels see the same leaf, so they count as one sample."""
TREE_TO_TREE_SD_K = 0.3
"""Assumed: how far two well-watered trees in one view differ."""


@dataclass(frozen=True)
class Measurement:
    readings: list[Reading]
    findings: LeafFindings
    site: Site
    """As it was for this capture, with its outlines and masks."""


def measure(
    capture: Capture,
    weather: Weather | None,
    site: Site,
    segmenter: Segmenter,
    locate: Locator | None = None,
    leaf_probability: Array | None = None,
) -> Measurement:
    """One reading for each region, whatever is missing. What could not be measured is null, with a reason."""
    if capture.plate_temp_c is None and weather and site.settings.plate:
        capture = replace(capture, plate_temp_c=weather.plate_temp_c)
    findings = find_region_leaves(capture, weather, site, segmenter, locate, leaf_probability)
    temperatures = {name: _leaf_temperature(name, findings, capture, site) for name in findings.regions}
    has_sunshine_sensor = weather is not None and weather.irradiance_w_m2 is not None
    cover = None if has_sunshine_sensor else _cloud_cover(findings, weather)
    situation = Situation(
        site,
        weather,
        sun_for(capture, site),
        is_cloudy(weather, cover, capture.exposure_ev100),
        findings.surfaces,
        _reference_tree_c([temperatures.get(name) for name in site.reference_trees]),
    )
    shared_fields = _capture_fields(findings, capture, weather, site)
    if not has_sunshine_sensor:
        shared_fields["clearness"] = rounded(clearness_of(cover, capture.exposure_ev100), 2)
    if findings.leaf_probability is not None and not site.masks:
        shared_fields["model"] = segmenter.name
    readings = []
    for name, leaves in findings.regions.items():
        found = _reasons(name, findings, capture, situation)
        fields = shared_fields | _leaf_fields(leaves, findings)
        readings.append(index_reading(name, temperatures[name], situation, found, **fields))
    carried = findings.view.alignment.outlines if findings.view else {}
    return Measurement(readings, findings, with_carried_outlines(site, carried))


def unmeasured(capture: Capture, site: Site, reason: Reason) -> Measurement:
    """The readings for a capture that could not be measured at all, with that reason alone."""
    findings = LeafFindings(dict.fromkeys(site.region_names, RegionLeaves(fault=reason)))
    readings = [
        Reading(
            station=site.settings.station.id,
            region=name,
            crop=site.settings.crop.name,
            method=site.method_for(name),
            solar_hour=rounded(sun_for(capture, site).hour),
            quality="invalid",
            valid=0,
            reasons=[reason.code],
            checks_skipped=[],
            **_capture_fields(findings, capture, None, site),
        )
        for name in site.region_names
    ]
    return Measurement(readings, findings, site)


def sun_for(capture: Capture, site: Site) -> Sun:
    if capture.solar_hour is not None:
        return Sun(capture.solar_hour)
    return Sun.at(capture.time if capture.time_is_trusted else None, site.settings.station)


def _leaf_temperature(region: str, findings: LeafFindings, capture: Capture, site: Site) -> LeafTemperature | None:
    leaves = findings.regions[region]
    canopy = leaves.canopy
    corrected = findings.temperatures
    if not canopy or not corrected:
        return None
    samples = max(1, np.count_nonzero(canopy.used) / PIXELS_PER_LEAF)
    plate_c = capture.plate_temp_c if corrected.corrected_by == "plate" else None
    return LeafTemperature(
        canopy.temp_c,
        canopy.sunlit_temp_c,
        math.hypot(PIXEL_CHOICE_SD_K, canopy.sd_k / math.sqrt(samples), leaves.mask_sd_k),
        camera_sd_k(site, canopy.temp_c, plate_c, corrected.radiometry.reflected_c),
        corrected.correction_k or 0,
        by_plate=plate_c is not None,
    )


def _reference_tree_c(trees: list[LeafTemperature | None]) -> Estimate | None:
    """The coolest of them, so that one which has dried does not hide the others' stress."""
    seen = [
        Estimate(
            tree.all_c if tree.sunlit_c is None else tree.sunlit_c, math.hypot(tree.pixels_sd_k, TREE_TO_TREE_SD_K)
        )
        for tree in trees
        if tree
    ]
    return min(seen, default=None)


def _cloud_cover(findings: LeafFindings, weather: Weather | None) -> float | None:
    leaves_c = [leaves.canopy.temp_c for leaves in findings.regions.values() if leaves.canopy]
    if not findings.view or not findings.temperatures or not (weather or leaves_c):
        return None
    air_c = weather.air_temp_c if weather else median(np.array(leaves_c))
    sky_c = clear_sky_c(air_c, weather.vapour_kpa if weather else TYPICAL_VAPOUR_KPA)
    return cloud_cover(findings.view.colour, findings.temperatures.celsius, air_c, sky_c)


def _reasons(region: str, findings: LeafFindings, capture: Capture, situation: Situation) -> list[Reason]:
    """What finding the leaves and correcting the camera have to say about one region."""
    leaves = findings.regions[region]
    corrected = findings.temperatures
    if not leaves.canopy or not corrected:
        return [leaves.fault] if leaves.fault else []
    reasons = list(leaves.doubts)
    if corrected.ignored_own_settings:
        reasons.append(Reason.UNUSUAL_RADIOMETRY)
    if not situation.site.settings.plate:
        return reasons
    plate_c = capture.plate_temp_c
    # Without its thermometer there is no plate at this moment, so leaves in its place are no fault.
    if findings.plate_is_overgrown and plate_c is not None:
        reasons.append(Reason.PLATE_COVERED)
    elif corrected.corrected_by != "plate" or plate_c is None:
        reasons.append(Reason.PLATE_FAULT)
    elif plate_is_hot(plate_c, leaves.canopy.temp_c, situation.weather):
        reasons.append(Reason.PLATE_HOT)
    return reasons


def _capture_fields(findings: LeafFindings, capture: Capture, weather: Weather | None, site: Site) -> dict[str, Any]:
    zone = site.settings.station.timezone
    fields = {
        "time": utc_text(with_zone(capture.time, zone)) if capture.time else None,
        "simulated": capture.simulated or bool(weather and weather.simulated),
        "source": capture.source,
        "plate_temp_c": rounded(capture.plate_temp_c),
        "dry_temp_c": rounded(findings.surfaces.dry_c and findings.surfaces.dry_c.value),
        "wet_temp_c": rounded(findings.surfaces.wet_c and findings.surfaces.wet_c.value),
        "exposure_ev100": rounded(capture.exposure_ev100, 2),
        "alignment_error_px": rounded(findings.view.alignment.error_px if findings.view else None, 2),
    }
    corrected = findings.temperatures
    if corrected:
        has_own_window = corrected.radiometry.window_corrected
        window = corrected.radiometry if has_own_window else site.settings.thermal
        fields |= {
            "camera_correction_k": rounded(corrected.correction_k),
            "corrected_by": corrected.corrected_by,
            "emissivity": rounded(corrected.radiometry.emissivity),
            "reflected_temp_c": rounded(corrected.radiometry.reflected_c, 1),
            "window_transmission": rounded(window.window_transmission),
        }
    return fields


def _leaf_fields(leaves: RegionLeaves, findings: LeafFindings) -> dict[str, Any]:
    fields: dict[str, Any] = {"leaf_fraction": rounded(leaves.fraction)}
    if leaves.canopy and findings.temperatures:
        used_c = findings.temperatures.celsius[leaves.canopy.used]
        fields |= {
            "green_share": rounded(leaves.green_share, 2),
            "steady_crown": leaves.is_steady,
            "leaf_pixels": len(used_c),
            "canopy_temp_sd_k": rounded(leaves.canopy.sd_k),
            "median_temp_c": rounded(median(used_c), 2),
            "min_temp_c": rounded(used_c.min(), 2),
            "max_temp_c": rounded(used_c.max(), 2),
        }
    return fields
