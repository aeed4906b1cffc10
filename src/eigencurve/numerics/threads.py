"""One thread per core, each with single-threaded BLAS.

On the small matrices used here that beats BLAS's own threads, and it stops the idle threads of
NumPy's and SciPy's separate OpenBLAS builds from competing for the cores.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Limits:
    """The limits on BLAS's threads that are in force. They hold for the whole process."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.requests: list[int] = []
        #: Each library that is being limited, with the threads that it had before.
        self.before: dict[str, tuple[Any, int]] = {}
        self.forked = False

    def apply(self) -> None:
        """Follow the latest request; with none left, give each library its own threads back."""
        if self.requests:
            for library in _blas():
                if library.filepath not in self.before:
                    self.before[library.filepath] = library, library.num_threads
        for library, own in self.before.values():
            library.set_num_threads(self.requests[-1] if self.requests else own)
        if not self.requests:
            self.before.clear()

    def after_fork(self) -> None:
        """The threads that held the lock or asked for limits did not come along."""
        self.lock, self.forked = threading.Lock(), True
        self.requests.clear()
        self.apply()
        _pool.cache_clear()


_limits = _Limits()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limits.after_fork)


def _blas() -> Any:
    """The loaded BLAS libraries; importing scipy.linalg adds one."""
    return _find_blas("scipy.linalg._fblas" in sys.modules)


@cache
def _find_blas(with_scipy: bool) -> Any:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@cache
def cores() -> int:
    """How many threads to use: as many as BLAS would, so OMP_NUM_THREADS is respected."""
    with _limits.lock:
        own = [threads for _, threads in _limits.before.values()]
        return max(own or [library.num_threads for library in _blas()], default=os.cpu_count() or 1)


@contextmanager
def blas_threads(count: int = 1) -> Iterator[None]:
    """Set the threads of BLAS. The limit is process-wide, so the last to leave lifts it."""
    with _limits.lock:
        _limits.requests.append(count)
        _limits.apply()
    try:
        yield
    finally:
        with _limits.lock:
            requests = _limits.requests
            if count in requests:  # after a fork it is not
                del requests[len(requests) - 1 - requests[::-1].index(count)]
            _limits.apply()


def fork_safe_openmp() -> AbstractContextManager[Any]:
    """In a forked child, GNU OpenMP would wait for ever for its parent's threads."""
    return threadpool_limits(1, "openmp") if _limits.forked else nullcontext()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), thread_name_prefix="eigencurve")


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply a function that releases the GIL to each item, keeping their order."""
    if len(items) == 1 or threading.current_thread().name.startswith("eigencurve"):
        return [function(item) for item in items]
    with blas_threads(1):
        futures = []
        try:
            for item in items:
                futures.append(_pool().submit(function, item))
        except RuntimeError:  # once the main thread has ended, the pool takes no more work
            pass
        try:
            results = [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()
        return results + [function(item) for item in items[len(futures) :]]


def shares(count: int, least: int = 1) -> list[range]:
    """Split range(count) into a run per core, each of at least `least` items."""
    parts = min(cores(), count // least) if count >= 2 * least else 1
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
