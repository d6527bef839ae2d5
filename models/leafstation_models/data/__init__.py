"""Folders of photos, and the labels and tables beside them."""
