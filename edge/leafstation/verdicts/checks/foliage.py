"""Notice a tree that is not in full leaf. In blossom or in leaf fall it is warm without being thirsty."""

from dataclasses import dataclass, field
from datetime import date
from statistics import median

from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.verdicts.sampling import EvenSample, is_midday
from leafstation.watch.dirt import CAPTURES_TO_REPORT

RECENT_DAYS = 120
FULLEST_DAYS = 3
"""The full crown is the median of this many of the leafiest days, so that one odd mask does not set it."""
MIN_SHARE_OF_RECENT = 0.75
MIN_SHARE_OF_YEAR = 0.5
MONTHS_KEPT = 12
GROWTH_DAYS = 7
MAX_GROWTH = 1.15
"""A crown that outgrows all that was seen before, by this much within a week, is still coming into leaf."""
MIN_NEW_GROWTH = 1.02


@dataclass
class FoliageCheck:
    outline: str = ""
    """Stands for the tree's outline, the calibration and the model. Shares under another are not comparable."""
    recent: dict[date, float] = field(default_factory=dict)
    """The share of the outline that was leaf, by day."""
    fullest_by_month: dict[date, float] = field(default_factory=dict)
    today: EvenSample[float] = field(default_factory=EvenSample)
    is_thin: bool = False
    was_thin: bool = False
    """Whether the last midday was thin too. A first thin one waits as long as the watch needs to tell a dirty lens."""

    def observe(self, reading: Reading) -> None:
        if Reason.LENS_DIRTY in reading.causes:
            # Dirt hides leaves too, so today's shares prove nothing.
            self.today = EvenSample()
            self.is_thin = False
        elif is_midday(reading) and reading.leaf_fraction is not None:
            self.today.add(reading.leaf_fraction)
            looks_thin = bool(self.recent) and self._is_thin(median(self.today.items))
            self.is_thin = looks_thin and (self.was_thin or self.today.added >= CAPTURES_TO_REPORT)

    def close_day(self, day: date) -> None:
        if self.today.items:
            self.was_thin = bool(self.recent) and self._is_thin(median(self.today.items))
            # The past is cut by count and not by date, so that one capture with a wrong date cannot erase it.
            self.recent[day] = round(median(self.today.items), 3)
            self.recent = dict(list(self.recent.items())[-RECENT_DAYS:])
            self.fullest_by_month[day.replace(day=1)] = self._recent_fullest()
            self.fullest_by_month = dict(list(self.fullest_by_month.items())[-MONTHS_KEPT:])
        self.today = EvenSample()

    def _recent_fullest(self) -> float:
        return median(sorted(self.recent.values())[-FULLEST_DAYS:])

    def _is_thin(self, share: float) -> bool:
        fullest_of_year = max(self.fullest_by_month.values())
        has_lost = share < MIN_SHARE_OF_RECENT * self._recent_fullest() or share < MIN_SHARE_OF_YEAR * fullest_of_year
        last_days = list(self.recent.values())[-GROWTH_DAYS:]
        is_growing = share > MAX_GROWTH * min(last_days) and share > MIN_NEW_GROWTH * fullest_of_year
        return has_lost or is_growing
