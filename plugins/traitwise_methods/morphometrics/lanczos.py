"""The first singular vectors of many matrices, by Lanczos iteration on BBᵀ.

A full decomposition of each resample would cost ten times as much as all the rest of a test.
"""

import numpy as np

from traitwise import Floats, kernel

_TOLERANCE = 1e-8
_LEAST_STEPS, _STEPS_PER_CHECK = 12, 3


def leading_vectors(matrices: Floats) -> tuple[Floats, Floats]:
    """For each matrix B, its first left singular vector u, and Bᵀu."""
    count, rows, columns = matrices.shape
    left, right = np.zeros((count, rows)), np.empty((count, columns))
    basis = np.empty((rows + 1, rows))
    # Irrational entries: no real data has a singular vector at right angles to these.
    basis[0] = 1 / np.sqrt(np.arange(rows) + np.pi)
    basis[0] /= np.linalg.norm(basis[0])
    matrices = np.require(matrices, np.float64, ["C", "W"])
    _iterate(matrices, basis, np.empty((3, rows)), left, right)
    return left, right


@kernel
def _iterate(matrices: Floats, basis: Floats, work: Floats, left: Floats, right: Floats) -> None:
    diagonal, beside, weights = work[0], work[1], work[2]
    rows = matrices.shape[1]
    for index in range(len(matrices)):
        matrix, image, steps = matrices[index], right[index], 0
        while True:
            vector = basis[steps + 1]
            _combine(matrix, basis[steps], rows, image)
            for row in range(rows):
                vector[row] = _dot(matrix[row], image)
            diagonal[steps] = _dot(image, image)
            for earlier in range(steps, -1, -1):
                overlap = _dot(basis[earlier], vector)
                for row in range(rows):
                    vector[row] -= overlap * basis[earlier, row]
            length = beside[steps] = np.sqrt(_dot(vector, vector))
            steps += 1
            exhausted = steps == rows or not length > _TOLERANCE * diagonal[0]
            if exhausted or (steps >= _LEAST_STEPS and steps % _STEPS_PER_CHECK == 0):
                value = _top_of_tridiagonal(diagonal, beside, steps, weights)
                if exhausted or length * abs(weights[steps - 1]) < _TOLERANCE * value:
                    break
            for row in range(rows):
                vector[row] *= 1 / length
        _combine(basis, weights, steps, left[index])
        _combine(matrix, left[index], rows, image)


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


@kernel
def _combine(matrix: Floats, weights: Floats, rows: int, total: Floats) -> None:
    """The weighted sum of a matrix's first rows."""
    for column in range(len(total)):
        total[column] = 0.0
    for row in range(rows):
        weight = weights[row]
        for column in range(len(total)):
            total[column] += weight * matrix[row, column]


@kernel
def _top_of_tridiagonal(diagonal: Floats, beside: Floats, size: int, vector: Floats) -> float:
    """The largest eigenvalue, by Laguerre's method from above; its unit vector is filled in."""
    value = 0.0
    for at in range(size):
        value = max(value, diagonal[at] + beside[at] + (beside[at - 1] if at else 0.0))
    value = value * (1 + 1e-12) + 1e-300
    for _ in range(50):
        # The logarithmic derivatives of the characteristic polynomial, through its pivots.
        pull = slope = bend = first = second = 0.0
        for at in range(size):
            inverse = 1 / max(value - diagonal[at] - pull, 1e-30 * value)
            bend = pull * (bend - 2 * slope * slope) * inverse
            slope = (1 + pull * slope) * inverse
            first += slope
            second += slope * slope - bend
            pull = beside[at] * beside[at] * inverse
        step = size / (first + np.sqrt(max(0.0, (size - 1) * (size * second - first * first))))
        if not step > 1e-14 * value:
            break
        value -= step
    # Backwards the components grow, so the recurrence is stable.
    vector[size - 1], total = 1.0, 1.0
    for at in range(size - 1, 0, -1):
        following = beside[at] * vector[at + 1] if at + 1 < size else 0.0
        vector[at - 1] = ((value - diagonal[at]) * vector[at] - following) / beside[at - 1]
        total += vector[at - 1] * vector[at - 1]
    for at in range(size):
        vector[at] /= np.sqrt(total)
    return value
