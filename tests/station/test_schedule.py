from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from leafstation.station.schedule import next_tick_s


@given(st.floats(0.01, 1000), st.floats(0, 1e6))
def test_the_next_tick_is_on_the_grid_and_at_most_an_interval_away(interval_s, elapsed_s):
    tick_s = next_tick_s(5, interval_s, 5 + elapsed_s) - 5
    assert -1e-6 <= tick_s - elapsed_s <= interval_s + 1e-6
    assert tick_s / interval_s == approx(round(tick_s / interval_s))
