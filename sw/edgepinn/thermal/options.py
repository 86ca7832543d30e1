"""What the user types: `--block` and `--corners`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from edgepinn.arrays import Floats
from edgepinn.data.fields.options import read_length
from edgepinn.errors import CalibrationError
from edgepinn.thermal.geometry import Block

_SIDES = 1e-4, 5.0  # m


def read_block(block: str | Sequence[float]) -> Block:
    """As "80x60mm", "8cmx6cmx3mm", or a width, a height and perhaps a thickness in metres."""
    sides = (
        [side.strip() for side in re.split(r"[xX*\u00d7]", block)]
        if isinstance(block, str)
        else list(map(str, block))
    )
    unit = re.sub(r"^[-+\d.e]*", "", sides[-1]) if sides else ""
    lengths = [read_length(side + unit * side[-1:].isdigit(), "m", "--block")[0] for side in sides]
    if (
        len(sides) not in (2, 3)
        or not all(_SIDES[0] <= side <= _SIDES[1] for side in lengths[:2])
        or not 0 <= lengths[-1] <= _SIDES[1]
    ):
        raise CalibrationError(
            f"--block {block}: expected a width and a height from {1e3 * _SIDES[0]:g} mm to {_SIDES[1]:g} m, "
            "and perhaps a thickness, as in 80x60mm or 80x60x3mm."
        )
    return Block(*lengths)


def read_corners(corners: Mapping[int, str | ArrayLike] | Mapping[str, str]) -> dict[int, Floats]:
    """Each camera's four, as "3.2,4.1:28,3.9:27.5,20.2:3.8,20.6" or as pairs of column and row."""
    found = {}
    for camera, given in corners.items():
        try:
            points = np.array(
                [each.split(",") for each in given.split(":")] if isinstance(given, str) else given, float
            )
            if points.shape != (4, 2) or not (np.abs(points) < 1e5).all():
                raise ValueError
            found[int(camera)] = points
        except ValueError:
            raise CalibrationError(
                f"--corners {camera}={given}: expected a camera's number, and the column and row of four corners, as "
                "in --corners 0=3.2,4.1:28,3.9:27.5,20.2:3.8,20.6"
            ) from None
    return found
