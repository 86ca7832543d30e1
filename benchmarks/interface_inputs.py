"""The simulated inputs of bench-interfaces. Each is named in/KIND-SIZE, and is made when it is first asked for."""

from pathlib import Path

import numpy as np
import pandas as pd

import edgepinn
from edgepinn.sim.rig import example_rig
from edgepinn.sim.rig_recording import record_rig
from examples import simulated_block, simulated_motor


def provide(path: Path) -> Path:
    if not path.exists():
        kind, size = path.stem.split("-")
        _MAKERS[kind](path, int(size))
    return path


def _ladder(path: Path, stages: int) -> None:
    """A model of so many RC stages."""
    volts = ["u", *(f"v{k}" for k in range(stages)), f"v{stages - 1}"]
    laws = [
        f"tau * d({b}, t) ~ {a} - 2 * {b} + {c}" for a, b, c in zip(volts, volts[1:], volts[2:], strict=False)
    ]
    fields = ", ".join(f"{name}: V" for name in volts[1:-1])
    path.write_text(
        f"tau : unknown time > 0;\nu : input V;\nladder : dynamics(t: time) -> ({fields}) = {{ {', '.join(laws)} }}"
    )


def _log(path: Path, rows: int) -> None:
    """A spring of 0.7 Hz, sampled at 200 Hz. However long the log is, it ends at a fifth of its first swing."""
    t = np.arange(rows) / 200
    x = 0.06 * 0.2 ** (t / t[-1]) * np.cos(4.4 * t + 0.8) + np.random.default_rng(rows).normal(
        0.011, 4e-4, rows
    )
    header = "# Simulated spring\nt (s),x (mm)"
    np.savetxt(path, np.c_[t, 1e3 * x], fmt="%.3f,%.3f", header=header, comments="")


def _times(path: Path, rows: int) -> None:
    """Half of them lie beyond the log of 2,000 rows."""
    pd.DataFrame({"t": np.linspace(0, 20, rows)}).to_csv(path, index=False)


def _states(path: Path, rows: int) -> None:
    states = np.random.default_rng(rows).uniform(-1, 1, (rows, 2)) * [0.04, 0.2]
    pd.DataFrame(states, columns=["x", "x_dot"]).to_csv(path, index=False)


def _fit(path: Path, rows: int) -> None:
    edgepinn.fit("spring", provide(path.with_name(f"log-{rows}.csv")), out=path)


def _built(path: Path, rows: int) -> None:
    _fit(path, rows)
    edgepinn.quantize(path)
    edgepinn.compile(path)


def _motor(path: Path, seed: int) -> None:
    simulated_motor.save(path.with_suffix(".csv"), seed)
    edgepinn.quantize(edgepinn.fit("pendulum-motor", path.with_suffix(".csv"), out=path))


def _network(path: Path, sines: int) -> None:
    """A user's own QONNX file."""
    import torch
    from brevitas.nn import QuantIdentity, QuantLinear

    from edgepinn.quantization import QuantSine
    from edgepinn.quantization.export import export_qonnx

    torch.manual_seed(sines)
    layers = QuantIdentity(), QuantLinear(4, sines), QuantSine(), QuantLinear(sines, 3)
    export_qonnx(torch.nn.Sequential(*layers).eval(), torch.rand(1, 4), str(path), dynamo=False)


def _video(path: Path, frames: int) -> None:
    simulated_block.save(simulated_block.simulate(frames=frames, seed=7, alpha=2.3e-5), path)


def _calibration(path: Path, seconds: int) -> None:
    edgepinn.calibrate(provide(path.with_name(f"rig-{seconds}.mcap")), block="80x60x3mm", out=path)


_MAKERS = {
    "ladder": _ladder,
    "log": _log,
    "times": _times,
    "states": _states,
    "fit": _fit,
    "built": _built,
    "motor": _motor,
    "network": _network,
    "compiled": lambda path, sines: edgepinn.compile(provide(path.with_name(f"network-{sines}.onnx")), path),
    "video": _video,
    "swing": lambda path, seconds: edgepinn.record(path, "sim", seconds=seconds, emissivity=0.95),
    "rig": lambda path, seconds: record_rig(example_rig(seconds), path),
    "calibration": _calibration,
}
