"""The register sequences of AMD's bare-metal driver (xiic_l.c) and of Linux's (i2c-xiic.c), retold.

Offsets and bits are spelt out as those drivers have them, so that our register map is tested too.
A transfer is a list of messages: bytes to write, or a count to read. Each returns what it read, or
None if the driver would report a failure.
"""

GIE, ISR, IER, SOFTR, CR, SR, TX, RX = 0x01C, 0x020, 0x028, 0x040, 0x100, 0x104, 0x108, 0x10C
TX_LEVEL, RX_LEVEL, PIRQ, TIMING = 0x114, 0x118, 0x120, 0x128
LOST, NACK, TX_EMPTY, RX_FULL, FREE, TX_HALF = 0x01, 0x02, 0x04, 0x08, 0x10, 0x80
ENABLE, FLUSH, MSMS, TRANSMIT, TXAK, RSTA = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20
BUSY, RX_EMPTY = 0x04, 0x40
START, STOP = 0x100, 0x200
LINUX_1_MHZ = (37, 37, 37, 16, 61, 42, 42, 1)


class Core:
    def __init__(self, rig):
        self.rig, self.get, self.put = rig, rig.read, rig.write

    def reset(self):
        for offset, value in (SOFTR, 0xA), (PIRQ, 15), (CR, FLUSH), (CR, ENABLE):
            self.put(offset, value)
        assert self.get(SR) == 0xC0

    def clear(self, bits):
        self.put(ISR, self.get(ISR) & bits)

    def change(self, offset, on=0, off=0):
        self.put(offset, (self.get(offset) | on) & ~off)

    def wait(self, offset, bits, clear=False):
        for _ in range(500):
            if found := (~self.get(offset) if clear else self.get(offset)) & bits:
                return found
            self.rig.sleep(2e-6)
        raise AssertionError(f"the driver would hang on {bits:#x} of register {offset:#x}")

    def await_start(self):
        self.wait(SR, BUSY)
        self.clear(FREE)


class VendorStandard(Core):
    """Polled, a byte at a time."""

    def transfer(self, address, messages):
        received = b""
        for message in messages:
            holding = message is not messages[-1]
            if isinstance(message, bytes):
                if not self.send(address, message, holding):
                    return None
            elif (received := self.receive(address, message)) is None:
                return None
        self.wait(ISR, FREE)
        return received

    def send(self, address, data, holding):
        self.put(TX, address << 1)
        self.clear(TX_EMPTY | NACK | LOST)
        self.put(CR, ENABLE | MSMS | TRANSMIT)
        self.await_start()
        for left, byte in zip(range(len(data), 0, -1), data, strict=True):
            if self.wait(ISR, TX_EMPTY | NACK | LOST | FREE) != TX_EMPTY:
                return False
            if left == 1 and not holding:
                self.put(CR, ENABLE | TRANSMIT)
            self.put(TX, byte)
            self.clear(TX_EMPTY)
        if holding:
            self.wait(ISR, TX_EMPTY)
            self.put(CR, ENABLE | MSMS | TRANSMIT | RSTA)
        return True

    def receive(self, address, count):
        self.clear(RX_FULL | NACK | LOST)
        self.put(PIRQ, 0)
        only = TXAK if count == 1 else 0
        if self.get(CR) & RSTA:
            self.change(CR, only, TRANSMIT)
            self.put(TX, address << 1 | 1)
        else:
            self.put(TX, address << 1 | 1)
            self.put(CR, ENABLE | MSMS | only)
            self.await_start()
        data = b""
        for left in range(count, 0, -1):
            if not self.wait(ISR, RX_FULL | LOST | FREE | (NACK if left > 1 else 0)) & RX_FULL:
                return None
            if left == 2:
                self.change(CR, TXAK)
            if left == 1:
                self.put(CR, ENABLE)
            data += bytes([self.get(RX)])
            self.clear(RX_FULL | NACK | LOST)
        assert not self.get(CR) & RSTA
        return data


class VendorDynamic(VendorStandard):
    def send(self, address, data, holding):
        self.clear(TX_EMPTY | NACK | LOST)
        self.put(TX, START | address << 1)
        self.await_start()
        for left, byte in zip(range(len(data), 0, -1), data, strict=True):
            if self.wait(ISR, TX_EMPTY | NACK | LOST | FREE) & ~TX_EMPTY:
                return False
            self.put(TX, byte | (STOP if left == 1 and not holding else 0))
        return True

    def receive(self, address, count):
        self.clear(TX_EMPTY | NACK | LOST)
        self.put(TX, START | address << 1 | 1)
        self.await_start()
        self.put(TX, STOP | count)
        data = b""
        while len(data) < count:
            causes = self.get(ISR)
            if not self.get(SR) & RX_EMPTY:
                data += bytes([self.get(RX)])
            elif causes & (LOST | FREE | (NACK if len(data) < count - 1 else 0)):
                return None
            else:
                self.rig.sleep(4e-6)
        return data


class LinuxDynamic(Core):
    """By interrupts, each served `latency` late."""

    latency = 3e-6

    def transfer(self, address, messages):
        self.reset()
        self.put(GIE, 1 << 31)
        self.listen(LOST)
        self.address, self.messages, self.received = address, list(messages), b""
        self.unsent, self.owed, self.wrote = b"", 0, False
        self.begin()
        while True:
            self.rig.interrupt()
            self.rig.sleep(self.latency)
            causes = self.get(ISR)
            pending = causes & self.get(IER)
            if pending & LOST or pending & (NACK | RX_FULL) == NACK:
                return None
            over = False
            if pending & RX_FULL:
                self.drain()
                over = not self.owed
                pending |= causes & NACK if over else 0
            if pending & (TX_EMPTY | TX_HALF):
                self.fill()
                over = not self.unsent and self.get(TX_LEVEL) <= 13
                if not self.unsent and not self.messages:
                    self.change(IER, off=TX_HALF)
            if pending & FREE:
                return None if self.messages or self.unsent or self.owed else self.received
            self.put(ISR, pending)
            if over and self.messages:
                self.begin()

    def listen(self, bits):
        self.clear(bits)
        self.change(IER, bits)

    def begin(self):
        message = self.messages.pop(0)
        if isinstance(message, bytes):
            self.unsent = message
            self.begin_write()
        else:
            self.owed = message
            self.change(IER, off=TX_HALF | TX_EMPTY)
            self.begin_read()
            self.listen(FREE)
        self.wrote = isinstance(message, bytes)

    def begin_write(self):
        self.put(TX, START | self.address << 1 | (0 if self.unsent or self.messages else STOP))
        self.listen(TX_EMPTY | NACK | FREE | (TX_HALF if self.unsent or self.messages else 0))
        self.fill()

    def begin_read(self):
        self.listen(RX_FULL | NACK)
        self.put(PIRQ, min(self.owed, 16) - 1)
        self.put(TX, START | self.address << 1 | 1)
        self.put(TX, self.owed | (0 if self.messages else STOP))

    def fill(self):
        for _ in range(min(len(self.unsent), 15 - self.get(TX_LEVEL))):
            byte, self.unsent = self.unsent[0], self.unsent[1:]
            self.put(TX, byte if self.unsent or self.messages else self.closing(byte))

    def closing(self, byte):
        return byte | STOP

    def take(self, count):
        self.received += bytes(self.get(RX) for _ in range(count))
        self.owed -= count

    def drain(self):
        self.take(min(self.get(RX_LEVEL) + 1, self.owed))
        self.put(PIRQ, (min(self.owed, 16) - 1) & 0xFF)


class LinuxStandard(LinuxDynamic):
    """Linux uses this mode only for transfers that read, so a write here is always followed by more."""

    def begin_write(self):
        self.put(TX, self.address << 1)
        self.fill()
        self.change(CR, MSMS | TRANSMIT)
        self.listen(TX_EMPTY | NACK | FREE)

    def begin_read(self):
        if self.wrote:
            self.wait(ISR, TX_EMPTY)
        control = self.get(CR) & ~TRANSMIT | (TXAK if self.owed == 1 else 0)
        if control & MSMS:
            self.put(CR, control | RSTA)
        self.put(PIRQ, 15 if self.owed > 16 else max(self.owed - 2, 0))
        self.listen(RX_FULL | NACK)
        self.put(TX, self.address << 1 | 1)
        if not control & MSMS:
            self.put(CR, control | MSMS)

    def drain(self):
        waiting = min(self.get(RX_LEVEL) + 1, self.owed)
        to_come = self.owed - waiting
        if to_come == 1:
            self.change(CR, TXAK)
        if to_come == 0:
            self.change(CR, off=TXAK | (0 if self.messages else MSMS))
        self.take(max(to_come - 1, 1) if 0 < to_come <= 16 else waiting)
