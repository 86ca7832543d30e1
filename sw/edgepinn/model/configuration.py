"""--set, --guess and --range. They rewrite the model's text, so that `Model.source` stays true."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from edgepinn.errors import ModelError
from edgepinn.model.definition import Bounded, Model, Quantity, Unknown, Variable
from edgepinn.model.loading import parse_model
from edgepinn.model.source import Source, suggestion
from edgepinn.model.syntax import parse
from edgepinn.model.units import to_si

Value = float | str
Range = tuple[Value | None, Value | None] | str
_Q = TypeVar("_Q", bound=Quantity)


def configure(
    model: Model,
    values: Mapping[str, Value] | None = None,
    guesses: Mapping[str, Value] | None = None,
    ranges: Mapping[str, Range] | None = None,
) -> Model:
    """The model with other constants, guesses and bounds. Text may carry a unit; a bare number is in SI.

    `values` changes a constant, and all that is derived from it, or makes an unknown a constant.
    `ranges` takes "FROM:TO" or a pair, for a variable, a field or an unknown; an empty end stays as it was.
    """
    values, guesses, ranges = values or {}, guesses or {}, ranges or {}
    if clash := sorted(set(values) & {*guesses, *ranges}):
        raise ModelError(f"--set fixes {clash[0]}, so it can have no --guess or --range; drop one of them")
    if values:
        fixed = {}
        for name, value in values.items():
            known = find_named("--set", name, (*model.constants, *model.unknowns), "constant or unknown")
            fixed[name] = f"{name} : constant = {_spell(finite_value('--set', known, value), known.unit)};"
        model = _rewrite(model, fixed)

    changed: dict[str, Bounded] = {}
    for name, ends in ranges.items():
        candidates = (*model.variables, *model.fields, *model.unknowns)
        changed[name] = ranged(find_named("--range", name, candidates, "variable, field or unknown"), ends)
    unknowns = [u for u in (changed.get(u.name, u) for u in model.unknowns) if isinstance(u, Unknown)]
    for name, value in guesses.items():
        unknown = find_named("--guess", name, unknowns, "unknown")
        guess = finite_value("--guess", unknown, value)
        if not _admits(unknown, guess):
            raise ModelError(
                f"--guess {name}={value}: {guess:g} is outside the bounds of {name}, {unknown.lower:g} to "
                f"{unknown.upper:g} {unknown.unit}; check its unit, or widen them with --range {name}=FROM:TO"
            )
        changed[name] = replace(unknown, guess=guess)
    return _rewrite(model, {name: declaration_of(q) for name, q in changed.items()}) if changed else model


def find_named(flag: str, name: str, candidates: Iterable[_Q], what: str) -> _Q:
    by_name = {quantity.name: quantity for quantity in candidates}
    if name not in by_name:
        remedy = suggestion(name, by_name, f"choose from {', '.join(by_name)}" if by_name else "it has none")
        raise ModelError(f"{flag} {name}: the model has no {what} called {name}; {remedy}")
    return by_name[name]


def _convert(flag: str, quantity: Quantity, value: Value) -> float:
    try:
        return to_si(value, quantity.unit)
    except ModelError as failure:
        raise ModelError(f"{flag} {quantity.name}={value}: {failure}") from None


def finite_value(flag: str, quantity: Quantity, value: Value) -> float:
    number = _convert(flag, quantity, value)
    if math.isinf(number):
        raise ModelError(f"{flag} {quantity.name}={value}: this is not finite; give a number")
    return number


def _admits(unknown: Unknown, value: float) -> bool:
    return unknown.lower <= value <= unknown.upper and (value > 0 or not unknown.positive)


def ranged(quantity: Bounded, ends: Range) -> Bounded:
    pair = ends.split(":") if isinstance(ends, str) else ends
    if len(pair) != 2:
        raise ModelError(f"--range {quantity.name}={ends}: write FROM:TO, where either end may be empty")
    lower, upper = (
        old if end is None or not str(end).strip() else _convert("--range", quantity, end)
        for end, old in zip(pair, (quantity.lower, quantity.upper), strict=True)
    )
    if lower >= upper:
        raise ModelError(
            f"--range {quantity.name}: {lower:g} to {upper:g} {quantity.unit} is empty; "
            "give both ends, the lower first"
        )
    if not isinstance(quantity, Unknown):
        return replace(quantity, lower=lower, upper=upper)
    unknown = replace(
        quantity, lower=lower, upper=upper, positive=lower > 0 or (lower == 0 and quantity.positive)
    )
    if unknown.guess is None or _admits(unknown, unknown.guess):
        return unknown
    # The range overrules the model's guess, and with it the value that an optional unknown would stay at.
    return replace(unknown, guess=None, optional=False)


def _spell(value: float, unit: str) -> str:
    return repr(value) if unit == "1" or math.isinf(value) else f"{value!r} ({unit})"


def declaration_of(quantity: Bounded) -> str:
    unit = quantity.unit
    typed = f"{quantity.written or unit} in [{_spell(quantity.lower, unit)}, {_spell(quantity.upper, unit)}]"
    if not isinstance(quantity, Unknown):
        return f"{quantity.name}: {typed}" + " periodic" * (
            isinstance(quantity, Variable) and quantity.periodic
        )
    marks = [] if quantity.guess is None else [f"guess {_spell(quantity.guess, unit)}"]
    marks += ["positive"] * quantity.positive + ["per record"] * quantity.per_record
    marks += ["per probe"] * quantity.per_probe + ["optional"] * quantity.optional
    return f"{quantity.name} : unknown {', '.join([typed, *marks])};"


def _rewrite(model: Model, declarations: Mapping[str, str]) -> Model:
    text, pending = model.source, dict(declarations)
    for definition in reversed(parse(Source(model.name, text))):
        nodes = [definition] if definition.kind in ("constant", "unknown") else []
        if definition.kind == "dynamics":
            nodes = [*definition[1].children, *definition[2].children]
        for node in reversed(nodes):
            if node[0].text in pending:
                text = text[: node.start] + pending.pop(node[0].text) + text[node.end :]
    # What is left are built-in constants, which a definition of the same name shadows.
    return parse_model("".join(f"{line}\n" for line in pending.values()) + text, model.name)
