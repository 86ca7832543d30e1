"""What to expect of the unknowns where there are no samples: in a gap, and beyond the record.

An imperfect equation fits each stretch of a record with slightly different values: a friction law that is
not quite right looks like a coefficient that drifts as the swing dies down. Gaps and forecasts follow that
drift, and a forecast's band allows the values to stray further, as they strayed within the record. An equation
that is held strictly has no drift, but its sensors may.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.fitting.drift import Drift, likeliest_drift
from edgepinn.fitting.trial import STRICT
from edgepinn.fitting.uncertainty import Sensitivity

STAGES = np.array([0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1, 1.5, 2, 3, 4])
"""Where a forecast takes up new values, in lengths of the record beyond its end."""
FEWEST_KNOTS, KNOTS = 4, 20
MOST_DRIFTING = 12  # unknowns: those that the record determines best
ELSEWHERE = -100.0  # the place of all other records, which share the constants alone
MEMORY = 0.1
"""Of a stretch, as a share of the record."""
SHRINKAGE = 0.1
"""How much the whole record counts beside one stretch; it steadies what a stretch hardly determines."""
STRETCHES = 10
# A drift goes on, so the future strays further from the end than the past did from its mean.
ONWARD = 3.0


@dataclass(frozen=True)
class Outlook:
    recent: Floats
    """(records, unknowns[, stages]): the values to forecast each record with."""
    straying: Floats
    """The covariance of their further drift."""


class FittedOutlook:
    """An `Outlook` that is worked out when it is asked for."""

    def __init__(self, sensitivity: Sensitivity) -> None:
        self.sensitivity, self.trial = sensitivity, sensitivity.trial
        task, trial = self.trial.task, self.trial
        dynamic = np.isin(len(task.ode.jets) + task.unknowns.source, list(task.ode.equations.uses))
        free = ~(trial.held | trial.at_bounds)
        self._strays: Mask = free & dynamic & (trial.weight < STRICT)
        self._may_drift: Mask = self._strays | free & ~dynamic

    @cached_property
    def recent(self) -> Floats:
        trial, coding = self.trial, self.trial.problem.coding
        if not self._drifts:
            return np.tile(trial.unknowns, (len(trial.task.records), 1))
        moves = np.zeros((len(trial.task.records), len(STAGES), len(trial.unknowns)))
        for record, (chosen, drift) in self._drifts.items():
            moves[record][:, trial.task.unknowns.places[record, chosen]] = drift(
                1 + STAGES + np.diff(STAGES, append=STAGES[-1]) / 2
            )
        values = coding.decode(
            np.clip(coding.encode(trial.unknowns) + moves, *coding.bounds(trial.unknowns, trial.held))
        )
        return np.clip(values, coding.lower, coding.upper).transpose(0, 2, 1)

    @cached_property
    def straying(self) -> Floats:
        trial, centres = self.trial, np.linspace(0, 1, STRETCHES)
        if not self._strays.any():
            return np.zeros((len(trial.unknowns),) * 2)
        spans = trial.grid.axis.half * trial.trusted
        emphases = np.exp(-2 * np.abs(np.cumsum(spans) / spans.sum() - centres[:, None]) / MEMORY)
        shifts = self.sensitivity.steps(emphases, ~self._strays, SHRINKAGE)
        shifts *= ONWARD * trial.problem.coding.slope(trial.unknowns)
        # Later stretches say more of what comes next.
        shares = np.exp(3 * centres) / np.exp(3 * centres).sum()
        return shifts.T * shares @ shifts

    def bridged(self) -> Floats:
        """The network's weights, moved to first order so that the equation drifts across any gap."""
        trial, unknowns = self.trial, self.trial.problem.unknown_of_cell
        if not self._strays.any() or np.sum([each.counts for each in trial.summaries], axis=0).all():
            return trial.weights
        moves = np.zeros(unknowns.shape)
        for record, (chosen, drift) in self._drifts.items():
            own = trial.grid.axis.record == record
            moves[np.ix_(own, chosen)] = drift(self._places[own])
        step = self._following(
            [slopes @ (moves * self._strays[unknowns])[..., None] for slopes in self._slopes]
        )
        return trial.problem.decode(trial.x + step[:, 0])[0]

    @cached_property
    def _drifts(self) -> dict[int, tuple[Ints, Drift]]:
        """For each record that has one: which of its unknowns, and their drift in the solver's coding."""
        trial, sensitivity, found = self.trial, self.sensitivity, {}
        records, count = (
            trial.grid.axis.record,
            min(KNOTS, len(trial.grid.axis) // len(trial.task.records) // 2),
        )
        if count < FEWEST_KNOTS or not self._may_drift.any():
            return {}
        knots = np.linspace(0, 1, count)
        curvatures, scores = self._quadratics(
            np.maximum(1 - np.abs(self._places - knots[:, None]) * (count - 1), 0)
        )
        for record, places in enumerate(trial.task.unknowns.places):
            strengths = np.einsum("kjkj->j", curvatures[record]) * self._may_drift[places]
            chosen = np.argsort(-strengths)[: min(np.count_nonzero(strengths > 0), MOST_DRIFTING)]
            others, entries = records != record, places[chosen]
            curvature = np.pad(curvatures[record][:, chosen][..., chosen], ((0, 1), (0, 0), (0, 1), (0, 0)))
            curvature[-1, :, -1] = sensitivity.curvatures[others].sum(axis=0)[np.ix_(entries, entries)]
            score = np.vstack([scores[record][:, chosen], sensitivity.scores[others].sum(axis=0)[entries]])
            if drift := likeliest_drift(np.r_[knots, ELSEWHERE], curvature, score):
                found[record] = chosen, drift
        return found

    def _quadratics(self, hats: Floats) -> tuple[Floats, Floats]:
        """Each record's S and g, as in `response`, for unknowns that move by each row of `hats` over the windows."""
        tangent, axis = self.sensitivity.tangent, self.trial.grid.axis
        residuals = list(tangent.parts(self.trial.problem.residual(self.trial.x)))
        firsts, curvatures, scores = np.searchsorted(axis.record, self.trial.task.records), [], []
        for hat in hats:
            rows = [slopes * hat[:, None, None] for slopes in self._slopes]
            rows = list(map(np.add, rows, tangent.push_columns(self._following(rows))))
            crossed = sum(
                slopes.transpose(0, 2, 1) @ each for slopes, each in zip(self._slopes, rows, strict=True)
            )
            pulls = sum((part[:, None] @ each)[:, 0] for part, each in zip(residuals, rows, strict=True))
            curvatures.append([np.add.reduceat(crossed * other[:, None, None], firsts) for other in hats])
            scores.append(np.add.reduceat(pulls, firsts))
        return np.transpose(curvatures, (2, 1, 3, 0, 4)), np.transpose(scores, (1, 0, 2))

    def _following(self, rows: list[Floats]) -> Floats:
        """The steps of x in which the network alone makes up for these columns of residuals, at least cost."""
        layout, pulls = self.trial.grid.layout, self.sensitivity.tangent.pull_columns(rows)
        return np.pad(
            -self.sensitivity.factors.solve_weights(pulls[: layout.weights]), ((0, layout.unknowns), (0, 0))
        )

    @cached_property
    def _slopes(self) -> list[Floats]:
        """Of each term's rows by a record's unknowns: (windows, rows, unknowns)."""
        count = self.trial.task.unknowns.places.shape[1]
        return [block.jacobian[..., -count:] for block in self.sensitivity.tangent.blocks]

    @cached_property
    def _places(self) -> Floats:
        """The middle of each window, as a share of its record."""
        axis = self.trial.grid.axis
        start, end = np.array([axis.extent(record) for record in self.trial.task.records])[axis.record].T
        return (axis.left + axis.half - start) / (end - start)
