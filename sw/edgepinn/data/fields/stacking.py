"""Frames of any origin to a `Stack`: cropped, repaired, smoothed and averaged in one pass."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.data.fields.averaging import Bins, smooth
from edgepinn.data.fields.chunks import Chunk, chunk_length, numbered
from edgepinn.data.fields.noise import FEW_FRAMES, NoiseEstimate, across_space
from edgepinn.data.fields.picture import Picture, View, choose_view, is_even, outside_error, within
from edgepinn.data.fields.repair import Repair
from edgepinn.data.fields.request import Findings, Request
from edgepinn.data.fields.spikes import REACH
from edgepinn.data.fields.stored import Array
from edgepinn.data.measurements import Stack
from edgepinn.data.table import count
from edgepinn.data.units import Scale
from edgepinn.errors import DataError

_FINEST_NOISE = 1e-9
"""As a share of the largest value: computed fields have none."""


@dataclass(frozen=True)
class Recording:
    label: str
    name: str
    """Of the model's sensor."""
    times: Floats
    """Never falling."""
    scale: Scale


@dataclass(frozen=True)
class Probes:
    positions: Floats
    errors: Floats | None = None
    names: tuple[str, ...] = ()


def stack_video(
    recording: Recording,
    video: Array,
    axes: tuple[int, ...],
    picture: Picture,
    request: Request,
    found: Findings,
) -> None:
    """`axes` are those of time, y and x."""
    label, frames = recording.label, _chosen_frames(recording, request)
    view = choose_view(label, picture, request, len(frames))
    thermal = any(s.name == recording.name and s.unit == "K" for s in request.model.sensors)

    def pixels() -> Iterator[Floats]:
        for block in video.frames(axes, frames, chunk_length(len(picture.x) * len(picture.y))):
            yield (without_unread_subpages(block) if thermal else block).reshape(len(block), -1)[
                :, view.taken
            ]

    recording = replace(recording, times=recording.times[frames.start : frames.stop : frames.step])
    stack, kept = _reduce(recording, numbered(pixels()), view, request, found)
    if (side := math.isqrt(view.blocks.shape[1])) > 1:
        found.notes.append(f"{label}: averaged its pixels in blocks of {side}x{side}; --region avoids that.")
    if not kept.all():
        rows, columns = np.divmod(view.taken[view.blocks[~kept, 0]], len(picture.x))
        found.notes.append(
            f"{label}: left out {count(len(rows), 'dead or stuck pixel')}, the first in column {columns[0]} of "
            f"row {rows[0]}."
        )
    even = is_even(view.image.x) and is_even(view.image.y)
    found.stacks.append(
        replace(stack, image=replace(view.image, pixels=view.image.pixels[kept]) if even else None)
    )
    found.pictures.add(label)


def stack_probes(
    recording: Recording, values: Floats, probes: Probes, request: Request, found: Findings
) -> None:
    """`values` are (times, probes), with NaN where there is none."""
    label, frames = recording.label, _chosen_frames(recording, request)
    rows = np.arange(frames.start, frames.stop, frames.step)
    inside = np.ones(len(probes.positions), bool)
    for variable, places in zip(request.model.space, probes.positions.T, strict=True):
        inside &= within(variable, places)
        if not inside.any():
            raise outside_error(label, variable, places)
    found.notes.extend(_left_out(label, probes, np.flatnonzero(~inside), "outside the model's range"))
    gaps = np.column_stack([_in_long_gap(series) for series in np.isnan(values[rows]).T])
    sites = np.flatnonzero(inside & (gaps.mean(axis=0) <= 0.5))
    if not len(sites) or (broken := gaps[:, sites].any(axis=1)).all():
        raise DataError(
            f"{label}: there is no time at which its probes all have values. Choose other columns."
        )
    # Between two probes the field is what is sought, so a long gap cannot be filled from its neighbours.
    if (lost := np.count_nonzero(broken & ~np.isnan(values[np.ix_(rows, sites)]).all(axis=1))) > 0:
        found.notes.append(
            f"{label}: left out {count(int(lost), 'time')}, in long gaps of one probe or more."
        )
    rows = rows[~broken]
    recording = replace(recording, times=recording.times[rows])
    step = chunk_length(len(sites))
    blocks = (values[np.ix_(rows[first : first + step], sites)] for first in range(0, len(rows), step))
    stack, kept = _reduce(recording, numbered(blocks), probes.positions[sites], request, found)
    inside[sites[kept]] = False
    found.notes.extend(_left_out(label, probes, np.flatnonzero(inside), "dead or stuck"))
    errors = None if probes.errors is None else probes.errors[sites[kept]]
    found.stacks.append(replace(stack, position_errors=errors))


def _chosen_frames(recording: Recording, request: Request) -> range:
    time = request.model.variables[0]
    inside = np.flatnonzero(within(time, recording.times))
    if not len(inside):
        raise outside_error(recording.label, time, recording.times)
    return range(inside[0], inside[-1] + 1, min(request.options.every, len(inside)))


def _reduce(
    recording: Recording, chunks: Iterator[Chunk], layout: View | Floats, request: Request, found: Findings
) -> tuple[Stack, Mask]:
    """The stack, and which sites it keeps. `layout` is a view, or the positions of probes."""
    label, times, view = recording.label, recording.times, layout if isinstance(layout, View) else None
    positions = layout.positions if isinstance(layout, View) else layout
    blocks = view.blocks if view else np.arange(len(positions))[:, None]
    repair = Repair(times, len(view.taken) if view else len(blocks), view.neighbours if view else None)
    noise, bins = NoiseEstimate(len(blocks)), Bins(times, len(blocks))
    spatial: list[float] = []

    def repaired() -> Iterator[Chunk]:
        for chunk, replaced in repair.run(chunks):
            if not len(chunk):
                continue
            if view and len(times) < FEW_FRAMES:
                spatial.append(across_space(chunk.values, view.neighbours) / math.sqrt(blocks.shape[1]))
            if blocks.shape[1] > 1:
                chunk = Chunk(chunk.frames, chunk.values[:, blocks].mean(axis=-1))
                replaced = replaced[:, blocks].mean(axis=-1) > 0.25
            noise.add(times[chunk.frames], chunk.values, replaced, repair.hold)
            yield chunk

    window = int(request.options.smooth) | 1 if request.options.smooth else 0
    for chunk in smooth(repaired(), times, window) if window else repaired():
        bins.add(chunk)
    kept = np.asarray(~(repair.faulty()[blocks].all(axis=1) | repair.lost[blocks].any(axis=1)))
    middles, counts, means = bins.result()
    if not (kept.any() and len(counts)):
        raise DataError(
            f"{label}: it has no usable value of {recording.name}. Check that it was saved whole."
        )
    deviations = noise.each(kept, repair.hold)
    # In frames that are far apart, what changes from one to the next is not noise alone.
    if spatial and spatial[0] > 0 and not noise.pooled(kept) < 1.5 * spatial[0]:
        deviations[:] = spatial[0]
    means, factor = recording.scale.to_si(means[:, kept]), abs(recording.scale.factor)
    deviations = np.fmax(factor * deviations, _FINEST_NOISE * (np.abs(means).max() or 1.0))

    noun = "frame" if view else "row"
    sentences = repair.summary(noun, blocks[kept])
    if request.options.every > 1:
        sentences.insert(0, f"kept one {noun} in {request.options.every:,}")
    if window:
        sentences.append(f"smoothed by a Savitzky-Golay cubic over {window:,} {noun}s")
    if counts.max() > 1:
        sentences.append(f"averaged {count(int(counts.sum()), noun)} in {count(len(counts), 'bin')} of time")
    found.notes.extend(f"{label}: {sentence}." for sentence in sentences)
    scatter = factor**2 * bins.scatter[kept]
    stack = Stack(recording.name, middles, counts, means, positions[kept], deviations, scatter, bins.extent)
    return replace(stack, hold=repair.hold), kept


def without_unread_subpages(frames: Floats) -> Floats:
    """An MLX90640's first frame is zero on one colour of a chessboard, or in every other row."""
    rows, columns = np.ogrid[: frames.shape[1], : frames.shape[2]]
    for index in np.flatnonzero((frames[:, :2, 0] == 0).any(axis=1) & (min(frames.shape[1:]) >= 4)):
        zero = frames[index] == 0
        for subpage in ((rows + columns) % 2, (rows + 0 * columns) % 2):
            for half in (subpage == 0, subpage == 1):
                if zero[half].all() and zero[~half].mean() < 0.5:
                    frames[index][half] = np.nan
    return frames


def _in_long_gap(empty: Mask) -> Mask:
    """Long for this probe, which may be read less often than the others."""
    known = np.flatnonzero(~empty)
    if len(known) < 2 or len(known) == len(empty):
        return empty
    spans = np.diff(known, prepend=-1, append=len(empty))
    return empty & (spans > 2 * REACH * np.median(np.diff(known)))[np.cumsum(~empty)]


def _left_out(label: str, probes: Probes, sites: Ints, reason: str) -> list[str]:
    if not len(sites):
        return []
    which = ", ".join(probes.names[site] for site in sites) if probes.names else count(len(sites), "site")
    return [f"{label}: left out {which} ({reason})."]
