"""Compiles a model.onnx, answers some rows with ONNX Runtime, and writes each overlay's simulated .hwh."""

import sys
from pathlib import Path

import numpy as np

import edgepinn
from edgepinn.runtime.build import load_build
from edgepinn.sim.runner import default_simulator
from edgepinn.sim.system import write_system
from edgepinn.vivado.configuration import shipped_configuration
from edgepinn.vivado.project import BOARD, Accelerator
from tests.board.builds import rows_for
from tests.compilation.networks import exported, stored

folder, deployment = Path(sys.argv[1]), stored("pendulum")
run = exported(deployment, folder / "run")
edgepinn.compile(run)

rows = rows_for(deployment, 2000)
table = edgepinn.infer(
    run, {port.name: rows[:, n] for n, port in enumerate(deployment.inputs)}, backend="onnx"
)
outputs = np.column_stack([table[port.name] for port in deployment.outputs])
np.savez(folder / "onnx.npz", rows=rows, outputs=outputs, out_of_range=table["out_of_range"].to_numpy())

for name, accelerator in (("capture", None), ("accelerator", Accelerator(load_build(run), deployment))):
    project = folder / "projects" / name
    hwh = write_system(project, shipped_configuration(name), accelerator).hwh
    hwh.rename((project / BOARD).rename(folder / name) / f"{name}.hwh")
(folder / "simulator").write_text(default_simulator())
