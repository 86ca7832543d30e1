import os
from pathlib import Path

import pytest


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
