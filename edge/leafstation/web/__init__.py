"""What every page shares: the server, its port and token, and the editors' scripts."""
