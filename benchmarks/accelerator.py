"""The default pendulum predictor through edgepinn, stock FINN layers and alkaid.

Every design computes the same integers, goes through the same yosys script, and is simulated by the same bench.
docs/benchmarks-accelerator.md has the method.
"""

import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import asdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import edgepinn
from benchmarks.peers import stock_finn
from benchmarks.results import ROOT, Results
from benchmarks.streams import ROWS, Streamed, stream
from edgepinn.compilation.design import Design
from edgepinn.compilation.resources import XC7Z020
from edgepinn.compilation.rtl import write_rtl
from edgepinn.compilation.yosys import Synthesis, synthesize
from edgepinn.quantization.target import named
from edgepinn.runtime import IntegerNetwork, load_deployment
from edgepinn.runtime.deployment import BLOCK_ROWS
from edgepinn.runtime.files import DEPLOYMENT_FILE

PEERS = ROOT / "benchmarks" / "peers"
ALKAID = ROOT / "build" / "peers" / "alkaid" / "bin" / "python"
ALKAID_SETTINGS = (
    "half 4 --shallow",
    "half 5 --shallow",
    "half 5",
    "half 6",
    "half 7",
    "half 9 --binary-adders",
    "quarter 7",
)
"""The table and the stages. Whole waves would take more block RAM than the chip has."""
MOST_DELAY_NS = 6.0
MOST_LATENCY = 16
LEAST_GAIN = 2.0


def row(tool: str, settings: str, synthesis: Synthesis, streamed: Streamed) -> dict:
    if streamed.wrong_rows:
        sys.exit(
            f"{tool} ({settings}) differs from the integer reference on {streamed.wrong_rows} of {ROWS} rows"
        )
    used = asdict(synthesis.resources)
    fits = all(used[name] <= most for name, most in asdict(XC7Z020).items())
    return {
        "tool": tool,
        "settings": settings,
        "interval_cycles": streamed.interval,
        "latency_cycles": streamed.latency,
        **used,
        "delay_ns": synthesis.delay_ns,
        "fits_in_6_ns": fits and synthesis.delay_ns < MOST_DELAY_NS,
    }


def default_pendulum(folder: Path) -> Path:
    """As `make train-quant` makes it."""
    log, run = folder / "log.csv", folder / "run"
    subprocess.run([sys.executable, ROOT / "examples" / "simulated_pendulum.py", log], check=True)
    edgepinn.quantize(edgepinn.fit("pendulum", log, out=run))
    return run


def ours(run: Path, network: IntegerNetwork, folder: Path) -> dict:
    build = edgepinn.compile(run).build
    design = write_rtl(build, network, folder)
    streamed = stream(design, network, (build.input_lane, build.output_lane))
    return row("edgepinn", "defaults", synthesize(design), streamed)


def finn(network: IntegerNetwork, tables: int, folder: Path) -> dict:
    design = stock_finn.design(network, tables, folder)
    streamed = stream(design, network, stock_finn.lanes(network))
    return row("stock FINN", f"tables: {tables}", stock_finn.synthesis(design), streamed)


def alkaid(run: Path, network: IntegerNetwork, settings: str, folder: Path) -> dict:
    line = [ALKAID, PEERS / "alkaid_network.py", run / DEPLOYMENT_FILE, folder, *settings.split()]
    lanes = network.input_bits, int(subprocess.check_output(line))
    files = sorted(folder.glob("src/**/*.v"))
    # This reader, unlike slang, makes a ROM of a case statement, which spares alkaid the LUTs of its tables.
    reading = " ".join(["read_verilog -sv -defer", *(file.name for file in files)])
    parameters = {
        "INPUT_BITS": lanes[0] * network.shape[0],
        "OUTPUT_BITS": lanes[1] * network.shape[-1],
        "LATENCY": int(settings.split()[1]) + 1,
    }
    streamed = stream(
        Design("alkaid_stream", [*files, PEERS / "alkaid_stream.sv"], parameters), network, lanes
    )
    return row("alkaid", settings, synthesize(Design("network", files), reading=[reading]), streamed)


def on_cpu(network: IntegerNetwork, rows: int) -> dict:
    inputs = np.random.default_rng(0).integers(-1000, 1000, (rows, network.shape[0]))
    timer = timeit.Timer(lambda: network(inputs), timer=time.process_time)
    calls, _ = timer.autorange()
    return {"rows_a_call": rows, "ns_a_row": min(timer.repeat(5, calls)) / calls / rows * 1e9}


def main() -> None:
    results = Results("accelerator")
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        folder = Path(scratch)
        run = default_pendulum(folder)
        network = load_deployment(run).network
        own = ours(run, network, folder / "edgepinn")
        finns = [finn(network, tables, folder / f"finn {tables}") for tables in (network.shape[1], 1)]
        alkaids = [alkaid(run, network, settings, folder / settings) for settings in ALKAID_SETTINGS]
        cpu = [on_cpu(network, rows) for rows in (1, BLOCK_ROWS)]

    def least(rows: list[dict], key: str) -> float:
        return min(row[key] for row in rows if row["fits_in_6_ns"])

    latency_gain = least(finns, "latency_cycles") / own["latency_cycles"]
    lut_gain = least(alkaids, "luts") / own["luts"]
    quick = own["interval_cycles"] == 1 and own["latency_cycles"] <= MOST_LATENCY
    title = f"{named(network.shape)}: simulated cycles; counts and pre-route delay by yosys"
    results.section("designs", title, [own, *finns, *alkaids])
    results.section("cpu", "The integer reference in NumPy, on one thread of this CPU", cpu)
    results.write(
        interval_cycles=own["interval_cycles"],
        latency_cycles=own["latency_cycles"],
        latency_gain_over_stock_finn=latency_gain,
        lut_gain_over_alkaid=lut_gain,
        met=own["fits_in_6_ns"] and quick and min(latency_gain, lut_gain) >= LEAST_GAIN,
    )


if __name__ == "__main__":
    main()
