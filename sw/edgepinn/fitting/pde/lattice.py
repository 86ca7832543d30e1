"""A task laid on cells: the network, and each law at its collocation points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.banded import BandedLayout, depth_of
from edgepinn.fitting.devices import Lapack
from edgepinn.fitting.dissection import DissectedLayout
from edgepinn.fitting.network import Network, outer
from edgepinn.fitting.normal import Layout
from edgepinn.fitting.pde.system import Formula, Law
from edgepinn.fitting.pde.task import FieldTask
from edgepinn.fitting.problem import ScatteredSites, Sites, Term, columns_of

DEEPEST_BAND = 500
CUT_OVERSAMPLING = 4


@dataclass(frozen=True)
class Collocated:
    """A law at its points. The arrays are (cells, points of a cell)."""

    law: Law
    term: Term
    """Unweighted."""
    applies: Mask
    places: Ints
    """Points with one number differ only in time."""
    durations: Floats
    """The time that each point stands for, over the mean."""


def even_axis(marks: Floats, windows: int, points: int, periodic: bool = False) -> Axis:
    """About so many windows, with an edge at each mark."""
    counts = np.r_[
        0, np.cumsum(np.ceil(np.diff(marks) / np.ptp(marks) * max(windows, 1 + periodic) - 1e-6).clip(1))
    ]
    return Axis.from_edges([np.interp(np.arange(counts[-1] + 1), counts, marks)], points, periodic)


class Lattice:
    def __init__(self, task: FieldTask, axes: Sequence[Axis]) -> None:
        self.task, self.axes = task, tuple(axes)
        self.network = Network(axes, task.pde.orders, lead=int(np.argmax([len(axis) for axis in axes])))

    @cached_property
    def layout(self) -> Layout:
        columns = columns_of(self.network, self.task.unknowns.places)
        if depth_of(*columns[:2]) <= DEEPEST_BAND and isinstance(self.task.device, Lapack):
            return BandedLayout(*columns)
        return DissectedLayout(*columns, self.network.shape, self.task.device)

    def term(self, formula: Formula, sites: Sites, normals: Sequence[Any] | None = None) -> Term:
        task, at = self.task, sites.coordinates
        given = [*at, *task.domain.bounds.T.ravel(), *(normals or [0.0] * len(at))]
        if task.drive.inputs:
            # Radau's last node is on a window's edge, where a held input may already have jumped.
            given += task.drive.given(at[0] - 1e-9 * self.axes[0].half.min())[2:]
        return Term(formula.kernel, sites, given)

    @cached_property
    def collocated(self) -> list[Collocated]:
        placed = (
            self._on_outline(law) if law.on_outline else self._on_grid(law) for law in self.task.pde.laws
        )
        return [one for one in placed if one is not None and one.applies.any()]

    def nodes(self, for_equation: bool) -> list[Floats]:
        """An equation has as many points as a window has free weights; a condition pins the edges' too."""
        task, nodes = self.task, []
        for i, axis in enumerate(self.axes):
            if i == 0 and task.model.has_time:
                nodes.append(
                    window.radau(axis.points) if task.has_physics else window.gauss(axis.points + 2)[0]
                )
            else:
                cut = task.domain.is_cut and i < task.domain.plane.stop
                extra = CUT_OVERSAMPLING if cut else 0 if for_equation else task.pde.highest[i]
                nodes.append(window.gauss(axis.points + extra)[0])
        return nodes

    def face(self, axis: int, at: float) -> tuple[list[Floats], Ints, float] | None:
        """The nodes and the cells of the face at one value of a variable, and its outward side."""
        edges, nodes = self.axes[axis].edges, self.nodes(for_equation=False)
        edge = int(np.abs(edges - at).argmin())
        if abs(edges[edge] - at) > 1e-6 * self.axes[axis].half.min() + 1e-15 * abs(at):
            return None
        side = 1.0 if edge else -1.0
        nodes[axis] = np.array([side])
        return nodes, np.flatnonzero(self.network.windows[axis] == max(edge - 1, 0)), side

    def _on_grid(self, law: Law) -> Collocated | None:
        task, normals = self.task, [0.0] * len(self.axes)
        nodes, cells = self.nodes(for_equation=True), np.arange(self.network.windows.shape[1])
        if law.axis is not None:
            face = self.face(law.axis, task.pde.place(law.at, law.axis, task.domain.bounds[law.axis]))
            if face is None:
                return None
            nodes, cells, normals[law.axis] = face
        sites = Sites(self.network, law.formula.jets, nodes, slice(None) if law.is_equation else cells)
        counts = [
            np.arange(len(axis) * len(s)).reshape(len(axis), -1)
            for axis, s in zip(self.axes, nodes, strict=True)
        ]
        strides = np.cumprod([1, *(c.size for c in counts[:0:-1])])[::-1]
        strides[0] *= not task.model.has_time
        places = outer([c * stride for c, stride in zip(counts, strides, strict=True)], np.add)[cells]
        widths = (
            self.axes[0].half / self.axes[0].half.mean() if task.model.has_time and law.axis != 0 else None
        )
        durations = 1.0 if widths is None else widths[self.network.windows[0][cells], None]
        return Collocated(
            law,
            self._staged(law, sites, normals),
            self.covers(sites.coordinates),
            np.unique(places, return_inverse=True)[1].reshape(places.shape),
            np.broadcast_to(durations, places.shape),
        )

    def _staged(self, law: Law, sites: Sites, normals: Sequence[Any]) -> Term:
        """A law that holds through time takes its fields as Radau's stages."""
        if self.task.model.has_time and self.task.has_physics and law.axis != 0:
            for i, (field, (derivative, *_)) in enumerate(sites.jets):
                if derivative + 1 < (order := self.task.pde.orders[field][0]):
                    stages = window.radau_stages(self.axes[0].points, order, derivative)
                    in_space = np.eye(sites.features[i].shape[-1] // len(stages))
                    sites.features[i] = sites.features[i] @ np.kron(stages, in_space)
        return self.term(law.formula, sites, normals)

    def covers(self, at: Sequence[Floats]) -> Mask:
        """Inside the domain, and not under a picture's mask."""
        covered = self.task.domain.inside(at) if self.task.model.regions else np.ones(at[0].shape, dtype=bool)
        for image in (stack.image for stack in self.task.stacks if stack.image and stack.image.masked):
            column, row = (
                np.searchsorted((c[1:] + c[:-1]) / 2, v) for c, v in ((image.x, at[1]), (image.y, at[2]))
            )
            covered &= np.isin(row * len(image.x) + column, image.pixels)
        return covered

    def _on_outline(self, law: Law) -> Collocated | None:
        task, plane = self.task, self.task.domain.plane
        outline = task.domain.outline(self.axes)
        named = [other.region for other in task.pde.laws if other.region]
        chosen = outline.regions == law.region if law.region else ~np.isin(outline.regions, named)
        for other in task.pde.laws if not law.region else ():
            if other.axis is not None and plane.start <= other.axis < plane.stop:
                face = task.pde.place(other.at, other.axis, task.domain.bounds[other.axis])
                chosen &= np.abs(outline.points[other.axis - plane.start] - face) > task.domain.nudge
        if not chosen.any():
            return None
        along = [
            axis.place(s).ravel() for axis, s in zip(self.axes, self.nodes(for_equation=False), strict=True)
        ]
        others = [i for i in range(len(along)) if not plane.start <= i < plane.stop]
        point, *indices = np.indices([chosen.sum(), *(len(along[i]) for i in others)]).reshape(
            1 + len(others), -1
        )
        at, normals = np.zeros((2, len(along), len(point)))
        at[plane], normals[plane] = outline.points[:, chosen][:, point], outline.normals[:, chosen][:, point]
        inward = -task.domain.nudge * normals
        for i, index in zip(others, indices, strict=True):
            at[i], inward[i] = along[i][index], -1e-9 * self.axes[i].half.min()
        sites = ScatteredSites(self.network, law.formula.jets, at, inward)
        term = self._staged(law, sites, list(normals[:, sites.rows]))
        return Collocated(law, term, sites.rows >= 0, point[sites.rows], np.ones(sites.shape))

    def coarse(self, weights: Floats, sizes: Floats, axis: int, allowed: float) -> Mask:
        """The windows of an axis in which a whole cell's finest detail exceeds that share of a field's size."""
        network, whole = self.network, self.collocated[0].applies.all(axis=1)
        details = [network.tails(weights, f, axis) / sizes[f] for f in range(len(self.task.model.fields))]
        rough = network.windows[axis][whole & (np.max(details, axis=0) > allowed)]
        return np.isin(np.arange(len(self.axes[axis])), rough)

    def per_cell(self, unknowns: Floats) -> Floats:
        return np.broadcast_to(unknowns, (self.network.windows.shape[1], len(unknowns)))

    def row_norms(self, term: Term, weights: Floats, unknowns: Floats, sizes: Floats) -> Floats:
        """(cells, points): about how much a row moves when each weight moves by its field's size."""
        sites, squares = term.sites, np.full(term.sites.shape, 1e-300)
        partials = term.kernel.partials(*term.arguments(weights, self.per_cell(unknowns)))
        for (_, jet), partial in zip(term.kernel.pattern, partials, strict=True):
            if jet < len(sites.jets):
                slope = partial * sites.stretches[jet] * sizes[sites.jets[jet][0]]
                squares += slope**2 * (sites.features[jet] ** 2).sum(axis=-1)
        # A row whose slopes happen to vanish must not become the heaviest.
        return np.sqrt(np.maximum(squares, 1e-4 * squares.max(axis=1, keepdims=True)))

    def carried(self, network: Network, weights: Floats) -> Floats:
        """Another network's fields on this one; beyond its ends they stay as they are there."""
        each = zip(self.axes, self.network.nodes, network.axes, strict=True)
        grid = [axis.place(s).ravel().clip(*other.extent(0)) for axis, s, other in each]
        fields = (network.on_grid(weights, f, [0] * len(grid), grid) for f in range(len(network.orders)))
        return self.network.through([self.network.by_cell(values) for values in fields])
