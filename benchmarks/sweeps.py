"""One sweep three times: on local processes, on a two-worker Dask cluster, and with a worker killed midway."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client

import edgepinn
from benchmarks.results import Results, timed
from edgepinn.sweeping.table import Sweep

SWEEP = partial(
    edgepinn.sweep,
    "cooling",
    true={"tau": "60s", "ambient": "20degC"},
    initial={"T": "90degC"},
    ranges={"t": (0, 300)},
    method="pinn,network",
    points="10,30,100",
    spacing="random",
    noise="0.5K",
    seed="0,1",
    width=2,
)
KILL_AFTER = 6
"""Of its 18 jobs."""


@contextmanager
def dask_cluster(folder: Path) -> Iterator[tuple[Client, dict[str, subprocess.Popen[bytes]]]]:
    """By Dask's own commands, on loopback. With no nanny, a killed worker stays dead."""
    common = ["--scheduler-file", folder / "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments: Any) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", "dask", *arguments, *common]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        options = "--no-nanny", "--nthreads", "1", "--local-directory", folder
        workers = {name: start("worker", "--name", name, *options) for name in ("first", "second")}
        with Client(scheduler_file=folder / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)
            yield client, workers


class Killer:
    """Follows a sweep's progress, and kills the first worker that it then finds in the middle of a job."""

    def __init__(self, client: Client, workers: dict[str, subprocess.Popen[bytes]]) -> None:
        self.client, self.workers, self.ended, self.killed = client, workers, 0, False

    def __call__(self, stage: str) -> None:
        self.ended += "ended" in stage
        busy = [address for address, jobs in self.client.processing().items() if jobs]
        if busy and self.ended >= KILL_AFTER and not self.killed:
            self.workers[self.client.scheduler_info()["workers"][busy[0]]["name"]].kill()
            self.killed = True


def sections(results: Results) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        sweeps = {"local processes": timed(partial(SWEEP, out=folder / "local", workers=2))}
        with dask_cluster(folder) as (client, workers):
            remote = partial(SWEEP, cluster=client.scheduler.address)
            sweeps["two-worker cluster"] = timed(partial(remote, out=folder / "cluster"))
            killer = Killer(client, workers)
            sweeps["one worker killed"] = timed(partial(remote, out=folder / "killed", progress=killer))
            left = len(client.nthreads())
        sweeps["resumed when done"] = timed(partial(SWEEP, out=folder / "local"))
    rows = [_row(name, *each, sweeps["local processes"][1]) for name, each in sweeps.items()]
    rows[2]["met"] &= killer.killed and left == 1
    results.section(
        "sweeps", "One sweep of fits and networks (simulated data); times aside, the same table", rows
    )
    return {"sweep_tables_agree": all(row["met"] for row in rows)}


def _row(name: str, seconds: float, sweep: Sweep, local: Sweep) -> dict[str, Any]:
    ours, theirs = (each.table.drop(columns=["fit_seconds", "quantize_seconds"]) for each in (sweep, local))
    same = ours.to_csv() == theirs.to_csv()
    row = {"on": name, "rows": len(ours), "jobs_run": sweep.computed, "failed": len(sweep.failed)}
    return row | {"seconds": seconds, "same_table": same, "met": same and not row["failed"]}


if __name__ == "__main__":
    own = Results("sweeps")
    own.write(**sections(own))
