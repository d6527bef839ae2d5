"""Every reason that a reading or a day can carry, with its severity, its words and its advice."""

from collections.abc import Iterable
from enum import Enum, IntEnum
from typing import Literal

Quality = Literal["good", "indicative", "invalid"]


class Severity(IntEnum):
    CAUTION = 1
    """The index stands, as `indicative`."""
    CONDITIONS = 2
    """There is no index, and nothing is broken. An earlier verdict may ride it out."""
    FAILURE = 3
    """There is no index, because something is missing or broken. An earlier verdict does not ride it out."""
    SUSPECT = 4
    """An input gives plausible numbers that are wrong. The model goes on without it; a method that needs it cannot."""


class Reason(Enum):
    """The lower-case name is the code in a message. `part` is what health names as failing, if anything is."""

    def __init__(self, severity: Severity, part: str | None, words: str, advice: str) -> None:
        self.severity = severity
        self.part = part
        self.words = words
        self.advice = advice

    # The cameras and what they see.
    CAMERA_FAULT = (
        Severity.FAILURE,
        "camera",
        "The cameras gave no usable picture",
        "Check the cameras' cables and power",
    )
    NO_PHOTO = (
        Severity.FAILURE,
        None,
        "There is no photo to find the leaves in",
        "Give the photo that was taken with the thermal frame, or a mask",
    )
    DARK = (
        Severity.CONDITIONS,
        None,
        "It is too dark to see leaves",
        "Wait for daylight",
    )
    LENS_BLOCKED = (
        Severity.FAILURE,
        "lens",
        "Something covers a lens",
        "Clear and wipe both lenses",
    )
    LENS_FOGGED = (
        Severity.CONDITIONS,
        "lens",
        "The picture is misted or blurred",
        "If it lasts past the morning, wipe the lens and dry the housing",
    )
    LENS_DIRTY = (
        Severity.CAUTION,
        "lens",
        "Part of the lens looks dirty",
        "Wipe the lens",
    )
    CAMERA_MOVED = (
        Severity.FAILURE,
        "alignment",
        "The station has been turned away from its trees",
        "Aim it as before, or draw the trees again",
    )
    VIEW_HIDDEN = (
        Severity.CONDITIONS,
        None,
        "The station does not recognise its view",
        "If it lasts, look at the picture, and cut down any weeds that stand in the way",
    )
    WRONG_COLOURS = (
        Severity.FAILURE,
        "camera",
        "The photo's colours are wrong",
        "Check the colour camera's cable and its infrared filter, then switch the station off and on",
    )
    MISALIGNED = (
        Severity.FAILURE,
        "alignment",
        "The two cameras' pictures do not line up",
        "Tighten both cameras, then align them again",
    )
    ALIGNMENT_UNVERIFIED = (
        Severity.CAUTION,
        None,
        "It could not be confirmed that the two cameras' pictures line up",
        "Check in the picture that the outlined pixels lie on leaves",
    )
    NOT_CALIBRATED = (
        Severity.FAILURE,
        "calibration",
        "The cameras have not been calibrated for these pictures",
        "Align the cameras",
    )
    TOO_FEW_LEAVES = (
        Severity.CONDITIONS,
        None,
        "No leaves in view",
        "If the tree is in leaf, check the aim and the tree's outline",
    )
    DOUBTFUL_MASK = (
        Severity.CAUTION,
        None,
        "The leaves were hard to pick out",
        "Check in the picture that the outlined pixels lie on leaves",
    )
    UNUSUAL_RADIOMETRY = (
        Severity.CAUTION,
        None,
        "The camera was set for a surface unlike a leaf",
        "Check the emissivity and the reflected temperature",
    )
    LEAF_LOSS = (
        Severity.CAUTION,
        None,
        "The tree has lately lost a quarter of its leaves or more",
        "Look for drought, pests or storm damage; if it was pruned, record that",
    )
    DORMANT = (
        Severity.CONDITIONS,
        None,
        "The tree is bare, in blossom or in autumn colour",
        "The verdict returns by itself with the green leaves",
    )

    # The weather.
    NO_WEATHER = (
        Severity.FAILURE,
        "weather",
        "Air temperature and humidity are missing",
        "Check the air sensor, the logger file or the weather topics",
    )
    OUTSIDE_SOLAR_WINDOW = (
        Severity.CONDITIONS,
        None,
        "Stress can only be measured around midday",
        "Wait for midday",
    )
    LOW_VPD = (
        Severity.CONDITIONS,
        None,
        "The air is too humid for stress to show",
        "Wait for a drier day",
    )
    HIGH_VPD = (
        Severity.CONDITIONS,
        None,
        "The air is drier than the baseline was made for",
        "Wait for a milder day, or give the station a baseline of its own",
    )
    CLOUD = (
        Severity.CONDITIONS,
        None,
        "Sunshine is weak or unsteady",
        "Wait for a sunny midday; if it is sunny, check that the sunshine sensor is clean and level",
    )
    CALM = (
        Severity.CONDITIONS,
        None,
        "The air is too still",
        "Wait for a breeze; if there is one, check that the wind sensor turns",
    )
    WINDY = (
        Severity.CONDITIONS,
        None,
        "The wind is too strong",
        "Wait for a calmer day",
    )
    WET_LEAVES = (
        Severity.CONDITIONS,
        None,
        "The leaves may be wet with rain, dew or spray",
        "Wait for them to dry",
    )
    SUNSHINE_UNKNOWN = (
        Severity.CAUTION,
        None,
        "Nothing tells whether the sun was out",
        "Add a sunshine sensor, or aim the station so that it sees some sky",
    )

    # Sensors that give plausible numbers which are wrong.
    AIR_FROZEN = (
        Severity.SUSPECT,
        "air sensor",
        "The air temperature or humidity is stuck at one value",
        "Restart, dry or replace the air sensor",
    )
    AIR_HEATED = (
        Severity.SUSPECT,
        "air sensor",
        "The air sensor reads too warm in sunshine",
        "Put its radiation shield back, clean and open to the wind",
    )
    AIR_DISAGREES_WITH_PLATE = (
        Severity.SUSPECT,
        "air sensor or plate",
        "The air sensor and the plate's thermometer disagree",
        "Check that both are shaded and agree with a third thermometer, then record the plate as mended",
    )
    WIND_SENSOR_STUCK = (
        Severity.SUSPECT,
        "wind sensor",
        "The wind speed is stuck at one value",
        "Free or replace the wind sensor",
    )
    PLATE_FAULT = (
        Severity.CAUTION,
        "plate",
        "The reference plate is not correcting the camera",
        "Check that its thermometer is plugged in, and that it is clean, shaded and inside its outline",
    )
    PLATE_COVERED = (
        Severity.SUSPECT,
        "plate",
        "Leaves hide the reference plate",
        "Cut them back",
    )
    PLATE_HOT = (
        Severity.SUSPECT,
        "plate",
        "The reference plate is far hotter than the leaves",
        "Shade the plate and let the wind reach both its faces",
    )
    PLATE_THERMOMETER_SLIPPED = (
        Severity.SUSPECT,
        "plate thermometer",
        "The plate's thermometer no longer reads the plate",
        "Fix it to the back of the plate again, or replace it",
    )
    CAMERA_JUMPED = (
        Severity.SUSPECT,
        "thermal camera",
        "The thermal camera no longer reads as it used to",
        "Clean its window and any reference plate, then record the camera as mended",
    )
    DRY_LEAF_CHANGED = (
        Severity.SUSPECT,
        "dry leaf",
        "The dry leaf no longer warms as it used to",
        "Clean it or fit a new one, keep it in the sun, then record it as mended",
    )
    NO_REFERENCE = (
        Severity.FAILURE,
        "reference",
        "The reference tree or a reference surface could not be read",
        "Check that it is in view of both cameras and inside its outline",
    )
    WET_REFERENCE_DRY = (
        Severity.SUSPECT,
        "wet reference",
        "The wet reference surface has dried",
        "Fill its water and check its wick",
    )
    REFERENCES_FAULT = (
        Severity.SUSPECT,
        "wet or dry reference",
        "The wet reference surface is warmer than the dry one, or colder than water can get",
        "Check that their outlines are not swapped, and that both are matt",
    )
    REFERENCE_TREE_DRY = (
        Severity.SUSPECT,
        "reference tree",
        "The reference tree is itself short of water",
        "Water it, and check its valve and emitters",
    )

    # Time and place.
    CLOCK_UNVERIFIED = (
        Severity.CAUTION,
        "clock",
        "The station's clock was never set, so it cannot tell when midday is",
        "Set it by a phone, on the station's pages, or let it reach a time server",
    )
    LOGGER_CLOCK = (
        Severity.SUSPECT,
        "weather logger clock or sunshine sensor",
        "The weather's times do not match the sun",
        "Check the logger's clock and sunshine sensor, and the station's time zone and place",
    )
    WRONG_LONGITUDE = (
        Severity.FAILURE,
        "longitude",
        "The longitude does not suit the time zone",
        "Correct its sign: east is positive and west is negative",
    )

    # The station itself.
    SOFTWARE_ERROR = (
        Severity.FAILURE,
        "software",
        "The station's software failed while measuring",
        "Report it, with the station's fault report",
    )
    DAMAGED_SETTINGS = (
        Severity.FAILURE,
        "settings",
        "A settings file cannot be read",
        "Check the station, which names the file",
    )

    # The method and its baseline.
    NO_CROP = (
        Severity.FAILURE,
        None,
        "No crop was named",
        "Name the crop",
    )
    LEARNING_BASELINE = (
        Severity.CONDITIONS,
        None,
        "The station is still learning what a well-watered tree looks like",
        "Keep the tree well watered, and mark those days as well watered",
    )
    NO_WATERED_LEVEL = (
        Severity.CAUTION,
        None,
        "The station does not know what this tree reads when it is well watered",
        "Mark about two weeks as well watered, or mark a tree that is kept wet as the reference",
    )
    BASELINE_MISMATCH = (
        Severity.CAUTION,
        None,
        "The baseline does not fit this tree",
        "Check the air sensor; if it is sound, mark well-watered days, to learn a local one",
    )
    IMPLAUSIBLE_INDEX = (
        Severity.FAILURE,
        "air sensor or baseline",
        "The leaves are far warmer or colder than this tree can be",
        "Check the air sensor and the baseline",
    )

    # A day's verdict.
    TOO_UNCERTAIN = (
        Severity.CONDITIONS,
        None,
        "The index is too uncertain to tell stress from none",
        "Check the tree by hand",
    )
    EARLIER_VERDICT = (
        Severity.CAUTION,
        None,
        "This verdict is from an earlier day",
        "The next sunny midday renews it",
    )
    VERDICT_EXPIRED = (
        Severity.CONDITIONS,
        None,
        "The last verdict is too old to go by",
        "Check the tree by hand until the next sunny midday",
    )
    IRRIGATED_SINCE = (
        Severity.CONDITIONS,
        None,
        "The tree has been irrigated since it was last measured",
        "Wait for the next sunny midday",
    )
    NO_RECOVERY = (
        Severity.CAUTION,
        "irrigation",
        "The tree has not recovered since it was irrigated",
        "Check that water reaches it; if it does, look for salt, root damage or disease",
    )

    @property
    def code(self) -> str:
        return self.name.lower()

    @property
    def sentences(self) -> str:
        return f"{self.words}. {self.advice}"

    @classmethod
    def of(cls, code: str) -> "Reason":
        """Raises KeyError for a code from outside that this release does not know."""
        return cls[code.upper()]


FORMER_CODES = {
    "humidity_frozen": "air_frozen",
    "air_reads_warm": "air_heated",
    "plate_thermometer_stuck": "plate_thermometer_slipped",
    "plate_correction_jumped": "camera_jumped",
    "wet_reference_too_cold": "references_fault",
    "references_swapped": "references_fault",
    "references_changed": "dry_leaf_changed",
    "cooler_than_watered": "baseline_mismatch",
    "narrow_limits": "low_vpd",
    "too_few_readings": "too_uncertain",
    "high_uncertainty": None,
}
"""What a code of release 0.2.0 means now. Stored messages and other stations of a fleet still carry them."""


def current_codes(codes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (FORMER_CODES.get(code, code) for code in codes))))


def known_reasons(text: str) -> list[Reason]:
    """From a cell of an exported table. Codes that this release does not know are left out."""
    return [Reason.of(code) for code in current_codes(text.split()) if code.upper() in Reason.__members__]


def quality_of(reasons: Iterable[Reason]) -> Quality:
    severities = {reason.severity for reason in reasons}
    if severities & {Severity.CONDITIONS, Severity.FAILURE}:
        return "invalid"
    return "indicative" if severities else "good"
