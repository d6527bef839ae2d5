"""A real MQTT broker."""

import getpass
import socket
import subprocess
from contextlib import contextmanager

from paho.mqtt.client import CallbackAPIVersion, Client

from helpers.processes import wait_for


class Mosquitto:
    """A real broker on a free loopback port, with persistent sessions. It is not running until started."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.folder, self.process = f"mqtt://127.0.0.1:{self.port}", folder, None

    def start(self, *settings):
        path = self.folder / "mosquitto.conf"
        lines = [
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
            f"user {getpass.getuser()}",
            "max_queued_messages 0",
        ]
        path.write_text("\n".join([*lines, *settings]) + "\n")
        self.process = subprocess.Popen(["mosquitto", "-c", path], stderr=subprocess.DEVNULL)

        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_for(listening)
        return self

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def publish(self, topic, payload, *options):
        subprocess.run(
            ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "-t", topic, "-m", payload, *options],
            check=True,
        )

    @contextmanager
    def subscribed(self, topic, session=""):
        """Yields the growing list of messages."""
        messages, ready, client = [], [], Client(CallbackAPIVersion.VERSION2, session, not session)
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.on_subscribe = lambda *_: ready.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe(topic, 1)
        client.loop_start()
        try:
            wait_for(lambda: ready)
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()

    def retained(self, topic):
        with self.subscribed(topic) as messages:
            return wait_for(lambda: messages)[0].payload.decode()
