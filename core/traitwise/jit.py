"""How every inner loop is run: compiled by numba, which is not loaded until a loop needs it."""

import functools
import sys
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from traitwise.process import is_dedicated

F = TypeVar("F", bound=Callable[..., Any])

#: Python walks 2,500 array cells in a millisecond. Compiling a loop takes about 200 ms and
#: loading numba 500, so a light kernel is given this many cells before each.
_CELLS_BEFORE_COMPILING, _CELLS_BEFORE_LOADING = 25_000, 200_000
#: If the calls are this small, a whole study may well end within three times that.
_CELLS_OF_A_SMALL_CALL = 2_500


def kernel(function: F) -> F:
    """Compile a function with numba on its first call, cached on disk and releasing the GIL.

    Write plain loops over arrays: array expressions and ``np.linalg`` take seconds to compile.
    Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    return cast(F, Kernel(function))


def light_kernel(function: F) -> F:
    """A `kernel` that runs as plain Python until it has had enough work to repay compiling.

    Its work must be proportional to the size of its arguments. It may use only arithmetic and
    square roots, on 64-bit numbers, so that both forms give the same digits.
    """
    return cast(F, LightKernel(function))


class Kernel:
    """A function, and its ``compiled`` form."""

    fastmath: ClassVar[set[str]] = {"reassoc", "contract"}

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        functools.update_wrapper(self, function)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.compiled(*arguments, **named)

    @functools.cached_property
    def compiled(self) -> Callable[..., Any]:
        compiler = functools.partial(_compiler(), fastmath=self.fastmath)
        try:
            return cast(Callable[..., Any], compiler(self.function, cache=True))
        except RuntimeError:  # Neither the installation nor the home folder can be written.
            return cast(Callable[..., Any], compiler(self.function))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.function,)


class LightKernel(Kernel):
    """See `light_kernel`."""

    fastmath: ClassVar[set[str]] = set()
    _cells = 0

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if "compiled" not in vars(self):
            self._cells += (cells := sum(map(np.size, arguments)))
            if self._cells < _allowance(cells):
                with np.errstate(all="ignore"):
                    return self.function(*arguments, **named)
        return self.compiled(*arguments, **named)


def _allowance(cells_of_call: int) -> int:
    if "numba" in sys.modules:
        return _CELLS_BEFORE_COMPILING
    is_small_study = is_dedicated() and cells_of_call < _CELLS_OF_A_SMALL_CALL
    return 3 * _CELLS_BEFORE_LOADING if is_small_study else _CELLS_BEFORE_LOADING


@functools.cache
def _compiler() -> Callable[..., Any]:
    import numba
    from numba.extending import typeof_impl

    # So that one kernel can call another.
    typeof_impl.register(Kernel)(lambda called, _: numba.typeof(called.compiled))
    return functools.partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
