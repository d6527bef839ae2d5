"""Where each piece of advice is carried out: on which of the keeper's pages, or by which command."""

from dataclasses import dataclass
from urllib.parse import urlencode

from leafstation.records.reasons import Reason
from leafstation.report.language import translatable
from leafstation.settings.site import Site
from leafstation.verdicts.readiness import needs_of


@dataclass(frozen=True)
class Control:
    page: str
    label: str
    in_terminal: str = ""
    """The same without the pages."""
    part: str = ""
    """The one to offer first, on the page for mending."""


PLACE = Control("place", translatable("Name, place and crop"), "[station] and [crop] in the config")
EQUIPMENT = Control("equipment", translatable("Cameras and sensors"), "[camera], [weather] and [plate] in the config")
AIM = Control("aim", translatable("See what the cameras see"))
ALIGN = Control("align", translatable("Align the cameras"), "leafstation-calibrate align")
DRAW = Control("draw", translatable("Draw the trees"), "leafstation-calibrate regions")
DAYS = Control("days", translatable("Well-watered days"), "well_watered = [[2027-06-01, 2027-06-14]] under [crop]")
LEVELS = Control("levels", translatable("Alert levels"), "[alerts] in the config")
MESSAGES = Control("messages", translatable("Who is told"), "[[notify]] and [mqtt] in the config")
POWER = Control("power", translatable("Sleep"), "[power] in the config")
CLOCK = Control("clock", translatable("Clock"))
CHECK = Control("check", translatable("Check the station"))
FAULT_REPORT = Control("fault-report.zip", translatable("Download the fault report"), "leafstation doctor --bundle")
WATERED = Control("watered", translatable("Record an irrigation"), "leafstation irrigated")
PRUNED = Control("pruned", translatable("Record a pruning"), "leafstation pruned")


def _mended(part: str) -> Control:
    return Control("mended", translatable("Record it as mended"), f"leafstation mended {part}", part)


BY_REASON = {
    Reason.CAMERA_FAULT: EQUIPMENT,
    Reason.LENS_BLOCKED: AIM,
    Reason.LENS_FOGGED: AIM,
    Reason.LENS_DIRTY: AIM,
    Reason.CAMERA_MOVED: DRAW,
    Reason.VIEW_HIDDEN: AIM,
    Reason.WRONG_COLOURS: AIM,
    Reason.MISALIGNED: ALIGN,
    Reason.ALIGNMENT_UNVERIFIED: ALIGN,
    Reason.NOT_CALIBRATED: ALIGN,
    Reason.TOO_FEW_LEAVES: DRAW,
    Reason.DOUBTFUL_MASK: AIM,
    Reason.LEAF_LOSS: PRUNED,
    Reason.NO_WEATHER: EQUIPMENT,
    Reason.HIGH_VPD: DAYS,
    Reason.SUNSHINE_UNKNOWN: AIM,
    Reason.AIR_FROZEN: _mended("air-sensor"),
    Reason.AIR_HEATED: _mended("air-sensor"),
    Reason.AIR_DISAGREES_WITH_PLATE: _mended("plate"),
    Reason.WIND_SENSOR_STUCK: _mended("wind-sensor"),
    Reason.PLATE_FAULT: EQUIPMENT,
    Reason.PLATE_COVERED: AIM,
    Reason.PLATE_HOT: _mended("plate"),
    Reason.PLATE_THERMOMETER_SLIPPED: _mended("plate"),
    Reason.CAMERA_JUMPED: _mended("camera"),
    Reason.DRY_LEAF_CHANGED: _mended("dry-leaf"),
    Reason.NO_REFERENCE: DRAW,
    Reason.WET_REFERENCE_DRY: _mended("wet-reference"),
    Reason.REFERENCES_FAULT: DRAW,
    Reason.REFERENCE_TREE_DRY: WATERED,
    Reason.CLOCK_UNVERIFIED: CLOCK,
    Reason.LOGGER_CLOCK: PLACE,
    Reason.WRONG_LONGITUDE: PLACE,
    Reason.SOFTWARE_ERROR: FAULT_REPORT,
    Reason.DAMAGED_SETTINGS: CHECK,
    Reason.NO_CROP: PLACE,
    Reason.LEARNING_BASELINE: DAYS,
    Reason.NO_WATERED_LEVEL: DAYS,
    Reason.BASELINE_MISMATCH: DAYS,
    Reason.IMPLAUSIBLE_INDEX: CHECK,
    Reason.TOO_UNCERTAIN: DRAW,
    Reason.NO_RECOVERY: WATERED,
}
"""The other reasons pass by themselves."""
BY_PART = {
    "alert periods": LEVELS,
    "broker": MESSAGES,
    "broker login": MESSAGES,
    "broker rules": MESSAGES,
    "calibration": ALIGN,
    "calibration.json": ALIGN,
    "camera": EQUIPMENT,
    "cameras": EQUIPMENT,
    "messages": MESSAGES,
    "plate": EQUIPMENT,
    "regions.json": DRAW,
    "shapes": DRAW,
    "sleep": POWER,
    "station id": PLACE,
    "weather": EQUIPMENT,
}
"""By the names that health and `doctor` give their parts. "messages by Telegram" counts as "messages"."""


def control_for(reason: Reason | None, part: str | None = None) -> Control | None:
    return BY_REASON.get(reason) if reason else BY_PART.get((part or "").partition(" by ")[0])


def why_alerts_are_off(site: Site) -> str | None:
    """What would turn them on, for a terminal. None if they can work."""
    return "; and ".join(f"{need.advice} ({BY_REASON[need.reason].in_terminal})" for need in needs_of(site)) or None


@dataclass(frozen=True)
class Links:
    """The addresses within a live page. Each carries the reader's token, so that any of them makes a bookmark."""

    token: str | None = None
    is_keeper: bool = False

    def to(self, page: str, /, **query: object) -> str:
        given = {key: value for key, value in {"token": self.token, **query}.items() if value}
        return f"{page}?{urlencode(given)}" if given else page
