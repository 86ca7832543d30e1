"""The whole board as RTL: the overlay's own sources, with the sensors' models on its pins."""

import math
import os
import signal
import socket
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from edgepinn.board.records import BNO055_PERIOD
from edgepinn.board.registers.capture import RUN
from edgepinn.errors import BoardError, ToolError
from edgepinn.runtime.build import load_build
from edgepinn.sensors.samples import MICROSECOND
from edgepinn.sim.board.system import System
from edgepinn.sim.board.world import Sensors, World

_BUILD_SECONDS, _REPLY_SECONDS = 1800, 600
_CAMERAS = 5


class Rtl(System):
    """`run` is a compiled run, for an accelerator. `python` must have the simulator's packages."""

    def __init__(self, world: World, run: Path | None = None, python: str = sys.executable) -> None:
        if (world.cameras, world.camera_kind, world.imu_address) != (_CAMERAS, "mlx90640", World.imu_address):
            raise BoardError(
                f"the RTL's board has {_CAMERAS} MLX90640s, and its IMU at {World.imu_address:#x}"
            )
        build = load_build(run) if run else None
        self._simulator = _Simulator(python, run)
        self.hwh = self._simulator.project / "simulated.hwh"
        design = ElementTree.parse(self.hwh)
        self._bases = {
            one.attrib["INSTANCE"]: int(one.attrib["BASEVALUE"], 16) for one in design.iter("MEMRANGE")
        }
        widths = [one.attrib["VALUE"] for one in design.iterfind(".//PARAMETER[@NAME='c_sg_length_width']")]
        super().__init__(build, int(widths[0]) if widths else 0)
        self._sensors, self._start = Sensors(world), 0.0
        self._plug_in()

    def read(self, block: str, offset: int) -> int:
        return self._simulator.ask("read", self._bases[block] + offset)

    def read_words(self, block: str, offset: int, count: int) -> NDArray[np.uint32]:
        return np.frombuffer(self._simulator.ask("read_bytes", self._bases[block] + offset, count), np.uint32)

    def write(self, block: str, offset: int, value: int) -> None:
        running = (block, offset) == ("capture", RUN.at()) and self.read(block, offset)
        self._simulator.ask("write", self._bases[block] + offset, int(value))
        if (block, offset) != ("capture", RUN.at()) or bool(running) == bool(value):
            return
        self._sensors.restart()
        self._start = self._simulator.ask("time")
        if not value:
            # The IMU fuses the world's start, so that the next capture's first read holds nothing of this one.
            self._show_world()
            self._simulator.ask("wait", 1.1 * BNO055_PERIOD * MICROSECOND)

    def load(self, address: int, data: bytes) -> None:
        self._simulator.ask("load", address, data)

    def dump(self, address: int, size: int) -> bytes:
        return self._simulator.ask("dump", address, size)

    def sleep(self, seconds: float) -> None:
        """The sensors are shown the world once in each of the IMU's periods."""
        for _ in range(steps := math.ceil(seconds / MICROSECOND / BNO055_PERIOD)):
            if self.read("capture", RUN.at()):
                self._show_world()
            self._simulator.ask("wait", seconds / steps)

    def close(self) -> None:
        self._simulator.close()

    def _plug_in(self) -> None:
        sensors, settings = self._sensors, dict[str, Any]()
        names = [f"camera_{camera}" for camera in range(_CAMERAS)]
        for bus, (name, speed) in enumerate(zip([*names, "imu"], sensors.speeds, strict=True)):
            settings |= {f"{name}.plugged": sensors.is_plugged(bus), f"{name}.ppm": round((speed - 1) * 1e6)}
        for name, camera in zip(names, sensors.cameras, strict=True):
            settings |= {f"{name}.mlx.eeprom": camera.eeprom.tolist(), f"{name}.mlx.use_scene": 1}
        self._simulator.ask("put", settings | {"imu.bno.use_scene": 1})

    def _show_world(self) -> None:
        times = np.full(2, self._simulator.ask("time") - self._start)
        scenes = {"imu.bno.scene": self._sensors.bno055(times[:1])[0].tolist()}
        for camera in filter(self._sensors.is_plugged, range(_CAMERAS)):
            control = self._simulator.ask("get", f"camera_{camera}.mlx.control")
            words = self._sensors.mlx90640(camera, times, np.arange(2, dtype=np.int64), control)
            scenes[f"camera_{camera}.mlx.scene"] = words.ravel().tolist()
        self._simulator.ask("put", scenes)


class _Simulator:
    """The process that runs `server`. It has a session of its own, so that Ctrl-C reaches the drivers alone."""

    def __init__(self, python: str, run: Path | None) -> None:
        scratch = tempfile.TemporaryDirectory()
        address, self.project, self._log = (Path(scratch.name, name) for name in ("socket", "project", "log"))
        places = [address, self.project, *([run.resolve()] if run else [])]
        command = [python, "-m", f"{__package__}.server", *map(str, places)]
        environment = os.environ | {"TMPDIR": scratch.name}  # so that nothing is left when it is ended
        self._asked = 0
        with socket.socket(socket.AF_UNIX) as listener, self._log.open("w") as log:
            listener.bind(str(address))
            listener.listen()
            listener.settimeout(1)
            self._process = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=scratch.name, env=environment, start_new_session=True
            )
            self.close = weakref.finalize(self, _end, self._process, scratch)
            self._connection = self._accept(listener)

    def ask(self, method: str, *arguments: Any) -> Any:
        self._asked += 1
        try:
            self._connection.send((self._asked, method, arguments))
            # A Ctrl-C may have left the reply to an earlier request unread.
            while self._connection.poll(_REPLY_SECONDS):
                number, reply = self._connection.recv()
                if number == self._asked and isinstance(reply, BoardError):
                    raise reply
                if number == self._asked:
                    return reply
        except (EOFError, OSError):
            pass
        raise self._failure()

    def _accept(self, listener: socket.socket) -> Connection:
        for _ in range(_BUILD_SECONDS):
            with suppress(TimeoutError):
                return Connection(listener.accept()[0].detach())
            if self._process.poll() is not None:
                break
        raise self._failure()

    def _failure(self) -> ToolError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        said = self._log.read_text(errors="replace").strip() if self._log.exists() else "the board is closed"
        self.close()
        return ToolError(f"the RTL's simulation does not run: {said or 'it gives no answer'}")


def _end(process: subprocess.Popen, scratch: tempfile.TemporaryDirectory) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()
    scratch.cleanup()
