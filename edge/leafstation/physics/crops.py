"""The accepted crops and their published baselines. A crop with no published line has None."""

from typing import NamedTuple

from leafstation.physics.idso import Baseline, Line


class Foliage(NamedTuple):
    """What is assumed of a well-watered crop until the station has seen one."""

    conductance_m_s: float
    """Of the stomata, at a VPD of 1 kPa."""
    log_sd: float
    closing: float
    """The power of the VPD by which the conductance falls."""
    coupling: float = 0.25
    """The logarithm of how freely it gives its heat to the air. A crown stands in more wind than a field crop."""
    untaught_sd_k: float = 0.4
    """How much further a watered tree may lie from the model, until one has been seen at this place."""


SEVILLE_SOLAR_MINUS_GMT_H = -0.45
"""6° west, and the equation of time in summer."""

_VINE_LINES = {
    "pinot-noir": Line(1.332, -1.331, 5.808, 0.316),
    "chardonnay": Line(2.157, -1.393, 6.451, 0.635),
    "syrah": Line(2.729, -1.465, 4.673, 0.228),
    "tempranillo": Line(1.253, -1.780, 5.317, 0.466),
}
"""For growth stages II and III, from the lag in berry growth to harvest. Earlier and later stages have other lines."""
_OLIVE_LINES_BY_GMT = {
    8: (0.94, -0.77),
    9: (0.97, -0.67),
    10: (1.44, -0.61),
    11: (2.18, -0.55),
    12: (2.50, -0.36),
    13: (2.43, -0.30),
    14: (2.05, -0.32),
    15: (1.43, -0.30),
    16: (0.83, -0.30),
    17: (0.31, -0.31),
    18: (-0.09, -0.32),
}


def _vine(*lines: Line) -> Baseline:
    source = "Bellvert et al. 2015, stages II and III"
    return Baseline(lines, source, solar_hours=(11, 16), vpd_range_kpa=(1, 5), northern_months=(7, 9))


BASELINES: dict[str, Baseline | None] = {
    "almond": Baseline((Line(3.419, -1.207),), "Gonzalez-Dugo et al. 2019", solar_hours=(11, 13)),
    "olive": Baseline(
        tuple(
            Line(*line, upper_intercept_k=5, solar_hour=gmt + SEVILLE_SOLAR_MINUS_GMT_H)
            for gmt, line in _OLIVE_LINES_BY_GMT.items()
        ),
        "Egea et al. 2017",
        solar_hours=(7.5, 17.6),
    ),
    "pistachio": Baseline((Line(2.44, -1.33),), "Testi et al. 2008"),
    "grapevine": _vine(*_VINE_LINES.values()),
    **{cultivar: _vine(line) for cultivar, line in _VINE_LINES.items()},
    **dict.fromkeys(["apple", "cherry", "fig", "lemon", "loquat", "mandarin", "orange", "peach", "pear", "walnut"]),
    "other": None,
}


_THRIFTY = Foliage(0.0042, 0.3, 0.4, untaught_sd_k=0.7)
_DECIDUOUS = Foliage(0.009, 0.4, 0.3)
_VINE = _DECIDUOUS._replace(untaught_sd_k=1.2)
"""A vine's lines in other growth stages lie up to a quarter of the scale away."""
FOLIAGE = {
    **dict.fromkeys(BASELINES, _DECIDUOUS),
    **dict.fromkeys(["lemon", "loquat", "mandarin", "olive", "orange"], _THRIFTY),
    **dict.fromkeys(["grapevine", *_VINE_LINES], _VINE),
    "other": Foliage(0.013, 0.7, 0.2, coupling=0.1, untaught_sd_k=1),
}
"""Assumed from the usual ranges of midday conductance: 80 to 200 mmol/m²/s for citrus, and 200 to 400 for almond."""
