"""The threads of one fit."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from joblib import effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

_local = threading.local()
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_running_fits = 0


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Map over the threads of the enclosing ``using_threads``.

    The caller does every item that no other thread has begun. So maps can be nested, and a thread
    that is done with its own items helps with the parts of another's.
    """
    if (pool := getattr(_local, "pool", None)) is None or len(items) < 2:
        return list(map(function, items))
    offered = [pool.submit(function, item) for item in items[:0:-1]][::-1]
    results = {0: function(items[0])}
    for index, future in enumerate(offered, 1):
        if future.cancel():
            results[index] = function(items[index])
    return [results[i] if i in results else offered[i - 1].result() for i in range(len(items))]


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Let ``thread_map`` use ``n_jobs`` threads, unless an outer joblib loop has the cores."""
    nested = bool(get_active_backend()[0].nesting_level)
    with parallel_config(backend="threading"):
        count = 1 if nested else effective_n_jobs(n_jobs or 1)
    outer = getattr(_local, "pool", None)
    pool: ThreadPoolExecutor | None = None
    if count > 1:  # the caller's own thread is one of them
        pool = ThreadPoolExecutor(count - 1, initializer=lambda: setattr(_local, "pool", pool))
    _local.pool = pool
    try:
        with _serial_blas():
            yield
    finally:
        _local.pool = outer
        if pool:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _serial_blas() -> Iterator[None]:
    """Threaded BLAS is slower on matrices this small, and rounds by its number of threads.

    The limit is process-wide, so the first fit to start sets it and the last to end lifts it.
    """
    global _running_fits
    with _blas_lock:
        if not _running_fits:
            _on_another_thread(lambda: _blas_limit.enter_context(_one_blas_thread()))
        _running_fits += 1
    try:
        with _one_blas_thread():  # under OpenMP, each thread has a limit of its own
            yield
    finally:
        with _blas_lock:
            _running_fits -= 1
            if not _running_fits:
                _on_another_thread(_blas_limit.close)


def _on_another_thread[Result](function: Callable[[], Result]) -> Result:
    """threadpoolctl lets only the thread that set a limit lift it, while that thread lives."""
    with ThreadPoolExecutor(1) as short_lived:
        return short_lived.submit(function).result()


def _one_blas_thread() -> Any:
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()  # scans the loaded libraries, which takes milliseconds
