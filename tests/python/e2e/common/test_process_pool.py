import os
import signal
import time

import pytest

from wholesum.common.errors import WholesumError
from wholesum.common.process_pool import map_in_workers, open_worker_pool


def return_after(value, delay_seconds):
    time.sleep(delay_seconds)
    return value


@pytest.mark.parametrize("worker_count", [1, 2])
def test_results_and_an_error_of_the_task_iterator_arrive_in_order(worker_count):
    def generate_tasks():
        yield from [("slow", 0.1), ("fast", 0)]
        raise LookupError

    with open_worker_pool(worker_count, "") as pool:
        results = pool.map(return_after, generate_tasks())
        assert [next(results), next(results)] == ["slow", "fast"]
        with pytest.raises(LookupError):
            next(results)
        assert list(pool.map(pow, [(2, 3)])) == [8]


def test_tasks_are_consumed_lazily():
    tasks = iter([(number,) for number in range(100)])
    with open_worker_pool(2, "") as pool:
        results = pool.map(abs, tasks)
        assert next(results) == 0
        results.close()
    assert next(tasks) == (5,)


def test_a_slow_task_does_not_delay_the_results_of_an_unordered_map():
    reader, writer = os.pipe()
    results = map_in_workers(lambda index: index or os.read(reader, 1), range(40), 2, "")
    assert sorted(next(results) for _ in range(39)) == list(range(1, 40))
    os.write(writer, b".")
    assert list(results) == [b"."]
    os.close(reader)
    os.close(writer)


def test_a_worker_that_dies_is_reported():
    with pytest.raises(WholesumError, match="worker process was killed"):
        list(map_in_workers(lambda task: os._exit(1), [None, None], 2, ""))


def test_workers_exit_when_their_parent_is_killed():
    reader, writer = os.pipe()
    if not (parent_pid := os.fork()):
        list(map_in_workers(lambda task: (os.write(writer, b"."), time.sleep(20)), [None, None], 2, ""))
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        assert pipe.read(2) == b".."
        os.kill(parent_pid, signal.SIGKILL)
        os.waitpid(parent_pid, 0)
        started_at = time.monotonic()
        assert pipe.read() == b"" and time.monotonic() - started_at < 15
