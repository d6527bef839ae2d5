"""From the sensors, through the chain, into the store and the archive."""
