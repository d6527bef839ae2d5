"""The reading: one flat record for each region and capture. docs/readings.md explains each field."""

import uuid
from dataclasses import dataclass, field, replace

from leafstation.records.message import Message
from leafstation.records.reasons import Quality, Reason, quality_of


@dataclass(frozen=True, kw_only=True)
class Reading(Message):
    """New fields go last and have a default, so that exported columns keep their places and stored readings open."""

    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    station: str | None
    region: str
    time: str | None
    canopy_temp_c: float | None = None
    sunlit_temp_c: float | None = None
    canopy_temp_sd_k: float | None = None
    leaf_fraction: float | None = None
    leaf_pixels: int = 0
    alignment_error_px: float | None = None
    camera_correction_k: float | None = None
    air_temp_c: float | None = None
    humidity_pct: float | None = None
    vpd_kpa: float | None = None
    wind_m_s: float | None = None
    irradiance_w_m2: float | None = None
    solar_hour: float | None = None
    crop: str | None = None
    cwsi: float | None = None
    cwsi_uncertainty: float | None = None
    ig: float | None = None
    method: str | None = None
    leaves: str | None = None
    lower_limit_c: float | None = None
    upper_limit_c: float | None = None
    quality: Quality
    valid: int
    reasons: list[str]
    checks_skipped: list[str]
    model: str | None = None
    simulated: bool
    source: str | None = None
    original_id: str | None = None
    median_temp_c: float | None = None
    min_temp_c: float | None = None
    max_temp_c: float | None = None
    above_watered_k: float | None = None
    above_watered_sd_k: float | None = None
    baseline: str | None = None
    plate_temp_c: float | None = None
    corrected_by: str | None = None
    emissivity: float | None = None
    reflected_temp_c: float | None = None
    window_transmission: float | None = None
    dry_temp_c: float | None = None
    wet_temp_c: float | None = None
    clearness: float | None = None
    exposure_ev100: float | None = None
    weather_age_s: float | None = None
    green_share: float | None = None
    steady_crown: bool | None = None

    @property
    def summary(self) -> str:
        """One line for a log or a caption."""
        parts = ["no temperature" if self.canopy_temp_c is None else f"{self.canopy_temp_c:.2f} °C"]
        if self.cwsi is not None:
            parts.append(f"CWSI {self.cwsi:.2f} ± {self.cwsi_uncertainty:.2f}")
        parts += [self.quality, *self.reasons]
        if self.simulated:
            parts.append("simulated")
        return f"{self.region}: {', '.join(parts)}"

    @property
    def causes(self) -> list[Reason]:
        """The reasons behind the codes in `reasons`."""
        return [Reason.of(code) for code in self.reasons]

    @property
    def leaf_temp_c(self) -> float | None:
        """The temperature of the sunlit leaves, or of all leaves where a drawn mask cannot tell them apart."""
        return self.canopy_temp_c if self.sunlit_temp_c is None else self.sunlit_temp_c

    def with_reason(self, reason: Reason) -> "Reading":
        """A copy that carries a reason which was only found after measuring."""
        if reason.code in self.reasons:
            return self
        marked = replace(self, reasons=[*self.reasons, reason.code])
        if quality_of([reason]) == "invalid":
            return marked.without_index()
        return marked if self.quality == "invalid" else replace(marked, quality="indicative")

    def without_index(self) -> "Reading":
        return replace(self, quality="invalid", cwsi=None, cwsi_uncertainty=None, ig=None, valid=0)
