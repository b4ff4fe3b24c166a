"""Inner loops: interpreted while the job is small, compiled by Numba once it is not.

Importing Numba and loading its cache takes longer than interpreting one abstract, and its first
compilation takes far longer. So a kernel must give the same result both ways: widen small integers
with `int()` before doing arithmetic, and mind that a float32 times a Python float is a float32 in
NumPy and a float64 in Numba.
"""

import functools
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from xxhash import xxh3_64_hexdigest

logger = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

# Interpreting stops once it has cost about as much as loading the compiled code would.
PATIENCE_SECONDS = 0.5
PATIENCE_CHARACTERS = 6_000

_SHARED = ("text", "sources", "methods")  # the packages with inline functions and their constants
_FLAGS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
# No reference counting: these functions allocate nothing, and it would cost more than they do.
_INLINE_FLAGS = _FLAGS | {"_nrt": False, "forceinline": True}
_lock = threading.Lock()
_unregistered: list[Callable[..., Any]] = []
_interpreted_seconds = 0.0


def compile_kernels() -> None:
    """Run every kernel compiled from now on."""
    global _interpreted_seconds
    _interpreted_seconds = float("inf")


def expect(characters: int) -> None:
    """Announce a text's length, so that a long one is never interpreted."""
    if characters > PATIENCE_CHARACTERS:
        compile_kernels()


def inline(function: Function) -> Function:
    """Let kernels call `function`."""
    _unregistered.append(function)
    return function


def dot(left: Any, right: Any) -> Any:
    """The product of two vectors of any types, in float32."""
    return np.dot(left.astype(np.float32), right.astype(np.float32))


def _dot_loop(left: Any, right: Any) -> Any:
    total = np.float32(0)
    for at in range(len(left)):
        total += np.float32(left[at]) * np.float32(right[at])
    return total


def add_scaled(total: Any, weight: Any, vector: Any) -> None:
    total += weight * vector


def _add_scaled_loop(total: Any, weight: Any, vector: Any) -> None:
    for at in range(len(total)):
        total[at] += weight * np.float32(vector[at])


def kernel(function: Function) -> Function:
    """Mark a loop over arrays that runs without the GIL once compiled."""
    compiled = None

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        global _interpreted_seconds
        nonlocal compiled
        if _interpreted_seconds < PATIENCE_SECONDS:
            started = time.perf_counter()
            with np.errstate(over="ignore"):  # hashes wrap around
                result = function(*arguments)
            _interpreted_seconds += time.perf_counter() - started
            return result
        if compiled is None:
            with _lock:
                compiled = compiled or _compile(function)
        return compiled(*arguments)

    return cast(Function, run)


@functools.cache
def _set_up_numba() -> None:
    from numba.core import event
    from numba.extending import overload

    class Notice(event.Listener):
        def on_start(self, compiling: Any) -> None:
            if compiling.data["dispatcher"].py_func.__module__.startswith(f"{__package__}."):
                _announce()

        def on_end(self, compiling: Any) -> None:
            pass

    event.register("numba:compile", Notice())
    # Compiled, a plain loop beats NumPy's operation, which would allocate.
    options: dict[str, Any] = {"jit_options": _INLINE_FLAGS, "strict": False}
    overload(dot, **options)(lambda left, right: _dot_loop)
    overload(add_scaled, **options)(lambda total, weight, vector: _add_scaled_loop)


@functools.cache
def _announce() -> None:
    logger.info("Compiling for this processor, which takes up to half a minute the first time")


@functools.cache
def _source_stamp() -> str:
    """A hash of all that kernels take from files other than their own."""
    here = Path(__file__)
    paths = [path for name in _SHARED for path in sorted((here.parent / name).glob("*.py"))]
    return xxh3_64_hexdigest(b"".join(path.read_bytes() for path in [here, *paths]))


def _compile(function: Callable[..., Any]) -> Any:
    import numba
    from numba.extending import register_jitable

    _set_up_numba()
    while _unregistered:
        register_jitable(**_INLINE_FLAGS)(_unregistered.pop())
    # Numba names its cache after this and watches only the kernel's own file, so after an upgrade
    # it would go on running the old inline functions.
    function.__qualname__ = f"{function.__name__}_{_source_stamp()}"
    compiled = numba.njit(nogil=True, **_FLAGS)(function)
    with suppress(RuntimeError, AttributeError):  # nowhere to write, or NUMBA_DISABLE_JIT
        compiled.enable_caching()
    return compiled
