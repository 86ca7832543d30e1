"""The sequencers' programs. Each sets its sensor up, reads it for ever, and recovers from every fault."""

from edgepinn.board.programs.assembler import Program
from edgepinn.board.programs.paced import IMU_ADDRESSES, amg8833, bno055
from edgepinn.board.programs.polled import mlx90640, mlx90640_eeprom

__all__ = ["IMU_ADDRESSES", "Program", "amg8833", "bno055", "mlx90640", "mlx90640_eeprom"]
