"""Binds the drivers to a pynq overlay, by what its .hwh says. No other module imports pynq."""

import fcntl
import math
import os
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pynq

from edgepinn.board.accelerator import Accelerator
from edgepinn.board.capture import Capture
from edgepinn.board.dma import Dma
from edgepinn.board.platform import Sleep
from edgepinn.board.session import Board
from edgepinn.errors import BoardError
from edgepinn.runtime.build import load_build

CAPTURE = "xilinx.com:module_ref:edgepinn_capture:1.0"
ACCELERATOR = "xilinx.com:module_ref:edgepinn_accelerator:1.0"
DMA = "xilinx.com:ip:axi_dma:7.1"


class CaptureIP(pynq.DefaultIP, Capture):
    """What `pynq.Overlay(...).capture` is, once this module is imported."""

    bindto = (CAPTURE,)

    def __init__(self, description: dict) -> None:
        pynq.DefaultIP.__init__(self, description)
        Capture.__init__(self, self.mmio)


def load(bitstream: Path, sleep: Sleep = time.sleep) -> Board:
    """Program the FPGA, unless another program is using it."""
    try:
        fcntl.flock(_lock(), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise BoardError(
            "another program has the board open; end it, or close the board in its notebook"
        ) from None
    try:
        try:
            overlay = pynq.Overlay(str(bitstream.resolve()), download=False)
            _find(overlay, CAPTURE)
            overlay.download()
        except BoardError:
            raise
        except Exception as error:  # pynq's parsers raise anything on a .bit or a .hwh that was cut short.
            raise BoardError(
                f"pynq cannot load {bitstream}: {error}; check that it and its .hwh were copied whole, "
                "and run this on the board, in Jupyter or after `sudo -i`"
            ) from error
        return bind(overlay, bitstream.parent, sleep)
    except BaseException:
        _unlock()
        raise


def bind(overlay: pynq.Overlay, folder: Path, sleep: Sleep, simulated: bool = False) -> Board:
    """`folder` holds the overlay's accelerator.json. Each driver checks its hardware's ID."""
    capture = getattr(overlay, _find(overlay, CAPTURE)["fullpath"])
    if not math.isclose(pynq.Clocks.fclk0_mhz * 1e6, capture.clock_hz, rel_tol=1e-4):
        raise BoardError(
            f"the FPGA's clock runs at {pynq.Clocks.fclk0_mhz:g} MHz, and the overlay was built for "
            f"{capture.clock_hz / 1e6:g}, so every time would be wrong; use its own .hwh, on a PYNQ-Z1's image, "
            "and restart the board, since pynq keeps the last .hwh of a bitstream"
        )
    accelerator = None
    if any(block["type"] == ACCELERATOR for block in overlay.ip_dict.values()):
        blocks = _find(overlay, ACCELERATOR), _find(overlay, DMA)
        registers, channels = (
            pynq.MMIO(one["phys_addr"], one["addr_range"], overlay.device) for one in blocks
        )
        allocate = partial(pynq.allocate, dtype=np.uint8, target=overlay.device)
        dma = Dma(channels, int(blocks[1]["parameters"]["c_sg_length_width"]), allocate, sleep)
        accelerator = Accelerator(registers, dma, load_build(folder), capture.clock_hz, sleep)
    return Board(capture, accelerator, sleep, _unlock, simulated)


def _find(overlay: pynq.Overlay, vlnv: str) -> dict:
    for block in overlay.ip_dict.values():
        if block["type"] == vlnv:
            return block
    raise BoardError(
        f"{overlay.bitfile_name} has no {vlnv}, so it is not ours; build one with `make overlay`"
    )


@cache
def _lock() -> int:
    """Any file that all users of the board share will do. One descriptor lets a notebook open the board twice."""
    return os.open(pynq.__file__, os.O_RDONLY)


def _unlock() -> None:
    fcntl.flock(_lock(), fcntl.LOCK_UN)
