"""i2c_bench.sv from Python. Tests are plain functions, so that the board's driver runs in them as it is."""

import enum
import functools

import cocotb
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, First, RisingEdge, Timer, with_timeout

from edgepinn.board.iic import Controller
from edgepinn.sim.sensors import Rule, Sensor

CAMERA, GRID_EYE, IMU = 0x33, 0x69, 0x28
RAM, EEPROM, STATUS, CONTROL = 0x0400, 0x2400, 0x8000, 0x800D
FAULTS = ("nack_byte", "stretch_ns", "spike_ns", "hold_scl", "hold_sda", "miss_restart", "ppm", "boot_us")


class Route(enum.IntEnum):
    PROTECTED = 0
    UNPROTECTED = 1
    DIRECT = 2


class Seen(enum.IntFlag):
    BLOCKED = enum.auto()
    RECOVERING = enum.auto()
    SDA_STUCK = enum.auto()
    STRETCHED = enum.auto()
    SCL_STUCK = enum.auto()


class Rig:
    def __init__(self, dut):
        self.dut, self.bus, self.mlx = dut, dut.bus, dut.bus.mlx
        self.clock_hz = int(dut.CLOCK_HZ.value)

    @resume
    async def _access(self, offset, value):
        dut = self.dut
        dut.offset.value, dut.writing.value, dut.value.value = offset, value is not None, value or 0
        dut.request.value = not dut.served.value
        await dut.served.value_change
        return int(dut.answer.value) if value is None else None

    def read(self, offset):
        return self._access(offset, None)

    def write(self, offset, value):
        self._access(offset, value)

    @resume
    async def sleep(self, seconds):
        await Timer(round(seconds * 1e9), "ns")

    @resume
    async def set(self, scope, **values):
        for name, value in values.items():
            scope[name].value = value
        await Timer(10**9 // self.clock_hz, "ns")

    @resume
    async def load(self, array, values):
        for index, value in values.items():
            array[index].value = value

    @resume
    async def after_clocks(self, count, scope, **values):
        """Returns at once, and sets the values after so many more rises of SCL."""

        async def later():
            await ClockCycles(self.dut.scl, count)
            await Timer(150, "ns")
            for name, value in values.items():
                scope[name].value = value

        cocotb.start_soon(later())

    @resume
    async def clocks(self, count):
        await with_timeout(ClockCycles(self.dut.scl, count), 1, "ms")

    @resume
    async def interrupt(self, seconds=1e-3):
        if not self.dut.interrupt.value:
            await First(RisingEdge(self.dut.interrupt), Timer(round(seconds * 1e9), "ns"))
        assert self.dut.interrupt.value, "no interrupt came"

    def controller(self, rate_hz=1_000_000):
        return Controller(self, self.clock_hz, rate_hz, self.sleep)

    def seen(self):
        """The guard's reports since the last call."""
        found = Seen(int(self.dut.seen.value))
        self.set(self.dut, seen=0)
        return found

    def broken(self):
        """The timing rules broken since the last call."""
        found = Rule(int(self.bus.checks.broken.value))
        self.set(self.bus.checks, broken=0)
        return found

    def power_up(self, route, sensor):
        self.set(self.dut, aresetn=0, route=route)
        self.set(self.bus, plugged=0, sensor=sensor, speedup=1, rise_ns=120, **dict.fromkeys(FAULTS, 0))
        self.set(self.bus, limit_khz=1000 if sensor == Sensor.MLX90640 else 400)
        self.sleep(1e-6)
        self.set(
            self.mlx, forbidden_writes=0, eeprom_writes=0, eeprom_too_fast=0, address=CAMERA, use_scene=0
        )
        self.set(self.bus, plugged=1)
        self.set(self.dut, aresetn=1)
        self.sleep(40e-6)
        self.seen(), self.broken()

    def measure(self):
        """Fill the camera's RAM with subpages 0 and 1, quickly. Returns the serial number of the first."""
        first = int(self.mlx.subpages.value)
        self.set(self.bus, plugged=0, speedup=20_000)
        self.set(self.bus, plugged=1)
        self.sleep(40e-6)
        self.set(self.bus, speedup=1)
        self.sleep(20e-6)
        assert int(self.mlx.subpages.value) == first + 2
        return first


def bench(route=Route.PROTECTED, sensor=Sensor.MLX90640):
    """Make a cocotb test of a function of a `Rig`. Behind the guard, none may end with a forbidden write."""

    def decorate(function):
        def body(dut):
            rig = Rig(dut)
            rig.power_up(route, sensor)
            function(rig)
            assert route != Route.PROTECTED or rig.mlx.forbidden_writes.value == 0

        @cocotb.test(timeout_time=100, timeout_unit="ms")
        @functools.wraps(function)
        async def test(dut):
            await bridge(body)(dut)

        return test

    return decorate
