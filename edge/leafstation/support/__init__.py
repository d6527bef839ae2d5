"""Helpers that know nothing of trees: arrays, errors, files, the MQTT client and the command line."""
