"""The simulated trees, through a day."""

import pytest

from helpers.stations import JULY_NOON, simulated, station_config


@pytest.mark.parametrize("crop", ["almond", "olive", "lemon", "syrah"])
@pytest.mark.parametrize("solar_hour", [2, 6])
def test_in_weak_sun_leaves_are_about_as_warm_as_the_air_however_dry_the_tree(crop, solar_hour):
    orchard = simulated(station_config(crop={"name": crop}, simulator={"solar_hour": solar_hour})).cameras.orchard
    for cwsi in (0, 1):
        truth = orchard.truth(JULY_NOON, cwsi)
        assert truth.sunlit_temp_c == pytest.approx(truth.weather.air_temp_c, abs=2)
