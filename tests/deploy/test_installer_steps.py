"""Steps of the installer, on files of the test's own. docs/hardware.md says how the whole is tried."""

import os
import re
import subprocess
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"
STOCK = "#dtparam=i2c_arm=on\ndtparam=audio=on\n[cm5]\ndtoverlay=dwc2,dr_mode=host\n"
USUAL = ["dtparam=i2c_arm=on", "dtoverlay=i2c-sensor,sht4x", "dtoverlay=w1-gpio"]


def step(script, commands, **names):
    command = ["bash", "-euo", "pipefail", "-c", f'source "$0"; {commands}', DEPLOY / script]
    return subprocess.run(command, env=os.environ | names, check=True, capture_output=True, text=True).stdout.strip()


def install(folder, air_sensor=""):
    """The lines that now apply to every board, and whether it asks for a reboot."""
    boot_config = folder / "config.txt"
    commands = 'add_sensor_overlays; echo "${needs_reboot:-}"'
    reboot = step("pi-boot.sh", commands, BOOT_CONFIG=boot_config, CONFIG=folder, AIR_SENSOR=air_sensor)
    (folder / "station.toml").touch()
    added = boot_config.read_text().partition("[all]")[2].splitlines()
    return [line for line in added if line.startswith("dt")], reboot == "yes"


@pytest.mark.parametrize("before", [STOCK, f"dtoverlay=i2c-sensor,bh1750\n{STOCK}"])
def test_a_new_station_gets_its_overlays_once(tmp_path, before):
    (tmp_path / "config.txt").write_text(before)
    assert install(tmp_path) == (USUAL, True)
    assert install(tmp_path) == (USUAL, False)
    assert (tmp_path / "config.txt").read_text().startswith(before)


def test_an_air_sensor_that_is_named_later_replaces_the_first_and_stays(tmp_path):
    (tmp_path / "config.txt").write_text(STOCK)
    install(tmp_path)
    changed = ["dtparam=i2c_arm=on", "dtoverlay=i2c-sensor,bme280,addr=0x77", "dtoverlay=w1-gpio"]
    assert install(tmp_path, "bme280,addr=0x77") == (changed, True)
    assert install(tmp_path, "bme280,addr=0x77") == (changed, False)
    assert install(tmp_path) == (changed, False)


def test_a_working_station_gets_only_what_is_asked_for(tmp_path):
    (tmp_path / "config.txt").write_text(STOCK)
    (tmp_path / "station.toml").touch()
    assert install(tmp_path) == ([], False)
    assert install(tmp_path, "sht3x") == (["dtparam=i2c_arm=on", "dtoverlay=i2c-sensor,sht3x"], True)


@pytest.mark.parametrize("changed", [None, "leafstation", "leafstation_calibration", "leafstation_models"])
def test_a_change_in_any_package_is_an_upgrade_with_a_way_back(tmp_path, changed):
    for release in ("current", "new"):
        for package in ("leafstation", "leafstation_calibration", "leafstation_models"):
            folder = tmp_path / release / "lib/python3.11/site-packages" / package
            folder.mkdir(parents=True)
            (folder / "file").write_text(release if package == changed else "")
    commands = "if is_installed_already; then echo same; else echo upgrade; fi"
    answer = step("rollback.sh", commands, PREFIX=tmp_path, release=tmp_path / "new")
    assert answer == ("upgrade" if changed else "same")


@pytest.mark.parametrize("is_pi", ["true", "false"])
@pytest.mark.parametrize("has_hwclock", [True, False])
def test_any_board_that_lacks_hwclock_gets_it(tmp_path, is_pi, has_hwclock):
    """JetPack 6 has the program, and no package of that name."""
    (function,) = re.findall(r"(?ms)^install_packages\(\).*?^}$", (DEPLOY / "install.sh").read_text())
    (tmp_path / "step.sh").write_text(function)
    if has_hwclock:
        (tmp_path / "hwclock").touch(0o755)
    fakes = f'apt-get() {{ echo "$@"; }}; is_pi() {{ {is_pi}; }}; is_jetson() {{ false; }}'
    packages = step(tmp_path / "step.sh", f'{fakes}; PATH="$folder"; install_packages', folder=tmp_path).split()
    assert ("util-linux-extra" in packages) != has_hwclock
