"""A board for those who have none: the real drivers, on a fast model of the registers or on the RTL."""

from edgepinn.board.session import Board
from edgepinn.sim.board.model import Model
from edgepinn.sim.board.pendulum import Pendulum
from edgepinn.sim.board.world import WarmSpot, World

__all__ = ["Pendulum", "WarmSpot", "World", "simulated_board"]


def simulated_board(world: World) -> Board:
    """The fast model, with its sensors in this world."""
    return Model(world).board()
