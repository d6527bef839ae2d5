"""The running station: its loop, and the parts that the loop drives."""
