"""The vector of physical unknowns, and the coding in which the solver moves them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.model.definition import Unknown

# An open-ended positive unknown stays within e**60, about 1e26, of its expected size. The factor before an
# exponential, as in Arrhenius's law, is easily 1e15 times the rate.
LOG_REACH = 60.0


@dataclass(frozen=True)
class Coding:
    """A positive unknown is coded by the logarithm of its ratio to `size`, any other by that ratio."""

    size: Floats
    logarithmic: Mask
    lower: Floats
    upper: Floats

    def encode(self, values: Floats) -> Floats:
        ratio = values / self.size
        return np.where(self.logarithmic, np.log(np.maximum(ratio, 1e-300)), ratio)

    def decode(self, coded: Floats) -> Floats:
        return self.size * np.where(self.logarithmic, np.exp(np.where(self.logarithmic, coded, 0)), coded)

    def slope(self, values: Floats) -> Floats:
        """Of the value by its code."""
        return np.where(self.logarithmic, values, self.size)

    def bounds(self, values: Floats, held: Mask) -> tuple[Floats, Floats]:
        """Coded; both bounds of a held unknown are its value."""
        coded = self.encode(values)
        reach = np.where(self.logarithmic, LOG_REACH, np.inf)
        lower = np.minimum(np.maximum(self.encode(self.lower), -reach), coded)
        upper = np.maximum(np.minimum(self.encode(self.upper), reach), coded)
        return np.where(held, coded, lower), np.where(held, coded, upper)

    def at_bounds(self, values: Floats) -> Mask:
        lower, upper = self.bounds(values, np.zeros(len(values), dtype=bool))
        return (self.encode(values) <= lower + 1e-12) | (self.encode(values) >= upper - 1e-12)


class Unknowns:
    """The model's unknowns laid out in one vector, with an entry for each record where they differ."""

    def __init__(self, declared: Sequence[Unknown], records: int) -> None:
        copies = [records if unknown.per_record else 1 for unknown in declared]
        self.source: Ints = np.repeat(np.arange(len(declared)), copies)
        """Which declared unknown each entry is."""
        self.entries = [declared[i] for i in self.source.tolist()]
        self.per_record = np.array([entry.per_record for entry in self.entries], dtype=bool)
        self.optional = np.array([entry.optional for entry in self.entries], dtype=bool)
        first = np.cumsum([0, *copies])[:-1]
        self.places: Ints = first + np.arange(records)[:, None] * self.per_record[first]
        """(records, declared unknowns)."""
        self.names = [
            f"{unknown.name}[{record + 1}]" if count > 1 else unknown.name
            for unknown, count in zip(declared, copies, strict=True)
            for record in range(count)
        ]

    def coding(self, sizes: Floats) -> Coding:
        """From the expected size of each declared unknown."""
        return Coding(
            sizes[self.source],
            np.array([entry.positive for entry in self.entries], dtype=bool),
            np.array([entry.lower for entry in self.entries]),
            np.array([entry.upper for entry in self.entries]),
        )
