"""Builds a design for Verilator or Icarus, and runs cocotb tests on it.

Builds are kept in the user's cache folder under a digest of all that went into them, and never in a run:
a run may come from anyone, and opening it must not execute what it holds.
"""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from unittest import mock

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from platformdirs import user_cache_path

from edgepinn.compilation import tools
from edgepinn.compilation.design import Design
from edgepinn.errors import ToolError

_OLDEST_VERILATOR = (5, 36)  # cocotb 2 needs it.
_TIMESCALE = ("1ns", "1ps")


@cache
def default_simulator() -> str:
    """The one that SIM names, as in cocotb's own makefiles, or else the faster of those installed."""
    if named := os.environ.get("SIM"):
        if named not in ("verilator", "icarus"):
            raise ToolError(f"SIM={named} names no simulator of ours; choose verilator or icarus")
        return named
    if tools.find("verilator") and _release("verilator") >= _OLDEST_VERILATOR:
        return "verilator"
    if tools.find("iverilog"):
        return "icarus"
    raise ToolError(
        "there is no simulator; run `make tools`, or install Verilator 5.036 or later, or Icarus Verilog"
    )


@dataclass(frozen=True)
class Simulation:
    design: Design
    simulator: str
    built: Path

    def run(
        self,
        module: str,
        tests: Sequence[str] = (),
        *,
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
        plusargs: Sequence[str] = (),
        seed: int = 0,
    ) -> str:
        """Run the named cocotb tests of a module, or all, in `folder` or a scratch one, and return the log.

        Raises `ToolError` if a test fails, or if one that was asked for did not run.
        """
        with tempfile.TemporaryDirectory() as scratch:
            folder = folder or Path(scratch)
            self.design.copy_to(folder)
            log, results = folder / "simulation.log", Path(scratch, "results.xml")
            # Left to itself, cocotb has pytest compile anew every module that the bench imports, NumPy's too.
            explained = {"COCOTB_REWRITE_ASSERTION_FILES": f"{module.rpartition('.')[2]}.py"}
            # The process's variables would win over cocotb's `extra_env`. However it fails, the results decide.
            given = mock.patch.dict(os.environ, {**explained, **(environment or {})})
            with given, suppress(SystemExit, RuntimeError):
                get_runner(self.simulator).test(
                    module,
                    self.design.top,
                    hdl_toplevel_lang="verilog",
                    test_filter=rf"\.({'|'.join(map(re.escape, tests))})(/|$)" if tests else None,
                    seed=seed,
                    plusargs=plusargs,
                    build_dir=self.built,
                    test_dir=folder,
                    results_xml=str(results),
                    log_file=log,
                )
            ran, failed = get_results(results) if results.exists() else (0, 0)
            text = log.read_text(errors="replace") if log.exists() else ""
            if failed or ran < max(1, len(tests)):
                raise tools.failure(f"the simulation of {self.design.top}", text)
            return text


def build(
    design: Design, simulator: str | None = None, *, visible: Sequence[str] = (), optimization: str = "-O1"
) -> Simulation:
    """In Verilator, Python sees the signals of the top and of the `visible` modules alone, which is faster.

    `optimization` is the C++ compiler's flag: -O0 suits a short bench, and -O2 a long one.
    """
    simulator = simulator or default_simulator()
    program = {"verilator": "verilator", "icarus": "iverilog"}[simulator]
    settings = (design.top, design.parameters, visible, optimization, _release(program), version("cocotb"))
    files = [(file.name, file.read_bytes()) for file in design.files]
    # A Verilator build links to this environment's cocotb by its path.
    digest = hashlib.sha256(repr((settings, files, sys.prefix)).encode())
    built = user_cache_path("edgepinn") / simulator / digest.hexdigest()[:24]
    product = built / (design.top if simulator == "verilator" else "sim.vvp")
    if not product.exists():
        with tempfile.TemporaryDirectory() as scratch:
            _compile(design, simulator, Path(scratch), visible, optimization)
            built.mkdir(parents=True, exist_ok=True)
            partial = shutil.copy(Path(scratch, product.name), built / f"{os.getpid()}.partial")
            os.replace(partial, product)
    return Simulation(design, simulator, built)


def _compile(design: Design, simulator: str, folder: Path, visible: Sequence[str], optimization: str) -> None:
    sources = [folder / name for name in design.copy_to(folder)]
    arguments = []
    if simulator == "verilator":
        exposed = [f'public_flat_rw -module "{module}" -var "*"' for module in (design.top, *visible)]
        sources.insert(0, folder / "visible.vlt")
        sources[0].write_text("\n".join(["`verilator_config", *exposed, ""]))
        arguments = ["--no-public-flat-rw", "--timing", "-Wno-fatal", "-Wno-lint", "-Wno-style"]
        arguments += ["--output-split-cfuncs", "500"]  # The compiler is slow on long functions.
    environment = {
        "PATH": tools.search_path(),
        # As one file, which takes less than half the work, since the headers are compiled once.
        "MAKEFLAGS": f"VM_PARALLEL_BUILDS=0 OPT_FAST={optimization} OPT_GLOBAL=-O2 PYTHON3={sys.executable}",
        "OBJCACHE": "ccache" if tools.find("ccache") else "",
        "CCACHE_DIR": str(user_cache_path("edgepinn") / "ccache"),
        "CCACHE_MAXSIZE": "500M",
    }
    log = folder / "build.log"
    # cocotb's runner takes its environment from the process alone.
    with mock.patch.dict(os.environ, environment):
        try:
            get_runner(simulator).build(
                sources=sources,
                includes=[folder],
                parameters=design.parameters,
                build_args=arguments,
                hdl_toplevel=design.top,
                build_dir=folder,
                timescale=_TIMESCALE,
                log_file=log,
            )
        except RuntimeError:
            raise tools.failure(f"building {design.top} for {simulator}", log.read_text()) from None


@cache
def _release(program: str) -> tuple[int, ...]:
    banner = tools.run(program, ["-V"], Path(tempfile.gettempdir()))
    return tuple(map(int, re.findall(r"\d+", banner)[:2]))
