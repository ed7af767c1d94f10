"""Our tail probabilities are scipy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special

from traitwise_methods import distributions

FREEDOMS = st.floats(-0.7, 11).map(np.exp)
VALUES = np.append(0, np.geomspace(1e-3, 1e3, 60))


@given(FREEDOMS, FREEDOMS)
def test_tails_and_quantiles(a, b):
    found = distributions.f_above(VALUES, a, b)
    assert_allclose(found, special.fdtrc(a, b, VALUES), rtol=1e-7, atol=1e-200)
    for t in (VALUES, -VALUES):
        assert_allclose(distributions.t_below(t, a), special.stdtr(a, t), rtol=1e-7, atol=1e-200)
    for share in (0.025, 0.975):
        found = distributions.beta_quantile(share, a, b)
        assert_allclose(found, special.betaincinv(a, b, share), atol=1e-9)
