"""An error in place of a deadlock: a forked child inherits polars' thread pool, but no threads."""

import os
import threading

import polars as pl

from ftree.errors import FtreeError

_PROBE_TIMEOUT_SECONDS = 10
_thread_pool_pid: int | None = None  # the process whose threads run polars' pool, once known


def check_polars_threads() -> None:
    """Raise if polars' thread pool was started before this process was forked."""
    global _thread_pool_pid
    if _thread_pool_pid is None:
        # The caller's own use of polars may have started the pool, which only a query can show.
        probe = threading.Thread(target=_run_parallel_query, daemon=True)
        probe.start()
        probe.join(_PROBE_TIMEOUT_SECONDS)
        if not probe.is_alive():
            _thread_pool_pid = os.getpid()
    if _thread_pool_pid != os.getpid():
        raise FtreeError(
            "ftree reads data with polars, which deadlocks in a process that was forked after "
            "polars was first used. Use the start method 'spawn' or 'forkserver' instead of "
            "'fork', as in multiprocessing.get_context('spawn'), or read the data before forking."
        )


def _run_parallel_query() -> None:
    pl.DataFrame({"a": [1, 0], "b": [1, 0]}).reverse()
