"""How every inner loop is compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function with numba, cached on disk and releasing the GIL.

    Write plain loops over arrays: array expressions and ``np.linalg`` take seconds to compile.
    Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    compiler = partial(
        numba.njit, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}
    )
    try:
        return cast(F, compiler(cache=True)(function))
    except RuntimeError:  # Neither the installation nor the home folder can be written.
        return cast(F, compiler(cache=False)(function))
