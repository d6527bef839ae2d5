"""Test each part of a station, and pack the evidence for a bug report."""
