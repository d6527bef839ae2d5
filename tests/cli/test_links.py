import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.keeper import STARTER

WITHOUT_ROOT_S_RIGHTS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


@pytest.mark.skipif(not shutil.which("setpriv"), reason="root's rights cannot be dropped here")
@pytest.mark.parametrize("closed", ["data", "data/keeper_token"])
def test_a_user_who_may_not_read_the_links_is_told_to_use_sudo(tmp_path, closed):
    (tmp_path / "station.toml").write_text(STARTER.replace("port = 0", "port = 8080"))
    (tmp_path / "data").mkdir()
    (tmp_path / "data/keeper_token").write_text("keeping-token")
    (tmp_path / closed).chmod(0)
    command = [Path(sys.executable).with_name("leafstation"), "links", "--config", tmp_path / "station.toml"]
    result = subprocess.run([*WITHOUT_ROOT_S_RIGHTS, *command], capture_output=True, text=True)
    (tmp_path / closed).chmod(0o700)
    assert (result.returncode, "with sudo" in result.stderr) == (1, True)
