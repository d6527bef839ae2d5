"""Check the thermal camera against a thermometer."""
