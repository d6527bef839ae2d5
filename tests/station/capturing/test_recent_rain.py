"""Rain is remembered through a change of settings, a restart and a sleep. Each of them opens the weather anew."""

import json
from contextlib import closing, contextmanager
from itertools import count

import pytest

from helpers.processes import wait_for
from helpers.stations import station_config
from leafstation.station.capturing.sensors import RAIN_FILE, Sensors
from leafstation.station.problems import Problems
from leafstation.station.schedule import StopFlag

AIR_TEMPS_C = count(10, 0.125)


def open_sensors(folder, **tables):
    return closing(Sensors(station_config(folder, **tables), Problems(), StopFlag(), cameras=None))


@contextmanager
def listening(mosquitto, folder, gauge_kind):
    """Yields a function that publishes a gauge's value, and says whether the leaves then count as wet."""
    topics = {"air_temp": {"topic": "t"}, "humidity": {"topic": "rh"}, "rain": {"topic": "rain", "unit": gauge_kind}}
    with open_sensors(folder, weather={"source": "mqtt", "topics": topics}, mqtt={"url": mosquitto.url}) as sensors:

        def hear(**payloads):
            air_c = next(AIR_TEMPS_C)
            for topic, payload in {**payloads, "t": air_c}.items():
                mosquitto.publish(topic, str(payload))
            return wait_for(lambda: weather_with(air_c))

        def weather_with(air_c):
            mosquitto.publish("t", str(air_c))
            weather = sensors.weather_at(None).weather
            return weather if weather and weather.air_temp_c == air_c else None

        wait_for(lambda: mosquitto.publish("rh", "40") or weather_with(5))
        yield lambda gauge: hear(rain=gauge).recently_wet


def let_hours_pass(folder, hours):
    path = folder / "data" / RAIN_FILE
    rows = json.loads(path.read_text())
    path.write_text(json.dumps([(quantity, date_s - 3600 * hours, value) for quantity, date_s, value in rows]))


@pytest.mark.parametrize(
    ("kind", "before", "hours_off", "after", "is_wet"),
    [
        ("interval", [0, 2, 0], 0, 0, True),
        ("interval", [0, 2, 0], 2.1, 0, False),
        ("interval", [0, 2, 0], -9000, 0, True),  # The clock is not set yet.
        ("total", [30, 34], 1.9, 34, True),
        ("total", [30, 34], 7, 34, False),
        ("total", [30], 7, 34, True),
        ("total", [30], 7, 0, False),
    ],
)
def test_the_next_run_knows_of_the_rain(mosquitto, tmp_path, kind, before, hours_off, after, is_wet):
    with listening(mosquitto.start(), tmp_path, kind) as is_wet_with:
        for value in before:
            is_wet_with(value)
    let_hours_pass(tmp_path, hours_off)
    for _ in range(2):
        with listening(mosquitto, tmp_path, kind) as is_wet_with:
            assert is_wet_with(after) is is_wet


def air_sensor(folder, humidity_pct):
    (folder / "hwmon").mkdir(exist_ok=True)
    for name, text in {"name": "sht4x", "temp1_input": 20_000, "humidity1_input": 1000 * humidity_pct}.items():
        (folder / "hwmon" / name).write_text(str(text))
    return open_sensors(folder, weather={"source": "sensor", "sensor": "hwmon"})


def test_saturated_air_is_remembered_through_a_power_cut_and_dry_air_writes_nothing(tmp_path):
    with air_sensor(tmp_path, 60) as sensors:
        assert not sensors.weather_at(None).weather.recently_wet
    assert not (tmp_path / "data" / RAIN_FILE).exists()
    with air_sensor(tmp_path, 100) as never_closed:
        never_closed.weather_at(None)
        with air_sensor(tmp_path, 60) as sensors:
            assert sensors.weather_at(None).weather.recently_wet


@pytest.mark.parametrize("content", [b"", b"\xff{", b"7", b"[[1]]", b'[["rain", null, 1]]', b"[]"])
def test_a_damaged_memory_stops_no_weather(tmp_path, content):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / RAIN_FILE).write_bytes(content)
    with air_sensor(tmp_path, 60) as sensors:
        assert sensors.weather_at(None).weather.humidity_pct == 60
