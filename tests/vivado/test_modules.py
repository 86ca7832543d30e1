"""Reading a module's header, as Vivado does for a module reference."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.vivado.standin.modules import module_cell
from edgepinn.vivado.standin.netlist import Pin
from edgepinn.vivado.standin.shell import RefusalError

NAMES = st.from_regex(r"(input_|output_|p)[a-z0-9_]{1,6}", fullmatch=True)
PINS = st.builds(Pin, st.booleans(), st.integers(1, 1024))
GAPS = st.sampled_from([" ", "\r\n\t", " // input wire x; a comment\n", " /* output\nwire y, */ "])


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.dictionaries(NAMES, PINS, min_size=1, max_size=8), GAPS)
def test_ports_are_read_whatever_lies_between_them(tmp_path_factory, pins, gap):
    ports = (
        gap.join(["output" if pin.output else "input", "wire", f"[{pin.width - 1}:0]", name])
        for name, pin in pins.items()
    )
    file = tmp_path_factory.getbasetemp() / "any.v"
    file.write_text(f"module any ({f',{gap}'.join(ports)});\n  function f(input wire z);\nendmodule\n")
    assert module_cell(file, {}).pins == pins


@pytest.mark.parametrize("port", ["input logic a", "inout wire a", "input wire [WIDTH-1:0] a"])
def test_a_port_that_is_not_plain_is_refused(tmp_path, port):
    (tmp_path / "any.v").write_text(f"module any ({port});\nendmodule\n")
    with pytest.raises(RefusalError, match="each port must be"):
        module_cell(tmp_path / "any.v", {})
