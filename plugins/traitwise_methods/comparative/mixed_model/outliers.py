"""Limiting the pull of measurements that all the other evidence contradicts."""

import numpy as np

from traitwise import Bools, Floats, Ints
from traitwise_methods.comparative.mixed_model.posterior import Posterior

#: Huber's threshold, in standard deviations of a cell given every other cell.
_LIMIT = 2.3
#: The share of a cell's variance that its own row must explain before the row can contradict it.
_EXPLAINED = 0.5


def find_slips(posterior: Posterior, values: Floats, is_target: Bools, rows: Ints) -> Floats:
    """For some rows, how far the most surprising cell of each lies beyond the limit.

    A slip in one cell makes its neighbours look odd too, hence one cell per row. In a row with a
    target to predict, relatives alone never overrule a measurement: a giant stays a giant.
    """
    species, weighted, _ = posterior.solve(values)
    precisions = posterior.cell_precisions(rows).clip(1e-9)
    surprises, slips = weighted[rows] / np.sqrt(precisions), np.zeros(values.shape)
    odd = np.flatnonzero(np.abs(surprises).max(axis=1, initial=0) > _LIMIT)
    if not len(odd):
        return slips
    rows, traits = rows[odd], np.abs(surprises[odd]).argmax(axis=1)
    surprise, precision = surprises[odd, traits], precisions[odd, traits]

    measured = posterior.sampling.measured[rows]
    alone = posterior.leave_out(values, species, rows, np.zeros_like(measured), together=False)
    is_explained = precision * alone.variances[np.arange(len(rows)), traits] > 1 / (1 - _EXPLAINED)
    may_yield = is_explained | measured[:, is_target].all(axis=1)
    excess = surprise - surprise.clip(-_LIMIT, _LIMIT)
    slips[rows, traits] = excess / np.sqrt(precision) * may_yield
    return slips
