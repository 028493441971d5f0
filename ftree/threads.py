"""Plain threads over kernels that release the GIL.

Starting a thread takes as long as growing a small tree, so pools rest between calls. They are
dismissed before a fork. On an error or Ctrl-C a pool is *abandoned*: tasks that have not begun are
dropped, and the others stop as soon as they notice.
"""

import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from ftree.rules import whole

_THREADS = whole(1)
# Seconds. Ctrl-C can't end an endless wait on Windows, nor anywhere once polars is loaded.
LONGEST_WAIT = 0.1

# Like the builtin `map`: results come in order.
type Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
# Told how many steps of long work are done, and how many there are.
type Progress = Callable[[int, int], None]


class _Here(threading.local):
    abandoned = bytearray(1)  # stays 0 in a thread that belongs to no pool


class _Pool(ThreadPoolExecutor):
    def __init__(self, count: int) -> None:
        self.abandoned = bytearray(1)
        super().__init__(count, initializer=setattr, initargs=(_here, "abandoned", self.abandoned))

    def each(self, task: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return _results(deque(self.submit(task, item) for item in items))


_here = _Here()
_resting: defaultdict[int, list[_Pool]] = defaultdict(list)  # by their size


def thread_count(threads: int | None) -> int:
    if threads is not None:
        return int(_THREADS.check("threads", threads))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(threads: int | None) -> AbstractContextManager[Mapper]:
    """A `map` that runs on threads."""
    count = thread_count(threads)
    return nullcontext(_in_turn) if count == 1 else _pool(count)


def run_each(
    mapper: Mapper, count: int, task: Callable[[Any], object], items: Iterable[Any]
) -> None:
    """Do the tasks on `count` threads. This one is among them, so it never waits to be woken."""
    waiting = deque(items)

    def work(_: int) -> None:
        try:
            while waiting:
                try:
                    item = waiting.popleft()
                except IndexError:  # another thread took the last
                    return
                task(item)
                stop_if_abandoned()
        finally:
            waiting.clear()

    others = mapper(work, range(1, min(count, len(waiting))))
    work(0)
    list(others)


def aside[Result](work: Callable[[], Result]) -> Result:
    """Do work with long kernel calls. Only the main thread hears Ctrl-C, and not in a kernel."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    with _pool(1) as mapper:
        results: list[Result] = list(mapper(lambda _: work(), [None]))
    return results[0]


def abandoned() -> bytearray:
    """One byte, for a kernel to watch. It turns to 1 if this thread's pool is abandoned."""
    return _here.abandoned


def stop_if_abandoned() -> None:
    if _here.abandoned[0]:
        raise CancelledError


def _in_turn(task: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        stop_if_abandoned()
        yield task(item)


def _results(futures: deque[Future[Any]]) -> Iterator[Any]:
    try:
        while futures:
            while not futures[0].done():
                with suppress(TimeoutError):
                    futures[0].exception(LONGEST_WAIT)
            yield futures.popleft().result()
    finally:
        for unwanted in futures:
            unwanted.cancel()


@contextmanager
def _pool(count: int) -> Iterator[Mapper]:
    try:
        pool = _resting[count].pop()
    except IndexError:
        pool = _Pool(count)
    try:
        yield pool.each
    except BaseException:
        pool.abandoned[0] = 1
        pool.shutdown(cancel_futures=True)
        raise
    _resting[count].append(pool)


def _dismiss() -> None:
    for pools in list(_resting.values()):
        while pools:
            pools.pop().shutdown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_dismiss, after_in_child=_resting.clear)
