"""The names of a run's files, and the manifest that seals them. Reading it needs none of the solver.

run.json        the format and its version, the model's text, the fit's small values, and each file's SHA-256
solution.npz    windows, weights, draws and inputs
plots.npz       what the report plots
report.json     the results
"""

import hashlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edgepinn import folder, model
from edgepinn.errors import RunError
from edgepinn.model.definition import Model
from edgepinn.runtime.files import digest, read_json

VERSION = 1
SOLUTION, PLOTS, REPORT = "solution.npz", "plots.npz", "report.json"
FILES = (folder.MANIFEST, SOLUTION, PLOTS, REPORT)

Content = dict[str, Any]


def seal(manifest: Content, report: Content, place: Path) -> None:
    """Write both, once the arrays are in `place`."""
    manifest = {"format": folder.FORMAT, "version": VERSION, **manifest}
    _write_json(report, place / REPORT)
    digests = _digests(manifest, read_json(place / REPORT), place)  # As a reader will find it.
    _write_json(manifest | {"sha256": digests}, place / folder.MANIFEST)


def unseal(place: Path) -> tuple[Content, Content]:
    """The manifest and the report, if every file is as it was written."""
    with readable(place):
        manifest = read_json(place / folder.MANIFEST)
        if folder.IMPORTED in manifest:
            raise RunError(
                f"{place} was compiled from a QONNX file and holds no fit; run it with `edgepinn infer`"
            )
        if manifest["version"] != VERSION:
            raise RunError(
                f"{place}: this run has format version {manifest['version']}, and this edgepinn reads version "
                f"{VERSION}; upgrade edgepinn"
            )
        stated, report = manifest.pop("sha256"), read_json(place / REPORT)
        for name, found in _digests(manifest, report, place).items():
            if found != stated[name]:
                raise ValueError(f"{name} was changed, or is another run's")
        return manifest, report


def model_of(manifest: Content, place: Path) -> Model:
    with readable(place):
        return model.parse_model(manifest["model"]["source"], manifest["model"]["name"])


def _digests(manifest: Content, report: Content, place: Path) -> dict[str, str]:
    """JSON is hashed by its content, so that line ends and indents may change."""
    arrays = {name: hashlib.sha256((place / name).read_bytes()).hexdigest() for name in (SOLUTION, PLOTS)}
    return {folder.MANIFEST: digest(manifest), REPORT: digest(report)} | arrays


def _write_json(content: Content, path: Path) -> None:
    path.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")


@contextmanager
def readable(place: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        RecursionError,
        zipfile.BadZipFile,
    ) as failure:
        raise RunError(f"{place}: this run is damaged ({failure}); fit it again") from None
