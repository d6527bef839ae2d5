"""Download a backup from a station on a small disk of its own, which has filled up or turned read-only.

It is run in a private mount namespace, with a folder, the fault, and "running" or "stopped".
"""

import sqlite3
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from helpers.keeper import KEEPING, Keeper
from helpers.stations import write_config
from helpers.stored_days import at, reading
from leafstation.storage.store import Store
from leafstation.verdicts.chain import Outcome

folder, fault, state = Path(sys.argv[1]), *sys.argv[2:]
card, seen_at = folder / "card", folder / "seen"
for path in (card, seen_at):
    path.mkdir()
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "card", card], check=True)
write_config(card)
(card / "data").mkdir()
store = Store(card / "data", create=True)
store.add(Outcome(readings=[reading(at(minute / 60)) for minute in range(500)]))
if state == "stopped":
    store.close()

# A disk with files that are open for writing can be made read-only only at a second place.
subprocess.run(["mount", "--bind", "-o", "ro" if fault == "read-only" else "rw", card, seen_at], check=True)
if fault == "full":
    with suppress(OSError):
        (card / "filler").write_bytes(bytes(5_000_000))
    with suppress(sqlite3.Error):
        store.connection.execute("PRAGMA wal_checkpoint")  # It gets only part of the way.

keeper = Keeper(seen_at / "station.toml")
assert "Download a backup" in keeper.reads("/settings")
response = keeper.client.get("/backup", query_string={"token": KEEPING})
assert response.status_code == 200, response.text[-600:]
(folder / "station.backup").write_bytes(response.data)
