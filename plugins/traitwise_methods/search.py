"""A one-dimensional search, since importing scipy's takes longer than a whole analysis."""

from collections.abc import Callable

import numpy as np


def maximise(
    function: Callable[[float], float], low: float, high: float, rounds: int = 3, zoom: int = 4
) -> float:
    """Where a smooth function peaks: the best of a grid, then parabolas through nearer points.

    Each round's points are ``zoom`` times nearer.
    The function may be called a little outside the bounds.
    """
    grid, step = np.linspace(low, high, 7, retstep=True)
    heights = [function(place) for place in grid]
    best = int(np.clip(np.argmax(heights), 1, len(grid) - 2))
    place, (before, here, after) = grid[best], heights[best - 1 : best + 2]
    while low - 1e-9 < place < high + 1e-9:
        if after > max(before, here):
            place += step
            before, here, after = here, after, function(place + step)
        elif before > here:
            place -= step
            before, here, after = function(place - step), before, here
        else:
            bend = 2 * here - before - after
            place += step * (after - before) / (2 * bend) if 0 < bend < np.inf else 0
            step, rounds = step / zoom, rounds - 1
            if not rounds:
                break
            before, here, after = (function(place + side * step) for side in (-1, 0, 1))
    return float(min(max(place, low), high))
