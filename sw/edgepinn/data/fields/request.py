"""What `read_fields` was asked, and what it has found so far."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from edgepinn.data.fields.options import VideoOptions, read_length
from edgepinn.data.flags import Choice, parse_flags, resolve_flags
from edgepinn.data.measurements import Cloud, ColumnReading, Series, Stack
from edgepinn.data.table import Table, excerpt
from edgepinn.errors import DataError
from edgepinn.model.definition import Input, Model, Sensor

_PROBE = re.compile(r"([^=@]*)@([^=]*)(=.*)?", re.DOTALL)


@dataclass(frozen=True)
class Flag:
    """One `--column`. A probe's has a position."""

    text: str
    name: str
    column: str
    position: tuple[float, ...] = ()
    errors: tuple[float, ...] = ()

    @property
    def unit_alone(self) -> str | None:
        """The unit of `NAME=:UNIT`, which leaves the column to be found."""
        return self.column[1:].strip() if self.column.startswith(":") else None


@dataclass(frozen=True)
class Findings:
    stacks: list[Stack] = field(default_factory=list)
    clouds: list[Cloud] = field(default_factory=list)
    inputs: dict[str, Series] = field(default_factory=dict)
    columns: list[ColumnReading] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    used: set[Flag] = field(default_factory=set)
    recordings: set[str] = field(default_factory=set)
    pictures: set[str] = field(default_factory=set)
    simulated: set[str] = field(default_factory=set)
    """These three hold the labels of sources."""


@dataclass(frozen=True)
class Request:
    model: Model
    flags: tuple[Flag, ...]
    rate: float | None
    options: VideoOptions
    alone: bool
    """There is one source, so every flag is meant for it."""

    @property
    def usual_sensors(self) -> list[Sensor]:
        fields = {field.name for field in self.model.fields}
        sensors = self.model.sensors
        return [s for s in sensors if s.declared] or [s for s in sensors if s.name in fields]

    @property
    def is_thermal(self) -> bool:
        return any(sensor.unit == "K" for sensor in self.model.sensors)

    def choice(self, table: Table, flag: Flag, found: Findings) -> Choice | None:
        """None where the flag must be meant for another source."""
        if not (self.alone or table.find(flag.column) or table.find(flag.column.rpartition(":")[0])):
            return None
        choices = resolve_flags(table, [(flag.name, flag.column)])[flag.name]
        if len(choices) > 1:
            raise DataError(
                f"{table.label}: {excerpt(flag.column)} fits {len(choices)} columns. {table.listing()} "
                "Choose one by its number."
            )
        found.used.add(flag)
        return choices[0]

    def chosen(self, table: Table, found: Findings) -> dict[str, Choice]:
        """The columns that flags name, but for the probes."""
        chosen: dict[str, Choice] = {}
        for flag in self.flags:
            if flag.position or flag.unit_alone or not (choice := self.choice(table, flag, found)):
                continue
            if chosen.setdefault(flag.name, choice).column is not choice.column:
                raise DataError(
                    f"{table.label}: --column gives {flag.name} twice. Keep one or, for probes, give each its "
                    f"position, as in --column {self.usual_sensors[0].name}@3mm=COLUMN."
                )
        return chosen

    def with_unit(self, name: str, choice: Choice, found: Findings) -> Choice:
        for flag in self.flags:
            if flag.name == name and flag.unit_alone and not flag.position:
                found.used.add(flag)
                return replace(choice, unit=choice.unit or flag.unit_alone)
        return choice


def as_log(model: Model) -> Model:
    """The model as the log reader can take it: the variables of space are columns, just as inputs are."""
    space = tuple(Input(variable.name, variable.unit) for variable in model.space)
    return replace(model, inputs=(*space, *model.inputs))


def parse_field_flags(model: Model, columns: Sequence[str] | Mapping[str, str]) -> tuple[Flag, ...]:
    if isinstance(columns, Mapping):
        columns = [f"{name}={column}" for name, column in columns.items()]
    flags = []
    for text in [columns] if isinstance(columns, str) else columns:
        probe = _PROBE.fullmatch(text)
        ((name, column),) = parse_flags(as_log(model), [probe[1] + (probe[3] or "") if probe else text])
        flag = Flag(text, name, column)
        flags.append(_placed(model, flag, probe[2].split(",")) if probe else flag)
    return tuple(dict.fromkeys(flags))


def _placed(model: Model, flag: Flag, places: list[str]) -> Flag:
    where = f"--column {excerpt(flag.text)}:"
    if flag.name not in (sensors := [sensor.name for sensor in model.sensors]):
        raise DataError(f"{where} only a sensor has a position. Use one of {', '.join(sensors)}.")
    if not model.has_time:
        raise DataError(f"{where} {model.name} has no time. Give a table with a row for each probe instead.")
    if len(places) != len(model.space):
        names = ", ".join(variable.name for variable in model.space)
        example = ",".join(["2.5mm"] * len(model.space))
        raise DataError(f"{where} a probe's position is its {names}, as in {flag.name}@{example}=COLUMN.")
    lengths = [read_length(text, v.unit, where) for text, v in zip(places, model.space, strict=True)]
    position, errors = zip(*lengths, strict=True)
    return replace(flag, position=position, errors=errors)
