"""An operator's branch as the search's target: a predictor of the modes, held to the PDE's own steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import QuantizeError
from edgepinn.quantization.activations import ACTIVATIONS, SINE, Activation
from edgepinn.quantization.loss import LEAST_TOLERANCE, Loss, points_for
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.operators.episodes import run_episodes
from edgepinn.quantization.operators.evolution import Evolution
from edgepinn.quantization.operators.modes import fit_trunk, principal_modes
from edgepinn.quantization.operators.stepping import Stepper
from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.ranges import with_margins
from edgepinn.quantization.regression import Regression
from edgepinn.quantization.result import Rollout
from edgepinn.quantization.rounding import Precision
from edgepinn.quantization.sampling import Sample
from edgepinn.quantization.target import WIDTHS, Ladder, Target, multiplications, widths_up_to
from edgepinn.quantization.training import Points
from edgepinn.quantization.verdict import Verdict
from edgepinn.runtime import Deployment, InputPort, OutputPort

STEPS_PER_RECORD = 200
STEP_SLACK = 1e-3
"""How much shorter than the one step dt may be."""
AIM = 0.85
TRAINING_EPISODES, JUDGING_EPISODES = 96, 32
POINTS = 2048
SPARE = 0.03
"""Of half the field's span: added to each mode's range, so that a frame's noise is not out of range."""
SCATTER = 0.5
"""Of a mode's range: how far a training point may be moved from where an episode went."""
DRIFT = 0.01
"""Of half the field's span: what a steady error may add up to over an episode, and count as the tolerance."""
LINEAR_PHASE = 0.03
MOST_MULTIPLICATIONS = 1400
ONE_SHAPE = 0.8


@dataclass(frozen=True, eq=False)
class _Steps:
    rows: Floats
    changes: Floats
    mixing: Floats
    noise: float
    tolerance: float

    def loss(self, network: FloatNetwork) -> Loss:
        rows, changes = self.rows[: points_for(network)], self.changes[: points_for(network)]
        sample = Sample(rows, changes, np.full(len(rows), 1 / len(rows)))
        return Regression(sample, network, self.noise, self.tolerance, self.mixing)

    def renew(self, network: FloatNetwork) -> None:
        """The points stay where they are."""


class OperatorTarget(Target):
    kind = "predictor"
    noun = "operator"
    usual = Precision(weight_bits=12, activation_bits=14, phase_bits=14)
    usual_tolerance = 1e-3
    foldable = True

    def __init__(self, evolution: Evolution, options: QuantizeOptions, rng: np.random.Generator) -> None:
        self.evolution, self.name, self.tolerance, self.zeros = (
            evolution,
            evolution.name,
            options.tolerance,
            {},
        )
        self.step = options.max_dt or float(f"{evolution.duration / STEPS_PER_RECORD:.0e}")
        self.fields = evolution.fields
        self.magnitudes = self.extremes = evolution.half[: len(self.fields)]
        stepper = Stepper(evolution, self.step, self.tolerance / 4, rng)
        before, after = run_episodes(stepper, TRAINING_EPISODES, rng).pairs
        episodes = run_episodes(stepper, JUDGING_EPISODES, rng)
        wanted = options.like.shape[-1] if options.like else None
        self.modes = modes = principal_modes(evolution, before, self.tolerance, wanted)
        self.trunk = fit_trunk(evolution, modes, self.tolerance)

        visited = modes.states(np.vstack([before, after]))
        lower, upper = with_margins(np.array([visited.min(axis=0) - SPARE, visited.max(axis=0) + SPARE]))
        reached = modes.states(episodes.points)
        inside = np.logical_and.accumulate(((lower <= reached) & (reached <= upper)).all(axis=2))
        self.episodes = replace(episodes, counted=episodes.counted & inside)
        states = [
            InputPort(f"mode_{k + 1}", "1", float(lower[k]), float(upper[k])) for k in range(len(lower))
        ]
        self.inputs = (
            *states,
            *evolution.inputs,
            InputPort("dt", "s", (1 - STEP_SLACK) * self.step, self.step),
        )
        self._check_names()
        self.ends = np.array([(port.lower, port.upper) for port in self.inputs]).T

        points = before[rng.integers(len(before), size=POINTS)]
        start = modes.states(points)
        scatter = SCATTER * rng.random((POINTS, 1)) ** 2 * rng.uniform(-1, 1, start.shape) * (upper - lower)
        points[:, : evolution.size] += ((start + scatter).clip(lower, upper) - start) @ modes.shapes
        changes = modes.states(stepper(points)) - modes.states(points)
        defined = (np.abs(changes) < 2 * np.ptp(visited)).all(axis=1)
        self.rows = self._scaled(self._rows(points[defined]))
        self.rows[:, -1] = rng.uniform(-1, 1, len(self.rows))
        self.unit = max(float(np.abs(changes[defined]).max()), self.tolerance)
        self.changes = changes[defined] / self.unit
        self.outputs = tuple(OutputPort(f"{port.name}_next", "1", self.unit / self.step) for port in states)
        design = np.column_stack([self.rows, np.ones(len(self.rows))])
        self.linear = np.linalg.lstsq(design, self.changes)[0].T

    def ladders(self, options: QuantizeOptions) -> list[Ladder]:
        inputs, modes = len(self.inputs), len(self.outputs)
        if options.width and options.width < modes:
            raise QuantizeError(
                f"{self.name}: its {modes} modes need a width of {modes} or more; raise or leave out width"
            )
        widths = widths_up_to(options.width) if options.width else WIDTHS
        shapes = [(inputs, width, modes) for width in (modes, *(width for width in widths if width > modes))]
        held = tuple(
            shape for shape in shapes if options.width or multiplications(shape) <= MOST_MULTIPLICATIONS
        )
        return [Ladder(ACTIVATIONS[options.activation or SINE.name], held)]

    def start(self, activation: Activation) -> FloatNetwork:
        """The best linear map, with a neuron for each of its singular pairs on the straight part of the table."""
        outputs, sizes, inputs = np.linalg.svd(self.linear[:, :-1], full_matrices=False)
        gain = float(activation(np.array(LINEAR_PHASE)))
        hidden = np.column_stack([inputs * LINEAR_PHASE, np.zeros(len(sizes))])
        return FloatNetwork(
            (hidden, np.column_stack([outputs * sizes / gain, self.linear[:, -1]])), activation
        )

    def points(self, noise: float, rng: np.random.Generator) -> Points:
        """An error e in each step adds up to S e, where S sums the powers of the linear map. Both count."""
        modes = len(self.outputs)
        onward = (
            np.eye(modes) + self.unit * self.linear[:, :modes] * 2 / np.diff(self.ends, axis=0)[:, :modes]
        )
        onward /= max(1, np.abs(np.linalg.eigvals(onward)).max())
        total = np.zeros((modes, modes))
        for _ in self.episodes.points:
            total = total @ onward + np.eye(modes) * self.tolerance / DRIFT
        mixing = np.linalg.cholesky(np.eye(modes) + total.T @ total).T
        return _Steps(
            self.rows, self.changes, mixing, noise, max(self.tolerance, LEAST_TOLERANCE) / self.unit
        )

    def unquantized(self, network: FloatNetwork) -> Verdict:
        modes = len(self.outputs)
        return self._verdict(
            lambda rows: rows[:, :modes] + self.unit * network(self._scaled(rows).clip(-1, 1))
        )

    def quantized(self, deployment: Deployment) -> Verdict:
        return self._verdict(lambda rows: deployment.evaluate(rows)[0].astype(np.float64))

    @property
    def sources(self) -> list[str]:
        return [port.name for port in self.fields]

    @property
    def judged(self) -> list[tuple[str, str]]:
        return [(f"{port.name}_next", port.unit) for port in self.fields]

    @property
    def easier(self) -> str:
        return f"give a max_dt other than {self.step:.3g} s, or a smaller --range of a field or an input"

    def warnings(self, verdict: Verdict) -> list[str]:
        return [
            f"the source {name} changes its shape through the record; the operator takes it as one shape, which "
            f"holds {shape.explained:.0%} of it"
            for name, shape in self.evolution.sources.items()
            if shape.explained < ONE_SHAPE
        ]

    def _check_names(self) -> None:
        for port in (*self.evolution.inputs, *self.fields):
            if port.name == "dt" or port.name.startswith("mode_"):
                raise QuantizeError(
                    f"{self.name}: the operator needs the name {port.name}; rename it in the model"
                )

    def _rows(self, points: Floats) -> Floats:
        """As the deployment takes them."""
        evolution, fields = self.evolution, len(self.fields)
        held = evolution.centre[fields:] + evolution.half[fields:] * points[..., evolution.size :]
        return np.concatenate(
            [self.modes.states(points), held, np.full((*held.shape[:-1], 1), self.step)], axis=-1
        )

    def _scaled(self, rows: Floats) -> Floats:
        return 2 * (rows - self.ends[0]) / (self.ends[1] - self.ends[0]) - 1

    def _verdict(self, predict: Callable[[Floats], Floats]) -> Verdict:
        """A step's error is an RMS over the domain, with what the modes leave out. A rollout's is how far
        its field strays from the true modes' at the worst point."""
        evolution, counted, modes = self.evolution, self.episodes.counted[1:], len(self.outputs)
        given, (before, after) = self._rows(self.episodes.points), self.episodes.pairs
        misses = self.modes.coefficients(predict(self._rows(before))) - after[:, : evolution.size]
        shapes = evolution.grid.values(evolution.by_field(self.modes.shapes)).reshape(modes, -1)
        states, worst = given[0, :, :modes], np.zeros(given.shape[1])
        for now, then, counts in zip(given, given[1:], counted, strict=False):
            states = predict(np.hstack([states, now[:, modes:]]))
            worst = np.maximum(worst, counts * np.abs((states - then[:, :modes]) @ shapes).max(axis=1))
        each = zip(given[0, :, :-1].tolist(), counted.sum(axis=0).tolist(), worst.tolist(), strict=True)
        rollouts = tuple(
            Rollout(tuple(start), self.step, n, driven_error=error) for start, n, error in each if n
        )
        return Verdict.of(np.linalg.norm(evolution.by_field(misses), axis=-1), self.tolerance, AIM, rollouts)
