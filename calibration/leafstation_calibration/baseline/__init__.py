"""Fit a well-watered tree's line."""
