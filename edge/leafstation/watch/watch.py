"""Check each capture against the calibration, and remember across restarts what was seen."""

import logging
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from leafstation.measuring.view import Alignment, fixed_alignment
from leafstation.records.frames import Photo, ThermalFrame
from leafstation.records.reasons import Reason
from leafstation.settings.calibration import Calibration
from leafstation.settings.copies import last_good_path
from leafstation.settings.outlines import Carried, drawn_outlines, outline_key
from leafstation.settings.site import Site
from leafstation.support.arrays import Array
from leafstation.support.errors import InputError
from leafstation.vision.align.aligner import align, confirm
from leafstation.vision.align.edges import Scene
from leafstation.watch.aim import Aim
from leafstation.watch.crown import Crown
from leafstation.watch.dirt import Dirt
from leafstation.watch.memory import WATCH_FILE, Memory, load_memory, save_memory

log = logging.getLogger(__name__)

SAVE_EVERY_CAPTURES = 12
DAY_S = 20 * 3600


def _load_or_start_memory(folder: Path) -> Memory:
    for path in (folder / WATCH_FILE, last_good_path(folder / WATCH_FILE)):
        if not path.exists():
            break
        try:
            return load_memory(path)
        except InputError as error:
            log.warning("%s", error)
    return Memory()


def last_carried_outlines(folder: Path) -> Carried:
    """Where a station last saw its outlines."""
    return _load_or_start_memory(folder).aim.carried


class Watch:
    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder, it starts afresh and saves nothing."""
        self._folder = folder
        self._state = _load_or_start_memory(folder) if folder else Memory()
        self._unsaved_captures = 0
        self._saved_findings = self._findings()

    @classmethod
    def without_memory(cls, folder: Path) -> "Watch":
        """One that will replace what the folder holds."""
        watch = cls()
        watch._folder = folder
        return watch

    def save(self) -> None:
        if not self._folder or not self._state.calibration or not self._unsaved_captures:
            return
        save_memory(self._state, self._folder / WATCH_FILE)
        if self._findings() != self._saved_findings:
            # The copy keeps a damaged file from clearing a station that has been turned away.
            save_memory(self._state, last_good_path(self._folder / WATCH_FILE))
        self._saved_findings = self._findings()
        self._unsaved_captures = 0

    def save_if_due(self) -> None:
        """At once when a finding changes. The rest can be seen again, and is saved seldom to spare the card."""
        if self._unsaved_captures >= SAVE_EVERY_CAPTURES or self._findings() != self._saved_findings:
            self.save()

    def _findings(self) -> tuple[object, ...]:
        state = self._state
        return (
            state.calibration,
            state.drift.knocked,
            state.drift.correction,
            state.aim.is_lost,
            list(state.aim.outlines),
            state.dirt.dirty,
        )

    def follow(self, site: Site) -> None:
        calibration = site.alignment if isinstance(site.alignment, Calibration) else None
        if calibration != self._state.calibration:
            # Aligning again changes nothing in the view, unless someone came because that was lost.
            state = self._state
            sizes = {one and one.visible_size for one in (state.calibration, calibration)}
            keeps_the_view = len(sizes) == 1 and not state.aim.is_hidden and not state.aim.is_lost
            self._state = Memory(calibration=calibration, aim=state.aim if keeps_the_view else Aim())

    @property
    def status(self) -> str | None:
        drift = self._state.drift
        if not self._state.calibration:
            return None
        if self._state.aim.is_lost:
            return "moved"
        if drift.knocked:
            return "knocked"
        if drift.unconfirmed:
            return "unconfirmed"
        return "corrected" if drift.corrected_px else "holding"

    @property
    def corrected_px(self) -> float:
        return round(self._state.drift.corrected_px, 2)

    def locate(
        self, site: Site, photo: Photo, leaf_probability: Array, thermal: ThermalFrame, time: datetime | None = None
    ) -> Alignment | Reason | None:
        """The mapping to measure this capture by, or why there is none. None if each pair is aligned by its scene."""
        if site.alignment == "by-scene":
            return None
        self.follow(site)
        self._unsaved_captures += 1
        state = self._state
        steady = self._follow_view(site, photo, leaf_probability, time.timestamp() if time else None)
        if state.calibration:
            alignment = self._confirmed(state.calibration, Scene(photo, leaf_probability, thermal))
        else:
            alignment = fixed_alignment(site, photo, thermal)
        if state.aim.is_lost:
            return Reason.CAMERA_MOVED
        if not alignment:
            return Reason.MISALIGNED
        doubts = [Reason.VIEW_HIDDEN] if state.aim.is_hidden else []
        if state.dirt.dirty:
            doubts.append(Reason.LENS_DIRTY)
        if state.drift.unconfirmed:
            doubts.append(Reason.ALIGNMENT_UNVERIFIED)
        return replace(alignment, doubts=tuple(doubts), outlines=self._carried(site, photo), steady_leaves=steady)

    def _follow_view(self, site: Site, photo: Photo, leaf_probability: Array, time_s: float | None) -> Array | None:
        """Returns where leaves have been on most of the last days, if that is known."""
        state = self._state
        if time_s is not None and not 0 <= time_s - (state.day_began_s or 0) < DAY_S:
            state.day_began_s = time_s
            state.aim.end_day()
            state.crown.end_day()
        drawn = drawn_outlines(site, photo.size)
        was_in_sight = not state.aim.is_hidden
        turn = state.aim.observe(photo.pixels, photo.size, drawn, time_s)
        if turn is None and not site.settings.regions and not site.parts_in_view:
            # Without outlines no tree can be taken for another, so any view will do.
            state.aim = Aim()
            was_in_sight = False
            turn = state.aim.observe(photo.pixels, photo.size, drawn, time_s)
        if turn is None:
            return None
        if state.aim.needs_reframing(turn, photo.size) or not was_in_sight:
            state.aim.reframe(turn, photo.size)
            state.crown = Crown()
            state.dirt = Dirt()
            turn = np.eye(3)
        state.dirt.observe(photo.pixels)
        state.crown.observe(leaf_probability, turn, photo.size)
        return state.crown.steady_leaves(turn, photo.size)

    def _carried(self, site: Site, photo: Photo) -> Carried:
        """Empty while every outline lies where it was drawn."""
        carried = self._state.aim.carried
        drawn = drawn_outlines(site, photo.size)
        has_moved = any(not np.allclose(carried.get(outline_key(one), one), one, atol=0.1) for one in drawn)
        return carried if has_moved else {}

    def _confirmed(self, calibration: Calibration, scene: Scene) -> Alignment | None:
        """The calibration as this scene confirms or corrects it, or None if a camera has been knocked."""
        drift = self._state.drift
        in_use = drift.homography(calibration)
        fit = confirm(scene, in_use) or align([scene], in_use) or align([scene])
        is_astray = drift.observe(calibration, fit.homography if fit else None)
        if drift.knocked:
            return None
        if fit and is_astray:
            # It is a gust or the start of a knock. Either way, this capture's own mapping is the right one.
            centre = np.array([calibration.thermal_size]) / 2
            return Alignment(fit.homography, max(calibration.error_px, float(fit.error_px(centre)[0])))
        return Alignment(drift.homography(calibration), calibration.error_px)
