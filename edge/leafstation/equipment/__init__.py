"""The one place that gets a station its cameras, weather, site and clock, as its config names them."""
