"""The field that best explains the pictures of several cameras: linear least squares on the imaging model.

A camera counts for less where it is noisy, and where it is slanted, since fewer of its pixels then fall on a
cell. The model has the background in it, so the blur at the outline is undone and not mixed into the field.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from edgepinn.arrays import Floats, Ints
from edgepinn.errors import CalibrationError
from edgepinn.thermal.footage import Pictures
from edgepinn.thermal.geometry import Block
from edgepinn.thermal.imaging import Camera, Grid, Response, radiance, steepness
from edgepinn.thermal.survey import Survey

_CELL = 1.4
"""In typical pixels. Finer cells would share their noise, and `fit` takes it as independent."""
_MOST_CELLS = 2000
_SMOOTHING = 0.06  # pixels**6: about what keeps the undoing of the blur from raising the noise
_SLIGHT, _GROSS = (0.7, 0.01), (1.5, 0.05)
"""Misfits, as kelvin plus a share of the block's contrast: worth a look for a culprit, and never accepted."""


@dataclass(frozen=True)
class Witness:
    """One camera's share of the normal equations."""

    camera: Camera
    pixels: Ints
    noise: Floats
    """Of one reading of each, as a radiance."""
    spread: Floats
    """The same, or more where the model fits badly. It sets the weights."""
    response: Response
    design: Floats
    """The response's matrix, whitened."""
    normal: Floats

    def whitened(self, kelvin: Floats) -> Floats:
        """From readings (ticks, all pixels) to (pixels, ticks)."""
        return self.response.whiten(radiance(self.camera.corrected(kelvin[:, self.pixels])).T, self.spread)


@dataclass(frozen=True)
class Solver:
    """For one set of cameras."""

    inverse: Floats
    variance: Floats
    """Of each cell's radiance, from the noise of one reading; NaN where no camera looks."""


class Fusion:
    def __init__(self, survey: Survey, cameras: Mapping[int, Camera], grid: Grid) -> None:
        self.survey, self.grid = survey, grid
        pixel = _typical_pitch(cameras, grid.block)
        self._smoothing = _SMOOTHING * (pixel / np.sqrt(grid.cell.prod())) ** 6
        self._solvers: dict[frozenset[int], Solver] = {}
        self.witnesses = {number: self._witness(number, camera, 0.0) for number, camera in cameras.items()}

    def solver(self, numbers: Collection[int]) -> Solver:
        if (key := frozenset(numbers)) not in self._solvers:
            witnesses = [self.witnesses[number] for number in key]
            normal = np.sum([each.normal for each in witnesses], axis=0)
            weights = np.diag(normal)
            penalty = weights.mean() * (self._smoothing * self.grid.roughness + 1e-9 * np.eye(len(normal)))
            inverse = scipy.linalg.inv(normal + penalty, assume_a="pos")
            seen = weights > 0.01 * np.median(weights[normal.sum(axis=1) > 0])
            variance = sum((inverse @ w.design.T) ** 2 @ (w.noise / w.spread) ** 2 for w in witnesses)
            self._solvers[key] = Solver(inverse, np.where(seen, variance, np.nan))
        return self._solvers[key]

    def solve(self, pictures: Mapping[int, Pictures], ticks: slice | Ints = slice(None)) -> Floats:
        """Radiances, (cells, ticks)."""
        witnesses = ((self.witnesses[number], each.kelvin[ticks]) for number, each in pictures.items())
        return self.solver(pictures).inverse @ sum(
            each.design.T @ each.whitened(kelvin) for each, kelvin in witnesses
        )

    def excess(self, numbers: Collection[int]) -> dict[int, Floats]:
        """(pixels, times): how far the squares of the survey's residuals exceed their noise, as radiances."""
        pictures = {number: self.survey.pictures[number] for number in numbers}
        field = self.solve(pictures)
        excess: dict[int, Floats] = {}
        for number, each in pictures.items():
            witness = self.witnesses[number]
            residuals = (witness.whitened(each.kelvin) - witness.design @ field) * witness.spread[:, None]
            excess[number] = residuals**2 - np.outer(witness.noise**2, each.variance)
        return excess

    def drop_disagreeing(self) -> dict[int, str]:
        """Leaves out cameras until the rest agree, and then weights down the pixels that still do not."""
        dropped = {}
        contrast = np.sqrt(np.mean(self.solve({n: self.survey.pictures[n] for n in self.witnesses}) ** 2))
        slight, gross = (kelvin + share * contrast for kelvin, share in (_SLIGHT, _GROSS))
        while (worst := self._misfit(self.witnesses)) > slight:
            others = {n: self.witnesses.keys() - {n} for n in self.witnesses if len(self.witnesses) > 2}
            without = {number: self._misfit(rest) for number, rest in others.items()}
            # Detail finer than a pixel leaves a misfit that is no one camera's fault.
            if worst < min([gross, *(2 * misfit for misfit in without.values())]):
                break
            if not without:
                raise CalibrationError(
                    f"The pictures are {worst:.1f} K from any one field on the block, and {gross:.1f} K is "
                    "allowed. If a camera or the block has moved, calibrate again; otherwise check --block, or "
                    "give --corners."
                )
            odd = min(without, key=without.__getitem__)
            dropped[odd] = f"in disagreement with the others, by {worst:.1f} K"
            del self.witnesses[odd]
        for _ in range(2):
            excess = self.excess(self.witnesses)
            self.witnesses = {
                n: self._witness(n, each.camera, excess[n].mean(axis=1)) for n, each in self.witnesses.items()
            }
            self._solvers.clear()
        return dropped

    def _misfit(self, numbers: Collection[int]) -> float:
        """The worst camera's RMS, in K. A few pixels may see something else, such as the heater's handle."""
        squares = [each.mean(axis=1) for each in self.excess(numbers).values()]
        return float(np.sqrt(max(0, *(np.minimum(each, np.quantile(each, 0.94)).mean() for each in squares))))

    def _witness(self, number: int, camera: Camera, excess: Floats | float) -> Witness:
        footage = self.survey.footage[number]
        pixels = camera.near(footage.centres, footage.noise)
        usual = camera.corrected(
            self.survey.pictures[number].kelvin[:, pixels].mean(axis=0, dtype=np.float64)
        )
        noise = footage.noise[pixels] * camera.gain * steepness(usual)
        # A noise-free video must not let a few well-fitting pixels outweigh the rest.
        floor = np.maximum(noise**2, 4 * np.quantile(excess, 0.8))
        spread = np.sqrt(np.maximum(floor, excess))
        response = Response(camera, self.grid, footage.centres[pixels])
        design = response.whiten(response.matrix(), spread)
        return Witness(camera, pixels, noise, spread, response, design, design.T @ design)


def default_grid(cameras: Mapping[int, Camera], block: Block) -> Grid:
    return Grid.spaced(block, _CELL * _typical_pitch(cameras, block), _MOST_CELLS)


def _typical_pitch(cameras: Mapping[int, Camera], block: Block) -> float:
    """The mean over all pixels on the face. Detail that only the closest camera resolves is as noisy as in it alone."""
    pitches = np.array([camera.view.pitch(block) for camera in cameras.values()])
    return float(np.average(pitches, weights=pitches**-2))
