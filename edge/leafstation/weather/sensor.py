"""An SHT3x, SHT4x or BME280 through the kernel's sysfs files, and the reference plate's thermometer."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from leafstation.physics.air import Weather
from leafstation.support.errors import InputError
from leafstation.weather.history import History
from leafstation.weather.source import LiveWeather


class SensorFiles(NamedTuple):
    """Both hold thousandths: of a degree Celsius, and of a per cent."""

    air_temp: str
    humidity: str


SYSFS = Path("/sys")
DEVICE_PATTERNS = (".", "class/hwmon/hwmon*", "bus/iio/devices/iio:device*")
HWMON_FILES = SensorFiles("temp1_input", "humidity1_input")
FILES_BY_DRIVER = {
    "sht3x": HWMON_FILES,
    "sht85": HWMON_FILES,
    "sht4x": HWMON_FILES,
    "bme280": SensorFiles("in_temp_input", "in_humidityrelative_input"),
}
SENSOR_HUMIDITY_RANGE_PCT = (1.5, 119)
"""The SHT4x driver leaves its scale unclipped, so in dew it goes up to 119. A broken sensor reads next to nothing."""
ATTEMPTS = 3
DS18B20_POWER_ON_C = 85.0
DS18B20_BLANK_MEMORY = "00 00 00 00 00 00 00 00 00"
PLATE_RANGE_C = (-40, 100)


def _thousandths(path: Path) -> float:
    """A bad checksum on a long cable gives an error or an empty file, and usually passes at the next attempt."""
    for _ in range(ATTEMPTS):
        try:
            return float(path.read_text()) / 1000
        except (OSError, ValueError) as error:
            failure = error
    raise InputError(f"{path}: the sensor gave no number ({failure}); check its cable")


def _is_shorted(path: Path) -> bool:
    """A DS18B20 whose data wire touches ground reads as all zeros, which pass the checksum and mean 0 °C."""
    try:
        return path.with_name("w1_slave").read_text().startswith(DS18B20_BLANK_MEMORY)
    except OSError:
        return False


def read_plate_c(path: Path) -> float:
    celsius = _thousandths(path)
    coldest_c, hottest_c = PLATE_RANGE_C
    if celsius == DS18B20_POWER_ON_C or not coldest_c < celsius < hottest_c or (celsius == 0 and _is_shorted(path)):
        raise InputError(f"{path}: {celsius:g} °C is the thermometer's error value; check its power and cable")
    return celsius


class AirSensor(LiveWeather):
    """The device is found by name at each reading, because its number changes between boots."""

    def __init__(self, root: Path | None, max_age_s: float) -> None:
        self._root = root or SYSFS
        self.history = History(max_age_s)

    def at(self, time: datetime | None) -> Weather | None:
        folder, files = self._find()
        air_temp_c = _thousandths(folder / files.air_temp)
        if not self.history.add("air_temp", air_temp_c):
            raise InputError(f"{folder / files.air_temp}: {air_temp_c:g} cannot be air_temp; check the sensor")
        humidity_pct = _thousandths(folder / files.humidity)
        driest_pct, wettest_pct = SENSOR_HUMIDITY_RANGE_PCT
        if not driest_pct <= humidity_pct <= wettest_pct:
            raise InputError(f"{folder / files.humidity}: {humidity_pct:g} cannot be humidity; check the sensor")
        self.history.add("humidity", min(humidity_pct, 100))
        return self.history.now()

    def _find(self) -> tuple[Path, SensorFiles]:
        for pattern in DEVICE_PATTERNS:
            for name_file in sorted(self._root.glob(f"{pattern}/name")):
                files = FILES_BY_DRIVER.get(name_file.read_text().strip())
                if files:
                    return name_file.parent, files
        raise InputError("no SHT3x, SHT4x or BME280 was found; check its cable, then switch the station off and on")
