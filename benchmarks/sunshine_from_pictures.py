"""What it costs to have no sunshine sensor, on seasons of pictures with every day scored, cloudy ones too.

    python benchmarks/sunshine_from_pictures.py FIRST_SEED SEEDS

It needs the samples, whose tools/seasons.py makes the seasons. To those it adds a dry leaf, clouds in the sky in
view, and an exposure that follows the sunshine. All three are simulated.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import timedelta, timezone
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from leafstation.physics.sun import clear_sky_w_m2, solar_hour

SAMPLES = Path(os.environ.get("LEAFSTATION_SAMPLES", Path(__file__).parents[2] / "shared"))
sys.path.insert(0, str(SAMPLES / "tools"))
import seasons  # noqa: E402

LATITUDE_DEG, LONGITUDE_DEG, ZONE = 40.4487, -104.638, timezone(timedelta(hours=-7))
DRY_LEAF = np.s_[400:456, 430:486]
DRY_LEAF_CONFIG = "\n[references]\ndry = [[434, 404], [482, 404], [482, 452], [434, 452]]\n"
SCENARIO = seasons.Scenario("lemon", names_watered_days=True)


class SceneWithDryLeafAndClouds(seasons.Scene):
    """`seasons.make` renders each hour of each day in order."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._hours = (24 * day + hour for day in range(seasons.DAYS) for hour in seasons.HOURS)
        self._weather_at = seasons.weather_at()
        self._rng = np.random.default_rng(0)

    def render(self, air_c: float, *scene: object) -> tuple[np.ndarray, np.ndarray]:
        photo, celsius = super().render(air_c, *scene)
        hour = next(self._hours)
        weather = self._weather_at(hour)
        photo[DRY_LEAF] = (60, 110, 70)
        celsius[DRY_LEAF] = air_c + 1.1 * seasons.limits_k(SCENARIO.crop, weather)[1] + self._rng.normal(0, 0.25)
        time = (seasons.START + timedelta(hours=hour)).replace(tzinfo=ZONE)
        clear_w_m2 = clear_sky_w_m2(time.date(), solar_hour(time, LONGITUDE_DEG), LATITUDE_DEG)
        # The sky in view is only a sample of the sky, so its cover follows the sunshine loosely.
        cover = 1.6 * (1 - weather["irradiance_w_m2"] / max(clear_w_m2, 1)) + self._rng.normal(0, 0.2)
        cloud = self.sky & (np.arange(photo.shape[1]) < cover * photo.shape[1])
        photo[cloud], celsius[cloud] = 205, air_c - 9
        return photo, celsius


def add_exposures(folder: Path, rows: list[dict], rng: np.random.Generator) -> None:
    """The scene's own brightness is unknown to the station, and each photo's varies by a seventh."""
    clear_noon_ev100 = rng.uniform(13, 15)
    for path, row in zip(sorted((folder / "frames").glob("*.jpg")), rows, strict=True):
        ev100 = clear_noon_ev100 + np.log2(max(float(row["irradiance_w_m2"]), 1) / 900) + rng.normal(0, 0.2)
        with Image.open(path) as photo:
            exif = photo.getexif()
            tags = ExifTags.Base
            exif.get_ifd(ExifTags.IFD.Exif).update(
                {tags.FNumber: 2.0, tags.ISOSpeedRatings: 100, tags.ExposureTime: float(4 / 2**ev100)}
            )
            photo.load()
        photo.save(path, quality=95, exif=exif)


def score(folder: Path, logger: str, config: str, stress: np.ndarray) -> Counter:
    (folder / "variant.toml").write_text((folder / "station.toml").read_text() + config)
    command = [sys.executable, "-m", "leafstation", "analyze", folder / "frames", "--aligned", "--daily", "--json"]
    command += ["--config", folder / "variant.toml", "--weather", folder / logger]
    days = map(json.loads, subprocess.run(command, check=True, capture_output=True).stdout.splitlines())
    tally = Counter()
    for day, truth in list(zip(days, stress, strict=True))[seasons.WATERED_DAYS :]:
        if truth <= 0.2 or truth >= 0.8:
            tally["silent" if day["alert"] is None else "right" if day["alert"] == (truth >= 0.8) else "wrong"] += 1
        if day["cwsi"] is not None:
            error = abs(day["cwsi"] - truth)
            tally.update(indexed=1, error=error, within=int(error <= 2 * day["cwsi_uncertainty"]))
    return tally


def run_season(seed: int) -> dict[str, Counter]:
    stress = seasons.stress_by_day(np.random.default_rng(seed))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seasons.make(folder, SCENARIO, seed)
        rows = list(csv.DictReader((folder / "logger.csv").read_text().splitlines()))
        with open(folder / "no_sunshine.csv", "w", newline="") as file:
            writer = csv.DictWriter(file, [key for key in rows[0] if key != "irradiance_w_m2"], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        tallies = {
            "a sunshine sensor": score(folder, "logger.csv", "", stress),
            "the sky in view": score(folder, "no_sunshine.csv", "", stress),
            "the sky and a dry leaf": score(folder, "no_sunshine.csv", DRY_LEAF_CONFIG, stress),
        }
        add_exposures(folder, rows, np.random.default_rng(seed))
        tallies["the exposure"] = score(folder, "no_sunshine.csv", "", stress)
        tallies["the exposure and a dry leaf"] = score(folder, "no_sunshine.csv", DRY_LEAF_CONFIG, stress)
    return tallies


def main() -> None:
    first_seed, seed_count = map(int, sys.argv[1:3])
    seasons.Scene = SceneWithDryLeafAndClouds
    results = [run_season(seed) for seed in range(first_seed, first_seed + seed_count)]
    for title in results[0]:
        tally = sum((result[title] for result in results), Counter())
        counts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in ("right", "silent", "wrong"))
        error, within = (tally[total] / tally["indexed"] for total in ("error", "within"))
        print(f"With {title}: {counts}; index off by {error:.2f}, {100 * within:.0f} % within two sigma")


if __name__ == "__main__":
    main()
