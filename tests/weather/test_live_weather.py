import json
import subprocess
import threading
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from pytest import approx

from helpers.mqtt import sizes_received
from helpers.processes import wait_for
from helpers.stations import station_config
from leafstation.equipment.factory import open_weather
from leafstation.support.errors import InputError
from leafstation.weather.sensor import AirSensor, read_plate_c


def device(folder, **files):
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n")


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("class/hwmon/hwmon3", {"name": "sht4x", "temp1_input": 31250, "humidity1_input": 28400}),
        ("class/hwmon/hwmon1", {"name": "sht3x", "temp1_input": 31250, "humidity1_input": 28400}),
        (
            "bus/iio/devices/iio:device0",
            {"name": "bme280", "in_temp_input": 31250, "in_humidityrelative_input": 28400.0},
        ),
    ],
)
def test_a_sensor_is_found_by_name(tmp_path, folder, files):
    device(tmp_path / "class/hwmon/hwmon0", name="cpu_thermal", temp1_input=61000)
    sensor = AirSensor(tmp_path, 900)
    with pytest.raises(InputError, match="no SHT3x"):
        sensor.at(None)
    device(tmp_path / folder, **files)
    assert (sensor.at(None).air_temp_c, sensor.at(None).humidity_pct) == (31.25, 28.4)


def test_a_sensor_that_fails_gives_no_weather(tmp_path):
    device(tmp_path / "hwmon", name="sht4x", temp1_input=130000, humidity1_input=28400)
    with pytest.raises(InputError, match="130 cannot be air_temp"):
        AirSensor(tmp_path / "hwmon", 900).at(None)


def test_the_plate_thermometer_s_power_on_value_is_no_temperature(tmp_path):
    device(tmp_path / "probe", temperature=85000, later=33562)
    assert read_plate_c(tmp_path / "probe/later") == 33.562
    with pytest.raises(InputError, match="error value"):
        read_plate_c(tmp_path / "probe/temperature")


def test_topics_of_another_station(mosquitto, monkeypatch):
    mosquitto.start().publish("wx/rh", "99", "--retain")
    topics = {"air_temp": {"topic": "wx/all", "field": "outdoor.temp", "unit": "°F"}, "humidity": {"topic": "wx/rh"}}
    config = station_config(weather={"source": "mqtt", "topics": topics}, mqtt={"url": mosquitto.url})
    with closing(open_weather(config)) as source:
        for _ in range(10):
            for payload in ("{", "[]", '{"outdoor": {"temp": null}}', '{"outdoor": {"temp": 86}}'):
                mosquitto.publish("wx/all", payload)
        assert source.at(None) is None, "a retained value may be months old"
        found = wait_for(lambda: mosquitto.publish("wx/rh", "35,5 %") or source.at(None))
        assert (found.air_temp_c, found.humidity_pct) == approx((30, 35.5))
        an_hour_on = time.monotonic() + 3600
        monkeypatch.setattr("leafstation.weather.history.time", type("Clock", (), {"monotonic": lambda: an_hour_on}))
        with pytest.raises(InputError, match="'wx/rh' is silent"):
            source.at(None)


def listening(mosquitto, **topics):
    topics = {"air_temp": {"topic": "t"}, "humidity": {"topic": "rh"}, **topics}
    return closing(
        open_weather(station_config(weather={"source": "mqtt", "topics": topics}, mqtt={"url": mosquitto.url}))
    )


def weather_after(mosquitto, source, air_c, **payloads):
    """The weather once these payloads, and then the air temperature, have arrived."""

    def arrived():
        for topic, payload in {"rh": "40", **payloads, "t": str(air_c)}.items():
            mosquitto.publish(topic, payload)
        found = source.at(None)
        return found if found and found.air_temp_c == air_c else None

    return wait_for(arrived)


def test_what_topics_carry(mosquitto):
    topics = {name: {"topic": name} for name in ("wind", "irradiance", "plate_temp", "rain")}
    with listening(mosquitto.start(), **topics) as source:
        weather_after(mosquitto, source, 20)
        weather_after(mosquitto, source, 19, rain="0")
        found = weather_after(mosquitto, source, 21, wind="3 Bft", irradiance="1,020", plate_temp="33.5", rain="0.2")
        assert (found.wind_m_s, found.irradiance_w_m2, found.plate_temp_c) == (None, 1020, 33.5)
        assert found.recently_wet
        found = weather_after(mosquitto, source, 22, wind="9 km/h", irradiance="0,880 kW/m²", plate_temp="unavailable")
        assert (found.wind_m_s, found.irradiance_w_m2, found.plate_temp_c) == (2.5, 880, None)


def test_wind_in_no_stated_unit_is_left_out_aloud(mosquitto):
    with listening(mosquitto.start(), wind={"topic": "wind"}) as source:
        weather_after(mosquitto, source, 20)
        assert weather_after(mosquitto, source, 21, wind="14.4").wind_m_s is None
        assert "wind: 'wind' states no unit" in source.notice


def on_one_topic(mosquitto, **where):
    fields = {"air_temp": "temperature_C", "humidity": "humidity"}
    return listening(
        mosquitto, **{name: {"topic": "rtl", "field": key, "where": where} for name, key in fields.items()}
    )


def send(mosquitto, **fields):
    mosquitto.publish("rtl", json.dumps(fields))


def outcome(source):
    try:
        return source.at(None)
    except InputError as error:
        return str(error)


def test_several_sensors_on_one_topic_are_a_problem_that_ends_by_itself(mosquitto, monkeypatch):
    with on_one_topic(mosquitto.start()) as source:
        wait_for(lambda: send(mosquitto, model="A", id=1, temperature_C=31, humidity=30) or source.at(None))
        send(mosquitto, model="B", id=2, temperature_C=24)
        wait_for(lambda: isinstance(outcome(source), str))
        assert 'where = { model = "A", id = "1" } or where = { model = "B", id = "2" }' in outcome(source)
        later = time.monotonic() + 2 * 3600
        monkeypatch.setattr("leafstation.weather.senders.time", type("Clock", (), {"monotonic": lambda: later}))
        found = wait_for(lambda: send(mosquitto, model="A", id=1, temperature_C=32, humidity=30) or source.at(None))
        assert found.air_temp_c == 32


def test_one_sensor_is_chosen_by_its_fields(mosquitto):
    with on_one_topic(mosquitto.start(), model="A", id=1) as source:

        def humidity_pct_after(humidity_pct):
            send(mosquitto, model="A", id=2, temperature_C=24, humidity=90)
            send(mosquitto, model="A", id=1, temperature_C=31, humidity=humidity_pct)
            send(mosquitto, model="B", id=1, temperature_C=24)
            return source.at(None) and source.at(None).humidity_pct

        wait_for(lambda: humidity_pct_after(30) == 30)
        wait_for(lambda: humidity_pct_after(35) == 35)
        assert source.at(None).air_temp_c == 31


def test_topics_that_never_speak_are_named_after_a_wait(mosquitto, monkeypatch):
    with listening(mosquitto.start(), wind={"topic": "w"}) as source:
        assert (source.at(None), source.notice) == (None, None)
        later = time.monotonic() + 130
        monkeypatch.setattr("leafstation.weather.history.time", type("Clock", (), {"monotonic": lambda: later}))
        with pytest.raises(InputError, match=r"air_temp: 't' is silent.*humidity: 'rh' is silent"):
            source.at(None)
        assert "'w' is silent" in source.notice


def test_a_huge_payload_is_never_held(mosquitto, tmp_path, monkeypatch):
    sizes = sizes_received(monkeypatch)
    (tmp_path / "huge").write_bytes(b"1" * 20_000_000)
    with listening(mosquitto.start()) as source:
        weather_after(mosquitto, source, 20)
        address = urlsplit(mosquitto.url)
        send = ["mosquitto_pub", "-h", address.hostname, "-p", str(address.port), "-q", "1", "-t", "t"]
        subprocess.run([*send, "-f", tmp_path / "huge"], check=True)
        weather_after(mosquitto, source, 21)
    assert max(sizes) < 400_000


def test_topics_come_back_after_the_broker_restarts(mosquitto):
    with listening(mosquitto.start()) as source:
        weather_after(mosquitto, source, 20)
        mosquitto.stop()
        mosquitto.start()
        assert weather_after(mosquitto, source, 21).humidity_pct == 40


def test_topics_wait_for_a_broker_that_is_not_there_yet_and_leave_no_thread(mosquitto):
    before = set(threading.enumerate())
    with listening(mosquitto) as source:
        assert weather_after(mosquitto.start(), source, 20).humidity_pct == 40
    wait_for(lambda: set(threading.enumerate()) <= before, 20)
