"""Gaussian message passing in information form, in a basis where every branch's noise is diagonal.

A node's message is the likelihood of the data below it, ``exp(hᵀz − zᵀJz / 2)``, as a function of
its parent's state z. The matrices J do not depend on the data's values, so one O(p³) pass per node
serves any number of O(p²) passes for the means. No branch length is ever inverted. The root's
branch is its prior, from a parent fixed at zero. Callers give all arrays, working space too, since
each allocation in a kernel adds to the first run's compilation.
"""

import numpy as np

from traitwise import Bools, Floats, Ints, kernel


@kernel
def pass_precisions_up(
    parents: Ints, noise: Floats, precisions: Floats, column: Floats, logs: Floats
) -> None:
    """Turn each node's own J into its message's, (J⁻¹ + diag(noise))⁻¹, in place.

    ``logs`` gets log |I + J diag(noise)|. Infinite noise drops a coordinate, and counts as 1 there.
    """
    size = noise.shape[1]
    for node in range(len(parents) - 1, -1, -1):
        # Add the noise a coordinate at a time, to the lower triangle alone.
        precision, log_determinant = precisions[node], 0.0
        for k in range(size):
            added = noise[node, k]
            if added > 0:
                pivot = precision[k, k] + 1 / added
                inverse = 1 / pivot
                log_determinant += np.log(pivot if added == np.inf else pivot * added)
                for j in range(size):
                    column[j] = precision[k, j] if j < k else precision[j, k]
                for i in range(size):
                    factor = column[i] * inverse
                    for j in range(i + 1):
                        precision[i, j] -= factor * column[j]
                # The same for row k, without a subtraction that cancels when J is large.
                kept = inverse / added
                for j in range(size):
                    precision[k, j] = precision[j, k] = column[j] * kept
        logs[node] = log_determinant
        parent = parents[node]
        for i in range(size):
            for j in range(i + 1):
                precision[j, i] = precision[i, j]
                if parent >= 0:
                    precisions[parent, i, j] += precision[i, j]


@kernel
def pass_means(
    parents: Ints, noise: Floats, precisions: Floats, pulls: Floats, means: Floats, scaled: Floats
) -> None:
    """Fill in the posterior means, from each node's own h in ``pulls``.

    Afterwards ``pulls`` holds the vectors r for which a branch's expected change is noise × r.
    """
    size = noise.shape[1]
    for node in range(len(parents) - 1, -1, -1):
        for j in range(size):
            scaled[j] = noise[node, j] * pulls[node, j]
        for i in range(size):
            pull = pulls[node, i]
            for j in range(size):
                pull -= precisions[node, i, j] * scaled[j]
            pulls[node, i] = pull
            if node:
                pulls[parents[node], i] += pull
    for node in range(len(parents)):
        for j in range(size):
            scaled[j] = means[parents[node], j] if node else 0.0
        for i in range(size):
            pull = pulls[node, i]
            for j in range(size):
                pull -= precisions[node, i, j] * scaled[j]
            pulls[node, i] = pull
            means[node, i] = scaled[i] + noise[node, i] * pull


@kernel
def pass_covariances_down(
    parents: Ints,
    noise: Floats,
    precisions: Floats,
    covariances: Floats,
    spreads: Floats,
    gain: Floats,
) -> None:
    """Fill in each node's posterior covariance, and the sampling covariance of its pull.

    The last covariance, which the root reads as its parent's, must start at zero.
    """
    size = noise.shape[1]
    for node in range(len(parents)):
        above = covariances[parents[node]]
        message, q = precisions[node], noise[node]
        for i in range(size):
            for j in range(size):
                total = 0.0
                for k in range(size):
                    total += message[i, k] * above[j, k]
                gain[i, j] = total
        for i in range(size):
            for j in range(i + 1):
                spread = message[i, j]
                for k in range(size):
                    spread -= gain[i, k] * message[j, k]
                value = above[i, j] - q[i] * gain[i, j] - q[j] * gain[j, i] - q[i] * q[j] * spread
                spreads[node, i, j] = spreads[node, j, i] = spread
                covariances[node, i, j] = covariances[node, j, i] = value
            covariances[node, i, i] += q[i]


@kernel
def multiply_rows(matrices: Floats, which: Ints, rows: Floats, products: Floats) -> None:
    """``matrices[which[i]] @ rows[i]`` for every row."""
    for row in range(len(rows)):
        at = which[row]
        for i in range(rows.shape[1]):
            total = 0.0
            for j in range(rows.shape[1]):
                total += matrices[at, i, j] * rows[row, j]
            products[row, i] = total


@kernel
def hide_cells(
    starts: Ints,
    values: Floats,
    hidden: Bools,
    precisions: Floats,
    means: Floats,
    covariances: Floats,
    vectors: Floats,
) -> None:
    """Take cells out of each row's precision P, and out of its unit's posterior, in place.

    Rows ``starts[u]:starts[u + 1]`` share the mean and covariance V of unit u. Without cell k, P
    loses ``c cᵀ / c_k`` for its column c, so V changes by Sherman and Morrison's formula.
    """
    size, column, reach = values.shape[1], vectors[0], vectors[1]
    for unit in range(len(means)):
        for row in range(starts[unit], starts[unit + 1]):
            for k in range(size):
                if not hidden[row, k]:
                    continue
                residual = 0.0
                for i in range(size):
                    column[i] = precisions[row, k, i]
                    residual += column[i] * (values[row, i] - means[unit, i])
                pivot = column[k]
                for i in range(size):
                    total = 0.0
                    for j in range(size):
                        total += covariances[unit, i, j] * column[j]
                    reach[i] = total
                    pivot -= total * column[i]
                for i in range(size):
                    gained, lost = reach[i] / pivot, column[i] / column[k]
                    means[unit, i] -= gained * residual
                    for j in range(size):
                        covariances[unit, i, j] += gained * reach[j]
                        precisions[row, i, j] -= lost * column[j]


@kernel
def quadratic_forms(
    vectors: Floats, which: Ints, covariances: Floats, units: Ints, wanted: Bools, found: Floats
) -> None:
    """Add the wanted entries of each row's ``diag(C V Cᵀ)``, for its C and its unit's V."""
    size = wanted.shape[1]
    for row in range(len(wanted)):
        own, unit = which[row], units[row]
        for trait in range(size):
            total = 0.0
            for i in range(size if wanted[row, trait] else 0):
                inner = 0.0
                for j in range(size):
                    inner += covariances[unit, i, j] * vectors[own, trait, j]
                total += vectors[own, trait, i] * inner
            found[row, trait] += total
