"""Cameras that are dead or frozen, which shows before anything is aligned."""

from collections.abc import Sequence

import numpy as np

from edgepinn.errors import CalibrationError
from edgepinn.thermal.footage import Footage

_PAUSE = 10  # periods
_STILL = 0.05  # of the liveliest camera's change


def screen(footage: Sequence[Footage]) -> tuple[list[Footage], dict[int, str], list[str]]:
    """The cameras that work, why the others do not, and a note for each one that paused."""
    faults = {each.number: fault for each in footage if (fault := _outage(each))}
    live = [each for each in footage if each.number not in faults]
    longest = max((_covered(each) for each in live), default=0)
    changes = {each.number: _change(each) for each in live}
    liveliest = max(changes.values(), default=0)
    for each in live:
        if _covered(each) < longest / 2:
            faults[each.number] = (
                f"frozen or dead: it has new pictures for only {_covered(each):.0f} s of {longest:.0f}"
            )
        elif liveliest > 3 and changes[each.number] < _STILL * liveliest:
            faults[each.number] = (
                f"frozen: its picture stays as it is, while another's changes by {liveliest:.0f} K"
            )
    live = [each for each in live if each.number not in faults]
    if not live:
        raise CalibrationError(f"No camera works. {listed(faults)} Check the recording with `edgepinn view`.")
    return live, faults, [note for each in live if (note := _pauses(each))]


def listed(faults: dict[int, str]) -> str:
    cameras = {fault: [str(n) for n in sorted(faults) if faults[n] == fault] for fault in faults.values()}
    return " ".join(f"Camera {', '.join(numbers)} is {fault}." for fault, numbers in cameras.items())


def _outage(camera: Footage) -> str | None:
    if not camera.parts or not all(len(part.times) for part in camera.parts):
        return "dead: it gave no valid picture"
    if any(len(part.times) < 2 for part in camera.parts):
        return "frozen: it gave one picture only"
    if np.isinf(camera.noise).mean() > 0.5:
        return "dead: most of its pixels are"
    return None


def _covered(camera: Footage) -> float:
    """In seconds."""
    return float(np.minimum(np.diff(camera.times), _PAUSE * camera.period).sum())


def _change(camera: Footage) -> float:
    """The standard deviation over time of its livelier pixels, without their noise."""
    pictures, good = (
        camera.resample(np.linspace(camera.times[0], camera.times[-1], 32)),
        np.isfinite(camera.noise),
    )
    variances = pictures.kelvin[pictures.present][:, good].var(axis=0, dtype=np.float64)
    noise = np.minimum(camera.noise[good], np.median(camera.noise[good])) ** 2 * pictures.variance.mean()
    return float(np.sqrt(max(np.quantile(variances - noise, 0.95), 0)))


def _pauses(camera: Footage) -> str | None:
    times = np.r_[camera.times, camera.parts[0].last_stamp]
    gaps = np.diff(times)
    if (long := gaps > _PAUSE * camera.period).any():
        start = times[gaps.argmax()]
        return (
            f"Camera {camera.number} is frozen or silent for {gaps[long].sum():.0f} s, longest from t = {start:.0f} s "
            f"to {start + gaps.max():.0f} s. It is left out there."
        )
    return None
