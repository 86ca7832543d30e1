"""What the public functions take. Whatever the board lacks is imported only if it is needed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from edgepinn import folder
from edgepinn.errors import RunError

if TYPE_CHECKING:
    from edgepinn.run.fitted import Run

Place = str | os.PathLike[str]
Value = float | str
"""A number in SI, or text with a unit, such as "30cm"."""


def place_of(run: "Run | Place") -> Path:
    if isinstance(run, str | os.PathLike):
        return folder.open_run(run)
    if run.path is None:
        raise RunError("this run was not saved; give `fit` a folder, as in out='runs/mine'")
    return folder.open_run(run.path)


def check_backend(backend: str, choices: Sequence[str], board: Place | None) -> None:
    if backend not in choices:
        raise RunError(f"there is no back end {backend!r}; choose one of {', '.join(choices)}")
    if (backend == "board") != (board is not None):
        raise RunError("--backend board and --board go together; give both, as in --board sim, or neither")


def in_si(value: Value, unit: str) -> float:
    try:
        return float(value)
    except ValueError:
        from edgepinn.model.units import to_si

        return to_si(value, unit)
