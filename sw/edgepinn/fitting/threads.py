"""Most of the solver's matrices are small, and threads only slow them. A large product gets them back."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache

from threadpoolctl import ThreadpoolController

WORK_OF_A_THREAD = 10_000_000
"""Multiplications: about half a millisecond, which repays waking it."""

_allowed = ContextVar("allowed", default=1)


@contextmanager
def one_thread() -> Iterator[None]:
    """In BLAS and in OpenMP, which torch uses, but within `threads_for`."""
    pools = _pools(len(sys.modules))
    counts = [pool["num_threads"] for pool in pools.select(user_api="blas").info()]
    before = _allowed.set(min(counts, default=1))
    try:
        with pools.limit(limits=1):
            yield
    finally:
        _allowed.reset(before)


def threads_for(multiplications: float) -> AbstractContextManager[object]:
    """Never more than the caller of `one_thread` had."""
    threads = min(int(multiplications // WORK_OF_A_THREAD), _allowed.get())
    return _pools(len(sys.modules)).limit(limits=threads, user_api="blas") if threads > 1 else nullcontext()


@lru_cache(1)
def _pools(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, and only an import can bring a new pool."""
    return ThreadpoolController()
