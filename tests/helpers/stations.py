"""A station's config, a simulated capture, and what a station has stored."""

import json
import time
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from leafstation.equipment.site import station_site
from leafstation.records.frames import Capture
from leafstation.settings.config import StationConfig
from leafstation.settings.site import Site
from leafstation.simulation.cameras import SimulatedCameras
from leafstation.simulation.configured import planting_of
from leafstation.simulation.orchard import Truth
from leafstation.storage.store import open_store_to_read
from leafstation.support.documents import validate
from leafstation.support.errors import InputError

JULY_NOON = datetime(2026, 7, 15, 12, 10, tzinfo=timezone.utc)
MASK_SETS = ("ecsd-vineyard", "s3cav-vineyard", "pleaf-poplar")


def where_it_is_noon():
    """The [station] keys for real cameras, which capture only by day."""
    now = time.gmtime()
    return {"latitude": 0, "longitude": 15 * (12 - now.tm_hour - now.tm_min / 60), "trust_clock": True}


def where_it_is_afternoon():
    """The [station] keys for a day whose midday is over, and whose sun is still up."""
    noon = where_it_is_noon()
    return noon | {"longitude": (noon["longitude"] + 60 + 180) % 360 - 180}


def config_tables(**changes):
    tables = {
        "station": {"id": "north-1", "latitude": 37.99, "longitude": -1.13, "interval_s": 0.2, "data_dir": "data"},
        "crop": {"name": "almond"},
        "camera": {"visible": "simulated", "thermal": "simulated"},
        "weather": {"source": "simulated"},
        "page": {"port": 0},
    }
    for name, table in changes.items():
        tables[name] = {**tables.get(name, {}), **table} if isinstance(table, dict) else table
    return tables


def station_config(folder=Path("/nonexistent"), **changes):
    return validate(StationConfig, config_tables(**changes), folder / "station.toml")


def write_config(folder, **changes):
    def value(item):
        if isinstance(item, dict):
            return "{" + ", ".join(f"{key} = {value(inner)}" for key, inner in item.items()) + "}"
        if isinstance(item, list):
            return "[" + ", ".join(map(value, item)) + "]"
        return json.dumps(str(item) if isinstance(item, Path) else item)

    lines = []
    for name, tables in config_tables(**changes).items():
        for table in tables if isinstance(tables, list) else [tables]:
            lines.append(f"[[{name}]]" if isinstance(tables, list) else f"[{name}]")
            lines += [f"{key} = {value(item)}" for key, item in table.items()]
    path = folder / "station.toml"
    path.write_text("\n".join(lines))
    return path


@dataclass
class Simulated:
    cameras: SimulatedCameras
    capture: Capture
    truth: Truth
    site: Site


def simulated(config, moment=JULY_NOON):
    cameras = SimulatedCameras(planting_of(config))
    truth = cameras.orchard.truth(moment)
    return Simulated(cameras, cameras.capture_of(truth, moment), truth, station_site(config))


def stored(folder):
    """The readings of the station whose config is in `folder`."""
    try:
        with open_store_to_read(folder / "data") as store:
            return [json.loads(payload) for payload in store.payloads()]
    except InputError:
        return []
