"""A task laid on windows: everything that stays fixed until a window is split."""

from functools import cached_property
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.errors import FitError
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.banded import BandedLayout
from edgepinn.fitting.network import Network
from edgepinn.fitting.problem import Sites, columns_of
from edgepinn.fitting.samples import Samples
from edgepinn.fitting.task import Task

FEWEST_WINDOWS = 6
MOST_WINDOWS = 200_000


class Grid:
    def __init__(self, task: Task, axis: Axis) -> None:
        self.task, self.axis = task, axis
        self.network = Network([axis], [[order] for order in task.ode.orders])
        self.layout = BandedLayout(*columns_of(self.network, task.unknowns.places))
        self.collocation = Sites(self.network, task.ode.jets, [window.gauss(axis.points)[0]])
        self.nodes = Sites(self.network, task.ode.jets, self.network.nodes)
        self.given_at_collocation = self._given(self.collocation, projected=True)
        self.given_at_nodes = self._given(self.nodes, projected=False)

    @cached_property
    def samples(self) -> list[Samples]:
        return [Samples(channel, self.axis, self.network.nodes[0]) for channel in self.task.channels]

    def _given(self, sites: Sites, projected: bool) -> list[Any]:
        axis, times = self.axis, sites.coordinates[0]
        inputs = np.empty((len(self.task.ode.model.inputs), *times.shape))
        for record, drive in enumerate(self.task.drives):
            if drive.inputs:
                own = axis.windows_of(record)
                # Just inside the edges, where a held input may jump.
                inside = axis.place(self.network.nodes[0] * (1 - 1e-9))[own]
                inputs[:, own] = (
                    drive.collocated(axis.left[own], axis.half[own], axis.points)
                    if projected
                    else drive.given(inside)[2:]
                )
        starts = np.array([drive.start for drive in self.task.drives])
        return [times, starts[axis.record, None], *inputs]

    def splittable(self, marked: Mask) -> Mask:
        """Those of the marked windows that float64 and the limit on windows allow to be halved."""
        marked = marked & (self.axis.half > 1e-11 * np.maximum(np.abs(self.axis.right), self.axis.half.max()))
        return marked if len(marked) + marked.sum() <= MOST_WINDOWS else np.zeros_like(marked)

    def per_window(self, unknowns: Floats) -> Floats:
        """(windows, declared unknowns)."""
        return unknowns[self.task.unknowns.places[self.axis.record]]


def even_axis(task: Task, pace: float) -> Axis:
    """Windows of about half a period, with an edge wherever a held input jumps."""
    edges = []
    for (start, end), drive in zip(task.extents, task.drives, strict=True):
        width = min(np.pi / pace, (end - start) / FEWEST_WINDOWS)
        if (end - start) / width > MOST_WINDOWS:
            raise FitError(
                f"the record spans more than the limit of {MOST_WINDOWS // 2:,} periods; "
                f"fit a part of it with --range {task.ode.variable.name}=FROM:TO"
            )
        jumps = drive.jumps[(drive.jumps > start) & (drive.jumps < end)]
        # Jumps that come faster than the collocation points are averaged instead.
        marks = np.r_[start, jumps if len(jumps) * width < 20 * (end - start) else [], end]
        counts = np.r_[0, np.cumsum(np.ceil(np.diff(marks) / width - 1e-6).clip(1))]
        edges.append(np.interp(np.arange(counts[-1] + 1), counts, marks))
    return Axis.from_edges(edges, points=max(9, 2 * max(task.ode.orders) + 5))
