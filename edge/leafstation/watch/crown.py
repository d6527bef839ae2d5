"""Where leaves have been on most of the last days. The model sometimes counts the row behind, and sometimes not."""

import numpy as np
from pydantic import BaseModel

from leafstation.support.arrays import Array, Size
from leafstation.support.geometry import resize
from leafstation.support.small_pictures import PictureText, picture_from, picture_text
from leafstation.watch.aim import small_turn, turned

SIZE = (128, 96)
DAYS_KEPT = 14
FEWEST_DAYS = 3
DAYS_WITHOUT_LEAF_SHARE = 0.15
"""A place counts as crown unless it had no leaf on more than this share of the days."""
TODAY_WEIGHT = 0.1


class Crown(BaseModel):
    """Each mask is a leaf probability from 0 to 255, in the view that the aim remembers."""

    days: list[PictureText] = []
    today: PictureText | None = None
    captures_today: int = 0

    def observe(self, leaf_probability: Array, photo_turn: Array, photo_size: Size) -> None:
        mask = turned(255 * resize(leaf_probability, SIZE), np.linalg.inv(small_turn(photo_turn, photo_size, SIZE)))
        self.captures_today += 1
        weight = max(1 / self.captures_today, TODAY_WEIGHT)
        self.today = picture_text(mask if not self.today else (1 - weight) * picture_from(self.today) + weight * mask)

    def end_day(self) -> None:
        if self.today:
            self.days = [*self.days, self.today][-DAYS_KEPT:]
        self.today = None
        self.captures_today = 0

    def steady_leaves(self, photo_turn: Array, photo_size: Size) -> Array | None:
        """In the photo's view, as bytes. None until there are days enough."""
        if len(self.days) < FEWEST_DAYS:
            return None
        ranked = np.sort([picture_from(day) for day in self.days], axis=0)
        steady = ranked[round(DAYS_WITHOUT_LEAF_SHARE * len(ranked))]
        return np.asarray(turned(steady, small_turn(photo_turn, photo_size, SIZE)) >= 128, np.uint8) * 255
