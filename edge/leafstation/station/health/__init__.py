"""What the station reports about itself."""
