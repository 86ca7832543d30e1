import os
import subprocess
import sys

import nbformat
import pytest

from edgepinn.sources import OVERLAYS


@pytest.mark.parametrize(
    ("name", "printed"), [("capture", "161 sets, 0 lost"), ("accelerator", "10,000 rows equal")]
)
def test_each_notebook_runs_on_the_simulated_board(made, tmp_path, name, printed):
    notebook = nbformat.read(OVERLAYS / name / f"{name}.ipynb", as_version=4)
    nbformat.validate(notebook)
    (parameters,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    parameters.source += f"\nBOARD, RUN = 'sim', {str(made / 'run')!r}"
    nbformat.write(notebook, tmp_path / "simulated.ipynb")
    done = subprocess.run(
        [sys.executable, "-m", "IPython", "simulated.ipynb"],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "agg", "IPYTHONDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert printed in done.stdout
    assert "Self-test of the simulated board" in done.stdout
