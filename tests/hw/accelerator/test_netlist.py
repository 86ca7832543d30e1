"""What yosys makes of the RTL. `make bench-synthesis` does the same for many more networks."""

import numpy as np
import pytest

from edgepinn.compilation.rtl import write_rtl
from edgepinn.runtime import beats
from edgepinn.sim.accelerator import SimulatedAccelerator
from tests.compilation.networks import built, probes, random_deployment, refitted
from tests.hw.accelerator.netlists import netlist_of


@pytest.mark.parametrize("interval", [1, 2])
def test_the_netlist_is_exact_and_as_estimated(interval, program, tmp_path):
    program("yosys"), program("iverilog")
    deployment = random_deployment(0, (2, 6, 2), 9, 11, 13)
    build = built(deployment, interval)
    synthesis, netlist = netlist_of(write_rtl(build, deployment.network, tmp_path / "rtl"), tmp_path)
    assert 3 < synthesis.delay_ns < 6
    assert build.estimate["dsps"] == synthesis.resources.dsps
    assert build.estimate == pytest.approx(vars(synthesis.resources), rel=0.2)

    accelerator, rows = SimulatedAccelerator(build, "icarus", netlist), probes(build, 30)[-50:]
    other = refitted(deployment.network, 1)
    for loaded, held in ((None, deployment.network), (other, other)):
        answers = accelerator.run(loaded, rows, offered=0.8, taken=0.4)
        np.testing.assert_array_equal(answers.beats, beats.respond(build, held, rows))
