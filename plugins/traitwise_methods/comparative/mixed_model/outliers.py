"""Limiting the pull of measurements that all the other evidence contradicts."""

import numpy as np

from traitwise import Bools, Floats
from traitwise_methods.comparative.mixed_model import kernels
from traitwise_methods.comparative.mixed_model.posterior import Posterior

#: Huber's threshold, in standard deviations of a cell given every other cell.
_LIMIT = 2.3
#: The share of a cell's variance that its own row must explain before the row can contradict it.
_EXPLAINED = 0.5


def temper(posterior: Posterior, values: Floats, is_target: Bools) -> Floats:
    """The values, with each row's most surprising cell drawn back to the limit.

    A slip in one cell makes its neighbours look odd too, hence one cell per row. In a row with a
    target to predict, relatives alone never overrule a measurement: a giant stays a giant.
    """
    design, nodes = posterior.design, posterior.layout.node_of_row
    which, reach = design.pattern_of_row, posterior.row_precisions @ posterior.from_basis
    precisions = np.einsum("cii->ci", posterior.row_precisions)[which]
    precisions -= kernels.diagonals(reach, which, posterior.covariances, nodes, design.measured)
    roots = np.sqrt(precisions.clip(1e-9))
    surprises = posterior.solve(values)[1] / roots
    rows = np.flatnonzero(np.abs(surprises).max(axis=1) > _LIMIT)
    if not len(rows):
        return values
    cells = rows, np.abs(surprises[rows]).argmax(axis=1)

    unexplained = 1 / (precisions[cells] * posterior.variances_from_relatives(*cells))
    excess = surprises[cells] - surprises[cells].clip(-_LIMIT, _LIMIT)
    may_yield = (unexplained < 1 - _EXPLAINED) | design.measured[rows][:, is_target].all(axis=1)
    tempered = values.copy()
    tempered[cells] -= excess / roots[cells] * may_yield
    return tempered
