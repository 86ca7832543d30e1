"""The public function that turns a quantized network into hardware."""

import json
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from edgepinn import folder
from edgepinn.api.arguments import Place, Value, place_of
from edgepinn.compilation import tools, yosys
from edgepinn.compilation.extraction import SUPPORTED, read_model
from edgepinn.compilation.folding import plan_build
from edgepinn.compilation.result import CompileResult
from edgepinn.compilation.rtl import write_rtl
from edgepinn.errors import CompileError, EdgepinnError
from edgepinn.progress import Progress, silent
from edgepinn.runtime import load_deployment, save_deployment
from edgepinn.runtime.build import RTL_FOLDER, save_build
from edgepinn.runtime.engine import engine_controls
from edgepinn.runtime.files import ONNX_FILE, missing

if TYPE_CHECKING:
    from edgepinn.run.fitted import Run


def compile(
    source: "Run | Place",
    out: Place | None = None,
    *,
    rate: Value | None = None,
    synthesize: bool = False,
    progress: Progress = silent,
) -> CompileResult:
    """Take a run's model.onnx through FINN to RTL, in the run's rtl/; or a QONNX file, into the folder `out`.

    The build is the fastest that fits the xc7z020 beside the capture logic, or the smallest that takes `rate`
    rows a second at 100 MHz. A network that cannot be built raises `CompileError` and changes nothing.
    """
    if not isinstance(source, str | os.PathLike):
        source = place_of(source)
    source, rows_a_second = Path(source), _rate(rate)
    if synthesize:
        tools.require("yosys")
    if source.name == ONNX_FILE and out is None and (source.parent / folder.MANIFEST).exists():
        source = source.parent
    imported = source.is_file() or (source.suffix == ".onnx" and not source.is_dir())
    place = _destination(source, out) if imported else _run(source, out)
    path = source if imported else place / ONNX_FILE
    # Reading inside the update keeps a new quantization from landing in between.
    with folder.updating(place) as staging:
        deployment = None if imported else load_deployment(place)
        if not path.exists() and not imported:
            raise missing(path)
        with _about(path):
            model = read_model(path)
            progress("converting the graph in FINN")
            from edgepinn.compilation.dataflow import dataflow_of
            from edgepinn.compilation.imported import checked_difference, import_deployment

            dataflow = dataflow_of(model)
            deployment = deployment or import_deployment(source.stem, model, dataflow)
            dataflow.check_against(deployment)
            controls = engine_controls(deployment)
            build = plan_build(deployment.network, dataflow.accumulator_bits, rows_a_second, controls)
            # Last, since it takes long on a network that is too large anyway.
            difference = checked_difference(model, dataflow) if imported else None
        if imported:
            (staging / folder.MANIFEST).write_text(
                json.dumps({"format": folder.FORMAT, folder.IMPORTED: source.name})
            )
            shutil.copyfile(source, staging / ONNX_FILE)
            save_deployment(deployment, staging)
        save_build(build, staging)
        design = write_rtl(build, deployment.network, staging / RTL_FOLDER)
        progress("synthesizing in yosys" if synthesize else "writing the RTL")
        return CompileResult(place, build, difference, yosys.synthesize(design) if synthesize else None)


def _rate(rate: Value | None) -> float | None:
    if rate is None:
        return None
    from edgepinn.model.units import to_si

    if not 0 < (hertz := to_si(rate, "Hz")) < math.inf:
        raise CompileError(
            f"a rate must be positive and finite, and {rate} is not; give rows a second, as 1e6 or 25MHz"
        )
    return hertz


def _run(source: Path, out: Place | None) -> Path:
    if out is not None:
        raise CompileError(
            f"{source} is a run, whose hardware goes into its own {RTL_FOLDER}/; leave out --out"
        )
    if (source / ONNX_FILE).is_file() and not (source / folder.MANIFEST).exists():
        raise CompileError(
            f"{source} is not a run; to compile the model in it, name the file {source / ONNX_FILE}"
        )
    return folder.open_run(source)


def _destination(source: Path, out: Place | None) -> Path:
    place = Path(out) if out is not None else source.with_suffix("")
    folder.check_destination(place)
    if (place / folder.MANIFEST).exists() and not folder.imported_from(place):
        raise CompileError(
            f"{place} holds a fit, which was left as it is; choose a new or empty folder for --out"
        )
    return place


@contextmanager
def _about(path: Path) -> Iterator[None]:
    """FINN and qonnx report a graph that they cannot take by any kind of exception."""
    try:
        yield
    except CompileError as error:
        raise CompileError(f"{path}: {error}") from None
    except (EdgepinnError, MemoryError):
        raise
    except ImportError as error:
        raise CompileError(
            f"compiling needs FINN ({error}); install edgepinn with its `finn` extra"
        ) from None
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise CompileError(f"{path}: FINN cannot convert this graph ({cause}); {SUPPORTED}") from error
