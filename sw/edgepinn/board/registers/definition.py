"""32-bit registers, their fields, and the maps that hold them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

WORD_BYTES = 4


@dataclass(frozen=True)
class Field:
    name: str
    low: int
    width: int = 1
    meaning: str = ""

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.low

    def of(self, word: Any) -> Any:
        """The field's value in a word, or in each of an array of them."""
        return (word >> self.low) & ((1 << self.width) - 1)

    def holding(self, value: int) -> int:
        if not 0 <= value < 1 << self.width:
            raise ValueError(f"{value} does not fit the {self.width} bits of {self.name}")
        return int(value) << self.low


@dataclass(frozen=True)
class Register:
    name: str
    offset: int | None
    """In bytes. None describes the layout of a word that has no address of its own, such as a header."""
    access: str
    """For the manual: "r", "w", "rw", or "rw1c" where writing a one clears."""
    meaning: str
    fields: tuple[Field, ...] = ()
    count: int = 1
    stride: int = WORD_BYTES

    def __post_init__(self) -> None:
        edges = sorted((field.low, field.low + field.width) for field in self.fields)
        if any(end > start for (_, end), (start, _) in pairwise([*edges, (32, 32)])):
            raise ValueError(f"the fields of {self.name} overlap, or leave its 32 bits")

    def __getitem__(self, name: str) -> Field:
        return {field.name: field for field in self.fields}[name]

    def at(self, index: int = 0) -> int:
        """The offset of one of the register's `count` copies."""
        if self.offset is None or not 0 <= index < self.count:
            raise IndexError(f"{self.name} has no address for copy {index}")
        return self.offset + index * self.stride

    def word(self, **values: int) -> int:
        return sum(self[name].holding(value) for name, value in values.items())


@dataclass(frozen=True)
class Constant:
    name: str
    value: int
    meaning: str


@dataclass(frozen=True)
class RegisterMap:
    name: str
    title: str
    entries: tuple[Register | Constant, ...]

    def __post_init__(self) -> None:
        placed = [register for register in self.registers if register.offset is not None]
        offsets = [register.at(index) for register in placed for index in range(register.count)]
        if len(set(offsets)) < len(offsets) or any(offset % WORD_BYTES for offset in offsets):
            raise ValueError(f"the registers of {self.name} overlap, or are not aligned")

    @property
    def registers(self) -> list[Register]:
        return [entry for entry in self.entries if isinstance(entry, Register)]

    @property
    def constants(self) -> list[Constant]:
        return [entry for entry in self.entries if isinstance(entry, Constant)]
