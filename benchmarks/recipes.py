"""The dissertation's recipes on a sweep's own samples, each within a budget, and each run only once."""

import hashlib
import json
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.results import run_peer
from edgepinn.arrays import Floats
from edgepinn.sweeping.store import Store
from edgepinn.sweeping.table import Sweep

_STORING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Recipe:
    script: str
    arrays: dict[str, Floats]
    options: dict[str, Any]
    """The script's flags. One that is True takes no value."""

    def run(self, store: Store, seconds: float) -> dict[str, Any]:
        """The least error on the way counts, as in the dissertation's tables of noisy and adjacent points."""
        pairs = (self.options | {"seconds": seconds}).items()
        flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in pairs]
        hashed = hashlib.sha256(json.dumps([self.script, flags]).encode())
        for array in self.arrays.values():
            hashed.update(array.tobytes())
        if not (peer := store.get(key := hashed.hexdigest()[:32])):
            with tempfile.TemporaryDirectory() as folder:
                np.savez(points := Path(folder, "points.npz"), **self.arrays)
                peer = run_peer(Path(sys.executable), self.script, points, *flags)
            with _STORING:
                store.put(key, peer)
        ending = "" if peer["steps"] >= peer["planned"] else ", cut short" if peer["spent"] else ", stopped"
        return {
            "recipe": min(error for _, error in peer["history"]),
            "recipe_steps": f"{peer['steps']} of {peer['planned']}{ending}",
        }


def for_pendulum(sweep: Sweep, row: int, **options: Any) -> Recipe:
    (trained,), (tested,) = sweep.samples(row)
    arrays = {"t": trained.coordinates[:, 0], "phi": trained.values}
    arrays |= {"test_t": tested.coordinates[:, 0], "test_phi": tested.values}
    return Recipe("dissertation_pendulum.py", arrays, options)
