"""One capture from loose files, as `analyze`, `report` and the Python interface measure it."""

from dataclasses import dataclass, replace

import numpy as np

from leafstation.measuring.measure import Measurement, measure
from leafstation.measuring.view import Alignment, align_by_scene
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.records.reasons import Reason
from leafstation.settings.calibration import Calibration
from leafstation.settings.site import Site
from leafstation.support.errors import InputError
from leafstation.support.geometry import corners, project
from leafstation.vision.part_segmenter import PartSegmenter
from leafstation.vision.segmenter import OnnxSegmenter, Segmenter, find_leaves


@dataclass(frozen=True)
class Shot:
    """One capture, with everything that measuring it takes."""

    capture: Capture
    weather: Weather | None
    site: Site
    recorded: Alignment | Reason | None = None
    """How a station lined up the frames of a capture from its archive."""

    def measure(self, segmenter: OnnxSegmenter) -> Measurement:
        recorded = self.recorded or self._aligned_by_all_leaves(segmenter)
        if recorded:
            site = replace(self.site, alignment="by-scene")
            measurement = measure(self.capture, self.weather, site, segmenter, lambda *_: recorded)
        else:
            measurement = measure(self.capture, self.weather, self.site, self._for_thermal_view(segmenter))
        if measurement.findings.misfit:
            raise InputError(": ".join(filter(None, [self.capture.source, measurement.findings.misfit])))
        return measurement

    def _for_thermal_view(self, segmenter: OnnxSegmenter) -> Segmenter:
        """Where a calibration says what the thermal camera sees, the rest of the photo can be left out."""
        calibration = self.site.alignment
        takes_any_size = segmenter.input.keep_aspect
        if not (isinstance(calibration, Calibration) and takes_any_size):
            return segmenter
        outline_px = project(np.linalg.inv(calibration.matrix), corners(calibration.thermal_size))
        return PartSegmenter(segmenter, outline_px / calibration.visible_size)

    def _aligned_by_all_leaves(self, segmenter: Segmenter) -> Alignment | Reason | None:
        """A drawn mask may hold only a few leaves, so the frames are lined up by those that the model sees."""
        photo = self.capture.photo
        thermal = self.capture.thermal
        if not (photo and thermal and self.site.masks_are_on_photo and self.site.alignment == "by-scene"):
            return None
        return align_by_scene(photo, find_leaves(segmenter, photo), thermal, self.capture.nominal_homography)
