"""What a default station's July day costs on a metered SIM: one tree, every 300 s, over TLS, in both directions.

python benchmarks/bytes_sent.py LIBFAKETIME

LIBFAKETIME is the path of libfaketimeMT.so.1 (Debian's libfaketime).
The real station runs against Mosquitto on a stepped clock. The kernel counts its bytes and segments, so the
handshake, keep-alives and acknowledgements are included. Nothing is lost on loopback, so retransmissions are not.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from stepped_clock import run_day

from helpers.broker import Mosquitto
from helpers.mqtt import self_signed
from helpers.processes import wait_for
from helpers.stations import stored, write_config

HEADER_BYTES = 52
"""IPv4, and TCP with timestamps."""


def main(libfaketime: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        key, certificate = self_signed(folder)
        broker = Mosquitto(folder)
        tls_port = Mosquitto(folder).port
        broker.start(f"listener {tls_port} 127.0.0.1", f"certfile {certificate}", f"keyfile {key}")
        config = write_config(
            folder,
            station={"interval_s": 300},
            simulator={"solar_hour": "clock"},
            mqtt={"url": f"mqtts://127.0.0.1:{tls_port}", "ca_file": certificate},
        )
        try:
            with broker.subscribed("#") as messages:
                counters = run_day("stepped_station.py", config, libfaketime)
                wait_for(lambda: messages[-1].payload == b"offline")
        finally:
            broker.stop()
        arrived = {json.loads(message.payload)["id"] for message in messages if message.topic.endswith("/readings")}
        readings = {reading["id"] for reading in stored(folder)}

    connections, sent, received, segments_sent, segments_received = counters
    assert connections == 1, "the connection was lost, so the counters do not cover the day"
    up_kb = (sent + HEADER_BYTES * segments_sent) / 1000
    down_kb = (received + HEADER_BYTES * segments_received) / 1000
    print(f"{len(arrived & readings)} of {len(readings)} readings arrived")
    print(f"sent {up_kb:.0f} kB, received {down_kb:.0f} kB, together {up_kb + down_kb:.0f} kB")
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for message in messages:
        kind = message.topic.rpartition("/")[2]
        counts[kind] += 1
        sizes[kind] += len(message.payload)
    for kind, size in sizes.most_common():
        print(f"  {kind:<10}{counts[kind]:>4} messages, {size / 1000:6.1f} kB of payload")


if __name__ == "__main__":
    main(sys.argv[1])
