"""How many independent draws a chain is worth."""

import numpy as np
from scipy.special import ndtri

from traitwise import Floats


def effective_draws(traces: Floats) -> Floats:
    """For each column of draws by quantities, the bulk effective size of Vehtari et al. (2021).

    Values are replaced by the normal scores of their ranks. The chain is split in two, so that a
    drift counts against it, and autocorrelations are summed in pairs while those stay positive.
    """
    length = len(traces) // 2
    ranks = traces[-2 * length :].argsort(axis=0).argsort(axis=0)
    halves = ndtri((ranks + 0.625) / (2 * length + 0.25)).reshape(2, length, -1)
    means = halves.mean(axis=1, keepdims=True)
    spectra = np.abs(np.fft.rfft(halves - means, 2 * length, axis=1)) ** 2
    covariances = np.fft.irfft(spectra, axis=1)[:, : length // 2 * 2].mean(axis=0) / length
    variances = covariances[0] + means.var(axis=0, ddof=1)
    correlations = 1 - (covariances[0] - covariances) / variances
    pairs = np.minimum.accumulate(correlations[::2] + correlations[1::2]).clip(0)
    return np.asarray(2 * length / np.maximum(2 * pairs.sum(axis=0) - 1, 1))
