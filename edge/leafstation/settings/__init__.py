"""The config and the calibration files, with their last good copies."""
