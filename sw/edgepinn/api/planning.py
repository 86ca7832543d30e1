"""What cameras would see of a block, before any is mounted."""

from collections.abc import Sequence

from edgepinn.api.arguments import Value
from edgepinn.thermal import planning
from edgepinn.thermal.options import read_block


def plan(
    block: str | Sequence[float],
    lens: str = "narrow",
    distance: Value | None = None,
    angles: Sequence[float] = (90.0,),
    size: str = "32x24",
) -> planning.Plan:
    """What cameras at these angles, in degrees above the block's plane, would see of it.

    `lens` is "narrow", "wide", or the degrees that it sees, as "60x45". Without a `distance`, each camera is as
    close as it can be.
    """
    return planning.plan_rig(read_block(block), planning.read_lens(lens, size), distance, angles)
