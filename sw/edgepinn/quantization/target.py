"""What the search needs to know of the thing to be deployed, be it a predictor, an operator or a field."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.quantization.activations import Activation
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.rounding import Grid, Precision
from edgepinn.quantization.training import Points
from edgepinn.quantization.verdict import Verdict
from edgepinn.runtime import Deployment, InputPort, OutputPort, Trunk

DSPS = 197
"""What the accelerator may take: under 90% of the xc7z020's 220."""
WIDTHS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 36, 44, 56, 72, 96, 128)

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Ladder:
    """Ever larger networks, each grown from the last."""

    activation: Activation
    shapes: tuple[Shape, ...]


def multiplications(shape: Shape) -> int:
    return sum(before * after for before, after in pairwise(shape))


def named(shape: Shape) -> str:
    return "-".join(map(str, shape))


def widths_up_to(width: int) -> tuple[int, ...]:
    """The way to a width that the user gives."""
    return (*(smaller for smaller in WIDTHS[1::2] if smaller < width), int(width))


class Target(ABC):
    """It judges networks on points that they were not trained on. A network works in scaled units."""

    kind: ClassVar[str]
    """As in the deployment file."""
    noun: ClassVar[str]
    usual: ClassVar[Precision]
    usual_tolerance: ClassVar[float]
    """Below this, the tables need more bits than `usual` has."""
    foldable: ClassVar[bool]
    """Whether exact arithmetic is worth more multiplications than the chip has DSPs."""

    name: str
    tolerance: float
    inputs: tuple[InputPort, ...]
    outputs: tuple[OutputPort, ...]
    """Each with the SI scale and offset of the network's scaled output."""
    zeros: dict[str, float]
    magnitudes: Floats
    """What each output's error is a share of, in SI: half its span, so that an offset does not count."""
    extremes: Floats
    """The largest magnitude of each output, in SI."""
    fastest_period: float | None = None
    trunk: Trunk | None = None
    fields: tuple[InputPort, ...] = ()
    """An operator's, with their valid ranges."""
    noise_gain: float = 1.0
    """How much more the tables' noise matters than the tolerance alone would make it."""

    @abstractmethod
    def ladders(self, options: QuantizeOptions) -> list[Ladder]: ...

    @abstractmethod
    def points(self, noise: float, rng: np.random.Generator) -> Points:
        """For one ladder to train on, with tables of this RMS error."""

    @abstractmethod
    def unquantized(self, network: FloatNetwork) -> Verdict: ...

    @abstractmethod
    def quantized(self, deployment: Deployment) -> Verdict: ...

    @property
    @abstractmethod
    def sources(self) -> list[str]:
        """The model's name for what each output gives."""

    @property
    @abstractmethod
    def easier(self) -> str:
        """How the user can make the task itself easier."""

    @abstractmethod
    def warnings(self, verdict: Verdict) -> list[str]: ...

    @property
    def judged(self) -> list[tuple[str, str]]:
        """The name and the unit of what each of a verdict's errors belongs to."""
        return [(port.name, port.unit) for port in self.outputs]

    def start(self, activation: Activation) -> FloatNetwork | None:
        """A network to grow from, if there is a better one than none."""
        return None

    def deployment(self, grid: Grid, parameters: Floats) -> Deployment:
        steps = zip(self.outputs, grid.output_steps.tolist(), strict=True)
        outputs = tuple(OutputPort(p.name, p.unit, p.scale * step, p.offset) for p, step in steps)
        network = grid.integers(parameters)
        return Deployment(self.name, self.kind, self.inputs, outputs, network, self.zeros, self.trunk)

    def in_si(self, network: FloatNetwork) -> FloatNetwork:
        """With its outputs in SI."""
        return network.scaled_by(*np.array([(port.scale, port.offset) for port in self.outputs]).T)
