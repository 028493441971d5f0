"""Reaching a cluster or starting one, and saying plainly what went wrong with it."""

import logging
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec

import dask
from distributed import Client, KilledWorker, LocalCluster, default_client
from distributed.comm.core import CommClosedError

import ftree
from ftree.errors import FtreeError
from ftree.threads import aside

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 120
# A table that is sent inside its task can be sent again when a worker dies, so that is no mistake.
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
# Dask has malloc give every freed array back to the system, and page faults then rival the work.
# Arrow's own allocator keeps so much that the workers spill their shards.
_MALLOC = {
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**25,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**22,
    "distributed.nanny.pre-spawn-environ.ARROW_DEFAULT_MEMORY_POOL": "system",
}


@contextmanager
def connected(address: str | None = None, borrow: bool = False) -> Iterator[Client]:
    """The scheduler at `address`, or a cluster on this machine, unless we `borrow` the user's."""
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        if (client := _users_client() if borrow else None) is None:
            address = address or stack.enter_context(local_cluster()).scheduler_address
            client = stack.enter_context(_reach(address))
        try:
            _check(client)
            yield client
        except KilledWorker as error:
            raise FtreeError(
                f"One task ended {error.allowed_failures + 1} workers in a row, most likely for "
                "lack of memory. Divide the data into smaller parts, or give the workers more."
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise FtreeError(
                "The Dask scheduler went away, or the work was cancelled there. "
                "See its log, and run again."
            ) from error


@contextmanager
def local_cluster(**settings: object) -> Iterator[LocalCluster]:
    """Worker processes that only this machine can reach."""
    # A new process would run the user's script again, unless that has the name __main__.
    script = sys.modules["__main__"]
    known_as, script.__spec__ = getattr(script, "__spec__", None), ModuleSpec("__main__", None)
    try:
        with dask.config.set(_MALLOC), ExitStack() as stack:

            def start_cluster() -> LocalCluster:
                with _block_sigint():
                    cluster = LocalCluster(
                        host="127.0.0.1",
                        dashboard_address=None,
                        # The scheduler serves HTTP regardless.
                        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                        silence_logs=logging.CRITICAL,
                        **settings,
                    )
                stack.enter_context(cluster)
                return cluster

            # In another thread Ctrl-C can't interrupt it: a half-started cluster can't be closed.
            yield aside(start_cluster)
    finally:
        script.__spec__ = known_as


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Threads and processes that this thread starts in the block never receive SIGINT.

    Ctrl-C goes to the whole process group, but only the client may react, by closing the workers.
    """
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def thread_total(client: Client) -> int:
    return max(sum(client.nthreads().values()), 1)


def _users_client() -> Client | None:
    try:
        found: Client = default_client()
    except ValueError:
        return None
    return found


def _reach(address: str) -> Client:
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FtreeError(
            f"Can't reach a Dask scheduler at {address} ({str(error).rstrip('.')}). Check that it "
            "is running, and that the address is the one it printed, such as tcp://HOST:8786."
        ) from None


def _check(client: Client) -> None:
    def version() -> str:  # a nested function travels whole, so it runs where ftree is absent
        try:
            return str(__import__("ftree").__version__)
        except ImportError:
            return "none"

    asked = client.submit(version, pure=False)  # a cluster that grows on demand needs a task
    try:
        client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
    except TimeoutError:
        address = client.scheduler_info()["address"]
        raise FtreeError(
            f"The Dask scheduler has no workers. Start some with: dask worker {address}"
        ) from None
    for place, found in (
        ("scheduler", client.run_on_scheduler(version)),
        ("workers", asked.result()),
    ):
        if found != ftree.__version__:
            raise FtreeError(
                f"ftree's version is {ftree.__version__} here, but {found} on the cluster's "
                f"{place}. Install the same one on every machine."
            )
