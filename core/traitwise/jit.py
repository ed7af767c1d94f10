"""How every inner loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function with numba, cached on disk and releasing the GIL.

    Write plain loops over arrays: array expressions and ``np.linalg`` take seconds to compile.
    Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    compiler = numba.njit(
        cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}
    )
    return cast(F, compiler(function))
