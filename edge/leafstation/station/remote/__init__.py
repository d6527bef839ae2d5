"""The running station over MQTT: what it publishes, and the commands and valves that it listens to."""
