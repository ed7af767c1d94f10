"""Gaussian message passing in information form, in a basis where every branch's noise is diagonal.

A node's message is the likelihood of the data below it, ``exp(hᵀz − zᵀJz / 2)``, as a function of
its parent's state z. The matrices J do not depend on the data's values, so one O(p³) pass per node
serves any number of O(p²) passes for the means. No branch length is ever inverted. The root's
branch is its prior, from a parent fixed at zero.
"""

import numpy as np

from traitwise import Bools, Floats, Ints, kernel


@kernel
def _add_noise(precision: Floats, noise: Floats, column: Floats) -> float:
    """Replace J by (J⁻¹ + diag(noise))⁻¹, a coordinate at a time; gives log |I + J diag(noise)|.

    Infinite noise drops a coordinate, and counts as 1 in the determinant. Only the lower triangle
    is kept up to date until the end.
    """
    size, log_determinant = len(noise), 0.0
    for k in range(size):
        if noise[k] > 0:
            pivot = precision[k, k] + 1 / noise[k]
            inverse = 1 / pivot
            log_determinant += np.log(pivot if noise[k] == np.inf else pivot * noise[k])
            for j in range(size):
                column[j] = precision[max(k, j), min(k, j)]
            for i in range(size):
                factor = column[i] * inverse
                for j in range(i + 1):
                    precision[i, j] -= factor * column[j]
            # The same for row k, without a subtraction that cancels when J is large.
            kept = inverse / noise[k]
            for j in range(size):
                precision[max(k, j), min(k, j)] = column[j] * kept
    for i in range(size):
        for j in range(i):
            precision[j, i] = precision[i, j]
    return log_determinant


@kernel
def pass_precisions_up(parents: Ints, noise: Floats, precisions: Floats) -> Floats:
    """Turn each node's own J into its message's, in place; gives each node's log determinant."""
    size = noise.shape[1]
    column, log_determinants = np.empty(size), np.empty(len(parents))
    for node in range(len(parents) - 1, -1, -1):
        log_determinants[node] = _add_noise(precisions[node], noise[node], column)
        parent = parents[node]
        if parent >= 0:
            for i in range(size):
                for j in range(size):
                    precisions[parent, i, j] += precisions[node, i, j]
    return log_determinants


@kernel
def pass_means(
    parents: Ints, noise: Floats, precisions: Floats, pulls: Floats, means: Floats
) -> None:
    """Fill in the posterior means, from each node's own h in ``pulls``.

    Afterwards ``pulls`` holds the vectors r for which a branch's expected change is noise × r.
    """
    size = noise.shape[1]
    scaled = np.empty(size)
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
    parents: Ints, noise: Floats, precisions: Floats, covariances: Floats, spreads: Floats
) -> None:
    """Fill in each node's posterior covariance, and the sampling covariance of its pull."""
    size = noise.shape[1]
    gain, nothing = np.empty((size, size)), np.zeros((size, size))
    for node in range(len(parents)):
        above = covariances[parents[node]] if node else nothing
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
def multiply_rows(matrices: Floats, which: Ints, rows: Floats) -> Floats:
    """``matrices[which[i]] @ rows[i]`` for every row."""
    products = np.empty(rows.shape)
    for row in range(len(rows)):
        matrix = matrices[which[row]]
        for i in range(rows.shape[1]):
            total = 0.0
            for j in range(rows.shape[1]):
                total += matrix[i, j] * rows[row, j]
            products[row, i] = total
    return products


@kernel
def diagonals(
    carries: Floats, pattern_of_row: Ints, covariances: Floats, node_of_row: Ints, wanted: Bools
) -> Floats:
    """The wanted entries of each row's ``diag(C V Cᵀ)``, for its pattern's C and its node's V."""
    size, found = wanted.shape[1], np.zeros(wanted.shape)
    for row in range(len(wanted)):
        carry, covariance = carries[pattern_of_row[row]], covariances[node_of_row[row]]
        for trait in range(size):
            total = 0.0
            for i in range(size if wanted[row, trait] else 0):
                for j in range(size):
                    total += carry[trait, i] * covariance[i, j] * carry[trait, j]
            found[row, trait] = total
    return found
