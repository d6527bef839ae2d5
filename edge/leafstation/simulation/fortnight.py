"""Two weeks of drying and irrigation, for the demo's page. Each capture goes through the real chain."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime, timedelta, timezone

from leafstation.physics.sun import solar_hour
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import utc_text
from leafstation.settings.config import WHOLE_VIEW, StationConfig
from leafstation.settings.site import Site
from leafstation.simulation.cameras import SimulatedCameras
from leafstation.simulation.climate import daylight
from leafstation.simulation.configured import planting_of
from leafstation.storage.store import Store
from leafstation.support.arrays import Array
from leafstation.verdicts.chain import Chain
from leafstation.verdicts.record import RecordInMemory
from leafstation.vision.segmenter import Segmenter

DAYS_BACK = 14
JUST_WATERED_CWSI = 0.1
DRIEST_CWSI = 0.88
DRYING_PER_DAY = 0.065
IRRIGATION_SOLAR_HOUR = 19
WHOLE_DAYS = 2
"""Today and yesterday are captured from morning to evening, and earlier days only around noon."""
WHOLE_DAY_HOURS = [7, 8, 9, 10, 10.7, 11.2, 11.6, 12, 12.4, 13, 14, 14.7, 16, 17, 18]
NOON_HOURS = [11.3, 12.0, 12.7]


class _CachingSegmenter:
    """The trees do not move, so one mask serves every capture."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._probability: Array | None = None
        self.name = segmenter.name
        self.threshold = segmenter.threshold

    def leaf_probability(self, pixels: Array) -> Array:
        if self._probability is None:
            self._probability = self._segmenter.leaf_probability(pixels)
        return self._probability


def midday_cwsi(today_cwsi: float, days_ago: int) -> float:
    """A tree dries steadily, and is watered each time it gets to its driest."""
    dried = today_cwsi - JUST_WATERED_CWSI - DRYING_PER_DAY * days_ago
    return JUST_WATERED_CWSI + dried % (DRIEST_CWSI - JUST_WATERED_CWSI)


def _moment(noon_today: datetime, days_ago: int, solar_hour: float) -> datetime:
    return noon_today + timedelta(days=-days_ago, hours=solar_hour - 12)


def _irrigations(today_cwsi: Mapping[str, float], noon_today: datetime) -> Iterator[Irrigation]:
    for days_ago in range(DAYS_BACK, 0, -1):
        for region, cwsi in today_cwsi.items():
            if midday_cwsi(cwsi, days_ago - 1) < midday_cwsi(cwsi, days_ago):
                yield Irrigation(utc_text(_moment(noon_today, days_ago, IRRIGATION_SOLAR_HOUR)), region)


def store_fortnight(config: StationConfig, site: Site, segmenter: Segmenter, now: datetime | None = None) -> None:
    """It leads up to the stress that the simulator has now. A row's regions must be listed from left to right.

    It is stored as already sent, so that a subscriber gets only the demo's own readings.
    """
    now = now or datetime.now(timezone.utc)
    noon_today = now - timedelta(hours=solar_hour(now, config.station.longitude) - 12)
    simulator = config.simulator.model_copy(update={"solar_hour": "clock"})
    cameras = SimulatedCameras(planting_of(config.model_copy(update={"simulator": simulator})))
    today_cwsi = dict.fromkeys(site.region_names, simulator.cwsi)
    today_cwsi.update(zip(site.region_names, simulator.row_cwsi, strict=False))
    today_cwsi = {region: cwsi for region, cwsi in today_cwsi.items() if region not in site.reference_trees}
    irrigations = list(_irrigations(today_cwsi, noon_today))
    chain = Chain(site, _CachingSegmenter(segmenter), record=RecordInMemory(irrigations=irrigations))

    config.station.data_dir.mkdir(exist_ok=True)
    with closing(Store(config.station.data_dir, create=True)) as store:
        store.add_irrigations(irrigations)
        for days_ago in range(DAYS_BACK, -1, -1):
            for hour in WHOLE_DAY_HOURS if days_ago < WHOLE_DAYS else NOON_HOURS:
                moment = _moment(noon_today, days_ago, hour)
                if moment >= now:
                    break
                stress = {region: daylight(hour) * midday_cwsi(cwsi, days_ago) for region, cwsi in today_cwsi.items()}
                truth = cameras.orchard.truth(moment, stress.get(WHOLE_VIEW), stress)
                _, outcome = chain.take(cameras.capture_of(truth, moment), truth.weather)
                store.add(outcome)
        store.mark_sent([message.number for message in store.unsent(0, store.backlog())])
