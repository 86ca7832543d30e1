"""What needs the workstation: a fit's sensors, logs, and the cameras' geometry."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import edgepinn
from edgepinn.controlling.estimation import save_sensing
from edgepinn.run.sensing import sensing_of
from edgepinn.runtime import load_deployment, save_deployment
from edgepinn.sim.rig import example_rig
from edgepinn.sim.rig_recording import record_rig

MODEL = """
L : unknown distance in [10 cm, 1 m];
zero : unknown angle in [-1 rad, 1 rad], per record;
pendulum : dynamics(t: time) -> (phi: angle) =
{
    d(phi, t, 2) + 9.81 m/s**2 / L * sin(phi) ~ 0,
    sensor encoder reads zero - 2 * phi,
    sensor side reads L * sin(phi)
}
"""


def test_a_log_is_read_through_its_linear_sensors_beyond_the_fitted_stretch(stored_run, tmp_path):
    times, random = np.arange(0, 12, 0.04), np.random.default_rng(0)
    phi = 0.1 * np.cos(np.sqrt(9.81 / 0.457) * (1 - 0.1**2 / 16) * times)
    log = {
        "t": times,
        "encoder": random.normal(0.3 - 2 * phi, 0.004),
        "side": random.normal(0.457 * phi, 1e-3),
    }
    run = edgepinn.fit(edgepinn.parse_model(MODEL), log, ranges={"t": (0, 6)}, out=tmp_path / "run")
    deployment = load_deployment(stored_run("pendulum"))
    errors = [SimpleNamespace(integer_error=5e-4, magnitude=size) for size in (1, 4)]
    sensing = sensing_of(run.solution, deployment, SimpleNamespace(outputs=errors, fastest_period=1.36))
    (sensor,) = sensing.sensors
    assert (*sensor.row, sensor.offset, sensor.noise) == pytest.approx((-2, 0, 0.3, 0.004), abs=1e-3)
    assert sensor.wanders
    assert sensing.equations == ((1,),)
    save_deployment(deployment, run.path)
    save_sensing(sensing, run.path)
    tracked = edgepinn.track(run, log)
    assert np.abs(tracked.columns["phi"] - phi)[50:].max() < 0.006
    assert not tracked.alarms
    assert any(note.startswith("side is left out") for note in tracked.notes)


def test_the_cameras_give_the_plate_and_its_heater(stored_run, tmp_path):
    rig, run = replace(example_rig(), heating=(10.0, 30.0), seconds=40.0), stored_run("plate")
    record_rig(rig, recording := tmp_path / "rig.mcap", rate=4)
    tracked = edgepinn.track(run, recording, calibration=run / "calibration.json")
    times, shares = tracked.columns["t"], (np.arange(40) + 0.5) / 40
    truth = rig.truth(times, shares * rig.size[0], shares * rig.size[1])
    assert np.abs(tracked.columns["T_mean"] - truth.mean(axis=(1, 2))).max() < 0.2
    assert not tracked.alarms
    assert np.std(tracked.columns["T_max"] - truth.max(axis=(1, 2))) < 0.1 * np.ptp(truth)
    heater = [tracked.columns["heater"][np.abs(times - middle) < 4].mean() for middle in (6, 22, 36)]
    assert heater == pytest.approx([0, 1, 0], abs=0.25)
    np.testing.assert_array_equal(edgepinn.track(run, recording).columns["T_max"], tracked.columns["T_max"])
    calibration = json.loads((file := run / "calibration.json").read_text())
    file.write_text(json.dumps(calibration | {"emissivity": 0.5}))
    assert (
        edgepinn.track(run, recording, calibration=file).columns["T_mean"].max()
        > tracked.columns["T_mean"].max() + 1
    )
