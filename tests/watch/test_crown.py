import numpy as np

from leafstation.watch.crown import SIZE, Crown

STILL = np.eye(3)


def test_a_row_behind_that_the_model_finds_on_some_days_is_no_part_of_the_crown():
    crown = Crown()
    for day in range(10):
        mask = np.zeros(SIZE[::-1], np.float32)
        mask[:, :40] = 1
        mask[:, 80:] = day % 3 > 0
        mask[:20, :40] = day != 4  # One bad day does not take a branch away.
        crown.observe(mask, STILL, SIZE)
        crown.end_day()
    steady = crown.steady_leaves(STILL, SIZE)
    assert steady[:, :38].all()
    assert not steady[:, 42:].any()
