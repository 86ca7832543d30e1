"""What `edgepinn check` says about a file that has no errors."""

import math
import os
from dataclasses import dataclass

from edgepinn.model.definition import Bounded, Disc, Law, Model, Quantity, Region, Unknown
from edgepinn.model.loading import read_checked


@dataclass(frozen=True)
class CheckSummary:
    label: str
    model: Model | None
    """None for plain Newton, which has no dynamics."""
    equations: tuple[str, ...]
    """As written, like the conditions and the readings."""
    conditions: tuple[str, ...]
    readings: tuple[str, ...]
    invariants: tuple[str, ...]
    chips: tuple[str, ...]
    """The names of Newton's `sensor` blocks."""

    def lines(self) -> list[str]:
        rows: dict[str, list[str]] = {}
        if model := self.model:
            declared = [sensor for sensor in model.sensors if sensor.declared]
            rows = {
                "variables": [_bounded(v) + ", periodic" * v.periodic for v in model.variables],
                "fields": [_bounded(field) for field in model.fields],
                "inputs": [_named(measured) for measured in model.inputs],
                "constants": [f"{c.name} = {c.value:g} {c.unit}".removesuffix(" 1") for c in model.constants],
                "unknowns": [_unknown(unknown) for unknown in model.unknowns],
                "sources": [_named(source) for source in model.sources],
                "laws": [_law(law) for law in model.laws],
                "regions": [_region(region) for region in model.regions],
                "ranges": [_bounded(stated) for stated in model.ranges],
                "goal": model.goal.lines() if model.goal else [],
                "equations": list(self.equations),
                "conditions": list(self.conditions),
                "sensors": [
                    f"{_named(s)} reads {text}" for s, text in zip(declared, self.readings, strict=True)
                ]
                + [f"{_named(sensor)}, ideal" for sensor in model.sensors if not sensor.declared],
            }
        rows |= {"invariants": list(self.invariants), "chips": list(self.chips)}
        verdict = "dimensions agree" + ("" if self.model else "; there are no dynamics to fit")
        return [f"{self.label}: {verdict}"] + [
            f"  {'' if index else title:<12}{entry}"
            for title, entries in rows.items()
            for index, entry in enumerate(entries)
        ]


def check_file(model: str | os.PathLike[str]) -> CheckSummary:
    """Check a bundled model or a file, which may be plain Newton. Raises `ModelError` at the first fault."""
    checked = read_checked(model)
    definitions = checked.document.definitions
    statements = [node for block in definitions if block.kind == "dynamics" for node in block.children]
    return CheckSummary(
        label=checked.label,
        model=checked.model,
        equations=tuple(_one_line(node.text) for node in statements if node.kind == "comparison"),
        conditions=tuple(
            _one_line(node.text) for node in statements if node.kind in ("condition", "boundary")
        ),
        readings=tuple(_one_line(node[-1].text) for node in statements if node.kind == "reading"),
        invariants=tuple(node[0].text for node in definitions if node.kind == "invariant"),
        chips=tuple(node[0].text for node in definitions if node.kind == "sensor"),
    )


def _one_line(text: str) -> str:
    return " ".join(word for line in text.splitlines() for word in line.partition("#")[0].split())


def _named(quantity: Quantity) -> str:
    return f"{quantity.name} [{quantity.unit}]"


def _bounded(quantity: Bounded, positive: bool = False) -> str:
    limits = []
    if math.isfinite(quantity.lower):
        limits.append("above 0" if positive and quantity.lower == 0 else f"from {quantity.lower:g}")
    if math.isfinite(quantity.upper):
        limits.append(f"up to {quantity.upper:g}")
    return " ".join([_named(quantity), *limits])


def _region(region: Region) -> str:
    shape = region.shape
    points = (shape.centre,) if isinstance(shape, Disc) else shape.corners
    places = ", ".join(f"({x:g}, {y:g})" for x, y in points)
    outline = f"disc of radius {shape.radius:g} at" if isinstance(shape, Disc) else "polygon"
    return f"{region.name}: {'without the ' * region.hole}{outline} {places}"


def _law(law: Law) -> str:
    return (
        f"{_named(law)} of {', '.join(map(_named, law.arguments))}"
        + ", odd" * law.odd
        + ", above 0" * law.positive
    )


def _unknown(unknown: Unknown) -> str:
    marks = [] if unknown.guess is None else [f"guess {unknown.guess:g}"]
    marks += ["per record"] * unknown.per_record + ["per probe"] * unknown.per_probe
    marks += ["optional"] * unknown.optional
    return ", ".join([_bounded(unknown, unknown.positive), *marks])
