import itertools
import threading

import pytest

from ftree.threads import abandoned, aside, run_each, thread_map


@pytest.mark.parametrize("count", [1, 3])
def test_each_task_is_done_once(count):
    done = []
    with thread_map(count) as mapper:
        run_each(mapper, count, done.append, range(1000))
    assert sorted(done) == list(range(1000))


def test_the_caller_is_one_of_the_threads():
    all_at_work, seen = threading.Barrier(3, timeout=60), set()

    def task(_):
        seen.add(threading.current_thread())
        all_at_work.wait()

    with thread_map(3) as mapper:
        run_each(mapper, 3, task, range(3))
    assert len(seen) == 3
    assert threading.current_thread() in seen


def test_an_error_drops_the_tasks_that_have_not_begun():
    begun = []

    def task(item):
        begun.append(item)
        raise ValueError("no")

    with pytest.raises(ValueError, match="no"), thread_map(2) as mapper:
        run_each(mapper, 2, task, range(1000))
    assert len(begun) <= 2


def test_an_error_ends_the_tasks_that_have_begun():
    both_at_work, flags = threading.Barrier(2, timeout=60), []

    def task(endless):
        flags.append(abandoned())
        both_at_work.wait()
        if not endless:
            raise ValueError("no")
        with thread_map(1) as in_turn:
            return max(in_turn(abs, itertools.count()))

    with pytest.raises(ValueError, match="no"), thread_map(2) as mapper:
        list(mapper(task, [False, True]))
    assert [flag[0] for flag in flags] == [1, 1]
    with thread_map(2) as mapper:
        assert [abandoned()[0], *mapper(lambda _: abandoned()[0], range(2))] == [0, 0, 0]


def test_work_aside_leaves_the_main_thread():
    outer, inner = aside(lambda: (threading.current_thread(), aside(threading.current_thread)))
    assert outer is inner is not threading.main_thread()


def test_a_pool_serves_again_but_never_two_callers_at_once():
    with thread_map(7) as first, thread_map(7) as second:
        assert first != second
    with thread_map(7) as third:
        assert third in (first, second)
        assert list(third(abs, [-1, 2])) == [1, 2]
