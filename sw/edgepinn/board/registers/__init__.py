"""Register maps. Each is defined once, here, and the RTL's package and the manual's page come from it."""

from edgepinn.board.registers.definition import Constant, Field, Register, RegisterMap

__all__ = ["Constant", "Field", "Register", "RegisterMap"]
