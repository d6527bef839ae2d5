"""What the kernel's sht4x and w1_therm drivers give in dew and on bad cables."""

import os
import threading

import pytest

from leafstation.support.errors import InputError
from leafstation.weather.sensor import AirSensor, read_plate_c


def sht4x(folder, humidity_ticks):
    """The humidity is scaled as in sht4x.c."""
    (folder / "name").write_text("sht4x\n")
    (folder / "temp1_input").write_text("14200\n")
    (folder / "humidity1_input").write_text(f"{(15625 * humidity_ticks >> 13) - 6000}\n")
    return AirSensor(folder, max_age_s=900)


@pytest.mark.parametrize("ticks", [56_000, 60_000, 65_535])
def test_dew_on_an_sht4x_is_saturated_air(tmp_path, ticks):
    assert sht4x(tmp_path, ticks).at(None).humidity_pct == 100


@pytest.mark.parametrize("ticks", [0, 3_600])
def test_next_to_no_humidity_is_a_fault_and_not_a_fraction(tmp_path, ticks):
    with pytest.raises(InputError, match="cannot be humidity"):
        sht4x(tmp_path, ticks).at(None)


def test_a_shorted_ds18b20_is_told_from_a_plate_at_freezing(tmp_path):
    (tmp_path / "temperature").write_text("0\n")
    (tmp_path / "w1_slave").write_text("00 00 4b 46 7f ff 10 10 92 : crc=92 YES\n")
    assert read_plate_c(tmp_path / "temperature") == 0
    (tmp_path / "w1_slave").write_text("00 00 00 00 00 00 00 00 00 : crc=00 YES\n")
    with pytest.raises(InputError, match="error value"):
        read_plate_c(tmp_path / "temperature")


def test_a_ds18b20_that_gives_an_empty_file_is_read_again(tmp_path):
    path = tmp_path / "temperature"
    mended = tmp_path / "mended"
    mended.write_text("31250\n")
    os.mkfifo(path)

    def give_nothing_once():
        with path.open("w"):
            mended.replace(path)

    threading.Thread(target=give_nothing_once, daemon=True).start()
    assert read_plate_c(path) == 31.25
    path.write_text("")
    with pytest.raises(InputError, match="no number"):
        read_plate_c(path)
