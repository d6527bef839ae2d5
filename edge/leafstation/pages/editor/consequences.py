"""What a new drawing or alignment would change besides. The keeper must accept each before it is saved."""

from collections.abc import Iterator

from leafstation.aligning.result import Result
from leafstation.records.reading import Reading
from leafstation.report.language import Language, translatable
from leafstation.settings.calibration import Calibration
from leafstation.settings.site import Site
from leafstation.support.geometry import lepton_px
from leafstation.verdicts.readiness import needs_of
from leafstation.watch.drift import MAX_CORRECTED_PX, gap_px

NOTABLE_CORRECTION_K = 2
"""Half of a tree's whole range on a mild day. A plate on the wrong spot can shift that much, and so can a camera."""
LOSS_OF_PART = {
    "plate": translatable("The plate is no longer drawn, so it stops correcting the thermal camera."),
    "dry-leaf": translatable("The dry leaf is no longer drawn, so the verdicts do without it."),
    "wet-reference": translatable("The wet surface is no longer drawn, so the verdicts do without it."),
}


def consequences(before: Site, after: Site, readings: list[Reading], language: Language) -> list[str]:
    """`readings` are those of the present frames under the new drawing."""
    return [
        *_for_verdicts(before, after, readings, language),
        *_for_method(before, after, language),
        *_for_names(before, after, language),
        *_for_plate(before, after, readings, language),
    ]


def consequences_of_points(result: Result, in_use: Calibration | None, language: Language) -> list[str]:
    """Points that the scene contradicts are refused. Without a scene, only the alignment in use can doubt them."""
    frames = result.frames
    if not in_use or frames.mismatch_with(in_use):
        return []
    off_px = gap_px(in_use.matrix, result.homography, frames.thermal.size)
    if off_px <= MAX_CORRECTED_PX * lepton_px(frames.thermal.size):
        return []
    return [
        language.say(
            "This lies {gap} px from the alignment in use. Unless a camera has moved, the readings will stop.",
            gap=round(off_px),
        )
    ]


def _for_verdicts(before: Site, after: Site, readings: list[Reading], language: Language) -> Iterator[str]:
    if needs_of(after) and not needs_of(before):
        yield language.say("With this drawing the station lacks what it needs, and its verdicts may end.")
    is_redrawn = _outlines(before) != _outlines(after)
    if is_redrawn and readings and all(reading.canopy_temp_c is None for reading in readings):
        yield language.say("No tree can be measured in this drawing now, so there is no verdict until one can.")


def _for_method(before: Site, after: Site, language: Language) -> Iterator[str]:
    for part in sorted((before.drawn_parts - after.drawn_parts) & LOSS_OF_PART.keys()):
        yield language.say(LOSS_OF_PART[part])
    if _reference_outlines(before) == _reference_outlines(after) or before.reference_trees == after.reference_trees:
        return
    if after.reference_trees:
        yield language.say(
            "Every tree is now compared with {trees}. Keep it well watered all season, or stress will be missed.",
            trees=", ".join(after.reference_trees),
        )
    else:
        yield language.say("There is no reference tree any more, so the verdicts rest on the weather alone.")


def _for_names(before: Site, after: Site, language: Language) -> Iterator[str]:
    settings = after.settings
    valves = settings.mqtt.valves if settings.mqtt else []
    for name in before.region_names:
        if name in after.region_names:
            continue
        if any(name in period.regions for period in settings.alerts.periods):
            yield language.say("An alert period names {tree}, and stops applying until it is set again.", tree=name)
        if any(name in valve.regions for valve in valves):
            yield language.say("A valve in the config file names {tree}, whose irrigations will be missed.", tree=name)
    outlines_now = _outlines(after)
    for region in before.settings.regions:
        if region.name not in after.region_names and region.polygon not in outlines_now:
            yield language.say("{tree} is no longer measured. What was stored of it is kept.", tree=region.name)


def _for_plate(before: Site, after: Site, readings: list[Reading], language: Language) -> Iterator[str]:
    reading = next((reading for reading in readings if reading.corrected_by == "plate"), None)
    correction_k = (reading.camera_correction_k or 0) if reading else 0
    if before.settings.plate != after.settings.plate and abs(correction_k) > NOTABLE_CORRECTION_K:
        yield language.say(
            "This plate shifts every temperature by {shift} K. Make sure that the outline is on the plate itself.",
            shift=language.number(correction_k, "+.1f"),
        )


def _outlines(site: Site) -> list[object]:
    return [region.polygon for region in site.settings.regions]


def _reference_outlines(site: Site) -> list[object]:
    return [region.polygon for region in site.settings.regions if region.well_watered]
