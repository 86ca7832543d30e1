"""The stored runs were fitted to simulations: the simulated board's pendulum, and the simulated rig's plate."""

import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def stored_run(tmp_path):
    def copy(name):
        run = shutil.copytree(STORED / name, tmp_path / name)
        (run / "run.json").write_text('{"format": "edgepinn-run", "version": 1}')
        return run

    return copy
