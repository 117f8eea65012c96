import numpy as np
import pytest
from scipy import special

from foveal import gamma


@pytest.mark.parametrize(
    "ours, theirs",
    [
        (gamma.log_gamma, special.gammaln),
        (gamma.digamma, special.digamma),
        (gamma.trigamma, lambda x: special.polygamma(1, x)),
    ],
)
def test_each_is_scipys_from_tiny_to_huge(ours, theirs):
    x = np.append(np.geomspace(1e-12, 1e15, 3000), np.linspace(0.01, 12, 1000)).reshape(40, 100)
    np.testing.assert_allclose(ours(x), theirs(x), rtol=1e-13, atol=2e-14)
    assert ours(0.5) == pytest.approx(theirs(0.5), rel=1e-13)
