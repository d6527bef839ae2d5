"""Find the mapping from the photo to the thermal frame: by the scene, by a board or by picked points."""
