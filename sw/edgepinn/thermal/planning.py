"""What a camera would see of a block, before the rig is built."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.fields.options import VideoOptions, read_length
from edgepinn.errors import DataError
from edgepinn.thermal.geometry import Block
from edgepinn.thermal.options import split_sides

LENSES = {"narrow": "55x35", "wide": "110x75"}
"""The MLX90640's, in degrees."""
MARGIN = 2  # pixels of background on each side, from which the outline is found
_POINTS = 101  # along each side
_FEWEST_PIXELS = 100
_STEEPEST = 70  # degrees


@dataclass(frozen=True)
class Lens:
    """Each pixel takes an equal share of the angle of view."""

    pixels: Floats
    angles: Floats
    """Both across and down; these in radians."""


@dataclass(frozen=True)
class Placement:
    """A camera that looks at the block's middle from the side of its width, with its rows along that."""

    angle: float
    """In degrees above the block's plane, as is `slant` from the upright, at the worst point in view."""
    slant: float
    distance: float
    closest: float
    """The least distance at which it has the whole block, and background around it."""
    coverage: float
    """The share of the face that is in view."""
    pixels: float
    finest: float
    coarsest: float
    """The shortest and the longest side of any pixel on the face."""


@dataclass(frozen=True)
class Plan:
    placements: tuple[Placement, ...]

    def lines(self) -> Iterator[str]:
        yield "angle  distance  closest  coverage  pixels on it  mm a pixel  worst slant"
        for each in self.placements:
            pitch = f"{1e3 * each.finest:.2f}-{1e3 * each.coarsest:.2f}"
            yield (
                f"{each.angle:4.4g}\N{DEGREE SIGN}  {1e3 * each.distance:5.0f} mm  {1e3 * each.closest:4.0f} mm  "
                f"{each.coverage:8.0%}  {each.pixels:12.0f}  {pitch:>10}  {each.slant:10.0f}\N{DEGREE SIGN}"
            )
        yield f"Estimated from the angle of view. At the closest distance {MARGIN} pixels of background are left."
        for each in self.placements:
            troubles = {
                "is too close to show the block's whole outline": each.distance < each.closest,
                f"has under {_FEWEST_PIXELS} pixels on the block": each.pixels < _FEWEST_PIXELS,
                f"is slanted by over {_STEEPEST} degrees, where paint turns into a mirror": each.slant
                > _STEEPEST,
            }
            yield from (
                f"warning: at {each.angle:g} degrees the camera {text}."
                for text, bad in troubles.items()
                if bad
            )


def read_lens(lens: str, size: str) -> Lens:
    match = re.fullmatch(
        r"(\d{1,3}(?:\.\d+)?)x(\d{1,3}(?:\.\d+)?)", "x".join(split_sides(LENSES.get(lens.lower(), lens)))
    )
    angles = np.array(match.groups() if match else (0, 0), float)
    if not ((angles >= 1) & (angles <= 170)).all():
        raise DataError(
            f"--lens {lens}: expected {', '.join(LENSES)}, or degrees across and down from 1 to 170, as in 60x45."
        )
    pixels = np.array(VideoOptions(size=size).shape())[::-1]
    if pixels.min() < 4 * MARGIN:
        raise DataError(f"--size {size}: that is too small to align. 8x8 is the least.")
    return Lens(pixels, np.radians(angles))


def plan_rig(block: Block, lens: Lens, distance: float | str | None, angles: Sequence[float]) -> Plan:
    metres = None if distance is None else read_length(distance, "m", "--distance")[0]
    if metres is not None and not 1e-3 <= metres <= 30:
        raise DataError(f"--distance {distance}: expected a length from 1 mm to 30 m, as in 120mm.")
    if not all(1 <= angle <= 179 for angle in angles):
        raise DataError(
            "--angle: expected degrees above the block's plane from 1 to 179, where 90 looks straight down."
        )
    return Plan(tuple(_place(block, lens, metres, angle) for angle in angles))


def _place(block: Block, lens: Lens, distance: float | None, angle: float) -> Placement:
    x, y = np.meshgrid(*(np.linspace(-side / 2, side / 2, _POINTS) for side in block.size))
    sine, cosine = np.sin(np.radians(angle)), np.cos(np.radians(angle))

    def seen(away: float) -> Floats:
        """Each point's column and row, from the picture's middle."""
        aside = np.stack([x * sine, y], axis=-1)
        off_axis = np.maximum(np.hypot(x * sine, y), 1e-12)
        return (
            aside
            * (np.arctan2(off_axis, away - x * cosine) / off_axis)[..., None]
            * lens.pixels
            / lens.angles
        )

    near, closest = 0.0, 1e3 * block.size.max()
    for _ in range(30):
        middle = (near + closest) / 2
        near, closest = (
            (near, middle) if (np.abs(seen(middle)) <= lens.pixels / 2 - MARGIN).all() else (middle, closest)
        )
    places = seen(distance := distance or closest)
    inside = (np.abs(places) <= lens.pixels / 2).all(axis=-1)
    slopes = np.moveaxis(np.gradient(places, y[:, 0], x[0], axis=(0, 1)), 0, -1)[inside]
    sides = np.linalg.norm(np.linalg.inv(slopes), axis=1)
    pixels = np.abs(np.linalg.det(slopes)).mean() * inside.mean() * block.size.prod()
    slant = np.degrees(np.arctan2(np.hypot(x - distance * cosine, y), distance * sine))[inside].max()
    return Placement(
        angle, *map(float, (slant, distance, closest, inside.mean(), pixels, sides.min(), sides.max()))
    )
