"""Where the hardware's sources are. In a checkout, `shipped/` links to the top-level folders."""

from pathlib import Path

HW, HLS, VIVADO, OVERLAYS = (
    (Path(__file__).parent / "shipped" / name).resolve() for name in ("hw", "hls", "vivado", "overlays")
)
