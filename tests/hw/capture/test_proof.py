from dataclasses import replace

from edgepinn.compilation.design import Design
from edgepinn.sources import HW
from tests.hw.formal import cover, prove

KEEPER = HW / "capture/set_keeper.sv"
DESIGN = Design(
    "double_buffer_proof",
    [
        HW / "registers/capture_pkg.sv",
        *(
            HW / "capture" / name
            for name in ("record_memory.sv", "camera_banks.sv", "formal/double_buffer_proof.sv")
        ),
        KEEPER,
    ],
)


def test_the_readers_bank_is_never_written(program, tmp_path):
    program("yosys")
    proven, log = prove(DESIGN, tmp_path, depth=3)
    assert proven, log


def test_the_proof_reaches_full_banks_that_turn_while_held(program, tmp_path):
    program("yosys")
    reached, log = cover(DESIGN, tmp_path, depth=14)
    assert reached, log


def test_the_proof_refutes_a_swap_under_the_reader(program, tmp_path):
    program("yosys")
    broken = tmp_path / "broken_keeper.sv"
    broken.write_text(KEEPER.read_text().replace("over_q && !held_o", "over_q"))
    (folder := tmp_path / "proof").mkdir()
    proven, log = prove(replace(DESIGN, files=[*DESIGN.files[:-1], broken]), folder, depth=10)
    assert not proven
    assert "DONE (FAIL" in log
