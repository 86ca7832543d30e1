"""A column's title, taken apart into a name, a unit and a run."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

# How loggers spell units, in lower case, by Pint's spelling. Units whose case matters (mW, MW) are
# not here: they reach Pint as they were typed.
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millis millisecond milliseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ns": "ns nanos nanosecond nanoseconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "day": "day days",
    "week": "week weeks",
    "month": "month months",
    "year": "year years yr yrs",
    "rad": "rad rads radian radians",
    "mrad": "mrad",
    "deg": "deg degs degree degrees °",
    "turn": "turn turns rev revs",
    "deg/s": "dps",
    "rpm": "rpm",
    "m": "m meter meters metre metres",
    "cm": "cm",
    "mm": "mm",
    "um": "um μm",
    "km": "km",
    "inch": "inch inches",
    "ft": "ft feet",
    "m/s": "mps",
    "K": "k kelvin",
    "degC": "degc °c celsius deg_c degrees_c",
    "degF": "degf °f fahrenheit deg_f degrees_f",
    "V": "v volt volts",
    "mV": "mv",
    "A": "a amp amps",
    "mA": "ma",
    "N": "n",
    "W": "w",
    "Pa": "pa",
    "hPa": "hpa",
    "kPa": "kpa",
    "bar": "bar",
    "psi": "psi",
    "kg": "kg",
    "Hz": "hz",
    "percent": "% percent pct",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# These need the quantity to be known: C is a coulomb or a degree, g a gram or gravity.
_LETTERS = {"c", "f", "g"}
_RATIO = re.compile(r"(.+?)(?:_per_|/|_)([a-z]+)(?:(?:\^|\*\*)?([23]))?")
_RUN = re.compile(r"[\s_,:-]*(?<![a-z])(?:run|trial|data set)[\s_]*#?\s*(\d+)\b:?", re.IGNORECASE)
_BRACKETS = re.compile(r"(.*?)[\s_]*[(\[{]\s*(.*?)\s*[)\]}]\s*([^()\[\]{}]*)")
_BOUNDARY = re.compile(r"\s+in\s+|[\s_,]+|(?<=[a-z])(?=[A-Z])|(?<=\w)(?=°)")
_TIME_WORDS = re.compile(
    r"t|(elapsed|rel|relative|unix|epoch|utc|local|sample)?(time|timestamp)(utc|elapsed)?"
    r"|datetime|date|dateandtime|elapsed|epoch|clock|zeit|temps|tiempo|tempo"
)


@dataclass(frozen=True)
class Header:
    name: str
    unit: str | None
    tentative: bool
    """The unit is a mere suffix, as in `phi_m`, and may be a part of the name instead."""
    run: str | None
    whole: str
    """The title without its run."""
    folded: str
    aliases: frozenset[str]
    """Folded texts that choose this column: with or without its unit and its run."""

    @property
    def counts_calendar(self) -> bool:
        """As `Day` does; beside a time it is only a part of the date."""
        return self.name == self.unit and spelling(self.name) in ("day", "week", "month", "year")

    @property
    def names_time(self) -> bool:
        if self.unit is not None and self.name == self.whole:
            return spelling(self.unit) in ("s", "ms", "us", "ns", "min", "h") and len(self.name) > 1
        return bool(_TIME_WORDS.fullmatch(re.sub(r"[\W_]", "", self.name.casefold())))


def spelling(text: str) -> str | None:
    """Pint's spelling of a common unit, or of a ratio of two such as `rad_s` and `m/s2`."""
    text = re.sub(r"\s+", "_", _normal(text).lower())
    if text in _UNITS:
        return _UNITS[text]
    if text in _LETTERS:
        return text.upper() if text != "g" else text
    ratio = _RATIO.fullmatch(text)
    if ratio and ratio[1] in _UNITS and _UNITS.get(ratio[2]) in ("s", "ms", "min", "h"):
        return f"{_UNITS[ratio[1]]}/{_UNITS[ratio[2]]}" + (f"**{ratio[3]}" if ratio[3] else "")
    return None


@lru_cache(maxsize=4096)
def parse_header(title: str) -> Header:
    text = _normal(title[:300])
    run = _RUN.search(text)
    whole = (text[: run.start()] + text[run.end() :]).strip(" _") if run else text
    name, unit, tentative = _split_unit(whole)
    aliases = {name, whole, text}
    if run:
        aliases.add(f"{name} {run[0].strip(' _,:-')}")
    folded = frozenset(alias.casefold() for alias in aliases if alias)
    return Header(name, unit, tentative, run[1] if run else None, whole, text.casefold(), folded)


def _normal(text: str) -> str:
    # NFKC would turn the ordinal sign, often typed for a degree, into the letter o.
    return " ".join(unicodedata.normalize("NFKC", text.replace("º", "°")).split())


def _split_unit(text: str) -> tuple[str, str | None, bool]:
    if (brackets := _BRACKETS.fullmatch(text)) and not brackets[2].isdecimal():
        name = f"{brackets[1]} {brackets[3]}".strip() or text
        stem, _, suffix = name.rpartition("_")
        twice = stem and spelling(suffix) and spelling(suffix) == spelling(brackets[2])
        return stem if twice else name, brackets[2] or None, False
    if len(text) > 1 and spelling(text) and text.lower() != "psi":
        return text, text, True
    for boundary in _BOUNDARY.finditer(text):
        if boundary.start() and spelling(text[boundary.end() :]):
            return text[: boundary.start()].rstrip(" /"), text[boundary.end() :], True
    name, slash, unit = text.partition("/")
    if slash and name and unit and not _TIME_WORDS.fullmatch(unit.strip().lower()):
        return name.strip(), unit.strip(), bool(re.fullmatch(r"d\w+/dt", text))
    return text, None, False
