"""The one way in which the models' inner loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])

#: Reordered arithmetic lets loops use vector instructions. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def compiled(function: FunctionT) -> FunctionT:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    compile_it = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast(FunctionT, compile_it(function))


def inlined(function: FunctionT) -> FunctionT:
    """Mark a small function that becomes part of the compiled loop that calls it."""
    compile_it = numba.njit(forceinline=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast(FunctionT, compile_it(function))
