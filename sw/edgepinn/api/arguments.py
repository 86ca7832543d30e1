"""What the public functions take. Whatever the board lacks is imported only if it is needed."""

import os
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


def in_si(value: Value, unit: str) -> float:
    try:
        return float(value)
    except ValueError:
        from edgepinn.model.units import to_si

        return to_si(value, unit)
