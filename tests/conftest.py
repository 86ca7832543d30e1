import gc
import os
from pathlib import Path

import pytest

from edgepinn.cli.process import prepare_process

SHARING = ("quantization", "report", "thermal")
"""The folders whose files share costly fixtures."""


def pytest_configure(config):
    config.addinivalue_line("markers", "xdist_group: the board's environment has no xdist to declare it")
    prepare_process([])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist loadgroup`, tests that share fixtures go to one worker, which makes them once."""
    for item in items:
        group = item.path.parent if item.path.parent.name in SHARING else item.path
        item.add_marker(pytest.mark.xdist_group(f"{group.parent.name}.{group.stem}"))
    gc.freeze()  # What is imported stays, so the collector need not visit it.


def absent(what):
    """CI skips no test for want of a program, and elsewhere the summary says what was skipped."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(scope="session")
def program():
    """The path of a program that the test needs."""
    from edgepinn.compilation.tools import find

    return lambda name: find(name) or absent(f"{name} is not installed; see the README's set-up")


@pytest.fixture(scope="session", params=["verilator", "icarus"])
def simulator(request, program):
    """Each simulator in turn."""
    from edgepinn.sim.runner import default_simulator

    if request.param == "icarus":
        program("iverilog")
    elif default_simulator() != "verilator":
        absent("Verilator 5.036 or later is not installed; `make tools` gets it from conda-forge")
    return request.param


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(
            "the real measurements are not in ../shared/data; their licences keep them out of this tree"
        )
    return folder
