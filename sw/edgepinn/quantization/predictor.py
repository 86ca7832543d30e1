"""A predictor as the search's target, judged against SciPy on points and orbits that it was not trained on."""

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.quantization.activations import ACTIVATIONS, SINE, TANH
from edgepinn.quantization.excursions import true_excursions
from edgepinn.quantization.flow import random_steps
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.residual import Collocating
from edgepinn.quantization.rollouts import AMPLITUDE_LIMIT, Predictor, roll_out, true_orbits
from edgepinn.quantization.rounding import Precision
from edgepinn.quantization.scaling import ScaledPlant
from edgepinn.quantization.target import DSPS, WIDTHS, Ladder, Target, widths_up_to
from edgepinn.quantization.training import Points
from edgepinn.quantization.verdict import Verdict
from edgepinn.runtime import Deployment, OutputPort

POINTS = 8192
AIM = 0.75
SLOW = 400
"""Ticks. A plant that is checked for longer has time scales far apart, and is trained on its slow one too."""
DEEP_WIDTHS = ((14, 12), (20, 16), (28, 20), (34, 24), (40, 28), (48, 32))


class PredictorTarget(Target):
    kind = noun = "predictor"
    usual = Precision(weight_bits=12, activation_bits=13, phase_bits=14)
    usual_tolerance = 3e-4  # The rollout check sets the usual widths, which leaves bits in hand for one step.
    foldable = False

    def __init__(self, scaled: ScaledPlant, tolerance: float, rng: np.random.Generator) -> None:
        self.scaled = scaled
        self.name = scaled.plant.name
        self.tolerance = tolerance
        self.fastest_period = scaled.period
        self.zeros = {name: float(zero) for name, zero in scaled.plant.zeros.items()}
        self.inputs = scaled.ports
        scales = zip(scaled.next_states, scaled.rate_units.tolist(), strict=True)
        self.outputs = tuple(OutputPort(name, unit, scale) for (name, unit), scale in scales)
        rows, self.truth = random_steps(scaled, POINTS, float(np.clip(tolerance / 1e4, 1e-10, 1e-7)), rng)
        self.rows = np.column_stack([scaled.to_si(rows[:, :-1]), (rows[:, -1] + 1) / 2 * scaled.max_dt])
        self.half_span = np.ptp(scaled.wrap(self.truth), axis=0) / 2
        self.magnitudes = self.half_span * scaled.half[: scaled.states]
        self.extremes = (np.abs(scaled.centre) + scaled.half)[: scaled.states]
        self.orbits = true_orbits(scaled, rng)
        longest = max((orbit.step * orbit.steps for orbit in self.orbits if not orbit.cycles), default=0.0)
        self.settling = longest / 2 if longest > SLOW else 0.0
        self.excursions = true_excursions(scaled, rng) if scaled.roams or scaled.controls else None
        self.noise_gain = self._noise_gain()

    def ladders(self, options: QuantizeOptions) -> list[Ladder]:
        """One hidden layer for as long as it fits the chip; past that, two need fewer weights."""
        inputs, states = len(self.inputs), len(self.outputs)
        if options.width:
            shapes: list[tuple[int, ...]] = [(inputs, size, states) for size in widths_up_to(options.width)]
        else:
            widest = max(1, DSPS // (inputs + states))
            shapes = [(inputs, size, states) for size in sorted({min(size, widest) for size in WIDTHS})]
            shapes += [(inputs, *sizes, states) for sizes in DEEP_WIDTHS]
        # What makes a plant fast only in places, such as an overflow, is mostly a corner, which tanh suits.
        usual = TANH if self.settling else SINE
        return [Ladder(ACTIVATIONS[options.activation or usual.name], tuple(shapes))]

    def points(self, noise: float, rng: np.random.Generator) -> Points:
        return Collocating(self.scaled, self.tolerance, noise, rng, self.settling)

    def unquantized(self, network: FloatNetwork) -> Verdict:
        scaled = self.scaled

        def predict(rows: Floats) -> Floats:
            points = scaled.wrap(scaled.from_si(rows[:, :-1]))
            points = np.column_stack([points, 2 * rows[:, -1] / scaled.max_dt - 1])
            return rows[:, : scaled.states] + rows[:, -1:] * network(points) * scaled.rate_units

        return self._verdict(predict)

    def quantized(self, deployment: Deployment) -> Verdict:
        return self._verdict(lambda rows: deployment.evaluate(rows)[0].astype(np.float64))

    @property
    def sources(self) -> list[str]:
        return [state.name for state in self.scaled.plant.states]

    @property
    def easier(self) -> str:
        narrower = "a smaller --range of a state or an input"
        if self.settling:
            return f"give {narrower}, which leaves out where the equation is fastest"
        return f"give a max_dt below {self.scaled.max_dt:.3g} s, or {narrower}"

    def warnings(self, verdict: Verdict) -> list[str]:
        warnings = []
        if undefined := 1 - len(self.rows) / POINTS:
            warnings.append(
                f"over {undefined:.2%} of the valid range the equation has no solution for the step, so the "
                "predictor is neither trained nor checked there"
            )
        if not verdict.rollouts:
            warnings.append(
                "no rollout was checked: with its inputs held, every motion leaves the range at once"
            )
        if any(orbit.cut_short for orbit in self.orbits):
            warnings.append(
                f"the slowest motion outlasts {max(rollout.steps for rollout in verdict.rollouts)} steps, so "
                "its rollouts were checked only that far"
            )
        return warnings

    def _verdict(self, predict: Predictor) -> Verdict:
        scaled = self.scaled
        errors: Floats = scaled.wrap(scaled.from_si(predict(self.rows)) - self.truth) / self.half_span
        rollouts = roll_out(scaled, self.orbits, predict)
        if self.excursions:
            rollouts += self.excursions.roll_out(scaled, predict)
        return Verdict.of(errors, self.tolerance, AIM, rollouts)

    def _noise_gain(self) -> float:
        """Noise sigma in the mean rate moves one step by sigma times its RMS length. Over a rollout it adds up
        as a random walk, half of it in amplitude, of which three deviations must fit the smallest swing."""
        step = self.scaled.longest_step / np.sqrt(3) / self.tolerance
        walks = [
            3 * orbit.step * np.sqrt(orbit.steps / 2) / (AMPLITUDE_LIMIT * orbit.cycles.least_amplitude)
            for orbit in self.orbits
            if orbit.cycles
        ]
        return float(np.hypot(1, max(walks, default=0.0) / step))
