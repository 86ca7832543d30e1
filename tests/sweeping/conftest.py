from functools import partial

import dask
import numpy as np
import pytest
from distributed import LocalCluster

import edgepinn
from edgepinn.sweeping.cluster import LOOPBACK, SETTINGS


@pytest.fixture(scope="module")
def address():
    """A cluster in this process, which costs no imports."""
    scheduler = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    options = {"processes": False, "protocol": "tcp://", "host": LOOPBACK, "dashboard_address": None}
    with dask.config.set(SETTINGS):
        cluster = LocalCluster(n_workers=1, threads_per_worker=1, scheduler_kwargs=scheduler, **options)
    with cluster:
        yield cluster.scheduler_address


@pytest.fixture
def sweep(address, tmp_path):
    return partial(edgepinn.sweep, out=tmp_path / "sweep", cluster=address)


@pytest.fixture
def cup():
    """Cools from 350 to 290 K with a time constant of 60 s, under 0.1 K of noise."""
    times = np.arange(300.0)
    return {"t": times, "T": 290 + 60 * np.exp(-times / 60) + np.random.default_rng(0).normal(0, 0.1, 300)}
