"""The cameras side by side, before and after calibration, for the report."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.thermal.clocks import Clock
from edgepinn.thermal.fusion import Fusion
from edgepinn.thermal.geometry import lattice
from edgepinn.thermal.imaging import temperature
from edgepinn.thermal.orientation import rectified

_PICTURES = 24
_PATCH = 0.2 + 0.6 * lattice(12, 8)
_SKEWS = 200


@dataclass(frozen=True)
class Comparison:
    """Each mapping is by the camera's number. Differences and skews are from the camera `model`."""

    model: int
    times: Floats
    field: Floats
    """(times, rows, columns), as is each of `views`: what one camera alone makes of the face."""
    views: Mapping[int, Floats]
    before: Mapping[int, Floats]
    """Differences of the raw readings in the same pixels, over the middle of the face as `model` sees it."""
    after: Mapping[int, Floats]
    """Those of the views, over the same patch."""
    skews: Mapping[int, tuple[Floats, Floats]]
    """Times, and how much later than the model's its picture of the same count was taken."""


def compare(fusion: Fusion, clocks: Mapping[int, Clock]) -> Comparison:
    survey, grid, model = fusion.survey, fusion.grid, min(clocks)
    shown = np.unique(np.linspace(0, len(survey.times) - 1, _PICTURES).round().astype(np.int64))

    def face(*numbers: int) -> Floats:
        kelvin = temperature(fusion.solve({number: survey.pictures[number] for number in numbers}, shown)).T
        return np.where(np.isnan(fusion.solver(numbers).variance), np.nan, kelvin).reshape(
            -1, grid.rows, grid.columns
        )

    def raw(number: int) -> Floats:
        footage, view = survey.footage[number], fusion.witnesses[model].camera.view
        return rectified(
            footage.filled(survey.pictures[number].kelvin[shown]),
            view.scaled(footage.shape[1] / view.size[0]),
            _PATCH,
        )

    def skew(number: int) -> tuple[Floats, Floats]:
        own, models = (clocks[each].common(survey.footage[each].times) for each in (number, model))
        counts = np.unique(np.linspace(0, min(len(own), len(models)) - 1, _SKEWS).astype(np.int64))
        return models[counts], own[counts] - models[counts]

    views, others = (
        {number: face(number) for number in clocks},
        [number for number in clocks if number != model],
    )
    columns, rows = (_PATCH * (grid.columns, grid.rows)).astype(np.int64).T
    before = {number: raw(number) - raw(model) for number in others}
    after = {number: (views[number] - views[model])[:, rows, columns] for number in others}
    return Comparison(
        model, survey.times[shown], face(*clocks), views, before, after, {n: skew(n) for n in others}
    )
