"""What simulating yosys's netlist needs. Its library has no behaviour for block RAM, so this models a ROM (UG473)."""

import re

from edgepinn.compilation.design import Design
from edgepinn.compilation.yosys import cell_models, synthesize

_BLOCK_ROM = """
module {name} #(parameter {parameters}) (
    input CLKARDCLK, CLKBWRCLK, ENARDEN, ENBWREN, {unused},
    input [{address}:0] ADDRARDADDR, ADDRBWRADDR, input [{data}:0] DIADI, DIBDI, input [{parity}:0] DIPADIP, DIPBDIP,
    input [{parity}:0] WEA, input [{enables}:0] WEBWE,
    output reg [{data}:0] DOADO, DOBDO, output reg [{parity}:0] DOPADOP, DOPBDOP
);
  wire [{bits} - 1:0] data = {{{data_words}}};
  wire [{bits} / 8 - 1:0] parity = {{{parity_words}}};

  // An address counts bits. A width of 9, 18 or 36 has a parity bit for each byte.
  function integer first(input integer address, input integer width);
    first = address % {bits} & -(width - width / 9);
  endfunction

  always @(posedge CLKARDCLK) if (ENARDEN) begin
    DOADO <= data[first(ADDRARDADDR, READ_WIDTH_A)+:{data} + 1];
    DOPADOP <= parity[first(ADDRARDADDR, READ_WIDTH_A) / 8+:{parity} + 1];
  end
  always @(posedge CLKBWRCLK) if (ENBWREN) begin
    DOBDO <= data[first(ADDRBWRADDR, READ_WIDTH_B)+:{data} + 1];
    DOPBDOP <= parity[first(ADDRBWRADDR, READ_WIDTH_B) / 8+:{parity} + 1];
  end
endmodule
"""
_OF_A_PORT = ("READ_WIDTH", "WRITE_WIDTH", "WRITE_MODE", "INIT", "SRVAL", "RAM_EXTENSION")


def _block_rom(name, halves):
    data = [f"INIT_{n:02X}" for n in range(64 * halves)]
    parity = [f"INITP_{n:02X}" for n in range(8 * halves)]
    settings = ["RAM_MODE", "DOA_REG", "DOB_REG", *(f"{one}_{port}" for one in _OF_A_PORT for port in "AB")]
    return _BLOCK_ROM.format(
        name=name,
        parameters=", ".join(f"{one} = 256'h0" for one in data + parity)
        + "".join(f", {one} = 0" for one in settings),
        unused="REGCEAREGCE, REGCEB, RSTRAMARSTRAM, RSTRAMB, RSTREGARSTREG, RSTREGB",
        address=11 + 2 * halves,
        data=16 * halves - 1,
        parity=2 * halves - 1,
        enables=4 * halves - 1,
        bits=16384 * halves,
        data_words=", ".join(reversed(data)),
        parity_words=", ".join(reversed(parity)),
    )


def netlist_of(design, folder):
    """Yosys's report, and its netlist as a design that can be simulated."""
    netlist, cells = folder / "netlist.v", folder / "cells.v"
    synthesis = synthesize(design, netlist)
    library = re.sub(
        r"^module RAMB(18|36)E1\b.*?^endmodule", "", cell_models().read_text(), flags=re.M | re.S
    )
    cells.write_text(library + _block_rom("RAMB18E1", 1) + _block_rom("RAMB36E1", 2))
    return synthesis, Design(design.top, [netlist, cells])
