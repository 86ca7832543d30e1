"""The public function that builds an overlay for the PYNQ-Z1."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from edgepinn import folder
from edgepinn.api.arguments import Place, place_of
from edgepinn.compilation.folding import BUDGET, NAMES
from edgepinn.compilation.resources import XC7Z020, Resources
from edgepinn.controlling.goal import amount
from edgepinn.errors import CompileError
from edgepinn.progress import Progress, silent
from edgepinn.run.manifest import unseal
from edgepinn.runtime import load_deployment
from edgepinn.runtime.build import RTL_FOLDER, load_build
from edgepinn.vivado import building
from edgepinn.vivado.project import Accelerator


def overlay(
    run: Place | None = None,
    overlay: str = "accelerator",
    *,
    out: Place | None = None,
    iic: str | None = None,
    clock_mhz: int | None = None,
    announce: Progress = silent,
    progress: Progress = silent,
) -> Path:
    """Build an overlay with Vivado, in `out` or overlays/NAME, and return its .bit.

    `iic` and `clock_mhz` override the folder's overlay.json. `announce` is told what the overlay embeds, before
    Vivado starts. Without Vivado this writes the complete project and raises `ToolError`. Whatever fails, an
    earlier build stays whole.
    """
    place = Path(out) if out is not None else Path("overlays", overlay)
    try:
        own = building.configuration_of(place, overlay)
        configuration = replace(
            own,
            iic=own.iic if iic is None else iic,
            clock_mhz=own.clock_mhz if clock_mhz is None else clock_mhz,
        )
        lines = [
            f"Overlay {overlay}: five cameras and an IMU, on {configuration.iic}'s I2C controllers, "
            f"at {configuration.clock_mhz} MHz"
        ]
        accelerator = None
        if not configuration.accelerator:
            lines.append("  It embeds no model")
        elif run is None:
            raise CompileError(
                f"the overlay {overlay} embeds a network; name a quantized run, or choose capture"
            )
        else:
            source = place_of(run)
            accelerator = _compiled(source, progress)
            lines += [*_origin(source), *_hardware(accelerator, configuration.clock_mhz)]
        contents = "\n".join(lines)
        announce(contents)
        building.prepare(place, configuration, accelerator, contents + "\n")
        return building.build(place, overlay, progress)
    except OSError as error:
        raise CompileError(
            f"{error.filename or place}: {error.strerror or error}; "
            "check that --out is a folder that you may write, on a disk with room"
        ) from None


def _compiled(run: Path, progress: Progress) -> Accelerator:
    """Hardware that was compiled since the run was last quantized is kept, with the rate that it was given."""
    if not (run / RTL_FOLDER).exists():
        from edgepinn.api.compiling import compile

        compile(run, progress=progress)
    build, deployment = load_build(run), load_deployment(run)
    if cause := build.misfit(deployment.network):
        raise CompileError(
            f"{run}: its weights do not fit its hardware, as {cause}; run `edgepinn compile {run}`"
        )
    if not Resources(**build.estimate).within(BUDGET):
        raise CompileError(f"{run}: its hardware leaves no room for routing; run `edgepinn compile {run}`")
    return Accelerator(build, deployment)


def _origin(run: Path) -> Iterator[str]:
    if imported := folder.imported_from(run):
        yield f"  Model: {imported}, compiled in {run}"
        return
    report = unseal(run)[1]
    yield f"  Model: {report['model']}, from {run}"
    data = ", ".join(record["label"] for record in report["records"])
    yield f"  Data: {data}{' (simulated)' * report['simulated']}"
    values = [f"{name} = {amount(p['value'], p['unit'], 5)}" for name, p in report["parameters"].items()]
    yield f"  Parameters: {', '.join(values) or 'none were fitted'}"
    yield from (f"  warning: {warning}" for warning in report["warnings"])


def _hardware(accelerator: Accelerator, clock_mhz: int) -> Iterator[str]:
    build, deployment = accelerator.build, accelerator.deployment
    inputs, outputs = (
        ", ".join(port.name for port in ports) for ports in (deployment.inputs, deployment.outputs)
    )
    yield f"  Network: {'-'.join(map(str, build.shape))}, from {inputs} to {outputs}"
    yield f"  Hardware: ID {build.hardware_id:08x}, up to {clock_mhz * 1e6 / build.interval:,.0f} rows a second"
    shares = (
        f"{build.estimate[name] / getattr(XC7Z020, name):.0%} of the {label}" for name, label in NAMES.items()
    )
    yield f"  Estimated, without the capture logic: {', '.join(shares)}"
