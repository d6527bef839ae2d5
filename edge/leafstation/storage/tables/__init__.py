"""The parts of `Store`, each with the queries of a few tables."""
