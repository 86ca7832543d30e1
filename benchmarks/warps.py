"""Frames of any origin, as five slanted cameras of 32x24 would see them. Only scikit-image does the warping."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage.transform import ProjectiveTransform, downscale_local_mean, warp

from edgepinn.sim.rig import ANGLES
from edgepinn.thermal.calibration import Calibration
from edgepinn.thermal.geometry import SQUARE, lattice

ROTATED = 3
_FINE = 4  # samples along a pixel's side


@dataclass(frozen=True)
class Warped:
    videos: list[Path]
    homographies: list[ProjectiveTransform]
    """From shares of the face to each camera's pixels."""


def warp_views(
    times: np.ndarray,
    kelvin: np.ndarray,
    folder: Path,
    seed: int = 0,
    face: tuple[int, int, int, int] | None = None,
    background: float = 288.0,
    noise: float = 0.25,
    zoom: float = 1.0,
) -> Warped:
    """`face` is the left, top, width and height of the block in the frames, by default all of them.

    Beyond the frames lies the background. One camera is turned a quarter, and reads 70 K low.
    """
    random = np.random.default_rng(seed)
    left, top, width, height = face or (0, 0, kelvin.shape[2], kelvin.shape[1])
    to_frames = np.array([[width, 0, left - 0.5], [0, height, top - 0.5], [0, 0, 1]])
    from_fine = np.array([[1 / _FINE, 0, 0.5 / _FINE], [0, 1 / _FINE, 0.5 / _FINE], [0, 0, 1]])
    warped = Warped([], [])
    for number, angle in enumerate(np.radians(ANGLES)):
        x, y = ((SQUARE - 0.5) * (1, height / width)).T
        turn = random.normal(np.pi / 2 * (number == ROTATED), 0.06)
        seen = (x * np.sin(angle) + 1j * y) / (1.6 - x * np.cos(angle)) * np.exp(1j * turn)
        corners = np.column_stack([seen.real, seen.imag])
        corners *= zoom * 0.75 / np.abs(corners / (16, 12)).max()
        homography = ProjectiveTransform.from_estimate(SQUARE, corners + random.normal((16, 12), 0.4))
        inverse = to_frames @ homography.inverse.params @ from_fine
        fine = np.array(
            [warp(each, inverse, output_shape=(24 * _FINE, 32 * _FINE), cval=background) for each in kelvin]
        )
        pictures = downscale_local_mean(gaussian_filter(fine, 0.4 * _FINE, axes=(1, 2)), (1, _FINE, _FINE))
        pictures += random.normal(-70 if number == ROTATED else random.normal(), noise, pictures.shape)
        warped.videos.append(folder / f"camera-{number}.npz")
        warped.homographies.append(homography)
        np.savez(warped.videos[-1], t=times, T=pictures, unit="K", simulated=True)
    return warped


def alignment(calibration: Calibration, project: list) -> tuple[float, tuple[int, int]]:
    """The worst camera's RMS error in pixels over the face, and the true corner that the calibration starts from.

    `project` has for each camera the true function from shares of the face to its pixels.
    """
    shares = lattice(12, 12)

    def worst(origin: tuple[int, int]) -> float:
        gaps = [
            c.view.to_picture(np.abs(shares - origin)) - project[n](shares)
            for n, c in calibration.cameras.items()
        ]
        return _worst_rms(gaps)

    return min((worst(origin), origin) for origin in ((0, 0), (1, 0), (0, 1), (1, 1)))


def mismatch(calibration: Calibration, warped: Warped) -> float:
    """The worst camera's RMS distance in pixels from where the cameras, on average, put each point of the face."""
    pixels = {number: warped.homographies[number](lattice(12, 12)) for number in calibration.cameras}
    mean = np.mean([camera.view.to_face(pixels[n]) for n, camera in calibration.cameras.items()], axis=0)
    return _worst_rms([camera.view.to_picture(mean) - pixels[n] for n, camera in calibration.cameras.items()])


def _worst_rms(gaps: list[np.ndarray]) -> float:
    return float(np.sqrt(np.square(gaps).sum(axis=2).mean(axis=1)).max())


def flir_frames(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    times = np.sort([int(path.stem) for path in folder.glob("*.txt")])
    return times, np.array([np.loadtxt(folder / f"{time}.txt") for time in times]) + 273.15
