"""The files that the installer puts in place. docs/hardware.md says how the installer itself is tried."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.parametrize(("drop_in", "worst_exposure"), [(None, 25), ("jetson.conf", 35)])
def test_the_unit_is_valid_and_confined(tmp_path, drop_in, worst_exposure):
    """systemd scores exposure from 0, the safest, to 100."""
    pytest.importorskip("systemd.daemon")
    unit = tmp_path / "leafstation.service"
    text = (DEPLOY / unit.name).read_text()
    unit.write_text(text.replace("/opt/leafstation/current/bin", str(Path(sys.executable).parent)))
    if drop_in:
        (tmp_path / "leafstation.service.d").mkdir()
        shutil.copy(DEPLOY / drop_in, tmp_path / "leafstation.service.d")
    subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", unit], check=True)
    security = ["systemd-analyze", "security", "--offline=true", f"--threshold={worst_exposure}", unit]
    subprocess.run(security, check=True, capture_output=True)


def test_the_udev_rule_grants_each_port_s_switch_and_nothing_else(tmp_path):
    """The folders are laid out as under a hub's interface in sysfs."""
    files = ["usb1-port1/disable", "1-1-port4/disable", "1-1-port4/quirks", "authorized"]
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o644)
    (command,) = re.findall(r'DRIVER=="hub", RUN\+="(.*)"', (DEPLOY / "60-leafstation.rules").read_text())
    command = command.replace("$sys$devpath", str(tmp_path)).replace("leafstation ", f"{tmp_path.stat().st_gid} ")
    subprocess.run(command, shell=True, check=True)
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in files] == [0o664, 0o664, 0o644, 0o644]


def test_the_installer_s_checks_of_a_new_release_pass_on_this_one():
    script = (DEPLOY / "install.sh").read_text()
    checks = [code for code in re.findall(r"-I -c '([^']*)'", script) if "leafstation" in code]
    assert len(checks) == 2
    for code in checks:
        subprocess.run([sys.executable, "-I", "-c", code.replace("systemd.daemon, ", "")], check=True)
