"""capture_rig.sv from Python: the real driver on its registers, and the sensor models' truth to compare with."""

from dataclasses import dataclass, field, replace

import numpy as np
from cocotb.task import bridge, resume
from cocotb.triggers import Timer, with_timeout

from edgepinn.board import programs
from edgepinn.board.capture import Capture
from edgepinn.board.records import STAMP_LIMIT
from edgepinn.sensors.samples import Fault
from edgepinn.sim import sensors

# Beyond 32 bits, and just before the low 32 wrap.
FIRST_TIME = (5 << 32) - 6000
AUXILIARY = 768
CHESS_32_HZ, CHESS_64_HZ, INTERLEAVED_64_HZ = 0x1B01, 0x1B81, 0x0B81


class Host:
    """A window on the registers, for code that runs under `bridge`."""

    def __init__(self, dut):
        self.dut, self.array, self.go = dut, self, 0

    @resume
    async def access(self, offset, count, value=None):
        dut = self.dut
        self.go ^= 1
        dut.address.value, dut.count.value, dut.write.value, dut.go.value = (
            offset,
            count,
            value is not None,
            self.go,
        )
        if value is not None:
            dut.words[0].value = value
        await with_timeout(dut.gone.value_change, 20 + count, "us")
        return [] if value is not None else [int(dut.words[index].value) for index in range(count)]

    def read(self, offset):
        return self.access(offset, 1)[0]

    def write(self, offset, value):
        self.access(offset, 1, value)

    def __getitem__(self, words):
        return self.access(4 * words.start, words.stop - words.start)


@dataclass
class Delivered:
    """A subpage, with the model's count of the measurement that it holds."""

    subpage: object
    serial: int
    error: float  # of the stamp, in microseconds

    @property
    def torn(self):
        return Fault.TORN in self.subpage.flags


@dataclass
class Log:
    sets: list = field(default_factory=list)
    imu: list = field(default_factory=list)
    delivered: list = field(default_factory=list)

    def of(self, camera):
        return [item for item in self.delivered if item.subpage.camera == camera]

    def faults(self, camera):
        return Fault(int(np.bitwise_or.reduce([0, *(one.faults[camera] for one in self.sets)])))

    def skipped(self, camera):
        """How many of the camera's measurements, between the first and the last delivered, were not."""
        serials = [item.serial for item in self.of(camera)]
        return serials[-1] - serials[0] + 1 - len(serials)


class Rig:
    def __init__(self, dut):
        self.dut, self.host = dut, Host(dut)
        self.cameras, self.clock_hz = int(dut.CAMERAS.value), int(dut.CLOCK_HZ.value)
        self.buses = [dut.system.buses[bus].wires for bus in range(self.cameras + 1)]
        self.imu = self.buses[-1]
        self.rows = 24

    @classmethod
    async def powered(cls, dut, speedup=1, errors=None, sensor=sensors.Sensor.MLX90640):
        """Fresh from reset, with the cameras' oscillators off by `errors`, or from 5% fast to 5% slow."""
        rig = cls(dut)
        errors = errors or np.linspace(0.05, -0.05, rig.cameras)
        dut.aresetn.value, dut.deaf.value, dut.go.value, dut.first_time.value = 0, 0, 0, FIRST_TIME
        for bus, error in zip(rig.buses, [*errors, 0.01], strict=True):
            bus.plugged.value, bus.speedup.value, bus.ppm.value = 0, speedup, round(1e6 * error)
            bus.rise_ns.value = 120
        for bus in rig.buses[:-1]:
            bus.sensor.value, bus.limit_khz.value = sensor, 1000 if sensor == sensors.Sensor.MLX90640 else 400
        await Timer(3, "us")
        for bus in rig.buses:
            bus.plugged.value, bus.checks.violations.value = 1, 0
        dut.aresetn.value = 1
        await Timer(1, "us")
        rig.first_cycle = int(dut.first_cycle.value)
        rig.capture = await bridge(Capture)(rig.host)
        return rig

    @classmethod
    async def shortened(cls, dut, **settings):
        """Capturing, and past the first two sets, which the start-up leaves empty."""
        rig = await cls.powered(dut, speedup=4)
        await rig.start_shortened(**settings)
        await rig.collect(2)
        return rig

    async def start_shortened(self, control=CHESS_64_HZ, period=15_625 // 2):
        """Two rows, for sensors that run at four times their rate."""
        self.rows = 2
        camera = replace(programs.mlx90640(control, self.clock_hz, rows=self.rows), period=period)
        await self.start(camera, programs.bno055(self.clock_hz))

    async def slow_down(self, after):
        """Back to the true rate, once the two subpages that the program drops have been hurried through."""
        await Timer(after, "us")
        for bus in self.buses:
            bus.speedup.value = 1

    def time_of(self, cycle):
        """On the hardware's time base, in microseconds."""
        return FIRST_TIME + (int(cycle) - self.first_cycle) * 1e6 / self.clock_hz

    async def start(self, camera, imu=None):
        self.period = camera.period
        await bridge(self.capture.start)(camera, imu)

    async def trigger(self, camera, imu=None):
        """Start the program, and return when each bus's general call began, in microseconds."""
        models = [bus.mlx for bus in self.buses[:-1]]
        before = [int(model.trigger_cycle.value) for model in models]
        await self.start(camera, imu)
        starts = {}
        for _ in range(500):
            latest = [self.time_of(bus.checks.start_cycle.value) for bus in self.buses[:-1]]
            await Timer(5, "us")
            for bus, model in enumerate(models):
                if model.trigger_cycle.value != before[bus]:
                    starts.setdefault(bus, latest[bus])
        assert len(starts) == self.cameras, "a camera was not triggered"
        return list(starts.values())

    async def announcement(self):
        # Waiting on an edge would cost the simulator a comparison in every cycle.
        for _ in range(self.period // 200 + 2):
            if self.dut.irq.value:
                return
            await Timer(200, "us")
        raise AssertionError("no interrupt came in a whole period")

    async def next_set(self):
        await self.announcement()
        return await bridge(self.capture.take)()

    async def collect(self, sets, log=None):
        """Take this many sets as they are announced, and check every word and stamp in them."""
        log = log or Log()
        for _ in range(sets):
            log.sets.append(await self.next_set())
            log.delivered += [self.check(subpage) for subpage in log.sets[-1].subpages]
            log.imu.append(await bridge(self.capture.imu_samples)())
        return log

    def check(self, subpage):
        """A subpage that is not flagged torn is one whole measurement, and its stamp is as good as it says."""
        camera, chess = subpage.camera, bool(subpage.control & 0x1000)
        mlx = self.buses[camera].mlx
        own = [i for i in range(32 * self.rows) if (i // 32 ^ i * chess) & 1 == subpage.number]
        own += range(AUXILIARY, 832)
        first = own[0] if subpage.words[own[0]] != 0x7FFE else own[1]
        serial = sensors.serial_of(camera, first, int(subpage.words[first]))
        assert 0 < int(mlx.subpages.value) - serial <= 64, f"camera {camera} never measured these words"
        error = subpage.stamp - self.time_of(mlx.ready_log[serial % 64].value)
        if Fault.TORN not in subpage.flags:
            assert subpage.number == int(mlx.subpage_log[serial % 64].value)
            assert abs(error) <= subpage.uncertainty
            assert abs(error) <= STAMP_LIMIT or Fault.LOOSE_STAMP in subpage.flags
            expected = {i: sensors.word(camera, serial, i) for i in own}
            if chess:
                others = set(range(32 * self.rows)) - set(own)
                expected |= {i: sensors.word(camera, serial - 1, i) for i in others}
            wrong = [i for i, word in expected.items() if subpage.words[i] != word]
            assert not wrong, f"camera {camera}, measurement {serial}: words {wrong} are wrong"
        return Delivered(subpage, serial, error)

    def check_imu(self, log):
        """Each sample is one whole measurement. Returns the stamps, and the measurements' numbers."""
        serials = []
        for words in (row.view("<u2").tolist() for samples in log.imu for row in samples.registers):
            first = int(words[0] == 0x7FFE)
            serials.append(sensors.serial_of(self.cameras, first, words[first]))
            assert words == [sensors.word(self.cameras, serials[-1], index) for index in range(23)]
        return np.concatenate([samples.stamps for samples in log.imu]), np.array(serials)

    def check_buses(self, buses=None):
        """No I2C timing was broken on these buses, and no camera was written where it must not be."""
        for bus in range(self.cameras + 1) if buses is None else buses:
            checks = self.buses[bus].checks
            assert checks.violations.value == 0, f"bus {bus}: {sensors.Rule(int(checks.broken.value))!r}"
        assert all(bus.mlx.forbidden_writes.value == 0 for bus in self.buses)
