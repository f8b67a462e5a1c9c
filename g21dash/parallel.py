"""Parallel work whose results arrive while it runs, and no threads where they would only get in the way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from joblib import Parallel, effective_n_jobs
from threadpoolctl import ThreadpoolController

thread_pools = cache(ThreadpoolController)  # finding the libraries takes milliseconds


@contextmanager
def one_thread() -> Iterator[None]:
    """A context, or a decorator. Our matrices are small, and BLAS threads that wait for a core slow a fit tenfold."""
    with thread_pools().limit(limits=1, user_api="blas"):
        yield


def in_rounds(calls: Sequence[Any], per_worker: int, least: int = 2) -> Iterator[Any]:
    """Run calls under the current `joblib.parallel_config`, a round at a time.

    joblib's own generators would do, but its multiprocessing backend has none.

    Parameters
    ----------
    calls : sequence of `joblib.delayed` calls
    per_worker : int
        How many calls a round gives to each worker.
    least : int
        Fewer calls than this are done here, sooner than workers could start.

    Yields
    ------
    The result of each call, in order.
    """
    with Parallel(None if len(calls) >= least else 1, batch_size=1) as parallel:
        size = per_worker * max(1, effective_n_jobs(parallel.n_jobs))
        for start in range(0, len(calls), size):
            yield from parallel(calls[start : start + size])
