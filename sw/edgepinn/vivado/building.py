"""An overlay's folder, and building into it. Its .bit, .hwh and weights always come from one build."""

import shutil
import tempfile
from pathlib import Path

from edgepinn.compilation import tools
from edgepinn.errors import CompileError, ToolError
from edgepinn.progress import Progress
from edgepinn.sources import OVERLAYS
from edgepinn.vivado.configuration import (
    CONFIGURATION_FILE,
    Configuration,
    read_configuration,
    shipped_configuration,
)
from edgepinn.vivado.project import BOARD, Accelerator, write_project
from edgepinn.writing import is_vacant, staging

PROJECT = "project"
_COMMAND = ["-mode", "batch", "-source", "build.tcl"]


def configuration_of(folder: Path, name: str) -> Configuration:
    """The folder's own, or for a new folder the one that ships. A folder of anything else is refused."""
    shipped = shipped_configuration(name)
    if is_vacant(folder):
        return shipped
    if not (folder / CONFIGURATION_FILE).exists() or (own := read_configuration(folder)).name != name:
        raise CompileError(
            f"{folder} is not empty, and is not a folder of the overlay {name}; "
            "it was left as it is, so choose a new or empty one for --out"
        )
    if (folder / f"{name}.xsa").exists():
        raise CompileError(f"pynq would read {folder / name}.xsa in place of the new .hwh; move it away")
    return own


def prepare(
    folder: Path, configuration: Configuration, accelerator: Accelerator | None, contents: str
) -> None:
    """Put a new project in the folder. What was built in the old one is first moved up, and so kept."""
    name, project = configuration.name, folder / PROJECT
    with staging(folder) as hidden:
        if not (folder / CONFIGURATION_FILE).exists():
            draft = shutil.copyfile(OVERLAYS / name / CONFIGURATION_FILE, hidden / CONFIGURATION_FILE)
            draft.rename(folder / CONFIGURATION_FILE)
        new = hidden / PROJECT
        write_project(new, configuration, accelerator)
        (new / BOARD / f"{name}.txt").write_text(contents, encoding="utf-8", errors="backslashreplace")
        if (project / BOARD / f"{name}.bit").exists():
            _publish(project / BOARD, folder, name)
        if project.exists():
            project.rename(hidden / "old")
        new.rename(project)


def build(folder: Path, name: str, progress: Progress) -> Path:
    """Run Vivado on the folder's project, and return the .bit. A failure changes only the project's reports."""
    project, bitstream = folder / PROJECT, folder / f"{name}.bit"
    earlier = f"\n{bitstream} and the files beside it are still the earlier build's." * bitstream.exists()
    if not tools.find("vivado"):
        raise ToolError(
            f"Vivado is not on the PATH, so no bitstream was built. The complete project is in {project}.\n"
            f"Carry that folder to a machine with Vivado 2024.1, and run in it: vivado {' '.join(_COMMAND)}\n"
            f"Its {BOARD}/ then holds all that the board needs.{earlier}"
        )
    progress("running Vivado")
    # Vivado takes neither spaces nor brackets in a path, so it works on a copy.
    with tempfile.TemporaryDirectory(prefix="edgepinn-") as scratch:
        copy = shutil.copytree(project, Path(scratch, PROJECT))
        try:
            tools.run("vivado", _COMMAND, copy)
            if not (copy / BOARD / bitstream.name).exists():
                raise ToolError("vivado ended without a bitstream")
        except ToolError as error:
            raise ToolError(f"{error}\nIts log and reports are in {project}.{earlier}") from None
        finally:
            for report in (*copy.glob("*.log"), *copy.glob("*.rpt")):
                shutil.copyfile(report, project / report.name)
        _publish(copy / BOARD, folder, name)
    return bitstream


def _publish(built: Path, folder: Path, name: str) -> None:
    """The old .bit goes first and the new one comes last, so an interruption leaves no mixed set to load."""
    with staging(folder) as hidden:
        files = sorted(
            shutil.copytree(built, hidden / BOARD).iterdir(), key=lambda file: file.suffix == ".bit"
        )
        (folder / f"{name}.bit").unlink(missing_ok=True)
        for file in files:
            # A notebook may hold the user's work.
            if file.suffix != ".ipynb" or not (folder / file.name).exists():
                file.replace(folder / file.name)
