"""Faults put into the capture's RTL on purpose, each with the bench that must then fail."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from edgepinn.compilation.design import Design
from edgepinn.errors import ToolError
from edgepinn.sim.runner import build
from tests.hw.capture.design import CAPTURE_BENCH, FAULTS_BENCH, SMALL_RIG, rig
from tests.hw.i2c.design import CORE_BENCH, GUARD_BENCH, SLOW

_ONE_CAMERA = rig(20_000_000, 1)


@dataclass(frozen=True)
class Mutation:
    meaning: str
    file: str
    right: str
    wrong: str
    test: str
    bench: str = CAPTURE_BENCH
    design: Design = _ONE_CAMERA

    def check_unbroken(self) -> None:
        build(self.design).run(self.bench, [self.test])

    def caught(self) -> bool:
        """Only a failed check counts: RTL that does not build is an error."""
        (original,) = (file for file in self.design.files if file.name == self.file)
        text = original.read_text()
        if text.count(self.right) != 1:
            raise ValueError(f"{self.file} no longer holds `{self.right}` once")
        with tempfile.TemporaryDirectory() as scratch:
            broken = Path(scratch, self.file)
            broken.write_text(text.replace(self.right, self.wrong))
            files = [broken if file == original else file for file in self.design.files]
            simulation = build(replace(self.design, files=files), optimization="-O0")
            try:
                simulation.run(self.bench, [self.test])
            except ToolError:
                return True
        return False


_SHORT, _SLOW_READER = "a_short_run", "a_slow_reader_loses_whole_sets"

MUTATIONS = (
    Mutation("banks swap while held", "set_keeper.sv", "over_q && !held_o;", "over_q;", _SLOW_READER),
    Mutation(
        "a set never taken is not counted", "set_keeper.sv", "held_o || ready_o", "held_o", _SLOW_READER
    ),
    Mutation(
        "a committed slot is written again",
        "camera_banks.sv",
        "working_q <= filling_q[3*slot+:3];",
        "",
        _SLOW_READER,
    ),
    Mutation("a microsecond is a cycle long", "time_base.sv", "== CYCLES - 1", "== CYCLES", _SHORT),
    Mutation("the time wraps at 32 bits", "time_base.sv", "now_q + 1'b1", "56'(time_o + 1'b1)", _SHORT),
    Mutation(
        "bytes are swapped", "core_driver.sv", "{word_o[7:0], data_i}", "{data_i, word_o[15:8]}", _SHORT
    ),
    Mutation(
        "the stamp forgets the poll before",
        "sequencer.sv",
        "{mark_q, time_i}",
        "{time_i, time_i}",
        _SLOW_READER,
    ),
    Mutation(
        "a read's NACK is ignored",
        "core_driver.sv",
        "last_q : value_i[ISR_NACK]",
        "1'b1 : value_i[ISR_NACK]",
        "a_nack_at_each_byte",
        FAULTS_BENCH,
        SMALL_RIG,
    ),
    Mutation(
        "a silent core is awaited for ever",
        "core_master.sv",
        "&waited_q && microsecond_i",
        "1'b0",
        "every_access_completes",
    ),
    Mutation(
        "a full IMU FIFO is overwritten",
        "imu_fifo.sv",
        "commit_i && !missed_o",
        "commit_i",
        "what_finds_no_room_is_flagged",
    ),
    Mutation(
        "the guard protects no camera",
        "capture_bus.sv",
        ".PROTECT(CAMERA)",
        ".PROTECT(0)",
        "software_takes_one_bus_over",
        design=SMALL_RIG,
    ),
    Mutation(
        "the controller ignores stretching",
        "iic_bits.sv",
        "SUSTA, SUSTO, HIGH: begun = scl;",
        "SUSTA, SUSTO, HIGH: begun = 1'b1;",
        "long_stretching_and_a_stuck_scl_are_reported",
        GUARD_BENCH,
        SLOW,
    ),
    Mutation(
        "the controller does not report a NACK",
        "iic_core.sv",
        "(refused || last)",
        "last",
        "a_nack_at_any_byte_is_an_error",
        CORE_BENCH,
        SLOW,
    ),
    Mutation(
        "a write runs on past the control register",
        "i2c_write_policy.sv",
        "6'd46",
        "6'd63",
        "a_write_cannot_run_on_or_use_another_address_or_a_repeated_start",
        GUARD_BENCH,
        SLOW,
    ),
    Mutation(
        "the recovery clocks without limit",
        "i2c_write_policy.sv",
        "(clocks_q < last || acknowledging)",
        "1'b1",
        "a_short_on_sda_at_any_clock_lets_recovery_write_nothing",
        GUARD_BENCH,
        SLOW,
    ),
    Mutation(
        "the recovery gives no clocks",
        "i2c_recovery.sv",
        "sda_i || !may_clock_i",
        "1'b1",
        "a_camera_left_holding_sda_is_clocked_free",
        GUARD_BENCH,
        SLOW,
    ),
)
