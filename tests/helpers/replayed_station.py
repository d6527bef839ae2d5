"""A station that has replayed simulated captures from files, with a logger for the weather and the plate."""

from contextlib import closing

import cv2
from PIL import ExifTags, Image

from helpers.files import centikelvin
from helpers.stations import simulated, station_config, write_config
from leafstation.settings.config_file import load_config
from leafstation.simulation.configured import rig_calibration
from leafstation.simulation.rig import PLATE_POLYGON
from leafstation.station.daemon import Daemon
from leafstation.station.schedule import StopFlag
from leafstation.support.documents import save_json


def write_pairs(folder, stresses, jpeg_quality, spoil=lambda capture: capture):
    """`stresses` has the tree's CWSI at each time. `spoil` may change a capture before it is saved."""
    (folder / "pairs").mkdir(parents=True)
    cameras = simulated(station_config(simulator={"solar_hour": "clock"})).cameras
    rows = ["time,air_temp_c,humidity_pct,wind_m_s,irradiance_w_m2,plate_temp_c"]
    for time, cwsi in stresses.items():
        truth = cameras.orchard.truth(time, cwsi)
        capture = spoil(cameras.capture_of(truth, time))
        stem = folder / "pairs" / f"{time:%Y%m%d-%H%M}"
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
        Image.fromarray(capture.photo.pixels[..., ::-1]).save(f"{stem}.jpg", quality=jpeg_quality, exif=exif)
        cv2.imwrite(f"{stem}.tiff", centikelvin(capture.thermal.celsius))
        air = truth.weather
        figures = air.air_temp_c, air.humidity_pct, air.wind_m_s, air.irradiance_w_m2, truth.plate_temp_c
        rows.append(f"{time:%Y-%m-%d %H:%M}," + ",".join(f"{figure:.2f}" for figure in figures))
    (folder / "logger.csv").write_text("\n".join(rows) + "\n")


def replay_pairs(folder):
    """Run a station over all that `write_pairs` saved, and return its config's path."""
    save_json(rig_calibration(), folder / "data/calibration.json")
    config = write_config(
        folder,
        station={"timezone": "UTC", "interval_s": 0.01},
        camera={"visible": "replay", "thermal": "replay", "replay_dir": "pairs"},
        weather={"source": "file", "path": "logger.csv"},
        plate={"polygon": PLATE_POLYGON},
        page={"enabled": False},
    )
    with closing(Daemon(load_config(config), StopFlag())) as daemon:
        daemon.run(len(list(folder.glob("pairs/*.jpg"))))
    return config
