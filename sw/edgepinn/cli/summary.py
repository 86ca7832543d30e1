"""What the commands print."""

import sys
import time
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgepinn.progress import Progress
from edgepinn.report.digits import as_written, interval_texts

if TYPE_CHECKING:
    from edgepinn.quantization import QuantizeResult

QUIET_SECONDS = 3.0


def occasional_lines() -> Progress:
    last = time.monotonic()

    def progress(stage: str) -> None:
        nonlocal last
        if time.monotonic() - last > QUIET_SECONDS:
            last = time.monotonic()
            print(f"... {stage}", file=sys.stderr, flush=True)

    return progress


def fit_lines(report: Mapping[str, Any], run: Path) -> Iterator[str]:
    samples = sum(sensor["samples"] for sensor in report["sensors"].values())
    data = f"to {samples:,} {'simulated ' * report['simulated']}samples" if samples else "with no data"
    yield f"Fitted {report['model']}{' with no physics' * (report['method'] == 'network')} {data}"
    for column in report["columns"]:
        assumed = ", assumed" * (column["unit_from"] == "assumed")
        origin = (
            "--rate" if column["unit_from"] == "rate" else f"column {column['column']} of {column['source']}"
        )
        yield f"  {column['name']}: {origin}" + f", in {column['unit']}{assumed}" * (column["unit"] != "1")
    yield from (f"  {note}" for note in report["notes"])
    if report["parameters"]:
        yield ""
        yield from _table(
            [("parameter", "value", "unit", "95% interval"), *map(_row, report["parameters"].items())]
        )
    for name, law in report.get("laws", {}).items():
        yield from _law_lines(name, law)
    yield ""
    for name, sensor in report["sensors"].items():
        yield f"RMS error of {name}: {sensor['rmse']:.3g} {sensor['unit']}".removesuffix(" 1")
    for name, size in report.get("disturbances", {}).items():
        yield f"Gaussian process: the disturbance of {name} is {f'{size:.2g}, in SI' if size else 'not needed'}"
    for name, source in report.get("sources", {}).items():
        place = ", ".join(f"{variable} = {round(value, 12):.3g}" for variable, value in source["at"].items())
        onset = (
            "" if source["onset"] is None else f", from {report['variable']['name']} = {source['onset']:.4g}"
        )
        found = f"in {source['share']:.0%} of places, about {source['peak']:.2g} {source['unit']} at {place}{onset}"
        yield f"Source {name}: {found if source['share'] else 'not needed'}"
    if report.get("error_estimate") is not None:
        estimate, residual = report["error_estimate"], report["equation_error"]
        yield f"Estimated error: {estimate:.1e}; residual on fresh points: {residual:.1e}"
    yield from (f"warning: {warning}" for warning in report["warnings"])
    yield f"Wrote {run / 'report.html'} and {run / 'report.json'}"


def _law_lines(name: str, law: Mapping[str, Any]) -> Iterator[str]:
    """A few points of each curve."""
    for curve in law["curves"]:
        held = "".join(f", {c['argument']} = {c['held_at']:.4g}" for c in law["curves"] if c is not curve)
        rows: list[tuple[str, ...]] = [
            (f"{curve['argument']} ({curve['unit']}){held}", f"{name} ({law['unit']})", "95% band")
        ]
        points = list(zip(curve["at"], curve["value"], curve["low"], curve["high"], strict=True))
        for at, value, *band in points[:: len(points) // 5]:
            middle, low, high = interval_texts(value, (band[0], band[1]))
            rows.append((f"{at:.4g}", middle, f"{low} to {high}"))
        yield ""
        yield from _table(rows)


def _row(entry: tuple[str, Mapping[str, Any]]) -> tuple[str, ...]:
    name, parameter = entry
    value, interval = parameter["value"], parameter["ci95"]
    if parameter["held"] or interval is None:
        return (
            name,
            f"{value:.4g}",
            parameter["unit"],
            "not needed" if parameter["held"] else "not determined",
        )
    middle, low, high = interval_texts(value, interval)
    return name, middle, parameter["unit"], f"{low} to {high}", as_written(parameter)


def quantize_lines(result: "QuantizeResult", run: Path) -> Iterator[str]:
    yield ""
    yield (
        f"Quantized a {'-'.join(map(str, result.shape))} {result.activation} network: "
        f"{result.weight_bits}-bit weights, {result.activation_bits}-bit activations, "
        f"{result.phase_bits}-bit phase, {result.multiplications} multiplications"
    )
    if result.pruned_from:
        yield f"It was pruned from {'-'.join(map(str, result.pruned_from))}, which beat training it directly"
    errors = [
        (o.name, f"{o.float_error:.1e}", f"{o.integer_error:.1e}", f"{result.tolerance:.1e}")
        for o in result.outputs
    ]
    yield from _table([("output", "float error", "integer error", "tolerance"), *errors])
    ranges = [
        (
            p.name,
            *(f"{end:.{14 if p.origin else 4}g}" for end in (p.lower, p.upper)),
            p.unit + ", wraps" * p.periodic,
        )
        for p in (*result.fields, *result.inputs)
    ]
    yield from _table([("input", "from", "to", "unit"), *ranges])
    rollout = {"period": result.period_error, "amplitude": result.amplitude_error, "path": result.path_error}
    rollout |= {"driven path": result.driven_error}
    if found := [f"{name} within {error:.2%}" for name, error in rollout.items() if error is not None]:
        yield f"Fed its own output: {', '.join(found)}"
    agreement = result.agreement
    yield (
        f"Of {agreement.rows:,} inputs, Brevitas differs from the integer reference on "
        f"{agreement.brevitas_mismatches} and qonnx on {agreement.qonnx_mismatches}"
    )
    yield from (f"warning: {warning}" for warning in result.warnings)
    yield f"Wrote {run / 'model.onnx'}, and added to {run / 'report.html'}"


def _table(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    for row in rows:
        yield "  " + "   ".join(map(str.ljust, row, widths)).rstrip()
