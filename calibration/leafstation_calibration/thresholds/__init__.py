"""Alert levels from a grower's pressure-chamber values."""
