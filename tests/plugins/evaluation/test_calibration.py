import numpy as np
import pytest

from traitwise.validation import scores
from traitwise_methods.learning import Calibration


@pytest.mark.parametrize("count", [5, 12, 300])
def test_intervals_hold_nine_in_ten_new_errors(count):
    rng = np.random.default_rng(0)
    samples = rng.standard_t(5, (400, count))
    widths = np.array([Calibration.from_errors(errors, count).half_width() for errors in samples])
    assert 0.87 < np.mean(np.abs(rng.standard_t(5, (200, 400))) < widths) < 0.93


def test_draws_take_the_errors_tails():
    rng = np.random.default_rng(0)
    errors = rng.laplace(size=20_000)
    drawn = Calibration.from_errors(errors, len(errors)).error(rng.normal(size=20_000))
    shares = [0.01, 0.2, 0.5, 0.8, 0.99]
    assert np.allclose(np.quantile(drawn, shares), np.quantile(errors, shares), 0.1, 0.05)


def test_scores_by_hand():
    found = scores([1, 2, 3], [2, 2, 4], baseline=0)
    expected = {
        "n": 3,
        "r2": 0,
        "skill": 6 / 7,
        "r": 3**0.5 / 2,
        "rmse": (2 / 3) ** 0.5,
        "mae": 2 / 3,
    }
    assert found == pytest.approx(expected)
    assert np.isnan(scores([1, 1], [1, 2], 1)["r2"])
