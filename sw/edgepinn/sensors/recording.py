"""Reading a recording in blocks, in constant memory."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from edgepinn.arrays import Floats, Ints
from edgepinn.errors import DataError
from edgepinn.sensors import mcap
from edgepinn.sensors.images import Imager
from edgepinn.sensors.messages import Block, Channels, decode_setup
from edgepinn.sensors.samples import MICROSECOND, ImuSamples, Kelvin, Words
from edgepinn.sensors.setup import advice, check_surface

BLOCK_BYTES = 2**21


@dataclass(frozen=True, eq=False)
class Readings:
    """Subpages of one camera, each at its own time, with NaN for the pixels that it did not measure."""

    camera: int
    times: Floats
    numbers: Words
    kelvin: Kelvin


def is_recording(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is an MCAP file, by its name or its first bytes."""
    path = Path(path)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".mcap" or file.read(len(mcap.MAGIC)) == mcap.MAGIC


class Recording:
    """A file that `record` wrote. `warnings` gathers what reading it has found wrong so far."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.warnings: list[str] = []
        with self._open() as file:
            opening = file.read(len(mcap.OPENING))
            if not mcap.OPENING.startswith(opening):
                kind = (
                    "an MCAP file that another program wrote"
                    if opening.startswith(mcap.MAGIC)
                    else "no MCAP file"
                )
                raise DataError(f"it is {kind}; give a file from `edgepinn record`")
            start, self.start, records = next(mcap.chunks(file, len(opening)), (0, 0, b""))
            if start != len(mcap.OPENING):
                raise DataError(
                    "its beginning, which holds the cameras' calibration, is missing or damaged; use another copy"
                )
            self.setup = decode_setup(records)
        self._channels = Channels(self.setup)

    def seconds(self, stamps: Ints) -> Floats:
        return (stamps - self.setup.origin) * MICROSECOND

    def blocks(self) -> Iterator[Block]:
        return (block for _, block in self.blocks_from(self.start, BLOCK_BYTES))

    def blocks_from(self, position: int, size: int) -> Iterator[tuple[int, Block]]:
        """Blocks of about `size` bytes, each with a position in the file from which to read it again."""
        with self._open() as file:
            parts, first, damaged = [], position, []
            for start, end, records in mcap.chunks(file, position):
                if start != position:
                    damaged.append((position, start - position))
                parts.append(records)
                position = end
                if end - first >= size:
                    yield first, self._channels.decode(b"".join(parts))
                    parts, first = [], end
            if parts:
                yield first, self._channels.decode(b"".join(parts))
            self._report(file, position, damaged)

    def block_at(self, position: int, size: int) -> Block:
        return next((block for _, block in self.blocks_from(position, size)), self._channels.decode(b""))

    def imu(self) -> ImuSamples:
        return ImuSamples.join(block.imu for block in self.blocks())

    def imagers(
        self,
        emissivity: float | None = None,
        reflected: float | None = None,
        cameras: Iterable[int] | None = None,
    ) -> dict[int, Imager]:
        """A converter for each camera asked for; by default for all that have a calibration.

        `emissivity` and `reflected` (in K) replace the recording's own.
        """
        check_surface(emissivity, reflected)
        count = len(self.setup.cameras)
        chosen = list(range(count) if cameras is None else cameras)
        if not chosen or (cameras is None and all(camera.absent for camera in self.setup.cameras)):
            return {}
        emissivity = emissivity or self.setup.emissivity
        if emissivity is None:
            raise DataError(
                f"{self.path}: temperatures depend on the surface's emissivity, and the recording states none. "
                "Give --emissivity: about 0.95 for matt paint or tape"
            )
        self._warn(*advice(emissivity))
        imagers = {}
        for index in chosen:
            if index not in range(count):
                raise DataError(f"{self.path} has no camera {index}: it has {count}, numbered from 0")
            try:
                imagers[index] = Imager(
                    self.setup.cameras[index], emissivity, reflected or self.setup.reflected
                )
            except DataError as error:
                if cameras is not None:
                    raise DataError(f"{self.path}: camera {index}: {error}") from None
                self._warn(f"Camera {index} is left out: {error}.")
        return imagers

    def temperatures(
        self,
        emissivity: float | None = None,
        reflected: float | None = None,
        cameras: Iterable[int] | None = None,
    ) -> Iterator[Readings]:
        """Each camera's valid subpages, block by block. The arguments are those of `imagers`."""
        imagers = self.imagers(emissivity, reflected, cameras)
        for block in self.blocks():
            for index, imager in imagers.items():
                subpages = block.subpages[index]
                kept, kelvin = imager.convert(subpages)
                if len(kelvin):
                    yield Readings(index, self.seconds(subpages.stamps[kept]), subpages.numbers[kept], kelvin)

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise DataError(f"{self.path} cannot be read: {error.strerror}") from None
        except DataError as error:
            raise DataError(f"{self.path}: {error}") from None

    def _report(self, file: BinaryIO, position: int, damaged: list[tuple[int, int]]) -> None:
        last = file.seek(-len(mcap.MAGIC), 2)
        if file.read() != mcap.MAGIC:
            rest = last + len(mcap.MAGIC) - position
            self._warn(
                f"{self.path.name} was not closed: it was cut short, or is still being written. "
                + (
                    f"Its last {rest:,} bytes are incomplete and left out."
                    if rest
                    else "All that it holds is read."
                )
            )
        elif not mcap.ends_at(file, position):
            damaged.append((position, last - position))
        if damaged:
            self._warn(
                f"{self.path.name} is damaged: {sum(size for _, size in damaged):,} bytes, starting at byte "
                f"{damaged[0][0]:,}, fail their checksum. The samples in them are left out, and the rest is read."
            )

    def _warn(self, *warnings: str) -> None:
        self.warnings += [warning for warning in warnings if warning not in self.warnings]
