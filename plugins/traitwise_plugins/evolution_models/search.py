"""A one-dimensional search, since importing scipy's takes longer than a whole analysis."""

from collections.abc import Callable

import numpy as np


def maximise(function: Callable[[float], float], low: float, high: float, rounds: int = 3) -> float:
    """Where a smooth function peaks: the best of a grid, then parabolas through nearer points."""
    grid, step = np.linspace(low, high, 7, retstep=True)
    heights = [function(place) for place in grid]
    best = int(np.clip(np.argmax(heights), 1, len(grid) - 2))
    place, (before, here, after) = grid[best], heights[best - 1 : best + 2]
    for remaining in range(rounds, 0, -1):
        bend = 2 * here - before - after
        move = (after - before) / (2 * bend) if bend > 0 else np.sign(after - before)
        place = min(max(place + step * min(max(move, -2), 2), low), high)
        if remaining > 1:
            step /= 4
            before, here, after = (function(place + side * step) for side in (-1, 0, 1))
    return float(place)
