"""The accelerator's control registers."""

from edgepinn.board.registers.definition import Field, Register, RegisterMap

ID = Register(
    "id", 0x00, "r", "The hardware ID: a digest of the shape, bit widths and folding, not the weights"
)
STATUS = Register(
    "status",
    0x04,
    "r",
    "The accelerator's state",
    (
        Field("IDLE", 0, meaning="No row is in the datapath"),
        Field("LOADING", 1, meaning="A reload lacks words, so no row is taken. A reset does not clear this"),
        Field("SATURATED", 2, meaning="An input has been out of range since the last CLEAR or reset"),
    ),
)
CONTROL = Register(
    "control",
    0x08,
    "w",
    "Commands",
    (
        Field("LOAD", 0, meaning="Begin a reload, at its first word"),
        Field("CLEAR", 1, meaning="Clear SATURATED"),
    ),
)
WORD_HIGH = Register("word_high", 0x0C, "w", "Bits 32 and up of the words that follow; LOAD sets it to zero")
WORD = Register("word", 0x10, "w", "The next word of a reload. It is dropped unless LOADING and IDLE are set")

MAP = RegisterMap("accelerator", "The accelerator's registers", (ID, STATUS, CONTROL, WORD_HIGH, WORD))
