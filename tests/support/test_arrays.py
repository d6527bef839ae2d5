import numpy as np
import pytest
from pytest import approx

from leafstation.support.arrays import quantile


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_quantiles_are_numpy_s(dtype):
    rng = np.random.default_rng(0)
    for length in (1, 2, 3, 10, 1001):
        values = rng.uniform(0, 255, length).astype(dtype)
        for share in (0, 0.5, 1, rng.random()):
            assert quantile(values, share) == approx(np.quantile(values.astype(float), share))
