"""Forked worker processes that exit with their parent, and garbage collector settings for bulk work."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from wholesum.common.errors import WholesumError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Set in each worker of `map_in_workers`.
_inherited: tuple[Callable[[Any], Any], Sequence[Any]]


class WorkerPool(NamedTuple):
    """Maps functions over tasks. Without an `executor`, they run in this process."""

    executor: Executor | None = None
    worker_count: int = 1

    def map(
        self,
        function: Callable[..., Result],
        tasks: Iterable[tuple[Any, ...]],
        *,
        ordered: bool = True,
        prefetch_per_worker: int = 2,
    ) -> Generator[Result, None, None]:
        """Yield `function(*task)` for each of `tasks`, in task order if `ordered`, else in order of completion.

        `tasks` is consumed lazily, and an exception that it raises takes the position of a result. Closing the
        generator cancels the tasks that have not started.
        """
        if self.executor is None:
            yield from (function(*task) for task in tasks)
            return
        futures = _submit_tasks(self.executor, function, tasks)
        max_pending = prefetch_per_worker * self.worker_count + 1
        pending: list[Future[Result]] = []
        try:
            while pending := pending + list(islice(futures, max_pending - len(pending))):
                index = 0 if ordered else pending.index(wait(pending, return_when=FIRST_COMPLETED).done.pop())
                yield pending.pop(index).result()
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def open_process_pool(
    worker_count: int, hint: str, initializer: Callable[[], None] = lambda: None
) -> Iterator[ProcessPoolExecutor]:
    """Yield an executor of `worker_count` processes, which fork on first use. No database connection may be open then.

    Each worker calls `initializer`. `hint` tells the user what to do if one is killed.
    """
    context = multiprocessing.get_context("fork")
    executor = ProcessPoolExecutor(worker_count, context, _init_worker, (initializer, os.getpid()))
    try:
        yield executor
    except BrokenProcessPool as error:
        message = "A worker process was killed, most likely for lack of memory."
        raise WholesumError("WORKER-DIED", message, hint) from error
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def open_worker_pool(
    worker_count: int, hint: str, initializer: Callable[[], None] = lambda: None
) -> Iterator[WorkerPool]:
    """Yield a `WorkerPool` on `open_process_pool`, or one that forks nothing if `worker_count` is at most 1."""
    if worker_count <= 1:
        yield WorkerPool()
        return
    with open_process_pool(worker_count, hint, initializer) as executor:
        yield WorkerPool(executor, worker_count)


def map_in_workers(
    function: Callable[[Item], Result], items: Sequence[Item], worker_count: int, hint: str
) -> Iterator[Result]:
    """Yield `function(item)` in order of completion. Workers inherit `function` and `items`: neither is pickled."""

    def set_inherited() -> None:
        global _inherited
        _inherited = function, items

    with open_worker_pool(min(worker_count, len(items)), hint, set_inherited) as pool:
        if pool.executor is None:
            yield from map(function, items)
            return
        # Enough tasks are queued to keep the workers busy while the caller loads a result.
        tasks = ((index,) for index in range(len(items)))
        yield from pool.map(_call_inherited, tasks, ordered=False, prefetch_per_worker=8)


def _call_inherited(index: int) -> Any:
    function, items = _inherited
    return function(items[index])


def _submit_tasks(
    executor: Executor, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]
) -> Iterator[Future[Result]]:
    try:
        for task in tasks:
            yield executor.submit(function, *task)
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed


def _init_worker(initializer: Callable[[], None], parent_pid: int) -> None:
    # The collector would traverse, and so copy, every object that the parent has imported.
    gc.freeze()
    gc.set_threshold(50_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()
    initializer()


def _exit_with_parent(parent_pid: int) -> None:
    """Exit this worker when `parent_pid` exits, so that it releases the writer lock."""
    while os.getppid() == parent_pid:
        time.sleep(0.2)
    os._exit(1)


@contextmanager
def disable_garbage_collection() -> Iterator[None]:
    """Disable cycle detection, which can cost more than a block that allocates millions of acyclic objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
