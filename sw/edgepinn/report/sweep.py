"""The page of a sweep: accuracy against time, data and FPGA cost, over the table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from edgepinn.report.notation import figure
from edgepinn.report.scatter import Dot, Scatter, scatter_of
from edgepinn.report.template import render_page

Row = Mapping[str, Any]
MOST_SHOWN = 1000
"""Rows of the table. The plots hold them all."""
_OF_FITS = {"fit_seconds": "CPU seconds to fit", "trained": "training samples", "noise": "added noise"}
_OF_NETWORKS = {
    "estimated_dsps": "DSPs, estimated",
    "estimated_bram18": "BRAM18s, estimated",
    "estimated_luts": "LUTs, estimated",
    "quantize_seconds": "CPU seconds to quantize",
}
_FIT_AXES = ("model", "method", "points", "spacing", "noise", "seed")


def render_sweep(
    names: Sequence[str], rows: Sequence[Row], varied: Sequence[str], notes: Sequence[str]
) -> str:
    """`names` are the columns, and `varied` the settings among them that have several values."""
    fits = {tuple(row[name] for name in _FIT_AXES): row for row in rows if "error" in row}
    networks = [row for row in rows if "network_error" in row]
    of_fits, of_networks = [n for n in varied if n in _FIT_AXES], [n for n in varied if n not in _FIT_AXES]
    shared = [name for name in _FIT_AXES if len({row[name] for row in rows}) == 1]
    names = [name for name in names if name not in (*shared, "data", "judged_on")]
    return render_page(
        "sweep.html",
        first=rows[0],
        models=list(dict.fromkeys(row["model"] for row in rows)),
        counts={
            state: sum(row["status"] == state for row in rows) for state in ("done", "failed", "waiting")
        },
        fits=_plots(list(fits.values()), "error", _OF_FITS, of_fits, ("model", "method", "spacing")),
        networks=_plots(networks, "network_error", _OF_NETWORKS, varied, ["model", *of_networks[:1]]),
        shared=_label(rows[0], shared),
        names=names,
        cells=[[_cell(row.get(name)) for name in names] for row in rows[:MOST_SHOWN]],
        total=len(rows),
        causes=list(dict.fromkeys(row["cause"] for row in rows if row["cause"]))[:MOST_SHOWN],
        notes=notes,
    )


def _plots(
    rows: Sequence[Row], up: str, titles: Mapping[str, str], varied: Sequence[str], coloured: Sequence[str]
) -> dict[str, Any]:
    kinds = [_label(row, [name for name in varied if name in coloured]) for row in rows]
    series = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}

    def each() -> Iterator[Scatter]:
        for across, title in titles.items():
            amounts, is_cost = [_amount(row[across]) for row in rows], across not in ("trained", "noise")
            # Noise may be given in several units, and each has a plot, which zero is part of.
            for unit in dict.fromkeys(unit for x, unit in amounts if x or is_cost):
                dots = [
                    Dot(x, row[up], series[kind], _label(row, dict.fromkeys([*varied, across, up])))
                    for row, kind, (x, own) in zip(rows, kinds, amounts, strict=True)
                    if own == unit or not x
                ]
                if len({dot.x for dot in dots}) > (not is_cost):
                    yield scatter_of(title + f" ({unit})" * bool(unit), up.replace("_", " "), dots, is_cost)

    return {"plots": list(each()), "series": list(series)}


def _amount(value: float | str) -> tuple[float, str]:
    """Its number, and what follows that."""
    number = re.match(r"\d*\.?\d*([eE][-+]?\d+)?", text := str(value))
    assert number
    return float(number[0]), text[number.end() :].strip()


def _label(row: Row, names: Any) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {_cell(row[name])}" for name in names if row[name] is not None
    )


def _cell(value: Any) -> str:
    return "" if value is None else figure(f"{value:.4g}") if isinstance(value, float) else str(value)
