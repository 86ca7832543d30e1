"""What the user types: `--block` and `--corners`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from edgepinn.arrays import Floats
from edgepinn.data.fields.options import read_length
from edgepinn.errors import CalibrationError
from edgepinn.thermal.geometry import SIDES, Block


def split_sides(text: str) -> list[str]:
    return re.split(r"\s*[xX*\u00d7]\s*", text.strip())


def read_block(block: str | Sequence[float]) -> Block:
    """As "80x60mm", "8cmx6cmx3mm", or a width, a height and perhaps a thickness in metres."""
    sides = split_sides(block) if isinstance(block, str) else list(map(str, block))
    # A bare number shares the last unit that is given.
    unit = next(filter(None, (re.sub(r"^[-+\d.e]*", "", side) for side in reversed(sides))), "")
    lengths = [read_length(side + unit * side[-1:].isdigit(), "m", "--block")[0] for side in sides]
    if (
        len(sides) not in (2, 3)
        or not all(SIDES[0] <= side <= SIDES[1] for side in lengths[:2])
        or not 0 <= lengths[-1] <= SIDES[1]
    ):
        raise CalibrationError(
            f"--block {block}: expected a width and a height from {1e3 * SIDES[0]:g} mm to {SIDES[1]:g} m, "
            "and perhaps a thickness, as in 80x60mm or 80x60x3mm."
        )
    return Block(*lengths)


def read_corners(corners: Mapping[int, str | ArrayLike] | Mapping[str, str]) -> dict[int, Floats]:
    """Each camera's four, as "3.2,4.1:28,3.9:27.5,20.2:3.8,20.6" or as pairs of column and row."""
    found = {}
    for camera, given in corners.items():
        try:
            pairs = np.reshape(re.findall(r"[^\s,:;()]+", given), (4, 2)) if isinstance(given, str) else given
            points = np.array(pairs, float)
            if points.shape != (4, 2) or not (np.abs(points) < 1e5).all():
                raise ValueError
            found[int(camera)] = points
        except ValueError:
            raise CalibrationError(
                f"--corners {camera}={given}: expected a camera's number, and the column and row of four corners, as "
                "in --corners 0=3.2,4.1:28,3.9:27.5,20.2:3.8,20.6"
            ) from None
    return found
