"""From a run to its quantized network."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from edgepinn import folder, quantization, runtime
from edgepinn.api.arguments import Place, place_of
from edgepinn.api.outputs import DERIVED, write_page
from edgepinn.controlling.estimation import save_sensing
from edgepinn.errors import RunError
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.model.units import to_si
from edgepinn.progress import Progress, silent
from edgepinn.quantization import QuantizeOptions, QuantizeResult
from edgepinn.quantization.likeness import read_likeness
from edgepinn.quantization.operators.evolution import Evolution
from edgepinn.run.fitted import Run
from edgepinn.run.sensing import sensing_of
from edgepinn.run.storage import load_run, write_run


def quantize(
    run: Run | Place,
    *,
    like: Run | Place | None = None,
    vary: Sequence[str] | str = (),
    ranges: Mapping[str, Any] | None = None,
    operator: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> QuantizeResult:
    """Train the run's predictor, or a network of its field, quantize it, and add model.onnx to the run.

    The options are those of `QuantizeOptions`: tolerance, width, weight_bits, activation_bits, phase_bits,
    activation, max_dt and seed. A tolerance that cannot be met raises `QuantizeError` and changes nothing.
    `like` is a run, this one or another, whose build's shape and bit widths are kept, or else its network's.
    `vary` makes parameters into inputs of the predictor, and `ranges` overrules those that the model states.
    With `operator`, a PDE gives a predictor from the present field to the next.
    """
    if like is not None:
        options["like"] = read_likeness(place_of(like) if isinstance(like, Run) else like)
    if options.get("max_dt") is not None:
        options["max_dt"] = to_si(options["max_dt"], "s")
    chosen, place = QuantizeOptions(**options), place_of(run)
    # Reading inside the update keeps a refit from landing in between.
    with folder.updating(place, replaces=DERIVED) as staging:
        stored = load_run(place)
        if stored.report["method"] == "network":
            raise RunError(
                f"{place} has no equation to train a predictor on; fit it without --method network"
            )
        progress("loading torch and Brevitas")
        solution, names = stored.solution, [vary] if isinstance(vary, str) else vary
        if not isinstance(solution, FieldSolution):
            if operator:
                raise RunError(
                    f"{place} has no variable of space, so it needs no operator; leave out --operator"
                )
            result = quantization.quantize_plant(solution.plant(-1, names, ranges), staging, chosen, progress)
        elif operator:
            active = [name for name, source in stored.report["sources"].items() if source["share"]]
            evolution = Evolution(solution, active, names, ranges or {})
            result = quantization.quantize_operator(evolution, staging, chosen, progress)
        elif names or ranges:
            raise RunError(
                f"{place} is a field, which has no inputs; add --operator, or leave out --vary and --range"
            )
        else:
            result = quantization.quantize_surface(solution.surface(), staging, chosen, progress)
        if (deployment := runtime.load_deployment(staging)).is_predictor:
            save_sensing(sensing_of(solution, deployment, result), staging)
        stored = replace(stored, report=stored.report | {"quantization": asdict(result)})
        write_run(stored, staging)
        write_page(stored, staging)
    return result
