"""Read a logger's file, working out what its header, its times and its units mean."""
