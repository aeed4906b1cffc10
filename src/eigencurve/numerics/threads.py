"""One thread per core, each with single-threaded BLAS.

On the small matrices used here that beats BLAS's own threads, and it stops the idle threads of
NumPy's and SciPy's separate OpenBLAS builds from competing for the cores.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_lock = threading.Lock()
_limits: list[list[tuple[Any, int]]] = []


@lru_cache(maxsize=1)
def _blas(scipy_loaded: bool) -> Any:
    """The loaded BLAS libraries; importing scipy.linalg adds one."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


@cache
def cores() -> int:
    """How many threads to use: as many as BLAS would, so OMP_NUM_THREADS is respected."""
    counts = [library.num_threads for library in _blas(False)]
    return max(counts, default=os.cpu_count() or 1)


@contextmanager
def blas_threads(count: int = 1) -> Iterator[None]:
    """Set the threads of BLAS. The limit is process-wide, so the last to leave lifts it."""
    cores()
    with _lock:
        libraries = _blas("scipy.linalg" in sys.modules)
        _limits.append([(library, library.num_threads) for library in libraries])
        for library in libraries:
            library.set_num_threads(count)
    try:
        yield
    finally:
        with _lock:
            for library, before in _limits.pop():
                library.set_num_threads(before)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A pool per process: threads do not survive a fork."""
    return ThreadPoolExecutor(cores(), thread_name_prefix="eigencurve")


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply a function that releases the GIL to each item, keeping their order."""
    if len(items) == 1 or threading.current_thread().name.startswith("eigencurve"):
        return [function(item) for item in items]
    with blas_threads(1):
        return list(_pool(os.getpid()).map(function, items))


def shares(count: int, least: int = 1) -> list[range]:
    """Split range(count) into a run per core, each of at least `least` items."""
    parts = min(cores(), count // least) if count >= 2 * least else 1
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
