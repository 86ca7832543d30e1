"""What a sweep gives: a row for each setting."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from edgepinn.data import write_table
from edgepinn.data.measurements import Cloud
from edgepinn.report.sweep import render_sweep
from edgepinn.sweeping.grid import Fitting, Quantizing, Setting
from edgepinn.sweeping.problems import Problem
from edgepinn.sweeping.running import Work
from edgepinn.sweeping.samples import cloud_of, parts_of
from edgepinn.sweeping.store import PAGE, TABLE

AXES = tuple(field.name for kind in (Fitting, Quantizing) for field in fields(kind))
_ORDER = (*AXES, "status", "data", "judged_on", "trained", "tested", "error", "rmse", "fit", "fitted")
"""Of the first columns, by name or by its first word. A network's follow, and then the texts."""


@dataclass(frozen=True, eq=False)
class Sweep:
    table: pd.DataFrame
    """What table.csv holds."""
    path: Path
    computed: int
    reused: int
    """These two count jobs: fits, and networks."""
    problems: Mapping[str, Problem]
    settings: Sequence[Setting]

    @property
    def failed(self) -> pd.DataFrame:
        return self.table[self.table["status"] == "failed"]

    @property
    def varied(self) -> list[str]:
        """The axes that have several values."""
        return [name for name in AXES if name in self.table and self.table[name].nunique() > 1]

    @property
    def notes(self) -> list[str]:
        """What was repaired in the data, or how it was simulated."""
        return list(dict.fromkeys(note for each in self.problems.values() for note in each.pool.notes))

    def samples(self, row: int) -> tuple[list[Cloud], list[Cloud]]:
        """What a row was trained on and judged by, for each sensor of each record, to give another method."""
        fitting = self.settings[row].fitting
        problem = self.problems[fitting.model]
        trained = [cloud_of(*part) for each in problem.training(fitting).records for part in parts_of(each)]
        return trained, [cloud for clouds in problem.tested for cloud in clouds]

    def __repr__(self) -> str:
        return f"Sweep({str(self.path)!r}, rows={len(self.table)}, failed={len(self.failed)})"


def published(work: Work, settings: Sequence[Setting]) -> Sweep:
    """Write the table and the page, as they stand."""
    rows = [_row(work, setting) for setting in settings]
    names = sorted(dict.fromkeys(name for row in rows for name in row), key=_place)
    table = pd.DataFrame({name: _column([row.get(name) for row in rows]) for name in names})
    folder, computed = work.store.folder, len(work.results) - work.reused
    sweep = Sweep(table, folder, computed, work.reused, work.problems, settings)
    write_table(table, folder / TABLE)
    work.store.put_text(PAGE, render_sweep(names, rows, sweep.varied, sweep.notes))
    return sweep


def _row(work: Work, setting: Setting) -> dict[str, Any]:
    problem, stages = work.problems[setting.fitting.model], work.stages(setting)
    row = asdict(setting.fitting) | {"points": setting.fitting.points or "all"}
    if setting.quantizing:
        row |= {
            name: "auto" if value is None else value for name, value in asdict(setting.quantizing).items()
        }
    ended = [stage for stage in stages if stage]
    for stage in ended:
        row |= stage
    return row | {
        "status": "failed" if "cause" in row else "done" if all(stages) else "waiting",
        "data": "simulated" if problem.pool.simulated else "measured",
        "judged_on": problem.judged_on,
        "warnings": "; ".join(warning for stage in ended for warning in stage.get("warnings", ())) or None,
        "cause": row.get("cause"),
    }


def _place(name: str) -> int:
    known = [_ORDER.index(word) for word in (name, name.partition("_")[0]) if word in _ORDER]
    return known[0] if known else len(_ORDER) + (name == "warnings") + 2 * (name == "cause")


def _column(values: list[Any]) -> pd.Series:
    """Counts stay whole beside an empty cell."""
    whole = {type(value) for value in values} == {int, type(None)}
    return pd.Series(values, dtype="Int64" if whole else None)
