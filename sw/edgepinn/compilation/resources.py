"""What a design takes of a 7-series chip, and what the PYNQ-Z1's has."""

import operator
from dataclasses import dataclass


@dataclass(frozen=True)
class Resources:
    luts: int = 0
    """With those that serve as memory or as shift registers."""
    flip_flops: int = 0
    dsps: int = 0
    bram18: int = 0
    """A 36-kbit block counts as two."""

    @property
    def counts(self) -> tuple[int, int, int, int]:
        return self.luts, self.flip_flops, self.dsps, self.bram18

    def __add__(self, other: "Resources") -> "Resources":
        return Resources(*map(operator.add, self.counts, other.counts))

    def __mul__(self, copies: int) -> "Resources":
        return Resources(*(count * copies for count in self.counts))

    def within(self, limit: "Resources") -> bool:
        return all(map(operator.le, self.counts, limit.counts))


XC7Z020 = Resources(luts=53_200, flip_flops=106_400, dsps=220, bram18=280)
