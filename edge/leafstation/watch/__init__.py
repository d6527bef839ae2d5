"""What only shows over several pictures: a turned housing, slipping cameras and dirty lenses."""
