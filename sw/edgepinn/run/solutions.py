"""Solutions as plain values and arrays, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from edgepinn.data.measurements import Series
from edgepinn.fitting import plain
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.laws.expansion import Doubts, Expanded, expanded
from edgepinn.fitting.laws.neurons import Layer
from edgepinn.fitting.network import Network
from edgepinn.fitting.ode import Ode
from edgepinn.fitting.outlook import Outlook
from edgepinn.fitting.pde import system
from edgepinn.fitting.pde.geometry import Domain
from edgepinn.fitting.pde.solution import FieldSolution, Offsets, Patch
from edgepinn.fitting.solution import Solution
from edgepinn.fitting.uncertainty import Draws
from edgepinn.model.definition import Model

Values = dict[str, Any]
Arrays = Mapping[str, np.ndarray]


def flattened(solution: Solution | FieldSolution) -> tuple[Values, Values]:
    """What JSON holds, and the arrays."""
    drives = solution.drives if isinstance(solution, Solution) else (solution.drive,)
    values, arrays = _of_motion(solution) if isinstance(solution, Solution) else _of_field(solution)
    values |= {"noise": solution.noise, "drives": [{"start": d.start, "stepped": d.stepped} for d in drives]}
    model = solution.ode.model if isinstance(solution, Solution) else solution.pde.model
    if isinstance(model, Expanded):
        values["layers"] = [asdict(layer) for layer in model.layers]
        values["doubts"] = asdict(model.doubts) if model.doubts else None
    for record, drive in enumerate(drives):
        arrays |= {f"input_{record}_{i}": np.stack([s.times, s.values]) for i, s in enumerate(drive.inputs)}
    return values, arrays | {"unknowns": solution.unknowns}


def restored(model: Model, physics: bool, values: Values, arrays: Arrays) -> Solution | FieldSolution:
    """Raises `ValueError` or `LookupError` where the parts do not belong together."""
    drives = tuple(
        Drive(
            d["start"],
            tuple(Series(*arrays[f"input_{r}_{i}"]) for i in range(len(d["stepped"]))),
            tuple(d["stepped"]),
        )
        for r, d in enumerate(values["drives"])
    )
    if physics and model.laws:
        doubts = Doubts.of(values["doubts"]) if values["doubts"] else None
        model = expanded(model, [Layer.of(layer) for layer in values["layers"]], doubts)
    if len(model.variables) == 1:
        return _motion(
            model if physics else plain.without_physics(model, values["noise"]), values, arrays, drives
        )
    return _field(
        model if physics else system.without_physics(model, values["noise"]), values, arrays, drives[0]
    )


def _of_motion(solution: Solution) -> tuple[Values, Values]:
    axis, draws = solution.axis, solution.draws
    values = {
        "points": axis.points,
        "widths": solution.widths,
        "reduction": draws.reduction,
        "worst_noise": solution.worst_noise,
    }
    return values, {
        "left": axis.left,
        "right": axis.right,
        "record": axis.record,
        "weights": solution.weights,
        "state_sizes": solution.state_sizes,
        "disturbance": solution.disturbance,
        "recent": solution.outlook.recent,
        "straying": solution.outlook.straying,
        "weight_draws": draws.weights,
        "unknown_draws": draws.unknowns,
    }


def _motion(model: Model, values: Values, arrays: Arrays, drives: tuple[Drive, ...]) -> Solution:
    draws = Draws(arrays["weight_draws"], arrays["unknown_draws"], values["reduction"])
    solution = Solution(
        ode=Ode(model),
        axis=Axis(arrays["left"], arrays["right"], arrays["record"], values["points"]),
        weights=arrays["weights"],
        unknowns=arrays["unknowns"],
        widths=tuple(values["widths"]),
        drives=drives,
        state_sizes=arrays["state_sizes"],
        noise=values["noise"],
        worst_noise=values["worst_noise"],
        disturbance=arrays["disturbance"],
        outlook=Outlook(arrays["recent"], arrays["straying"]),
        make_draws=lambda: draws,
    )
    _check_sizes([solution.network], solution.weights)
    return solution


def _of_field(solution: FieldSolution) -> tuple[Values, Values]:
    networks = [patch.network for patch in solution.patches]
    values = {
        "points": [axis.points for axis in networks[0].axes],
        "patches": [[axis.edges.tolist() for axis in network.axes] for network in networks],
        "nuisances": [[nuisance.owner, nuisance.static] for nuisance in solution.pde.nuisances],
        "offsets": list(solution.offsets),
    }
    # Weights are stored field by field in the order of the axes, which no change to the solver's numbering alters.
    weights = np.hstack([patch.weights[_order(patch.network)] for patch in solution.patches])
    arrays = {"bounds": solution.domain.bounds, "weights": weights}
    arrays |= {} if solution.draws is None else {"weight_draws": solution.draws[:, _order(networks[0])]}
    arrays |= {} if solution.picture is None else {"picture": solution.picture}
    for i, offsets in enumerate(solution.offsets.values()):
        arrays[f"offsets_{i}"] = np.column_stack([offsets.positions, offsets.values])
    return values, arrays


def _field(model: Model, values: Values, arrays: Arrays, drive: Drive) -> FieldSolution:
    pde = system.Pde(model, [system.Nuisance(*nuisance) for nuisance in values["nuisances"]])
    kinds = list(zip(values["points"], (variable.periodic for variable in model.variables), strict=True))
    networks = [
        Network(
            [Axis.from_edges([np.array(e)], *kind) for e, kind in zip(edges, kinds, strict=True)], pde.orders
        )
        for edges in values["patches"]
    ]
    _check_sizes(networks, arrays["weights"])
    parts = zip(
        networks, np.split(arrays["weights"], np.cumsum([n.size for n in networks])[:-1]), strict=True
    )
    patches = tuple(Patch(network, weights[np.argsort(_order(network))]) for network, weights in parts)
    sites = {name: arrays[f"offsets_{i}"] for i, name in enumerate(values["offsets"])}
    offsets = {name: Offsets(table[:, :-1], table[:, -1]) for name, table in sites.items()}
    draws = arrays["weight_draws"][:, np.argsort(_order(networks[0]))] if "weight_draws" in arrays else None
    domain, unknowns = Domain(model, arrays["bounds"]), arrays["unknowns"]
    return FieldSolution(
        pde, domain, drive, patches, unknowns, values["noise"], offsets, draws, arrays.get("picture")
    )


def _order(network: Network) -> np.ndarray:
    return np.hstack([tensor.ravel() for tensor in network.tensors])


def _check_sizes(networks: Sequence[Network], weights: np.ndarray) -> None:
    if weights.shape != (sum(network.size for network in networks),):
        raise ValueError("the weights do not match the windows")
