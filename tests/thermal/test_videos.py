"""A video from each camera, warped by scikit-image, and what can go wrong with them."""

from dataclasses import replace

import netCDF4
import numpy as np
import pytest
from scipy.ndimage import zoom

import edgepinn
from benchmarks.warps import alignment, flir_frames, warp_views
from edgepinn import CalibrationError, DataError
from edgepinn.thermal.calibration import bias, load_calibration
from edgepinn.thermal.geometry import SQUARE


def calibrate(paths, block="80x60mm", **options):
    return edgepinn.calibrate(*paths, block=block, out=paths[0].with_name("new.json"), **options)


def only(videos, numbers):
    """These cameras, as though they had been calibrated without the rest."""
    known = load_calibration(videos.calibration)
    cameras = {index: known.cameras[number] for index, number in enumerate(numbers)}
    replace(known, cameras=cameras, warnings=()).save(path := videos.paths[0].with_name("some.json"))
    return {"calibration": path, "out": path.with_suffix(".nc")}


def test_the_frame_is_that_of_most_cameras(videos):
    calibration = load_calibration(videos.calibration)
    error, origin = alignment(calibration, videos.warped.homographies)
    assert error < 0.1
    assert origin == (0, 0)
    assert bias(calibration.cameras[3]) == pytest.approx(-70, abs=2)


def test_real_flir_frames_align(shared_data, tmp_path):
    times, frames = flir_frames(shared_data / "thermal-flir-laser-spot")
    warped = warp_views(times, frames[:, 22:70, 34:98], tmp_path)
    calibration = calibrate(warped.videos)
    assert len(calibration.cameras) == 5
    assert alignment(calibration, warped.homographies)[0] < 0.25


def test_dead_frozen_and_disagreeing_cameras_are_left_out_of_a_calibration(videos):
    videos.edit(0, lambda kelvin: kelvin[::-1])
    videos.edit(1, lambda kelvin: kelvin[-1] + np.random.default_rng(0).normal(0, 0.25, kelvin.shape))
    np.savez(dead := videos.paths[0].with_name("dead.npz"), t=videos.times, T=np.full((50, 24, 32), np.nan))
    calibration = calibrate([*videos.paths, dead])
    assert {n: fault.split(":")[0] for n, fault in calibration.left_out.items()} == {
        0: "in disagreement",
        1: "frozen",
        5: "dead",
    }
    assert alignment(calibration, videos.warped.homographies)[0] < 0.1


def test_cameras_that_failed_since_the_calibration_are_left_out_of_the_field(videos, tmp_path):
    with netCDF4.Dataset(
        edgepinn.fuse(*videos.paths, calibration=videos.calibration, out=tmp_path / "before.nc").path
    ) as file:
        before = np.array(file["T"][:])
    videos.edit(0, lambda kelvin: np.roll(kelvin, 1, axis=2))
    videos.edit(1, lambda kelvin: kelvin + 8)
    videos.edit(2, lambda kelvin: kelvin[np.minimum(np.arange(50), 30)])
    fused = edgepinn.fuse(*videos.paths, calibration=videos.calibration, out=tmp_path / "field.nc")
    assert "moved by" in fused.left_out[0]
    assert "disagreement" in fused.left_out[1]
    assert list(fused.clocks) == [2, 3, 4]
    assert any(warning.startswith("Camera 2 is frozen or silent") for warning in fused.warnings)
    with netCDF4.Dataset(fused.path) as file:
        assert np.sqrt(np.mean((file["T"][:] - before) ** 2)) < 0.5
        assert file["uncertainty"][35].mean() > 1.1 * file["uncertainty"][29].mean()


def test_a_block_that_has_moved_is_refused(videos):
    for number in (2, 3):
        videos.edit(number, lambda kelvin: np.roll(kelvin, 1, axis=2))
    with pytest.raises(CalibrationError, match="have moved"):
        edgepinn.fuse(*videos.paths[2:4], **only(videos, [2, 3]))
    assert not videos.paths[0].with_name("some.nc").exists()


def test_a_step_beyond_the_recording_is_refused(videos):
    with pytest.raises(DataError, match="span 200 s"):
        edgepinn.fuse(videos.paths[2], step=1000, **only(videos, [2]))


@pytest.mark.parametrize(("calibrated", "given"), [([2], [0]), ([2, 3], [3, 2])])
def test_other_views_than_the_calibrated_ones_are_refused(calibrated, given, videos):
    with pytest.raises(CalibrationError, match="have moved"):
        edgepinn.fuse(*(videos.paths[number] for number in given), **only(videos, calibrated))


def test_the_one_of_two_cameras_that_has_moved_far_is_left_out(videos):
    videos.edit(2, lambda kelvin: np.roll(kelvin, 3, axis=2))
    fused = edgepinn.fuse(*videos.paths[2:4], **only(videos, [2, 3]))
    assert list(fused.clocks) == [1]
    assert "moved by" in fused.left_out[0]


def test_warmth_that_has_not_yet_spread_is_no_moved_block(videos):
    np.savez(videos.paths[2], t=videos.times[:8], T=np.load(videos.paths[2])["T"][:8], unit="K")
    assert edgepinn.fuse(videos.paths[2], **only(videos, [2])).left_out == {}


def test_a_symmetric_scene_is_said_to_leave_the_mirror_open(videos, tmp_path):
    warped = warp_views(
        videos.times, (videos.kelvin + videos.kelvin[:, ::-1]) / 2, tmp_path, background=295.0
    )
    calibration = calibrate(warped.videos[1:3])
    assert any("too symmetric" in warning for warning in calibration.warnings)
    assert alignment(calibration, warped.homographies[1:3])[0] < 0.1


def test_typed_corners_set_the_frame_and_are_refined(videos):
    typed = videos.warped.homographies[1](SQUARE)[[2, 3, 0, 1]] + (0.5, -0.4)
    text = ":".join(f"{column:.1f},{row:.1f}" for column, row in typed)
    calibration = calibrate(videos.paths[1:4], corners={"0": text})
    error, origin = alignment(calibration, videos.warped.homographies[1:4])
    assert error < 0.1
    assert origin == (1, 1)


def test_large_pictures_in_raw_files(videos):
    paths = [path.with_suffix(".raw") for path in videos.paths[1:3]]
    for video, path in zip(videos.paths[1:3], paths, strict=True):
        large = zoom(np.load(video)["T"], (1, 3, 3), mode="nearest", grid_mode=True)
        (large - 273.15).astype("<f4").tofile(path)
    calibration = calibrate(paths, size="96x72", rate=0.25, columns=["T=:degC"])
    tripled = [lambda shares, each=each: 3 * each(shares) for each in videos.warped.homographies[1:3]]
    assert alignment(calibration, tripled)[0] < 3 * 0.25


@pytest.mark.parametrize(
    ("scene", "block", "cause"),
    [("blank", "80x60mm", "no outline"), ("block", "80x25mm", "other proportions")],
)
def test_a_calibration_that_failed_says_so_and_writes_nothing(scene, block, cause, videos):
    if scene == "blank":
        for number in range(5):
            videos.edit(
                number, lambda kelvin, n=number: np.random.default_rng(n).normal(295, 0.3, kelvin.shape)
            )
    with pytest.raises(CalibrationError, match=cause):
        calibrate(videos.paths[1:4], block)
    assert not videos.paths[0].with_name("new.json").exists()


def test_a_probe_sets_the_scale(videos, tmp_path):
    for number in (1, 2):
        videos.edit(number, lambda kelvin: 290 + 0.9 * (kelvin - 295))
    rows = np.column_stack([videos.times, videos.kelvin[:, 7, 10] - 273.15])
    np.savetxt(log := tmp_path / "probe.csv", rows, delimiter=",", header="t (s),tip (degC)", comments="")
    calibration = calibrate(videos.paths[1:3], probe=log, probe_columns=["T@21mm,15mm=tip"])
    assert "reference probe" in calibration.scale
    assert [camera.gain for camera in calibration.cameras.values()] == pytest.approx([1 / 0.9] * 2, rel=0.01)
    fused = edgepinn.fuse(*videos.paths[1:3], calibration=tmp_path / "new.json", out=tmp_path / "field.nc")
    with netCDF4.Dataset(fused.path) as file:
        assert file["T"][:].mean(axis=(1, 2)).data == pytest.approx(videos.kelvin.mean(axis=(1, 2)), abs=0.3)
    with pytest.raises(CalibrationError, match="at 21mm,15mm far better"):
        calibrate(videos.paths[2:3], probe=log, probe_columns=["T@59mm,15mm=tip"])
