"""Parallel work whose results arrive while it runs."""

from collections.abc import Iterator, Sequence
from typing import Any

from joblib import Parallel, effective_n_jobs


def in_rounds(calls: Sequence[Any], per_worker: int) -> Iterator[Any]:
    """Run calls under the current `joblib.parallel_config`, a round at a time.

    joblib's own generators would do, but its multiprocessing backend has none.

    Parameters
    ----------
    calls : sequence of `joblib.delayed` calls
    per_worker : int
        How many calls a round gives to each worker.

    Yields
    ------
    The result of each call, in order.
    """
    with Parallel(None if len(calls) > 1 else 1, batch_size=1) as parallel:
        size = per_worker * max(1, effective_n_jobs(parallel.n_jobs))
        for start in range(0, len(calls), size):
            yield from parallel(calls[start : start + size])
