"""What pynq's own parser reads from the .hwh of the recorded block design."""

import pytest
from pynq.metadata.runtime_metadata_parser import RuntimeMetadataParser
from pynqmetadata.frontends import Metadata


@pytest.mark.parametrize(
    ("name", "interrupts"),
    [("capture", ["capture/irq"]), ("accelerator", ["capture/irq", "dma/mm2s_introut", "dma/s2mm_introut"])],
)
def test_pynq_finds_the_interrupts_and_the_clock(made, name, interrupts):
    hwh = made / name / f"{name}.hwh"
    found = RuntimeMetadataParser(Metadata(input=str(hwh)))

    assert "SIMULATED" in hwh.read_text()
    assert (
        found.interrupt_controllers["interrupts"]["raw_irq"] == 61
    )  # IRQ_F2P[0], which the image's driver has.
    assert [found.interrupt_pins[pin]["index"] for pin in interrupts] == list(range(len(interrupts)))
    clock = found.clock_dict[0]
    assert (clock["enable"], 1000 / clock["divisor0"] / clock["divisor1"]) == (1, 100)
