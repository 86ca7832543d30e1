"""Local Dask workers: `python -m edgepinn.sweeping.workers COUNT`.

Its input is one line of JSON: the scheduler's address, the certificate and the key.

Dask's own nannies would run the caller's script again in each worker, and import everything once for each.
This process imports once, forks the workers, and replaces any that dies. It ends when its input closes, so
however the caller ends, nothing is left running.
"""

import asyncio
import json
import logging
import multiprocessing.connection
import os
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any

import dask
from distributed import Security, Worker

from edgepinn.sweeping.cluster import LOOPBACK, SETTINGS
from edgepinn.sweeping.jobs import warm_up

_FORKING = multiprocessing.get_context("fork")
_RESPITE = 0.1  # s, so that a worker that cannot start takes no whole core


def main(count: int) -> None:
    warm_up()
    with suppress(BrokenPipeError):  # The caller may have been interrupted meanwhile.
        os.write(sys.stdout.fileno(), b"ready\n")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Nobody reads that pipe any more.
    invitation, workers = sys.stdin.readline(), list[Any]()
    logging.disable()
    with tempfile.TemporaryDirectory(prefix="edgepinn-") as tempfile.tempdir, dask.config.set(SETTINGS):
        while invitation:
            workers = [worker for worker in workers if worker.is_alive()]
            while len(workers) < count:
                workers.append(_FORKING.Process(target=_work, args=json.loads(invitation)))
                workers[-1].start()
            caller = sys.stdin.fileno()
            if caller in multiprocessing.connection.wait([caller, *(each.sentinel for each in workers)]):
                break
            time.sleep(_RESPITE)
        for worker in workers:
            worker.kill()
            worker.join()


def _work(address: str, certificate: str, key: str) -> None:
    security = Security(True, tls_ca_file=certificate, tls_worker_cert=certificate, tls_worker_key=key)

    async def serve() -> None:
        async with Worker(address, host=LOOPBACK, security=security, nthreads=1, memory_limit=0) as worker:
            await worker.finished()

    asyncio.run(serve())


if __name__ == "__main__":
    main(int(sys.argv[1]))
