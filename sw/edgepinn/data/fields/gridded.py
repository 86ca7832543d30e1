"""Arrays with an axis for each of the model's variables: videos, and fields on a grid."""

from collections.abc import Mapping

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.channels import Channel, count_time, read_signal, read_time
from edgepinn.data.fields.axes import check_order, find_axes
from edgepinn.data.fields.catalogue import (
    Catalogue,
    is_grid,
    is_vector,
    make_catalogue,
    select_arrays,
    text_of,
)
from edgepinn.data.fields.clouds import add_cloud
from edgepinn.data.fields.coordinates import ASK_PITCH, in_si, read_position
from edgepinn.data.fields.folders import FILE_NAME
from edgepinn.data.fields.options import read_pitch
from edgepinn.data.fields.picture import Picture, choose_view
from edgepinn.data.fields.request import Findings, Request
from edgepinn.data.fields.series import add_input
from edgepinn.data.fields.stacking import Probes, Recording, stack_probes, stack_video
from edgepinn.data.fields.stored import MAX_PIXELS, Array, Container
from edgepinn.data.flags import Choice, flag_text, parse_rate
from edgepinn.data.measurements import Cloud
from edgepinn.data.questions import Question, ask
from edgepinn.errors import DataError


def holds_grid(container: Container, request: Request) -> bool:
    """A matrix may be a table instead, unless vectors or a pitch place its cells."""
    arrays = container.arrays.values()
    lengths = [max(array.shape) for array in arrays if is_vector(array)]
    pitched = not request.model.has_time and (
        request.options.pitch is not None or "pitch" in container.attributes
    )
    probed = any(flag.position for flag in request.flags)
    return any(
        len(array.shape) > 2 or pitched or (not probed and all(length in lengths for length in array.shape))
        for array in arrays
        if is_grid(array, request)
    )


def read_grids(container: Container, request: Request, found: Findings) -> None:
    model, catalogue = request.model, make_catalogue(container, request)
    chosen = select_arrays(catalogue, request, found)
    for sensor in (sensor for sensor in model.sensors if sensor.name in chosen):
        array = catalogue.array(chosen[sensor.name].column)
        axes = find_axes(container, catalogue, array, chosen, request)
        answers, pitch_error = _coordinates(
            container, catalogue, [array.shape[a] for a in axes], chosen, request, found
        )
        signal = read_signal(catalogue, sensor, chosen[sensor.name], found.notes)
        if isinstance(signal, Question) or any(isinstance(answer, Question) for answer in answers):
            raise ask(catalogue, [answer for answer in (*answers, signal) if isinstance(answer, Question)])
        found.columns.append(signal.reading)
        places = [answer for answer in answers if not isinstance(answer, Question)]
        recording = Recording(container.label, sensor.name, places[0], signal.scale)
        _reduce(recording, array, axes, places, pitch_error, request, found)
    for quantity in (quantity for quantity in model.inputs if quantity.name in chosen):
        signal = read_signal(catalogue, quantity, chosen[quantity.name], found.notes)
        if isinstance(signal, Question):
            raise ask(catalogue, [signal])
        found.columns.append(signal.reading)
        add_input(container.label, quantity.name, places[0], in_si(signal), found)


def _coordinates(
    container: Container,
    catalogue: Catalogue,
    lengths: list[int],
    chosen: Mapping[str, Choice],
    request: Request,
    found: Findings,
) -> tuple[list[Floats | Question], float]:
    """Each variable's values along its axis, and the pitch's relative uncertainty."""
    model, label, attributes = request.model, container.label, container.attributes
    answers: list[Floats | Question] = []
    stated = text_of(attributes.get("pitch_uncertainty", "0%"))
    _, pitch_error = read_pitch(f"1m+-{stated}", "m", f"{label}: its pitch_uncertainty, in")
    for variable, length in zip(model.variables, lengths, strict=True):
        choice = chosen.get(variable.name)
        channel: Channel | Question
        if variable not in model.space:
            channel = read_clock(container, catalogue, length, choice, request, found)
        elif len(model.space) == 2 and (
            request.options.pitch is not None or (not choice and "pitch" in attributes)
        ):
            if request.options.pitch is None:
                pitch, pitch_error = read_pitch(
                    text_of(attributes["pitch"]), variable.unit, f"{label}: its pitch"
                )
            else:
                pitch, pitch_error = read_pitch(request.options.pitch, variable.unit, "--pitch")
                if choice or "pitch" in attributes:
                    found.notes.append(f"{label}: --pitch is used in place of the file's own scale.")
            answers.append((np.arange(length) + 0.5) * pitch)
            continue
        elif choice:
            channel = read_position(catalogue, variable, choice, request, found.notes)
        elif len(model.space) == 2:
            channel = ASK_PITCH
        else:
            channel = Question(f"No vector is clearly {variable.name}.", flag_text(variable.name, "VECTOR"))
        if isinstance(channel, Channel):
            found.columns.append(channel.reading)
            check_order(label, variable.name, in_si(channel), is_time=variable not in model.space)
        answers.append(in_si(channel) if isinstance(channel, Channel) else channel)
    return answers, pitch_error


def read_clock(
    container: Container,
    catalogue: Catalogue,
    frames: int,
    choice: Choice | None,
    request: Request,
    found: Findings,
) -> Channel | Question:
    time = request.model.variables[0]
    if choice and not (request.rate and request.alone):
        return read_time(catalogue, time, choice, request.is_thermal, found.notes, framed=True)
    stated = next(
        (text_of(container.attributes[key]) for key in ("rate", "fps") if key in container.attributes), None
    )
    if rate := request.rate or parse_rate(stated):
        return count_time(catalogue, time, frames, rate)
    cause = "Nothing says when the frames were taken. Give the frames a second, as in --rate 8."
    if FILE_NAME not in catalogue.names:
        return Question(cause, "--rate HZ")
    flag = flag_text(time.name, FILE_NAME, "s")
    counted = (np.diff(container.arrays[FILE_NAME].whole()) == 1).all()
    return Question(
        f"{cause} If the numbers in the files' names are times, give {flag}.",
        "--rate HZ" if counted else flag,
    )


def _reduce(
    recording: Recording,
    array: Array,
    axes: tuple[int, ...],
    places: list[Floats],
    pitch_error: float,
    request: Request,
    found: Findings,
) -> None:
    label, model = recording.label, request.model
    if len(model.space) == 2:
        picture = Picture(places[-2], places[-1], pitch_error)
        if len(picture.x) * len(picture.y) > MAX_PIXELS:
            raise DataError(
                f"{label}: its frames have more than the limit of {MAX_PIXELS:,} pixels. Crop them."
            )
        if model.has_time:
            stack_video(recording, array, (axes[0], axes[2], axes[1]), picture, request, found)
            return
        view = choose_view(label, picture, request, 0)
        positions, values = view.positions, array.whole().transpose(axes[::-1]).reshape(-1)[view.taken]
        found.pictures.add(label)
    else:
        grids = np.meshgrid(*places[model.has_time :], indexing="ij")
        positions, values = np.column_stack([grid.ravel() for grid in grids]), array.whole().transpose(axes)
    if model.has_time:
        stack_probes(recording, values.reshape(len(values), -1), Probes(positions), request, found)
    else:
        values = recording.scale.to_si(values.reshape(-1).astype(np.float64))
        add_cloud(label, Cloud(recording.name, positions, values), request, found)
