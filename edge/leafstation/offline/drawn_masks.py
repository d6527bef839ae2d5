"""Masks that the user drew, in place of the leaves that the model would find."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from leafstation.files.masks import MaskFolder, read_region_masks, shrunk_masks
from leafstation.files.pairs import Pair, find_pairs, output_stems
from leafstation.offline.shots import Shot
from leafstation.settings.config import WHOLE_VIEW
from leafstation.settings.site import Site
from leafstation.support.arrays import Array, size_of
from leafstation.support.errors import InputError
from leafstation.support.geometry import polygon_mask


@dataclass
class DrawnMasks:
    """One mask for every picture, or a folder with a mask for each."""

    path: Path
    names_by_colour: dict[int, str] = field(default_factory=dict)
    drawn_on: str | None = None
    """Either "photo" or "thermal". It is needed only where the two have the same size."""

    def __post_init__(self) -> None:
        self._folder = MaskFolder(self.path) if self.path.is_dir() else None
        self._shared = None if self._folder else read_region_masks(self.path, self.names_by_colour)

    def of(self, pair: Pair, output_stem: str | None = None) -> dict[str, Array]:
        if not self._folder:
            return self._shared or {}
        return read_region_masks(self.file_for(pair, output_stem), self.names_by_colour)

    def are_on_photo(self, shot: Shot) -> bool:
        """If both frames have the mask's size, a single mask is on the thermal frame, and a folder is asked about."""
        photo = shot.capture.photo
        thermal = shot.capture.thermal
        is_in_doubt = photo and thermal and photo.size == thermal.size and shot.site.alignment != "same-view"
        if is_in_doubt and self._folder and not self.drawn_on:
            raise InputError(
                f"{shot.capture.source}: its photo and thermal frame have the same size, so the mask could belong to "
                "either; give --mask-on photo or --mask-on thermal"
            )
        if self.drawn_on:
            return self.drawn_on == "photo"
        mask_size = size_of(next(iter((shot.site.masks or {}).values())))
        return bool(photo and thermal and mask_size == photo.size and mask_size != thermal.size)

    def file_for(self, pair: Pair, output_stem: str | None = None) -> Path:
        """`output_stem` is numbered where pictures share a stem, as `segment` numbers their masks."""
        if not self._folder:
            return self.path
        files = [file for file in (pair.path, pair.photo, pair.thermal) if file]
        is_numbered = output_stem is not None and output_stem != pair.path.stem
        return self._folder.mask_for([output_stem or ""] if is_numbered else [file.stem for file in files], files)


def with_masks_on_photo(site: Site) -> Site:
    """A mask that only tells leaf from not, as `segment`'s does, is shared out among the config's trees."""
    masks = dict(site.masks or {})
    if site.region_names == [WHOLE_VIEW] and site.settings.regions:
        leaves = masks.pop(WHOLE_VIEW)
        for region in site.settings.regions:
            masks[region.name] = leaves & polygon_mask(np.array(region.polygon), size_of(leaves))
    return replace(site, masks=masks, masks_are_on_photo=True)


def with_masks_on_thermal(shot: Shot) -> Site:
    """Cameras and their programs show the thermal frame enlarged, and people draw on that picture."""
    masks = shot.site.masks
    thermal = shot.capture.thermal
    if not masks or not thermal:
        return shot.site
    width, height = size_of(next(iter(masks.values())))
    if not math.isclose(width / height, thermal.size[0] / thermal.size[1], rel_tol=0.01):
        raise InputError(
            f"{shot.capture.source}: the mask is {width}×{height}, which is not the shape of the thermal frame, "
            f"{thermal.size[0]}×{thermal.size[1]}; draw it on the whole thermal picture, or leave --mask-on out"
        )
    return replace(shot.site, masks=shrunk_masks(masks, thermal.size))


def files_to_measure(paths: Sequence[Path], thermal: Path | None, masks: DrawnMasks | None) -> list[tuple[Pair, str]]:
    """Each pair with the stem of its results. Masks may lie among the pictures, and are left out."""
    pairs = find_pairs(paths, thermal)
    if masks:
        mask_files = set()
        for pair in pairs:
            with suppress(InputError):
                mask_files.add(masks.file_for(pair).resolve())
        pairs = [pair for pair in pairs if pair.path.resolve() not in mask_files]
    return list(zip(pairs, output_stems([pair.path for pair in pairs]), strict=True))
