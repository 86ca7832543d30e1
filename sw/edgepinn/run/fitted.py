"""What `fit` returns."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from edgepinn.data.measurements import Measurements
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.engine import Fit, FitOptions
from edgepinn.fitting.findings import Findings, Parameter
from edgepinn.fitting.laws.fitted import LearnedLaw
from edgepinn.fitting.pde.engine import FieldFit
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.solution import Solution
from edgepinn.model.definition import Model
from edgepinn.run.frames import Frames, frames_of
from edgepinn.run.traces import Trace, probe_traces_of, traces_of

REPORT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Run:
    model: Model
    solution: Solution | FieldSolution
    report: dict[str, Any]
    """What report.json holds."""
    make_plots: Callable[[], tuple[tuple[Trace, ...], tuple[Frames, ...]]]
    path: Path | None = None
    """None until it is saved."""

    @cached_property
    def _plots(self) -> tuple[tuple[Trace, ...], tuple[Frames, ...]]:
        return self.make_plots()

    @property
    def traces(self) -> tuple[Trace, ...]:
        return self._plots[0]

    @property
    def frames(self) -> tuple[Frames, ...]:
        return self._plots[1]

    @property
    def parameters(self) -> dict[str, Parameter]:
        return {
            name: Parameter(**entry | {"ci95": entry["ci95"] and tuple(entry["ci95"])})
            for name, entry in self.report["parameters"].items()
        }

    @property
    def laws(self) -> dict[str, LearnedLaw]:
        return {name: LearnedLaw.of(law["network"]) for name, law in self.report.get("laws", {}).items()}

    @property
    def warnings(self) -> list[str]:
        return list(self.report["warnings"])

    def __repr__(self) -> str:
        values = "".join(f", {name}={p.value:.6g}" for name, p in self.parameters.items())
        return f"Run({self.model.name!r}{values}, warnings={len(self.warnings)})"


def run_of(model: Model, measurements: Measurements, options: FitOptions, fit: Fit) -> Run:
    task, variable = fit.trial.task, model.variables[0]
    notes = list(measurements.notes)
    if outside := sum(len(s.times) for r in measurements.records for s in r.readings.values()) - task.samples:
        notes.append(f"{outside} samples outside the range of {variable.name} were left out.")
    report = _report(model, measurements, options, fit.findings, task.extents, fit.solution.drives[0], notes)
    return Run(model, fit.solution, report, lambda: (traces_of(fit), ()))


def field_run_of(model: Model, measurements: Measurements, options: FitOptions, fit: FieldFit) -> Run:
    bounds, notes = fit.task.domain.bounds.tolist(), list(measurements.notes)
    for name, offsets in fit.solution.offsets.items():
        notes.append(f"Each of the {len(offsets.values)} sites of {name} has an offset of its own.")
    report = _report(model, measurements, options, fit.findings, bounds[:1], fit.solution.drive, notes) | {
        "domain": {variable.name: ends for variable, ends in zip(model.variables, bounds, strict=True)},
        "error_estimate": fit.error_estimate,
        "sources": {name: asdict(source) for name, source in fit.sources.items()},
    }
    return Run(model, fit.solution, report, lambda: (probe_traces_of(fit), frames_of(fit)))


def _report(
    model: Model,
    measurements: Measurements,
    options: FitOptions,
    findings: Findings,
    extents: Sequence[Sequence[float]],
    drive: Drive,
    notes: list[str],
) -> dict[str, Any]:
    for name, sensor in findings.sensors.items():
        if sensor.spikes:
            notes.append(
                f"{sensor.spikes} of the {sensor.samples} samples of {name} were left out as spikes."
            )
        if sensor.clipped:
            notes.append(f"{sensor.clipped} samples of {name} are clipped, and count only as limits.")
    each = zip(model.inputs, drive.stepped, strict=False)
    notes += [
        f"The input {q.name} is {'held' if held else 'interpolated'} between samples." for q, held in each
    ]
    labels = [record.label for record in measurements.records] or ["no data"]
    return {
        "version": REPORT_VERSION,
        "model": model.name,
        **asdict(options),
        "simulated": measurements.simulated,
        "variable": {"name": model.variables[0].name, "unit": model.variables[0].unit},
        "records": [
            {"label": label, "start": a, "end": b} for label, (a, b) in zip(labels, extents, strict=True)
        ],
        "columns": [asdict(column) for column in measurements.columns],
        "notes": notes,
        **asdict(findings),
    }
