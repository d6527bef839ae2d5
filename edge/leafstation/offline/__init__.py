"""Measure without a running station: loose files, a station's archive, or a table."""
