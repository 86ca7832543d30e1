"""Judges each bus by the first samples of a capture."""

from dataclasses import dataclass, field
from itertools import pairwise

from edgepinn.board.discovery import Sensors
from edgepinn.board.programs import Program
from edgepinn.board.receiver import Receiver
from edgepinn.sensors.bno055 import decode
from edgepinn.sensors.images import Imager
from edgepinn.sensors.samples import MICROSECOND, CaptureSet, Fault, Subpage, Subpages

_SAMPLES = 2  # of each sensor, which give its period
_SETS = 3  # the programs drop the first two subpages
_GRACE = 1.5  # s more, for a camera that ignores the trigger and must first end a subpage at 2 Hz
_THIN_MARGIN = 0.05
_CAUSES = (
    (Fault.STUCK_SCL, "SCL is held low; look for a short, or a missing pull-up"),
    (Fault.STUCK_SDA, "SDA is held low; look for a short, or a missing pull-up"),
    (Fault.SILENT, "it answers but measures nothing; switch its power off and on"),
    (Fault.NACK, "it does not answer; check its power, and that SCL and SDA are not swapped"),
)


@dataclass(frozen=True)
class Bus:
    name: str
    faults: Fault
    dead: str | None = None
    """Why it gives nothing of use, if so."""
    rate: float = 0.0
    """Samples or subpages a second."""
    scl_hz: float = 0.0
    """Over the read of the data, with the pauses in it."""
    margin: float = 0.0
    """The share of the sensor's period that this read leaves free."""
    overrun: bool = False

    def line(self) -> str:
        if self.dead:
            return f"{self.name}: dead: {self.dead}"
        faults = f"; {', '.join(self.faults.names)}" if self.faults else ""
        measured = f"{self.rate:.1f} a second, SCL {self.scl_hz / 1e3:.0f} kHz, margin {self.margin:.0%}"
        return f"{self.name}: {measured}{faults}"


@dataclass(frozen=True)
class SelfTest:
    cameras: tuple[Bus, ...]
    imu: Bus
    accelerator: str | None
    """What was checked, if the overlay has one. A wrong answer is an error."""
    simulated: bool

    @property
    def buses(self) -> tuple[Bus, ...]:
        return (*self.cameras, self.imu)

    @property
    def failures(self) -> list[str]:
        """What forbids a recording."""
        if all(bus.dead for bus in self.buses):
            return ["no sensor works"]
        return [
            f"{bus.name} overwrites its subpages before they are read; lower --rate, use --pattern interleaved, "
            "or shorten its wires"
            for bus in self.cameras
            if bus.overrun
        ]

    @property
    def warnings(self) -> list[str]:
        """What a recording can go without."""
        return [
            bus.line() if bus.dead else f"{bus.name} has a margin of only {bus.margin:.0%}; lower --rate"
            for bus in self.buses
            if bus.dead or (bus.margin < _THIN_MARGIN and not bus.overrun)
        ]

    def lines(self) -> list[str]:
        title = f"Self-test of the {'simulated ' * self.simulated}board"
        accelerator = [f"  accelerator: {self.accelerator}"] if self.accelerator else []
        return [title, *(f"  {bus.line()}" for bus in self.buses), *accelerator]

    def __str__(self) -> str:
        return "\n".join(self.lines())


@dataclass
class _Heard:
    stamps: list[int] = field(default_factory=list)
    subpages: list[Subpage] = field(default_factory=list)
    faults: Fault = Fault.NONE
    unfused: bool = False
    """The IMU's latest sample has no unit quaternion, as for a while after its fusion starts."""

    @property
    def enough(self) -> bool:
        return len(self.stamps) >= _SAMPLES and not self.unfused

    @property
    def torn(self) -> list[bool]:
        return [bool(subpage.flags & Fault.TORN) for subpage in self.subpages]


def examine(receiver: Receiver, sensors: Sensors) -> list[Bus]:
    """The cameras' buses, then the IMU's. The samples stay with the receiver, to be recorded."""
    capture, camera = receiver.capture, receiver.camera
    deadline = _SETS * camera.period * MICROSECOND + _GRACE
    heard = _heard(receiver)
    while not receiver.periods or (
        receiver.seconds < deadline and not all(heard[bus].enough for bus in sensors.answering)
    ):
        receiver.poll()
        heard = _heard(receiver)
    heard[-1].faults = capture.faults(capture.cameras)
    names = [*(f"camera {bus}" for bus in range(capture.cameras)), "IMU"]
    programs = [camera] * capture.cameras + [sensors.imu]
    return [
        _judge(
            name, heard[bus], programs[bus], capture.read_times.get(bus, 0), _flaw(sensors, bus, heard[bus])
        )
        for bus, name in enumerate(names)
    ]


def _heard(receiver: Receiver) -> list[_Heard]:
    heard = [_Heard() for _ in range(receiver.capture.cameras + 1)]
    for item in receiver.items:
        if not isinstance(item, CaptureSet):
            heard[-1].stamps += item.stamps.tolist()
            heard[-1].unfused = not decode(item).valid[-1]
            continue
        for bus, faults in enumerate(item.faults):
            heard[bus].faults |= faults
        for subpage in item.subpages:
            heard[subpage.camera].stamps.append(subpage.stamp)
            heard[subpage.camera].subpages.append(subpage)
    return heard


def _flaw(sensors: Sensors, bus: int, heard: _Heard) -> str | None:
    """Why words that came through whole are of no use, if so."""
    if heard.unfused:
        return "it answers, but gives no orientation; switch its power off and on"
    if bus in sensors.uncalibrated or all(heard.torn):
        return sensors.uncalibrated.get(bus)
    measured, _ = Imager(sensors.cameras[bus], emissivity=1).convert(Subpages.stack(heard.subpages))
    return None if measured.any() else "it answers, but its words are no measurement; check its supply"


def _judge(name: str, heard: _Heard, program: Program, read_time: int, unusable: str | None) -> Bus:
    if len(heard.stamps) < _SAMPLES:
        causes = (cause for fault, cause in _CAUSES if fault & heard.faults)
        return Bus(
            name, heard.faults, next(causes, "no read of it came through; check its wires and pull-ups")
        )
    torn = heard.torn
    spacing = min(after - before for before, after in pairwise(heard.stamps))
    # Torn subpages come at the pace of the reads, and not at the camera's.
    period = program.period / 2 if any(torn) else spacing
    faults = heard.faults | (Fault.TORN if any(torn) else Fault.NONE)
    scl_hz, margin = program.read_clocks / read_time / MICROSECOND, 1 - read_time / period
    return Bus(name, faults, unusable, 1 / period / MICROSECOND, scl_hz, margin, any(torn) and all(torn))
