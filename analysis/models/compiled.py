"""The one way in which the models' inner loops are compiled."""

import tempfile
from collections.abc import Callable
from typing import TypeVar, cast

import numba

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])

#: Reordered arithmetic lets loops use vector instructions. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
# Numba tries its cache's folder with tempfile, which takes Windows' refusal for a name in use and
# tries two billion others. An installation that its user cannot write to would never start.
tempfile.TMP_MAX = 20  # type: ignore[misc]


def compiled(function: FunctionT) -> FunctionT:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    compile_it = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast(FunctionT, compile_it(function))


def inlined(function: FunctionT) -> FunctionT:
    """Mark a small function that becomes part of the compiled loop that calls it."""
    compile_it = numba.njit(forceinline=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast(FunctionT, compile_it(function))
