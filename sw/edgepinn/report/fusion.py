"""The page beside a fused field: the aligned views, the differences before and after, and the skew."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.model.definition import Bounded
from edgepinn.report.notation import number
from edgepinn.report.pictures import pictures_of
from edgepinn.report.template import render_page
from edgepinn.run.frames import Frames
from edgepinn.thermal.fusing import Fused
from edgepinn.writing import Kind

KIND = Kind.page("edgepinn fusion report")
_BINS = 40


def render_fusion(fused: Fused) -> str:
    compared, block, ends = fused.comparison, fused.grid.block, fused.times[[0, -1]]
    axes = (
        Bounded("x", "mm", 0, 1e3 * block.width),
        Bounded("y", "mm", 0, 1e3 * block.height),
        Bounded("t", "s", *ends),
    )
    stacks = {
        camera: pictures_of(Frames("T", "K", *axes, compared.times, compared.field, view))
        for camera, view in compared.views.items()
    }
    clocks = {
        camera: (ends, clock.own(ends) - ends) for camera, clock in fused.clocks.items() if clock.events
    }
    skews = {
        f"How much later than camera {compared.model} each takes its picture of the same count": _lines(
            compared.skews
        ),
        "How far each board's clock is ahead": _lines(clocks),
    }
    return render_page(
        "fusion.html",
        mark=KIND.name,
        fused=fused,
        table=fused.calibration.table(fused.clocks),
        stacks=stacks,
        histograms={"Before": _histograms(compared.before), "After": _histograms(compared.after)},
        skews=skews if compared.skews else {},
    )


def _histograms(differences: Mapping[int, Floats]) -> dict[str, dict[str, Any]]:
    charts = {}
    for camera, each in differences.items():
        if (values := each[np.isfinite(each)]).size:
            counts, edges = np.histogram(values, _BINS)
            title = (
                f"camera {camera}: {number(values.mean(), 2)} \N{PLUS-MINUS SIGN} {number(values.std(), 2)} K"
            )
            steps = np.repeat(edges, 2), np.r_[0, np.repeat(100 * counts / values.size, 2), 0]
            charts[title] = _chart(*steps, "% of values", "difference", "K") | {"filled": True}
    return charts


def _lines(series: Mapping[int, tuple[Floats, Floats]]) -> dict[str, dict[str, Any]]:
    return {f"camera {camera}": _chart(*each, "skew (s)", "t", "s") for camera, each in series.items()}


def _chart(x: Floats, y: Floats, name: str, variable: str, unit: str) -> dict[str, Any]:
    """As `charts.js` takes it."""
    view = [float(x[0]), float(x[-1])]
    return {
        "x": x.tolist(),
        "y": y.tolist(),
        "view": view,
        "name": name,
        "variable": variable,
        "variableUnit": unit,
    }
