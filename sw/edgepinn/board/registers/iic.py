"""The registers of an AXI IIC core, ours or the vendor's, as the vendor's and Linux's drivers use them."""

from edgepinn.board.registers.definition import Constant, Field, Register, RegisterMap

RESET_KEY = 0xA
FIFO_DEPTH = 16
TIMING_BITS = 10
CLOCK_OVERHEAD = 8

GIE = Register("gie", 0x01C, "rw", "Global interrupt enable", (Field("enable", 31),))
ISR = Register(
    "isr",
    0x020,
    "rw",
    "Interrupt status. Bits latch, and writing a 1 toggles one; it is set again while its cause lasts",
    (
        Field("arbitration_lost", 0, 1, "SDA was low against the core, or a START or STOP was not its own"),
        Field("nack", 1, 1, "A byte was not acknowledged. That includes the last byte of every read"),
        Field("tx_empty", 2, 1, "The transfer waits for a word in the TX FIFO"),
        Field("rx_full", 3, 1, "The RX FIFO holds `RX_THRESHOLD` + 1 bytes, and the transfer waits"),
        Field("bus_free", 4, 1, "`SR.busy` is 0"),
        Field("addressed", 5, 1, "Never, since the core is no target"),
        Field("not_addressed", 6, 1, "Always"),
        Field("tx_half", 7, 1, "The TX FIFO holds at most eight words"),
    ),
)
IER = Register("ier", 0x028, "rw", "The bits of `ISR` that raise the interrupt")
SOFTR = Register("softr", 0x040, "w", "`RESET_KEY` resets the core and all its registers")
CR = Register(
    "cr",
    0x100,
    "rw",
    "Control",
    (
        Field("enable", 0, 1, "0 abandons a transfer, and leaves the FIFOs alone"),
        Field("tx_reset", 1, 1, "Keeps the TX FIFO empty"),
        Field("msms", 2, 1, "1 starts a transfer, and 0 stops it after a byte. Errors clear it"),
        Field("transmit", 3, 1, "The direction of the bytes after the address"),
        Field("txak", 4, 1, "Do not acknowledge the byte that comes next"),
        Field("rsta", 5, 1, "The next word of the TX FIFO follows a repeated START. Clears itself"),
        Field("general_call", 6, 1, "No effect, since the core is no target"),
    ),
)
SR = Register(
    "sr",
    0x104,
    "r",
    "Status",
    (
        Field("busy", 2, 1, "From a START to its STOP"),
        Field("tx_full", 4),
        Field("rx_full", 5),
        Field("rx_empty", 6),
        Field("tx_empty", 7, 1, "The last word may still be on its way"),
    ),
)
TX_FIFO = Register(
    "tx_fifo",
    0x108,
    "w",
    "A word to send",
    (
        Field("data", 0, 8, "A byte, or after a dynamic read's address the number of bytes to read"),
        Field("start", 8, 1, "Dynamic mode: this is an address, with a START or repeated START before it"),
        Field("stop", 9, 1, "Dynamic mode: STOP after this byte, or after the bytes that it counts"),
    ),
)
RX_FIFO = Register("rx_fifo", 0x10C, "r", "Takes the oldest byte received")
TX_OCCUPANCY = Register("tx_occupancy", 0x114, "r", "Words in the TX FIFO minus one, or 0 if it is empty")
RX_OCCUPANCY = Register("rx_occupancy", 0x118, "r", "The same for the RX FIFO")
RX_THRESHOLD = Register("rx_threshold", 0x120, "rw", "PIRQ: SCL is held while `RX_OCCUPANCY` equals this")
GPO = Register("gpo", 0x124, "rw", "One general-purpose output")
TSUSTA = Register("tsusta", 0x128, "rw", "Cycles from SCL's rise to a repeated START")
TSUSTO = Register("tsusto", 0x12C, "rw", "Cycles from SCL's rise to a STOP")
THDSTA = Register("thdsta", 0x130, "rw", "Cycles from a START to SCL's fall")
TSUDAT = Register("tsudat", 0x134, "rw", "Cycles from a change of SDA to SCL's rise, after a wait for a FIFO")
TBUF = Register("tbuf", 0x138, "rw", "Cycles from a STOP to the next START")
THIGH = Register("thigh", 0x13C, "rw", "Cycles that SCL is high, less `CLOCK_OVERHEAD`")
TLOW = Register("tlow", 0x140, "rw", "Cycles that SCL is low, less `CLOCK_OVERHEAD`")
THDDAT = Register("thddat", 0x144, "rw", "Cycles from SCL's fall to a change of SDA")

MAP = RegisterMap(
    "iic",
    "The I2C controller's registers",
    (
        *(GIE, ISR, IER, SOFTR, CR, SR, TX_FIFO, RX_FIFO, TX_OCCUPANCY, RX_OCCUPANCY, RX_THRESHOLD, GPO),
        *(TSUSTA, TSUSTO, THDSTA, TSUDAT, TBUF, THIGH, TLOW, THDDAT),
        Constant("reset_key", RESET_KEY, "What `SOFTR` takes"),
        Constant("fifo_depth", FIFO_DEPTH, "Words in each FIFO"),
        Constant("timing_bits", TIMING_BITS, "The width of each timing register"),
        Constant("clock_overhead", CLOCK_OVERHEAD, "Cycles added to `THIGH` and to `TLOW`"),
    ),
)
