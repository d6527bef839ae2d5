"""From a trained network to the int8 model that a station runs."""
