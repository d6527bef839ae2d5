"""Score segmenters against labelled photos."""
