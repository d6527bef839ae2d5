"""The other end of the broker: show every station's trees, and send commands to stations."""
