"""Signals and units by name, and the expressions made of them: types, derivations and a number's unit."""

import math
from collections.abc import Iterator

from edgepinn.errors import ModelError
from edgepinn.model import limits
from edgepinn.model.dimension import Dimension, as_fraction
from edgepinn.model.source import Node, suggestion
from edgepinn.model.unit_table import NAMES, Unit, rare_unit, usual_unit
from edgepinn.model.units import conversion


def number_of(node: Node) -> float:
    radix, _, digits = node.text.rpartition("r")
    try:
        value = float(int(digits, int(radix))) if radix else float(digits.replace("_", ""))
    except ValueError:
        raise node.error("these digits are not of this radix", "write it like 16rFF") from None
    except OverflowError:
        value = math.inf
    if math.isinf(value):
        raise node.error("this number is too large", "the largest is about 1e308")
    return value


def names_in(node: Node) -> Iterator[Node]:
    if node.kind == "name":
        yield node
    for child in node.children:
        yield from names_in(child)


class Signals:
    """The namespace of signals and units, which is apart from that of a model's values."""

    def __init__(self, inherited: "Signals | None" = None) -> None:
        self._units: dict[str, Unit] = dict(inherited._units) if inherited else {}
        self.constants: dict[str, Unit] = dict(inherited.constants) if inherited else {}
        """Newton lets a derivation use a constant."""

    def get(self, name: str) -> Unit | None:
        return self._units.get(name) or usual_unit(name)

    def define(self, signal: Node) -> None:
        symbol, spoken, derivation = (signal.find(kind) for kind in ("symbol", "unit_name", "derivation"))
        if derivation is None:
            raise signal[0].error(
                "this signal has no derivation", "add one, such as derivation = distance / time;"
            )
        usual = usual_unit(symbol[0].text) if symbol else None
        if derivation[0].text == "none":
            unit = usual or Unit(Dimension((((symbol or signal)[0].text, 1),)))
        else:
            unit = self.unit(derivation[0])
        # Newton derives degrees and radians alike, so a known symbol says more than its derivation.
        if usual and usual.dimension.fits(unit.dimension):
            unit = usual
        self._units[signal[0].text] = unit
        if symbol:
            self._units[symbol[0].text] = unit
        if spoken:
            self._units[spoken[0].text[1:-1]] = unit

    def dimension(self, type_node: Node) -> Dimension:
        return self.unit(type_node).dimension

    def written(self, type_node: Node) -> str:
        """The type, if it is a unit other than SI's that a log could state too."""
        unit, text = self.unit(type_node), "".join(type_node.text.split())
        own = any(name.text in self._units and not usual_unit(name.text) for name in names_in(type_node))
        if own or (math.isclose(unit.scale, 1) and not unit.offset):
            return ""
        try:
            conversion(text, str(unit.dimension))
        except ModelError:
            return ""
        return text

    def unit(self, node: Node) -> Unit:
        try:
            unit = self._unit(node)
        except (ArithmeticError, ValueError):
            unit = Unit(scale=math.inf)
        highest = max((abs(float(power)) for _, power in unit.dimension.powers), default=0)
        if not math.isfinite(unit.scale) or highest > limits.EXPONENT:
            raise node.error("this unit is out of range", "check its powers and its divisors")
        return unit

    def _unit(self, node: Node) -> Unit:
        match node.kind:
            case "name":
                return self._named(node)
            case "number":
                return Unit(scale=number_of(node))
            case "group" | "indexed":
                return self.unit(node[0])
            case "signed":
                return self.unit(node[1]) * Unit(scale=-1.0 if node[0].text == "-" else 1.0)
            case "measure":
                return self.unit(node[0]) * self.unit(node[1])
            case "product":
                unit = self.unit(node[0])
                for operator, factor in zip(node.children[1::2], node.children[2::2], strict=True):
                    unit = unit / self.unit(factor) if operator.text == "/" else unit * self.unit(factor)
                return unit
            case "raised":
                power = self.unit(node[1])
                exponent = as_fraction(power.scale)
                if power.dimension.base or exponent is None or abs(exponent) > limits.EXPONENT:
                    remedy = f"use a whole number or a simple fraction, up to {limits.EXPONENT}"
                    raise node[1].error("a unit cannot have this power", remedy)
                return self.unit(node[0]) ** exponent
            case "sum" if len(node.children) == 3:
                # A scale with another zero, as in `temperature + 273.15 * K`.
                unit, shift = self.unit(node[0]), self.unit(node[2])
                if not unit.dimension.fits(shift.dimension):
                    cause = f"cannot add {unit.dimension.describe()} and {shift.dimension.describe()}"
                    raise node[2].error(cause, "an offset has the dimension of its signal")
                return Unit(unit.dimension, unit.scale, shift.scale if node[1].text == "+" else -shift.scale)
        raise node.error("this is not a unit", "use signals and units with *, / and **")

    def _named(self, node: Node) -> Unit:
        name = node.text
        if unit := self.get(name) or self.constants.get(name) or rare_unit(name):
            return unit
        remedy = suggestion(
            node.text, (*self._units, *NAMES), "use a unit such as m/s, or define the signal above"
        )
        raise node.error(f"no signal or unit is called {node.text}", remedy)
