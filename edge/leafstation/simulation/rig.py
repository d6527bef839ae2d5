"""How the simulated cameras and the surfaces before them are mounted."""

import numpy as np

from leafstation.support.geometry import centred_similarity

VISIBLE_SIZE = (640, 480)
THERMAL_SIZE = (160, 120)
_TILT = np.array([[1, 0, 0], [0, 1, 0], [6e-5, -4e-5, 1]])
HOMOGRAPHY = _TILT @ centred_similarity(VISIBLE_SIZE, THERMAL_SIZE, 0.29, offset_px=(7, -9), roll_deg=1.5)
PLATE_POLYGON = [(74.0, 372.0), (114.0, 372.0), (114.0, 406.0), (74.0, 406.0)]
WET_POLYGON = [(500.0, 380.0), (540.0, 380.0), (540.0, 410.0), (500.0, 410.0)]
DRY_POLYGON = [(545.0, 380.0), (585.0, 380.0), (585.0, 410.0), (545.0, 410.0)]
"""The plate, the wet surface and the dry leaf stand here whatever is drawn, as real ones would."""
WET_BELOW_AIR_K = 8
