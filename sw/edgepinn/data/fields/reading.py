"""Any sources to one `Record` of stacks, clouds and inputs."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from edgepinn.data.fields.catalogue import is_vector, make_catalogue, text_of
from edgepinn.data.fields.containers import open_arrays
from edgepinn.data.fields.gridded import holds_grid, read_grids
from edgepinn.data.fields.options import VideoOptions
from edgepinn.data.fields.recorded import open_camera
from edgepinn.data.fields.request import Findings, Request, parse_field_flags
from edgepinn.data.fields.stored import Container
from edgepinn.data.fields.tables import read_field_table
from edgepinn.data.flags import flag_text, parse_rate
from edgepinn.data.logs import SIMULATED
from edgepinn.data.measurements import Measurements, Record
from edgepinn.data.sources import Source, read_table
from edgepinn.data.table import Table, excerpt
from edgepinn.errors import DataError
from edgepinn.model.definition import Model
from edgepinn.sensors.recording import is_recording

_DEFAULTS = VideoOptions()


def read_fields(
    model: Model,
    sources: Sequence[Source],
    columns: Sequence[str] | Mapping[str, str] = (),
    rate: float | str | None = None,
    options: VideoOptions = _DEFAULTS,
) -> Measurements:
    """All the sources are of one experiment on one clock, and make one record. No sources make none.

    `columns` holds texts of the form NAME=COLUMN[:UNIT], NAME=:UNIT or, for a probe, NAME@POSITION=COLUMN[:UNIT].
    Each applies to the sources that have its column. `rate`, in Hz, spaces frames evenly from time zero; of
    several sources, it times only those with no times of their own.
    """
    if len(model.variables) < 2:
        raise DataError(f"{model.name} has one variable, so its data is a log. Use read_measurements.")
    if isinstance(sources, str | os.PathLike | Mapping | pd.DataFrame | np.ndarray):
        sources = [sources]
    request = Request(model, parse_field_flags(model, columns), parse_rate(rate), options, len(sources) == 1)
    time = model.variables[0].name
    if request.rate and request.alone and any(flag.name == time for flag in request.flags):
        raise DataError(f"--rate and --column {time}=... both give the time. Keep one.")
    if not sources:
        return Measurements(())
    found, labels = Findings(), []
    for number, source in enumerate(sources, 1):
        unnamed = "data" if request.alone else f"data {number}"
        labels.append(os.fspath(source) if isinstance(source, str | os.PathLike) else unnamed)
        _read_source(source, labels[-1], request, found)
    label = ", ".join(labels)
    _check_complete(label, request, found)
    record = Record(label, {}, found.inputs, tuple(found.stacks), tuple(found.clouds))
    readings, notes = tuple(dict.fromkeys(found.columns)), tuple(dict.fromkeys(found.notes))
    return Measurements((record,), readings, notes, bool(found.simulated))


def _read_source(source: Any, label: str, request: Request, found: Findings) -> None:
    if isinstance(source, str | os.PathLike) and is_recording(source):
        found.recordings.add(label)
        opened = open_camera(source, label, request.options)
    else:
        opened = open_arrays(source, label, request.options.shape())
    with opened as container:
        if container and says_simulated(container):
            found.simulated.add(label)
        if container and holds_grid(container, request):
            found.notes.extend(container.notes)
            read_grids(container, request, found)
            return
        table = _as_table(source, label, container, request)
    if SIMULATED.search(table.preamble):
        found.simulated.add(label)
    found.notes.extend(table.notes)
    read_field_table(table, request, found)


def _as_table(source: Any, label: str, container: Container | None, request: Request) -> Table:
    arrays = list(container.arrays.values()) if container else []
    if deep := [array.shape for array in arrays if len(array.shape) > 2]:
        names = ", ".join(variable.name for variable in request.model.variables)
        raise DataError(
            f"{label}: it holds an array of shape {deep[0]}, and {request.model.name} is a function of {names}. "
            "Give an array with one axis for each of those, or choose another model."
        )
    if container and any(array.dimensions and is_vector(array) for array in arrays):
        return make_catalogue(container, request)
    if isinstance(source, Mapping) and container:
        source = {
            name: values for name, values in source.items() if str(name) not in container.attributes
        } or source
    return read_table(source, label)


def says_simulated(container: Container) -> bool:
    marks = {name: text_of(value).lower() for name, value in container.attributes.items()}
    titles = " ".join(marks.get(name, "") for name in ("title", "source", "comment"))
    return marks.get("simulated") in ("1", "1.0", "true", "yes") or bool(SIMULATED.search(titles))


def _check_complete(label: str, request: Request, found: Findings) -> None:
    options = request.options
    for flag in request.flags:
        if flag not in found.used:
            raise DataError(
                f"{label}: nothing here fits --column {excerpt(flag.text)}. Correct it, or leave it out."
            )
    if request.model.unknowns and not (found.stacks or found.clouds):
        raise DataError(f"{label}: there are inputs but no measurements. Add a video, or a table of probes.")
    for quantity in request.model.inputs:
        if quantity.name not in found.inputs:
            raise DataError(
                f"{label}: no column is clearly the input {quantity.name} ({quantity.unit}). Add a table of it "
                f"against time, or name its column: {flag_text(quantity.name, 'COLUMN')}"
            )
    for name in ("pitch", "size", "region", "mask"):
        if getattr(options, name) is not None and not found.pictures:
            raise DataError(
                f"{label}: --{name} is for pictures, and there are none. Leave it out; --range crops any data."
            )
    for name in ("camera", "emissivity", "reflected"):
        if getattr(options, name) is not None and not found.recordings:
            raise DataError(f"{label}: --{name} is for a recording from `edgepinn record`. Leave it out.")
    if options.smooth and not found.stacks:
        raise DataError(f"{label}: scattered points cannot be smoothed in time. Leave out --smooth.")
    names = [each.name for each in found.stacks] + [each.name for each in found.clouds]
    if len(set(names)) < len(names):
        found.notes.append(
            f"{label}: these were taken as one experiment on one clock. Fit separate runs one by one."
        )
