"""What the page shows of one moment, as JSON values."""

from typing import Any

import numpy as np

from edgepinn.errors import DataError
from edgepinn.sensors.bno055 import decode
from edgepinn.sensors.images import Imager
from edgepinn.sensors.messages import Block
from edgepinn.sensors.samples import MICROSECOND, ZERO_CELSIUS
from edgepinn.sensors.setup import Setup, advice, check_surface
from edgepinn.sensors.survey import Survey, Tally

_LATEST = 6  # subpages, among which to look for a whole image


def window_span(image_period: float) -> int:
    """How many microseconds before a moment its rates and faults are taken over."""
    return round(max(2e6, 2.5 * image_period))


class Frames:
    """Without an emissivity, pictures are shaded by radiation and the page shows no temperatures."""

    def __init__(self, setup: Setup, emissivity: float | None, reflected: float | None) -> None:
        check_surface(emissivity, reflected)
        self.setup = setup
        self.emissivity = emissivity or setup.emissivity
        self._imagers: dict[int, Imager] = {}
        self._problems: dict[int, str] = {}
        for index, camera in enumerate(setup.cameras):
            try:
                self._imagers[index] = Imager(camera, self.emissivity or 1.0, reflected or setup.reflected)
            except DataError as error:
                self._problems[index] = str(error)

    def seconds(self, stamp: int) -> float:
        return (stamp - self.setup.origin) * MICROSECOND

    def description(self, name: str, warnings: list[str]) -> dict[str, Any]:
        cameras = [
            {"kind": camera.kind.upper(), "shape": camera.shape, "problem": self._problems.get(index)}
            for index, camera in enumerate(self.setup.cameras)
        ]
        unknown = ["No emissivity is known, so no temperatures are shown. Give --emissivity."]
        return {
            "name": name,
            "simulated": self.setup.simulated,
            "started": self.setup.started,
            "emissivity": self.emissivity,
            "cameras": cameras,
            "warnings": warnings + (advice(self.emissivity) if self.emissivity else unknown * bool(cameras)),
        }

    def frame(self, window: Block, stamp: int) -> dict[str, Any]:
        survey = Survey(self.setup, [window])
        cameras = [_health(tally) | self._image(index, window) for index, tally in enumerate(survey.cameras)]
        motion = decode(window.imu)
        imu = {
            "rejected": int((~motion.valid).sum()),
            "calibration": motion.calibration[-1:].ravel().tolist(),
        }
        return {
            "time": self.seconds(stamp),
            "cameras": cameras,
            "imu": _health(survey.imu) | imu if self.setup.imu else None,
            "skew": survey.largest_skew,
        }

    def _image(self, index: int, window: Block) -> dict[str, Any]:
        subpages = window.subpages[index]
        image = None
        if index in self._imagers:
            for kelvin in self._imagers[index].images(subpages[-_LATEST:])[1][-1:]:
                celsius = (kelvin.astype(np.float64) - ZERO_CELSIUS).round(2).ravel()
                image = np.where(np.isfinite(celsius), celsius.astype(object), np.array(None)).tolist()
        return {"image": image}


def _health(tally: Tally) -> dict[str, Any]:
    return {"rate": tally.rate, "faults": dict(tally.faults.most_common())}


def mark(survey: Survey, seconds: float) -> dict[str, Any]:
    """One point of the page's timeline."""
    faulty = any(tally.faults for tally in (*survey.cameras, survey.imu))
    return {"time": seconds, "skew": survey.largest_skew, "faulty": faulty, "lost": survey.lost}
