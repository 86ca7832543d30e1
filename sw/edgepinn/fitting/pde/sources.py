"""What a fit found of each unknown source: how widely it acts, and where and when it peaks."""

from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting.normal import totals
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.lattice import Collocated

ACTIVE_SOURCE = 0.05
"""As a share of the law's largest term."""


@dataclass(frozen=True)
class SourceFit:
    unit: str
    share: float
    """Of the places where it is active."""
    peak: float
    at: dict[str, float]
    """Where the peak is, in space."""
    onset: float | None
    """When it sets in there; None if it is there from the start."""


def _defect(fitting: Fitting, placed: Collocated) -> Floats:
    """At each place, the RMS over time of the law's residual, over its term in time or else its largest."""
    sizes = fitting.term_sizes(placed)
    in_time = [size for (_, orders), size in sizes.items() if orders[0] and fitting.task.model.has_time]
    assert placed.law.bare is not None
    bare = replace(placed.term, kernel=placed.law.bare.kernel)
    residual = bare.values(fitting.weights, fitting.lattice.per_cell(fitting.unknowns))[:, 0]
    share = placed.applies * placed.durations
    spans = totals(placed.places, share)
    return np.sqrt(totals(placed.places, share * residual**2)[spans > 0] / spans[spans > 0]) / max(
        in_time or sizes.values()
    )


def sources_of(fitting: Fitting) -> dict[str, SourceFit]:
    lattice, model, found = fitting.lattice, fitting.task.model, {}
    for source in model.sources:
        laws = [
            placed for placed in lattice.collocated if placed.law.source == source and placed.applies.any()
        ]
        if not laws:
            continue
        share = float(np.mean(np.hstack([_defect(fitting, placed) > ACTIVE_SOURCE for placed in laws])))
        peak, at, onset = max((_peak(fitting, placed) for placed in laws), key=lambda peak: abs(peak[0]))
        found[source.name] = SourceFit(source.unit, share, peak, at, onset if share else None)
    return found


def _peak(fitting: Fitting, placed: Collocated) -> tuple[float, dict[str, float], float | None]:
    model, formula, sites = fitting.task.model, placed.law.needed, placed.term.sites
    assert formula is not None
    term = replace(placed.term, kernel=formula.kernel)
    values = term.values(fitting.weights, fitting.lattice.per_cell(fitting.unknowns))[:, 0] * placed.applies
    here = placed.places == totals(placed.places, values**2 * placed.durations).argmax()
    course, times = values[here], sites.coordinates[0][here]
    peak = float(
        np.quantile(np.abs(course), 0.8, weights=placed.durations[here], method="inverted_cdf")
        * np.sign(course.sum())
    )
    at = {
        v.name: float(c[here][0])
        for v, c in zip(model.variables, sites.coordinates, strict=True)
        if v in model.space
    }
    # The onset is that of the step, from zero, that fits the course best.
    order = np.argsort(-times)
    spans, sums = (
        np.cumsum(placed.durations[here][order]),
        np.cumsum((placed.durations[here] * course)[order]),
    )
    step = int(np.argmax(sums**2 / spans))
    return peak, at, float(times[order][step : step + 2].mean()) if spans[step] < 0.95 * spans[-1] else None
