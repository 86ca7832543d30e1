"""What a sweep varies, and every combination of it."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import islice, product
from typing import Any

from edgepinn.errors import SweepError
from edgepinn.fitting.engine import FitOptions
from edgepinn.quantization import QuantizeOptions

MOST_ROWS = 10_000
QUANTIZED = ("pinn", "gp", "node")
"""The methods that leave an equation to quantize."""
SPACINGS = ("even", "random", "first")
_SPAN = re.compile(r"(\d{1,18})\.\.(\d{1,18})")

Axis = Iterable[float | str | None] | float | str | None
"""One value or several. Text may list them, as "5,10,all", or span whole numbers, as "0..9"."""


@dataclass(frozen=True)
class Fitting:
    model: str
    method: str
    points: int | None
    """Of each sensor in each record; None for all."""
    spacing: str | None
    noise: float | str
    """The standard deviation to add: in SI, with a unit, or in percent of each sensor's spread."""
    seed: int


@dataclass(frozen=True)
class Quantizing:
    """None leaves the choice to `quantize`."""

    width: int | None
    prune: float
    weight_bits: int | None
    activation_bits: int | None
    phase_bits: int | None

    def options(self, seed: int) -> QuantizeOptions:
        return QuantizeOptions(**asdict(self), seed=seed, best_effort=True)


@dataclass(frozen=True)
class Setting:
    """One row of the table."""

    fitting: Fitting
    quantizing: Quantizing | None = None


def settings_of(models: Sequence[str], given: Mapping[str, Axis]) -> list[Setting]:
    """`given` has the axes by the names of their fields."""
    axes = {name: _values(name, given.get(name)) for name in _AXES}
    if (rows := len(models) * math.prod(map(len, axes.values()))) > MOST_ROWS:
        raise SweepError(
            f"the grid has {rows:,} combinations or more, and the limit is {MOST_ROWS:,}; vary less, or split it"
        )
    for method in axes["method"]:
        FitOptions(method, seed=min(axes["seed"]))
    varied = product(models, *(axes[field.name] for field in fields(Fitting)[1:]))
    fittings = dict.fromkeys(
        Fitting(model, method, points, spacing if points else None, noise, seed)
        for model, method, points, spacing, noise, seed in varied
    )
    names = [field.name for field in fields(Quantizing)]
    if all(given.get(name) is None for name in names):
        return list(map(Setting, fittings))
    if not set(axes["method"]).intersection(QUANTIZED):
        raise SweepError("widths, pruning and bit widths need an equation to quantize; add pinn to --method")
    networks = [Quantizing(*values) for values in product(*(axes[name] for name in names))]
    for network in networks:
        network.options(0)
    return [
        Setting(fit, each) for fit in fittings for each in (networks if fit.method in QUANTIZED else [None])
    ]


def _values(name: str, given: Axis) -> list[Any]:
    read, default, example = _AXES[name]
    values = []
    for word in list(islice(_words(default if given is None else given), MOST_ROWS + 1)) or [""]:
        try:
            values.append(read(word))
        except ValueError:
            flag = f"--{name.replace('_', '-')} {word:.60}".strip()
            raise SweepError(f"{flag}: list its values, as in {example}") from None
    return list(dict.fromkeys(values))


def _words(given: Axis) -> Iterator[str]:
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        for word in map(str.strip, str(item).split(",")):
            span = _SPAN.fullmatch(word)
            yield from map(str, range(int(span[1]), int(span[2]) + 1) or [word]) if span else [word]


def _count(blank: str) -> Callable[[str], int | None]:
    def read(word: str) -> int | None:
        if word in (blank, "None"):
            return None
        if int(word) < 1:
            raise ValueError
        return int(word)

    return read


def _spacing(word: str) -> str:
    return SPACINGS[SPACINGS.index(word)]


def _noise(word: str) -> float | str:
    if not re.match(r"\.?\d", word):
        raise ValueError
    try:
        return float(word)
    except ValueError:
        return word


_AXES: dict[str, tuple[Callable[[str], Any], str, str]] = {
    # How a value is read, the default, and an example.
    "method": (str, "pinn", "pinn,network"),
    "points": (_count("all"), "all", "10,100,all"),
    "spacing": (_spacing, "even", ",".join(SPACINGS)),
    "noise": (_noise, "0", "0,0.1 or 2deg or 5%"),
    "seed": (int, "0", "0,1,2 or 0..9"),
    "width": (_count("auto"), "auto", "4,8,auto"),
    "prune": (float, "0", "0,0.5"),
    "weight_bits": (_count("auto"), "auto", "6..12 or 8,auto"),
    "activation_bits": (_count("auto"), "auto", "8..14 or 8,auto"),
    "phase_bits": (_count("auto"), "auto", "8..14 or 8,auto"),
}
