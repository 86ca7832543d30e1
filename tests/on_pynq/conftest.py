"""These tests run in the board's environment alone. What a workstation would make, the main one makes for them."""

import subprocess
from pathlib import Path

import pynq
import pytest

from tests.on_pynq.device import SimulatedDevice

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def workstation_python():
    return str(ROOT / ".venv" / "bin" / "python")


@pytest.fixture(scope="session")
def made(tmp_path_factory, workstation_python):
    """The folder that `tests.on_pynq.workstation` fills."""
    folder = tmp_path_factory.mktemp("made")
    subprocess.run(
        [workstation_python, "-m", "tests.on_pynq.workstation", folder], cwd=ROOT, check=True, timeout=600
    )
    return folder


@pytest.fixture(scope="session")
def install():
    """Makes a simulated system pynq's device. Its interrupts have no Linux device, and pynq warns of that."""

    def activate(system):
        pynq.Device.active_device = device = SimulatedDevice(system)
        return device

    return activate
