"""Intervals for the unknowns; and, for those that the data does not determine, what it does determine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg

from edgepinn.arrays import NORMAL_95, Floats, Mask
from edgepinn.fitting.findings import Combination, Parameter
from edgepinn.fitting.laws.expansion import Weight
from edgepinn.fitting.laws.fitted import LawFit, law_fits
from edgepinn.fitting.response import Covariance
from edgepinn.fitting.unknowns import Coding, Unknowns
from edgepinn.model.definition import Model

# Standard deviations, in logarithms or in an unknown's expected size.
UNDETERMINED = 1.0
DETERMINED = 0.25
NULL_SHARE = 1e-4


@dataclass(frozen=True)
class Estimate:
    unknowns: Unknowns
    values: Floats
    coding: Coding
    held: Mask
    covariance: Covariance

    @cached_property
    def deviation(self) -> Floats:
        """Coded."""
        return np.sqrt(np.maximum(np.diag(self.covariance.matrix), 0))

    @cached_property
    def physical(self) -> Mask:
        """All but the weights of learned laws."""
        return np.array([not isinstance(entry, Weight) for entry in self.unknowns.entries], dtype=bool)

    @cached_property
    def vague(self) -> Mask:
        """The unknowns that the data does not determine."""
        coding, null = self.coding, np.abs(self.covariance.null)
        reach = np.where(coding.logarithmic, 1.0, np.maximum(np.abs(self.values / coding.size), 1.0))
        span = coding.encode(coding.upper) - coding.encode(coding.lower)
        wide = (self.deviation > UNDETERMINED * reach) | (NORMAL_95 * self.deviation > span)
        return ~self.held & (
            wide & self.physical | (null > NULL_SHARE * null.max(axis=0, initial=0.0)).any(axis=1)
        )

    @property
    def pinned(self) -> dict[str, float]:
        """Unknowns held back by a stated bound, other than a term that has simply vanished."""
        stated = np.isclose(self.values, [self.coding.lower, self.coding.upper], atol=0).any(axis=0)
        stopped = np.flatnonzero(stated & ~self.held & (self.values != 0))
        return {self.unknowns.names[i]: float(self.values[i]) for i in stopped}

    def parameters(self, doubtful: Mask) -> dict[str, Parameter]:
        coding, margin = self.coding, NORMAL_95 * self.deviation * ~doubtful
        ends = (coding.decode(coding.encode(self.values) + side * margin) for side in (-1, 1))
        low, high = (np.clip(end, coding.lower, coding.upper) for end in ends)
        return {
            name: Parameter(
                float(self.values[i]),
                self.unknowns.entries[i].unit,
                None if doubtful[i] else (float(low[i]), float(high[i])),
                identifiable=not doubtful[i],
                held=bool(self.held[i]),
                written=self.unknowns.entries[i].written,
            )
            for i, name in enumerate(self.unknowns.names)
            if self.physical[i]
        }

    def laws(self, model: Model) -> dict[str, LawFit]:
        return law_fits(model, self.values, self.covariance.matrix, self.coding.slope(self.values))

    def correlations(self, doubtful: Mask) -> dict[str, dict[str, float]]:
        shown = np.flatnonzero(self.physical & ~doubtful & ~self.held & (self.deviation > 0))
        names = self.unknowns.names
        matrix = self.covariance.matrix[np.ix_(shown, shown)] / np.outer(*[self.deviation[shown]] * 2)
        return {
            names[i]: {names[j]: round(float(value), 4) for j, value in zip(shown, row, strict=True)}
            for i, row in zip(shown, matrix, strict=True)
        }

    @cached_property
    def combinations(self) -> tuple[Combination, ...]:
        """Of the vague unknowns: products of powers, or sums where their coefficients come out rounder."""
        chosen = np.flatnonzero(self.vague & self.physical & (self.values != 0))
        if len(chosen) < 2:
            return ()
        values, names = self.values[chosen], [self.unknowns.names[i] for i in chosen]
        to_logs = self.coding.slope(self.values)[chosen] / values
        matrix = self.covariance.matrix[np.ix_(chosen, chosen)] * np.outer(to_logs, to_logs)
        null = (self.covariance.null[chosen] * to_logs[:, None]).T
        null /= np.abs(null).max(axis=1, keepdims=True) + 1e-300
        seen = scipy.linalg.null_space(null) if null.size else np.eye(len(chosen))
        variances, vectors = np.linalg.eigh(seen.T @ matrix @ seen)
        determined = _reduced((seen @ vectors[:, variances < DETERMINED**2]).T)
        return tuple(_combination(names, values, powers, powers @ matrix @ powers) for powers in determined)

    def listed(self, chosen: Mask) -> str:
        """The names of some unknowns, where a weight stands for its law."""
        return ", ".join(
            dict.fromkeys(self.unknowns.names[i].partition(".")[0] for i in np.flatnonzero(chosen))
        )

    def warnings(self) -> Iterator[str]:
        if self.vague.any():
            names = self.listed(self.vague)
            known = " and ".join(f"{c.expression} = {c.value:.6g}" for c in self.combinations)
            yield (
                f"the data does not determine {names}{f', only {known}' if known else ''}; "
                "fix one with --set NAME=VALUE, or record a run that tells them apart"
            )
        for name, value in self.pinned.items():
            yield f"{name} rests on its bound, {value:g}: the data asks for a value beyond it"


def _combination(names: Sequence[str], values: Floats, powers: Floats, variance: float) -> Combination:
    margin = NORMAL_95 * float(np.sqrt(max(variance, 0)))
    lead = float(values[np.flatnonzero(np.abs(powers - 1) < 1e-9)[0]])
    factors = np.where(np.abs(powers) > 1e-6, powers / values * lead, 0.0)
    if _is_round(factors) and not _is_round(powers):
        value, margin = float(_rounded(factors) @ values), margin * abs(lead)
        return Combination(_sum(names, _rounded(factors)), value, (value - margin, value + margin))
    powers = _rounded(powers)
    value = float(np.prod(np.where(powers % 1, np.abs(values), values) ** powers))
    low, high = sorted([value * float(np.exp(-margin)), value * float(np.exp(margin))])
    return Combination(_product(names, powers), value, (low, high))


def _reduced(rows: Floats) -> Floats:
    """The same row space, with each row led by a parameter that the others lack: later ones by preference."""
    if not len(rows):
        return rows
    preference = np.linspace(1, 1.01, rows.shape[1])
    leaders = np.sort(scipy.linalg.qr(rows * preference, mode="r", pivoting=True)[1][: len(rows)])
    return np.linalg.solve(rows[:, leaders], rows)


def _is_round(numbers: Floats) -> bool:
    return bool(np.abs(2 * numbers - np.round(2 * numbers)).max() < 0.02)


def _rounded(numbers: Floats) -> Floats:
    return np.round(2 * numbers) / 2 if _is_round(numbers) else np.round(numbers, 2)


def _product(names: Sequence[str], powers: Floats) -> str:
    above, below = (
        [
            name if power == 1 else f"{name}**{power:g}"
            for name, power in zip(names, side * powers, strict=True)
            if power > 0
        ]
        for side in (1, -1)
    )
    return " / ".join([" * ".join(above), *below])


def _sum(names: Sequence[str], factors: Floats) -> str:
    terms = [
        f"{'+' if factor > 0 else '-'} {'' if abs(factor) == 1 else f'{abs(factor):g} * '}{name}"
        for name, factor in zip(names, factors, strict=True)
        if factor
    ]
    return " ".join(terms).removeprefix("+ ")
