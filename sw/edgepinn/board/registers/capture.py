"""The capture block: its registers, its sequencers' instructions and the layout of their records."""

import enum

from edgepinn.board.registers.definition import Constant, Field, Register, RegisterMap
from edgepinn.sensors.samples import Fault

MAX_CAMERAS = 8
BUSES = MAX_CAMERAS + 1
HARDWARE_ID = 0xEDCA0001
BANK_SLOTS = 3
PROGRAM_WORDS = 512
IMU_RECORDS = 128
IMU_RECORD_WORDS = 16
SLOT_WORDS = 512
EPOCH_SHIFT = 24
TICK_MICROSECONDS = 100


class Op(enum.IntEnum):
    JUMP_IF_NONE = 0
    JUMP_IF_ANY = 1
    JUMP_IF_TIMER = 2
    CATCH = 3
    TIMER = 4
    FLAG = 5
    MARK = 6
    STORE = 7
    COMMIT = 8
    POKE = 9
    RECEIVE = 10
    FINISH = 11


class Source(enum.IntEnum):
    WORD = 0
    TIME = 1
    MARK = 2
    EPOCH = 3


_OPS = {
    Op.JUMP_IF_NONE: "Jump to `place` if the last word received has none of the bits of `value`",
    Op.JUMP_IF_ANY: "Jump to `place` if it has any of them",
    Op.JUMP_IF_TIMER: "Jump to `place` unless the timer has run out",
    Op.CATCH: "From now on, a fault on the bus jumps to `place`",
    Op.TIMER: "Set the timer to `value` ticks",
    Op.FLAG: "Raise the faults in `value`",
    Op.MARK: "Note the time",
    Op.STORE: "Write the source that `value` names at half-word `place` of the record",
    Op.COMMIT: "Hand the record to the bank or the FIFO, and begin another",
    Op.POKE: "Write `value` to the core's register at offset `place`",
    Op.RECEIVE: "Take `value` 16-bit words from the core, high byte first, into half-words from `place`",
    Op.FINISH: "Wait until the core has sent everything and the bus is free. `value` is the ISR's "
    "`nack` bit after a read, which always ends with it, and otherwise 0",
}
_SOURCES = {
    Source.WORD: "The last word received, 16 bits",
    Source.TIME: "The time's low 32 bits",
    Source.MARK: "Those of the mark before the last",
    Source.EPOCH: "The present `EPOCH`",
}

ID = Register("id", 0x000, "r", "`HARDWARE_ID`")
CAMERA_COUNT = Register(
    "camera_count", 0x004, "r", "How many cameras. They are buses 0, 1, ...; the IMU's is the next"
)
CLOCK = Register("clock", 0x008, "r", "The clock's frequency in Hz")
TIME = Register("time", 0x00C, "r", "The low 32 bits of the time, in microseconds since reset")
EPOCH = Register("epoch", 0x010, "r", "Bits 55 to 24 of the time, which place any recent 32-bit stamp")
RUN = Register(
    "run",
    0x014,
    "rw",
    "A bit for each bus. Those set in one write start their programs in the same cycle. "
    "Clearing one stops its program between two transfers, and leaves the core to software",
)
PERIOD = Register(
    "period",
    0x01C,
    "w",
    "Microseconds from swap to swap (24 bits), or 0 for no sets. Writing it discards all but a held set",
)
SET = Register(
    "set",
    0x020,
    "rw",
    "The reader's side of the double buffer",
    (
        Field("held", 0, 1, "Write 1 to take the set if one is ready, and 0 to give the bank back"),
        Field("ready", 1, 1, "A set waits to be taken. This is the interrupt"),
    ),
)
SEQUENCE = Register("sequence", 0x024, "r", "The set's number: periods since `PERIOD` was written, from 0")
SWAPPED = Register("swapped", 0x028, "r", "`TIME` at the set's swap")
LOST = Register(
    "lost", 0x02C, "r", "Sets since `PERIOD` was written that met a held bank, or were never taken"
)
IMU_HEAD = Register("imu_head", 0x030, "r", "The IMU record that is being filled")
IMU_TAIL = Register("imu_tail", 0x034, "rw", "The oldest IMU record that the reader still wants")
BUS = Register(
    "bus",
    0x100,
    "rw1c",
    "The state of bus n",
    (
        Field("faults", 0, 12, "Each `FAULT_` bit stays until a 1 is written to it"),
        Field("subpages", 16, 2, "How many of this camera's slots the set fills"),
        Field("running", 24, 1, "The program has not stopped"),
    ),
    count=BUSES,
)
CORE = Register(
    "core",
    0x2000,
    "rw",
    "The registers of bus n's AXI IIC, their low 16 bits. While the program runs, or if the core does not "
    "answer, a write does nothing and a read gives all ones",
    count=BUSES,
    stride=0x200,
)
IMU = Register(
    "imu", 0x4000, "r", "Record n of the IMU's FIFO", count=IMU_RECORDS, stride=4 * IMU_RECORD_WORDS
)
PROGRAM = Register("program", 0x8000, "w", "The program of bus n", count=BUSES, stride=4 * PROGRAM_WORDS)
BANK = Register(
    "bank",
    0x10000,
    "r",
    "Camera n's part of the set: `BANK_SLOTS` records of `SLOT_WORDS` words, oldest first",
    count=MAX_CAMERAS,
    stride=16 * SLOT_WORDS,
)
INSTRUCTION = Register(
    "instruction",
    None,
    "",
    "A word of a program",
    (Field("value", 0, 16), Field("place", 16, 10), Field("op", 28, 4, "One of the `OP_` constants")),
)

MAP = RegisterMap(
    "capture",
    "The capture block's registers",
    (
        *(ID, CAMERA_COUNT, CLOCK, TIME, EPOCH, RUN, PERIOD, SET, SEQUENCE, SWAPPED, LOST),
        *(IMU_HEAD, IMU_TAIL, BUS, CORE, IMU, PROGRAM, BANK, INSTRUCTION),
        Constant("hardware_id", HARDWARE_ID, "Changes with this map"),
        Constant("bank_slots", BANK_SLOTS, "Subpages of each camera in a set, at most"),
        Constant("slot_words", SLOT_WORDS, "The room for a camera's record"),
        Constant("epoch_shift", EPOCH_SHIFT, "The lowest bit of the time that `EPOCH` holds"),
        Constant("tick_microseconds", TICK_MICROSECONDS, "The step of the programs' timers"),
        *(Constant(f"op_{op.name}", op.value, meaning) for op, meaning in _OPS.items()),
        *(Constant(f"source_{source.name}", source.value, meaning) for source, meaning in _SOURCES.items()),
        *(Constant(f"fault_{name}", fault.value, "") for name, fault in Fault.__members__.items() if fault),
    ),
)
