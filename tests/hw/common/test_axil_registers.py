import pytest

from edgepinn import sources
from edgepinn.compilation.design import Design
from edgepinn.compilation.yosys import synthesize
from edgepinn.errors import ToolError
from edgepinn.sim.runner import build

DESIGN = Design("axil_registers", [sources.HW / "common/axil_registers.sv"])
BENCH = "tests.hw.common.axil_registers_bench"


def test_each_access_happens_once_under_stalls(simulator):
    assert "PASS=1" in build(DESIGN, simulator, optimization="-O0").run(BENCH)


def test_a_bench_that_does_not_run_is_a_failure():
    with pytest.raises(ToolError):
        build(DESIGN, optimization="-O0").run(BENCH, ["no_such_test"])


def test_yosys_counts_its_registers(program):
    program("yosys")
    found = synthesize(DESIGN)
    assert found.resources.flip_flops == 10 + 32 + 32 + 6
    assert 0.3 < found.delay_ns < 3
