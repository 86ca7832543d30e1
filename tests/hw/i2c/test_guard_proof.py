import re

import pytest

from edgepinn.compilation import tools
from edgepinn.compilation.design import Design
from edgepinn.sources import HW
from tests.hw import formal
from tests.hw.i2c.design import GUARD

PROPERTIES = sorted((HW / "guard/formal").glob("*.sv"))
DEPTH = 12  # The input filter's pipeline at 100 MHz, and two cycles.
SCENARIO_CYCLES = 6000


@pytest.fixture(autouse=True)
def _needs_yosys(program):
    program("yosys")


def weakened(folder, name, text, replacement):
    """The guard's files, with one change."""
    source = (HW / "guard" / name).read_text()
    assert source.count(text) == 1
    (folder / "weakened").mkdir()
    (changed := folder / "weakened" / name).write_text(source.replace(text, replacement))
    return [changed if file.name == name else file for file in GUARD.files]


def play(files, folder):
    script = formal.reading(Design("guard_scenarios", [*files, *PROPERTIES]), folder)
    script += ["async2sync", "chformal -lower", f"sim -zinit -clock aclk -n {SCENARIO_CYCLES}"]
    return tools.run("yosys", ["-p", "; ".join(script)], folder)


def test_the_guard_passes_no_forbidden_write(tmp_path):
    holds, log = formal.prove(Design("guard_lemmas", [*GUARD.files, *PROPERTIES]), tmp_path, DEPTH)
    assert holds, log


def test_each_cover_is_reached_within_the_assumptions(tmp_path):
    covers = re.findall(r"(\w+) : cover", (HW / "guard/formal/guard_properties.sv").read_text())
    log = play(GUARD.files, tmp_path)
    assert len(covers) == 5
    assert set(re.findall(r"Cover \S*?(\w+) .*reached", log)) == set(covers)
    assert not re.search(r"(Assertion|Assumption) .*failed", log)


def test_the_property_fails_without_the_protection(tmp_path):
    log = play(weakened(tmp_path, "i2c_guard.sv", "PROTECT = 1,", "PROTECT = 0,"), tmp_path)
    assert re.search(r"Assertion \S*no_forbidden_word .*failed", log)
    assert not re.search(r"Assumption .*failed", log)


@pytest.mark.parametrize(
    ("name", "text", "replacement"),
    [
        ("i2c_write_policy.sv", "bits_q[0] && !sda_i", "!sda_i"),
        ("i2c_guard.sv", "if (settled) scl_t_q", "scl_t_q"),
    ],
)
def test_a_weakened_guard_is_not_proved(tmp_path, name, text, replacement):
    files = weakened(tmp_path, name, text, replacement)
    assert not formal.prove(Design("guard_lemmas", [*files, *PROPERTIES]), tmp_path, DEPTH)[0]
