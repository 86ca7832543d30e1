import os
import signal
import socket
import ssl
import subprocess
import sys
from collections import deque

import pandas as pd
import psutil
import pytest

from edgepinn import SweepError
from edgepinn.progress import silent
from edgepinn.sweeping import cluster
from edgepinn.sweeping.cluster import LOOPBACK, Job, local_cluster, outcomes

OPTIONS = {"initial": {"phi": 1}, "ranges": {"t": (0, 2)}, "points": 9, "noise": 0.1, "seed": "0..3"}
UNGUARDED = f"""
import edgepinn, psutil, sys
print("started", flush=True)

def progress(stage):
    if stage.startswith("2 of"):
        print(*(child.pid for child in psutil.Process().children(recursive=True)), flush=True)
        sys.stdin.read()

edgepinn.sweep("pendulum-ideal", out="sweep", workers=2, progress=progress, **{OPTIONS})
"""


def keyless():
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def test_a_crash_fails_only_its_job_and_every_port_is_on_loopback_and_locked():
    before = set(psutil.Process().children(recursive=True))
    crash = Job("crash", lambda: (os._exit, 9))
    queue = deque([crash, *(Job(str(n), lambda n=n: (dict, {"n": n})) for n in range(3))])
    with local_cluster(2) as local:
        dict(outcomes(local, deque([Job("first", lambda: (dict, {"n": 0}))]), silent))
        # Before the crash, since a process that is dying cannot be asked.
        ours = set(psutil.Process().children(recursive=True)) - before
        ports = [port for process in (psutil.Process(), *ours) for port in process.net_connections()]
        for address in (local.scheduler_address, *local.scheduler.workers):
            host, port = address.removeprefix("tls://").split(":")
            with (
                keyless().wrap_socket(socket.create_connection((host, int(port)), 20)) as stranger,
                pytest.raises((ssl.SSLError, ConnectionError)),
            ):
                stranger.recv(1)
        found = dict(outcomes(local, queue, silent))
    assert "worker died 2 times" in found.pop("crash")["cause"]
    assert found == {str(n): {"n": n} for n in range(3)}
    assert {port.laddr.ip for port in ports if port.status == "LISTEN"} == {LOOPBACK}
    assert set(psutil.Process().children(recursive=True)) <= before
    assert not any(process.is_running() for process in ours)


def test_a_script_with_no_guard_is_killed_and_resumed(sweep, tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, text=True, **pipes) as script:
        assert script.stdout.readline() == "started\n"
        workers = [psutil.Process(int(pid)) for pid in script.stdout.readline().split()]
        script.send_signal(signal.SIGKILL)
    assert len(workers) == 3
    assert all(left.status() == psutil.STATUS_ZOMBIE for left in psutil.wait_procs(workers, timeout=20)[1])
    assert set(pd.read_csv(tmp_path / "sweep" / "table.csv")["status"]) == {"waiting"}
    resumed, whole = (sweep("pendulum-ideal", out=tmp_path / name, **OPTIONS) for name in ("sweep", "whole"))
    assert (resumed.reused, resumed.computed) == (2, 2)
    pd.testing.assert_frame_equal(*(each.table.drop(columns="fit_seconds") for each in (resumed, whole)))


def test_an_address_with_no_scheduler_is_an_error(sweep, cup, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECTING", 0.1)
    with socket.socket() as ours:
        ours.bind((LOOPBACK, 0))
        with pytest.raises(SweepError, match="no Dask scheduler answers"):
            sweep("cooling", cup, cluster=f"tcp://{LOOPBACK}:{ours.getsockname()[1]}")
