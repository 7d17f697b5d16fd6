"""Where independent tasks run: in this process, on this machine's cores, or on Ray.

Callers cut their work into the same tasks, each with its own random stream, wherever those run.
"""

import logging
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from .errors import MissingExtra, NegoError, require_whole

Task = TypeVar("Task")
Result = TypeVar("Result")
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]  # as `map`: results come in order

MOST_WORKERS = 4096
THREADS = "OMP_NUM_THREADS"
RETRIES = 3  # of a task whose worker died


def in_process(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    return map(work, tasks)


def on_threads(work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """Like `map`, but two results ahead on other threads. It suits work that NumPy or Arrow does."""
    with ThreadPoolExecutor(2) as pool:
        started = (pool.submit(work, task) for task in tasks)
        running = deque(islice(started, 2))
        while running:
            running.extend(islice(started, 1))
            yield running.popleft().result()


@contextmanager
def on_cores(most: int) -> Iterator[Spread]:
    """A pool with a process for each core that this one may use, up to `most`. Its tasks start at once."""
    import loky  # unlike the standard pool, it neither forks threads nor runs the user's script again

    if (count := min(loky.cpu_count(), most)) < 2 or multiprocessing.current_process().daemon:
        yield in_process
        return
    watched, held = multiprocessing.Pipe(duplex=False)
    threads = {THREADS: os.environ.get(THREADS, "1")}
    pool = loky.ProcessPoolExecutor(count, initializer=_end_with, initargs=(watched,), env=threads)
    try:
        yield pool.map
    except loky.BrokenProcessPool as error:
        hint = "Set LOKY_MAX_CPU_COUNT to use fewer."
        raise NegoError(f"A worker died, perhaps for lack of memory. {hint}") from error
    finally:
        pool.shutdown(kill_workers=True)
        held.close()


def _end_with(parent: Connection) -> None:
    """Make this worker exit with its parent, whose end of the pipe closes however it dies, on any system."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            parent.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command reports Ctrl-C, once
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def on_ray(workers: int, gpus: bool = False) -> Iterator[Spread]:
    """A pool of Ray workers. One worker needs no Ray. With `gpus`, the tasks share those that Ray has."""
    require_whole("The number of workers", workers, 1, MOST_WORKERS)
    if workers == 1:
        yield in_process
        return
    with _connected(workers) as ray:
        cards = ray.cluster_resources().get("GPU", 0) if gpus else 0
        share = 1 / -(-workers // cards) if cards else 0
        yield partial(_map_on_ray, ray, ray.remote(num_gpus=share, max_retries=RETRIES)(_run), workers)


@contextmanager
def _connected(workers: int) -> Iterator[Any]:
    """The Ray that the caller has started, else the cluster in RAY_ADDRESS, else a private one."""
    if address := os.environ.get("RAY_ADDRESS"):
        os.environ.setdefault("RAY_gcs_server_port_wait_time_s", "1")  # one try of 40 seconds, not twenty
    try:
        import ray
    except ModuleNotFoundError as error:
        raise MissingExtra("More than one worker", "ray") from error

    if ray.is_initialized():
        yield ray
        return
    private: dict[str, Any] = {} if address else {"num_cpus": workers, "include_dashboard": False}
    try:
        with _ray_kept_local(loopback=not address):
            ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False, **private)
    except (ConnectionError, ValueError, RuntimeError) as error:
        where = f" at RAY_ADDRESS={address}" if address else ""
        raise NegoError(f"Ray did not start{where}: {error}") from error
    try:
        yield ray
    finally:
        ray.shutdown()


@contextmanager
def _ray_kept_local(loopback: bool) -> Iterator[None]:
    """Keep a starting Ray off the network. It has no public way, so check these names on an upgrade."""
    from unittest import mock  # slow to import

    with ExitStack() as patches:
        # With no dashboard, this server only gathers usage statistics. It asks the clouds' metadata addresses
        # even when they are switched off.
        patches.enter_context(mock.patch("ray._private.node.Node.start_api_server"))
        if loopback:
            # Ray's own processes read the variable. This one read it on importing Ray, perhaps long ago.
            patches.enter_context(mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
            patches.enter_context(mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        yield


def _run(work: bytes, task: bytes) -> bytes:
    """Run one task. It takes and gives bytes, because Ray's own copies of arrays are read-only."""
    return pickle.dumps(pickle.loads(work)(pickle.loads(task)))


def _map_on_ray(
    ray: Any, run: Any, workers: int, work: Callable[[Any], Any], tasks: Sequence[Any]
) -> Iterator[Any]:
    shared, waiting = ray.put(ray.cloudpickle.dumps(work)), enumerate(tasks)
    running: dict[Any, int] = {}
    finished: dict[int, Any] = {}
    for wanted in range(len(tasks)):
        while wanted not in finished:
            for number, task in islice(waiting, workers - len(running)):
                running[run.remote(shared, ray.cloudpickle.dumps(task))] = number
            (ready,), _ = ray.wait(list(running))
            try:
                finished[running.pop(ready)] = pickle.loads(ray.get(ready))
            except ray.exceptions.RayTaskError as error:
                raise error.cause from error
            except ray.exceptions.RayError as error:
                raise NegoError(f"Ray gave a task up: {error}") from error
        yield finished.pop(wanted)
