"""A Dask cluster, started here or reached by its address, and jobs dealt out to it."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgepinn.errors import SweepError
from edgepinn.progress import Progress

if TYPE_CHECKING:
    from distributed import Client, Future
    from distributed.deploy import Cluster

Outcomes = Generator[tuple[str, dict[str, Any]], None, None]
LOOPBACK = "127.0.0.1"
SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.large-graph-warning-threshold": "2GB",
}
DEATHS = 2
"""A job has failed once so many workers died under it."""
_CRASHED = {"cause": f"its worker died {DEATHS} times: a crash, or too little memory"}
# In seconds: for a scheduler to answer, for a first worker or a result, and between looks at the workers.
CONNECTING, PATIENCE, POLL = 10, 300, 0.2
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Job:
    key: str
    prepare: Callable[[], tuple[Any, ...]]
    """Gives a function and its arguments, when the job's turn has come."""


@contextmanager
def local_cluster(workers: int) -> Iterator["Cluster"]:
    """A key of its own keeps out the machine's other users. The workers import while the scheduler starts."""
    command = [sys.executable, "-m", "edgepinn.sweeping.workers", str(workers)]
    # From this folder the workers import the caller's edgepinn, and no file of the user's.
    home, environment = Path(__file__).parents[2], os.environ | _ONE_THREAD
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=home,
        env=environment,
        text=True,
        start_new_session=True,
    ) as process:
        import dask
        from distributed import LocalCluster, Security

        # Dask always opens an HTTP port. This one has no pages.
        scheduler = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
        security = Security.temporary()
        with (
            dask.config.set(SETTINGS),
            LocalCluster(
                n_workers=0,
                host=LOOPBACK,
                security=security,
                dashboard_address=None,
                scheduler_kwargs=scheduler,
                silence_logs=logging.CRITICAL,
            ) as cluster,
        ):
            assert process.stdin
            assert process.stdout
            if not process.stdout.readline():
                raise SweepError("the local workers did not start; their error is above")
            with process.stdin:
                invitation = cluster.scheduler_address, security.tls_worker_cert, security.tls_worker_key
                print(json.dumps(invitation), file=process.stdin, flush=True)
                yield cluster


def outcomes(cluster: "str | Cluster", queue: deque[Job], progress: Progress) -> Outcomes:
    """Each job's key and result, or `cause` of failure, as it ends. The caller may add to the queue meanwhile."""
    import dask
    from distributed import Client

    address = cluster if isinstance(cluster, str) else cluster.scheduler_address
    with dask.config.set(SETTINGS):
        try:
            client = Client(cluster, timeout=CONNECTING, set_as_default=False)
        except (OSError, ValueError, ImportError) as failure:
            raise SweepError(
                f"no Dask scheduler answers at {address} ({failure}); give the address that `dask scheduler` "
                "prints, or leave out --cluster"
            ) from None
        with client:
            try:
                yield from _dealt(client, queue, progress)
            except (OSError, CancelledError) as failure:
                raise SweepError(
                    f"the cluster at {address} is lost ({failure}); what is done is kept, so run the sweep again"
                ) from None


def _dealt(client: "Client", queue: deque[Job], progress: Progress) -> Outcomes:
    """Each worker is tied to one job at a time. Left to itself, Dask blames a death on waiting jobs too."""
    running: dict[str, tuple[Job, Future]] = {}
    deaths, ended, manned = Counter[str](), threading.Event(), time.monotonic()
    while queue or running:
        ended.clear()
        if alive := client.nthreads():
            manned = time.monotonic()
        elif time.monotonic() - manned > PATIENCE:
            raise TimeoutError(f"it has had no worker for {PATIENCE} s")
        elif time.monotonic() - manned > CONNECTING:
            progress("waiting for a worker")
        for worker, (job, future) in list(running.items()):
            if worker in alive and not future.done():
                continue
            del running[worker]
            outcome = _outcome(client, worker, future)
            future.cancel()
            deaths[job.key] += outcome is None
            if outcome is None and deaths[job.key] < DEATHS:
                queue.append(job)
            else:
                yield job.key, outcome or _CRASHED
        for worker in [worker for worker in alive if worker not in running][: len(queue)]:
            job = queue.popleft()
            running[worker] = job, client.submit(*job.prepare(), workers=[worker], pure=False)
            running[worker][1].add_done_callback(lambda _: ended.set())
        if queue or running:
            ended.wait(POLL)


def _outcome(client: "Client", worker: str, future: "Future") -> dict[str, Any] | None:
    """None if the worker died, which it may do even while its result is fetched."""
    from distributed import KilledWorker

    for seconds in (2, 20, PATIENCE):
        if worker not in client.nthreads():
            break
        try:
            return future.result(seconds)
        except TimeoutError:
            continue
        except (KilledWorker, CancelledError):
            break
        except Exception as failure:
            return {"cause": f"the cluster cannot run it ({failure!r}); install edgepinn on all its nodes"}
    return None
