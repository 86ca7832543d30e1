"""How many digits a number deserves. The command line and the page share this."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

FEWEST_DIGITS = 2
MOST_DIGITS = 15
"""What a float64 always holds."""


def interval_texts(value: float, interval: Sequence[float]) -> tuple[str, str, str]:
    """The value and the interval's two ends, down to the second digit of its width."""
    low, high = interval

    def text(number: float) -> str:
        digits = _decade(number) - _decade(high - low) + 2 if number and 0 < high - low < math.inf else 6
        return significant(number, min(max(digits, FEWEST_DIGITS), MOST_DIGITS))

    return text(value), text(low), text(high)


def as_written(parameter: Mapping[str, Any]) -> str:
    """A report's parameter in the unit that the model declares, if that is not SI and it has an interval."""
    # The board's command line imports this file, and has no models.
    from edgepinn.model.units import conversion

    if not parameter.get("written") or parameter["held"] or not parameter["ci95"]:
        return ""
    scale, offset = conversion(parameter["unit"], parameter["written"])
    value, *ends = (scale * number + offset for number in (parameter["value"], *parameter["ci95"]))
    middle, low, high = interval_texts(value, ends)
    return f"{middle} {parameter['written']} ({low} to {high})"


def _decade(number: float) -> int:
    return math.floor(math.log10(abs(number)))


def significant(value: float, digits: int) -> str:
    """Trailing zeros stay, since they are known; from 0.0001 to a million there is no exponent."""
    if value == 0:
        return "0"
    text = f"{value:#.{digits}g}"
    if "e+" in text and abs(value) < 1e6:
        return f"{float(text):.0f}"
    return text.removesuffix(".")
