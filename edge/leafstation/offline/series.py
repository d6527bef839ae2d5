"""Loose files as one fixed camera's series, through the chain."""

from collections.abc import Callable, Iterator, Sequence

from leafstation.files.pairs import Pair
from leafstation.files.times import time_of
from leafstation.measuring.measure import Measurement, sun_for
from leafstation.offline.shots import Shot
from leafstation.records.frames import Capture
from leafstation.settings.site import Site
from leafstation.support.arrays import Array
from leafstation.support.batch import Batch
from leafstation.support.clock import with_zone
from leafstation.support.errors import InputError
from leafstation.verdicts.chain import Chain, Outcome


def in_time_order(items: Sequence[tuple[Pair, str]], site: Site) -> list[tuple[Pair, str]]:
    """Files that do not say when they were taken come first, so that reading them reports it."""
    place = site.settings.station
    if place.longitude is None:
        raise InputError("--daily: needs to know when it is midday; give --latitude and --longitude, or a --config")

    def moment_s(item: tuple[Pair, str]) -> float:
        time = time_of(item[0])
        return with_zone(time, place.timezone).timestamp() if time else 0

    return sorted(items, key=moment_s)


def series_outcomes(
    chain: Chain,
    batch: Batch[tuple[Pair, str]],
    read: Callable[[Pair, str], Shot],
    keep: Callable[[str, Capture, Measurement], None],
) -> Iterator[Outcome]:
    """Files are read and segmented on every core, and go through the chain one after another."""

    def load(item: tuple[Pair, str]) -> tuple[str, Shot, Array | None]:
        pair, stem = item
        shot = read(pair, stem)
        if not shot.capture.time:
            raise InputError(f"{pair.path}: does not say when it was taken, which --daily needs; give it an EXIF time")
        if not shot.capture.time_is_trusted:
            raise InputError(f"{pair.path}: was taken before the station's clock was set; use 'leafstation reprocess'")
        if sun_for(shot.capture, shot.site).hour is None:
            raise InputError(f"{pair.path}: its time has no zone, and this computer's is far away; give --timezone")
        return stem, shot, None if shot.site.masks else chain.find_leaves(shot.capture)

    for stem, shot, leaf_probability in batch.results(load):
        if shot.site.masks:
            chain.follow(shot.site)
        measurement, outcome = chain.take(shot.capture, shot.weather, leaf_probability, shot.recorded)
        if measurement.findings.misfit:
            batch.fail(InputError(f"{shot.capture.source}: {measurement.findings.misfit}"))
        keep(stem, shot.capture, measurement)
        yield outcome
    yield chain.end_series()
