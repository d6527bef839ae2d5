"""A deciduous tree and an evergreen one through two years of made-up pictures, with nobody touching the station."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pytest

from helpers.made_up_season import FIRST_DAY, NEIGHBOUR, TREE, MadeUpSeason, site_with
from leafstation.physics.sun import clear_sky_w_m2
from leafstation.records.reasons import Reason, Severity
from leafstation.verdicts.chain import Chain, last_summaries

DAY_COUNT = 790
SOIL, GREEN, AUTUMN, BLOSSOM = (90, 130, 170), (50, 140, 70), (20, 100, 200), (190, 180, 205)
DECIDUOUS = {
    "2026-07-01": (0.6, GREEN),
    "2026-10-20": (0.6, AUTUMN),
    "2026-11-10": (0.5, AUTUMN),
    "2026-12-01": (0, AUTUMN),
    "2027-02-15": (0, BLOSSOM),
    "2027-03-01": (0.4, BLOSSOM),
    "2027-03-16": (0.25, GREEN),
    "2027-05-01": (0.8, GREEN),
    "2027-10-20": (0.8, AUTUMN),
    "2027-12-01": (0, AUTUMN),
    "2028-02-15": (0, BLOSSOM),
    "2028-03-01": (0.4, BLOSSOM),
    "2028-03-16": (0.25, GREEN),
    "2028-05-01": (1, GREEN),
}
EVERGREEN = {
    "2026-07-01": (0.7, GREEN),
    "2027-06-09": (0.85, GREEN),
    "2027-06-10": (0.5, GREEN),
    "2028-07-01": (1, GREEN),
}
"""From each date: the share of its outline that the crown fills, and its colour. Nobody records the pruning."""


def date_of(day):
    return FIRST_DAY + timedelta(day)


def is_dry(when):
    return when.month == 8 and when.day >= 10


def crown_on(when, stages):
    ordinals = [date.fromisoformat(text).toordinal() for text in stages]
    shares, colours = zip(*stages.values(), strict=True)
    stage = np.searchsorted(ordinals, when.toordinal(), "right") - 1
    return np.interp(when.toordinal(), ordinals, shares), colours[stage]


class AnythingOnATree:
    """Like the real model, it takes blossom and autumn leaves for leaves."""

    name = "not-soil"
    threshold = 0.5

    def leaf_probability(self, pixels):
        blue, _, red = np.moveaxis(pixels.astype(float), 2, 0)
        is_leaf = (np.abs(blue / red - SOIL[0] / SOIL[2]) > 0.1) & (np.ptp(pixels, axis=2) > 0)
        return np.where(is_leaf, 0.99, 0.01).astype(np.float32)


@dataclass
class TwoYears(MadeUpSeason):
    def captures(self):
        """Every other day's, to keep the test quick."""
        return (pair for pair in super().captures() if (pair[0].time.date() - FIRST_DAY).days % 2 == 0)

    def _scene(self, now, deficit_kpa, wobble_k, texture):
        now.neighbour_stress = now.stress
        now.irradiance_w_m2 = min(now.irradiance_w_m2, clear_sky_w_m2(date_of(now.day), now.hour, 38))
        photo, celsius = super()._scene(now, deficit_kpa, wobble_k, texture)
        for (_, columns), stages in ((TREE, DECIDUOUS), (NEIGHBOUR, EVERGREEN)):
            share, colour = crown_on(date_of(now.day), stages)
            crown, gap = np.s_[: round(80 * share), columns], np.s_[round(80 * share) : 80, columns]
            photo[crown] = texture[crown] * colour
            photo[gap] = texture[gap] * SOIL
            celsius[gap] = celsius[-1, 0]
        return photo, celsius


@pytest.fixture(scope="module")
def days():
    years = TwoYears([float(is_dry(date_of(day))) for day in range(DAY_COUNT)], hours=(12,))
    summaries = list(last_summaries(years.outcomes(Chain(site_with(vouched_days=20), AnythingOnATree()))))
    return lambda tree, *months: [one for one in summaries if one.region == tree and int(one.date[5:7]) in months]


def test_both_trees_keep_their_verdict_and_their_lesson_every_summer(days):
    for tree in ("tree", "neighbour"):
        summer = [day for day in days(tree, 5, 6, 7, 8) if day.date > "2026-07-20"]
        assert len(summer) > 130
        assert np.mean([day.alert == is_dry(date.fromisoformat(day.date)) for day in summer]) > 0.95
        assert {day.baseline for day in summer} == {"learned"}


def test_only_the_deciduous_tree_is_dormant_from_autumn_colour_to_blossom(days):
    assert {(day.state, "dormant" in day.reasons) for day in days("tree", 11, 12, 1, 2)} == {("unknown", True)}
    in_leaf = [*days("tree", *range(4, 10)), *days("neighbour", *range(1, 13))]
    assert not [day.date for day in in_leaf if "dormant" in day.reasons]


def test_only_the_pruning_is_a_loss_of_leaves_and_nothing_is_a_fault(days):
    everything = [*days("tree", *range(1, 13)), *days("neighbour", *range(1, 13))]
    losses = {(day.region, day.date[:7]) for day in everything if "leaf_loss" in day.reasons}
    assert losses == {("neighbour", "2027-06"), ("neighbour", "2027-07")}
    assert not {code for day in everything for code in day.reasons if Reason.of(code).severity == Severity.FAILURE}
