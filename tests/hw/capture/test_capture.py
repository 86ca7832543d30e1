import pytest

from edgepinn.compilation import tools
from edgepinn.compilation.capture import capture_design
from edgepinn.errors import CompileError
from edgepinn.sim.runner import build, default_simulator
from tests.hw.capture.design import CAPTURE_BENCH, FAULTS_BENCH, SMALL_RIG, rig


@pytest.mark.parametrize("bench", [CAPTURE_BENCH, FAULTS_BENCH])
def test_the_benches_pass(bench):
    if default_simulator() != "verilator":
        pytest.skip("these take Icarus most of an hour; it has a short run of its own")
    assert "FAIL=0 SKIP=0" in build(SMALL_RIG).run(bench)


def test_icarus_captures_a_subpage(program):
    program("iverilog")
    assert "PASS=1" in build(rig(8_000_000, 1), "icarus").run(CAPTURE_BENCH, ["a_short_run"])


@pytest.mark.parametrize("cameras", [1, 8])
def test_the_top_passes_lint_for_any_number_of_cameras(program, tmp_path, cameras):
    program("verilator")
    design = capture_design(tmp_path, cameras)
    arguments = ["--lint-only", "-Wall", "+1364-2001ext+v", "--top", design.top, *design.files]
    assert "%Warning" not in tools.run("verilator", arguments, tmp_path)


@pytest.mark.parametrize("cameras", [0, 9])
def test_other_numbers_are_refused(tmp_path, cameras):
    with pytest.raises(CompileError, match="1 to 8 cameras"):
        capture_design(tmp_path, cameras)
