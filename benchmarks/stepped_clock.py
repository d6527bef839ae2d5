"""Run a station from a July midnight on, under libfaketime, on a clock that a script steps by rewriting a file."""

import json
import os
import subprocess
import sys
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

MIDNIGHT = datetime(datetime.now().year + 1, 7, 15, tzinfo=timezone.utc)
"""In the future, so that a certificate made today is valid."""


def run_day(script: str, config: Path, libfaketime: str) -> Any:
    """Returns the JSON that `script`, which lies beside this file, prints last."""
    clock_file = config.with_name("clock")
    clock_file.write_text(f"{round(MIDNIGHT.timestamp() - time.time()):+d}")
    environment = {
        **os.environ,
        "LD_PRELOAD": libfaketime,
        "FAKETIME_TIMESTAMP_FILE": str(clock_file),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    command = [sys.executable, Path(__file__).with_name(script), "run", "--config", config]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-3000:]
    return json.loads(result.stdout.splitlines()[-1])
